package fleet

import "time"

// trustPeriod is how long a server may be read after a probe of it began, and after a
// drain of the journal did.
const trustPeriod = time.Second

// A trustState is how far a server is trusted. Events move it on:
//
//	Down --Reached--> Found --Admitted--> Behind --Drained--> Current --Outage--> Coasting
//
// Lost leads from any state to Down, and Reached with another identity to Found.
// MissedCommit and Stalled lead from the last two to Behind.
type trustState int

// The states. From Behind on, a server is in use: writers fence it, and drains clear it.
const (
	serverDown     trustState = iota // it does not answer, or is unfit
	serverFound                      // it answers, and the other processes have yet to hear that we use it
	serverBehind                     // the journal may hold what it has not been told
	serverCurrent                    // it was told all that was owed at the last beat
	serverCoasting                   // it was current when PostgreSQL went down
)

// A trustEvent is what a process has learnt about a server.
type trustEvent struct {
	Kind trustEventKind
	At   time.Duration // on the clock of package task
	ID   string        // the server's identity, for Reached and Admitted
}

// A trustEventKind is a kind of [trustEvent].
type trustEventKind int

// The kinds of event.
const (
	eventLost         trustEventKind = iota // a probe has failed, or found another history
	eventReached                            // by a probe that began At
	eventAdmitted                           // the roster has said, since before At, that we use it
	eventDrained                            // by a drain that began At
	eventStalled                            // a beat failed to drain it
	eventMissedCommit                       // a commit of this process ended At, and the server was not told of it
	eventOutage                             // PostgreSQL is down, and is taken to be so until At
)

// A serverTrust is the trust in one server.
type serverTrust struct {
	State trustState
	ID    string // as last reached

	probed  time.Duration // when the last successful probe began
	drained time.Duration // when the last successful drain began
	owed    time.Duration // only a drain that begins after this makes it current
	expires time.Duration // when reading must stop, unless a drain comes first
}

// InUse reports whether a fence on s counts, and so whether a drain must clear it.
func (s *serverTrust) InUse() bool { return s.State >= serverBehind }

// Readable reports whether s may be read by a call that begins now.
func (s *serverTrust) Readable(now time.Duration) bool {
	return now < min(s.expires, s.probed+trustPeriod)
}

// After returns what s becomes on an event.
func (s serverTrust) After(e trustEvent) serverTrust {
	switch {
	case e.Kind == eventLost:
		s.State = serverDown
		s.expires = 0
	case e.Kind == eventReached && (s.State == serverDown || e.ID != s.ID):
		s.State = serverFound
		s.ID = e.ID
		s.probed = e.At
		s.expires = 0
	case e.Kind == eventReached:
		s.probed = e.At
	case e.Kind == eventAdmitted && s.State == serverFound && e.ID == s.ID:
		s.State = serverBehind
		s.owed = max(s.owed, e.At)
	case e.Kind == eventMissedCommit:
		s.State = min(s.State, serverBehind)
		s.owed = max(s.owed, e.At)
		s.expires = 0
	case e.Kind == eventDrained && s.InUse() && e.At > s.owed:
		s.State = serverCurrent
		s.drained = e.At
		s.expires = e.At + trustPeriod
	case e.Kind == eventStalled:
		s.State = min(s.State, serverBehind)
		s.expires = min(s.expires, s.drained+trustPeriod)
	case e.Kind == eventOutage && s.State >= serverCurrent: // no row can change while PostgreSQL is down
		s.State = serverCoasting
		s.expires = e.At
	}
	return s
}
