package trust

import (
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

const ms = time.Millisecond

func reached(at time.Duration, id string) Event  { return Event{Reached, at, id} }
func admitted(at time.Duration, id string) Event { return Event{Admitted, at, id} }
func event(kind Kind, at time.Duration) Event    { return Event{Kind: kind, At: at} }

// current makes a server readable until 1010 ms.
var current = []Event{reached(10*ms, "a"), admitted(20*ms, "a"), event(Drained, 30*ms)}

func then(events ...Event) []Event { return append(current[:3:3], events...) }

func TestTransitions(t *testing.T) {
	for name, c := range map[string]struct {
		events []Event
		want   State
		until  time.Duration // when it stops being readable
	}{
		"at first":                          {nil, Down, 0},
		"reached":                           {current[:1], Found, 0},
		"admitted":                          {current[:2], Behind, 0},
		"drained":                           {current, Current, 1010 * ms},
		"drained before it was admitted":    {[]Event{current[0], event(Drained, 30*ms)}, Found, 0},
		"drained by a beat that began then": {[]Event{current[0], current[1], event(Drained, 15*ms)}, Behind, 0},
		"admitted as another server":        {[]Event{current[0], admitted(20*ms, "b")}, Found, 0},
		"admitted after it was lost":        {[]Event{current[0], event(Lost, 0), current[1]}, Down, 0},
		"probed again":                      {then(reached(500*ms, "a")), Current, 1030 * ms},
		"drained again, and not probed":     {then(event(Drained, 500*ms)), Current, 1010 * ms},
		"both again":                        {then(reached(500*ms, "a"), event(Drained, 600*ms)), Current, 1500 * ms},
		"lost":                              {then(event(Lost, 0)), Down, 0},
		"lost, and drained":                 {then(event(Lost, 0), event(Drained, 40*ms)), Down, 0},
		"lost, and reached":                 {then(event(Lost, 0), reached(40*ms, "a")), Found, 0},
		"replaced":                          {then(reached(40*ms, "b")), Found, 0},
		"stalled":                           {then(event(Stalled, 0)), Behind, 1010 * ms},
		"owed":                              {then(event(Owed, 50*ms)), Behind, 0},
		"owed, and drained from before":     {then(event(Owed, 50*ms), event(Drained, 40*ms)), Behind, 0},
		"owed, and drained from after":      {then(event(Owed, 50*ms), event(Drained, 60*ms)), Current, 1010 * ms},
		"owed while down":                   {[]Event{event(Owed, 50*ms)}, Down, 0},
		"an outage":                         {then(event(Outage, 9000*ms), reached(5000*ms, "a")), Coasting, 6000 * ms},
		"an outage after a stall":           {then(event(Stalled, 0), event(Outage, 9000*ms), reached(5000*ms, "a")), Behind, 1030 * ms},
		"a stall after an outage":           {then(event(Outage, 9000*ms), reached(5000*ms, "a"), event(Stalled, 0)), Behind, 1030 * ms},
		"an outage while owed":              {then(event(Owed, 50*ms), event(Outage, 9000*ms)), Behind, 0},
	} {
		var s Server
		for _, e := range c.events {
			s = s.After(e)
		}
		if s.State != c.want || s.Readable(c.until) || c.until > 0 && !s.Readable(c.until-1) {
			t.Errorf("%s: got %+v, want state %d, and readable until %v", name, s, c.want, c.until)
		}
	}
}

func TestOneServerIsLostAlone(t *testing.T) {
	const first, second keys.Set = 0b0101, 0b1010
	s := New([]keys.Set{first, second})
	for _, e := range current {
		s.Apply(keys.All, e)
	}
	<-s.Wanted // for their admission
	s.Apply(0b0010, event(Lost, 0))
	if readable, inUse := s.Readable(40*ms), s.InUse(); readable != first || inUse != first {
		t.Errorf("stripes %b are readable and %b in use, want %b", readable, inUse, first)
	}
	if len(s.Wanted) == 0 {
		t.Error("no beat is wanted, to tell the others")
	}
}
