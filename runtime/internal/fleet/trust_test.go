package fleet

import (
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

const ms = time.Millisecond

func reached(at time.Duration, id string) trustEvent         { return trustEvent{eventReached, at, id} }
func admitted(at time.Duration, id string) trustEvent        { return trustEvent{eventAdmitted, at, id} }
func event(kind trustEventKind, at time.Duration) trustEvent { return trustEvent{Kind: kind, At: at} }

// current makes a server readable until 1010 ms.
var current = []trustEvent{reached(10*ms, "a"), admitted(20*ms, "a"), event(eventDrained, 30*ms)}

func then(events ...trustEvent) []trustEvent { return append(current[:3:3], events...) }

func TestTransitions(t *testing.T) {
	for name, c := range map[string]struct {
		events []trustEvent
		want   trustState
		until  time.Duration // when it stops being readable
	}{
		"at first":                          {nil, serverDown, 0},
		"reached":                           {current[:1], serverFound, 0},
		"admitted":                          {current[:2], serverBehind, 0},
		"drained":                           {current, serverCurrent, 1010 * ms},
		"drained before it was admitted":    {[]trustEvent{current[0], event(eventDrained, 30*ms)}, serverFound, 0},
		"drained by a beat that began then": {[]trustEvent{current[0], current[1], event(eventDrained, 15*ms)}, serverBehind, 0},
		"admitted as another server":        {[]trustEvent{current[0], admitted(20*ms, "b")}, serverFound, 0},
		"admitted after it was lost":        {[]trustEvent{current[0], event(eventLost, 0), current[1]}, serverDown, 0},
		"probed again":                      {then(reached(500*ms, "a")), serverCurrent, 1030 * ms},
		"drained again, and not probed":     {then(event(eventDrained, 500*ms)), serverCurrent, 1010 * ms},
		"both again":                        {then(reached(500*ms, "a"), event(eventDrained, 600*ms)), serverCurrent, 1500 * ms},
		"lost":                              {then(event(eventLost, 0)), serverDown, 0},
		"lost, and drained":                 {then(event(eventLost, 0), event(eventDrained, 40*ms)), serverDown, 0},
		"lost, and reached":                 {then(event(eventLost, 0), reached(40*ms, "a")), serverFound, 0},
		"replaced":                          {then(reached(40*ms, "b")), serverFound, 0},
		"stalled":                           {then(event(eventStalled, 0)), serverBehind, 1010 * ms},
		"owed":                              {then(event(eventMissedCommit, 50*ms)), serverBehind, 0},
		"owed, and drained from before":     {then(event(eventMissedCommit, 50*ms), event(eventDrained, 40*ms)), serverBehind, 0},
		"owed, and drained from after":      {then(event(eventMissedCommit, 50*ms), event(eventDrained, 60*ms)), serverCurrent, 1010 * ms},
		"owed while down":                   {[]trustEvent{event(eventMissedCommit, 50*ms)}, serverDown, 0},
		"an outage":                         {then(event(eventOutage, 9000*ms), reached(5000*ms, "a")), serverCoasting, 6000 * ms},
		"an outage after a stall":           {then(event(eventStalled, 0), event(eventOutage, 9000*ms), reached(5000*ms, "a")), serverBehind, 1030 * ms},
		"a stall after an outage":           {then(event(eventOutage, 9000*ms), reached(5000*ms, "a"), event(eventStalled, 0)), serverBehind, 1030 * ms},
		"an outage while owed":              {then(event(eventMissedCommit, 50*ms), event(eventOutage, 9000*ms)), serverBehind, 0},
	} {
		var s serverTrust
		for _, e := range c.events {
			s = s.After(e)
		}
		if s.State != c.want || s.Readable(c.until) || c.until > 0 && !s.Readable(c.until-1) {
			t.Errorf("%s: got %+v, want state %d, and readable until %v", name, s, c.want, c.until)
		}
	}
}

func TestOneServerIsLostAlone(t *testing.T) {
	const first, second cache.StripeSet = 0b0101, 0b1010
	s := newTrust([]cache.StripeSet{first, second})
	for _, e := range current {
		s.apply(cache.AllStripes, e)
	}
	<-s.beatWanted // for their admission
	s.apply(0b0010, event(eventLost, 0))
	if readable, inUse := s.Readable(40*ms), s.inUse(); readable != first || inUse != first {
		t.Errorf("stripes %b are readable and %b in use, want %b", readable, inUse, first)
	}
	if len(s.beatWanted) == 0 {
		t.Error("no beat is wanted, to tell the others")
	}
}
