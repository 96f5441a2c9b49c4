// Package trust decides, for each server of a cache, whether it may be read and
// whether a fence on it counts. It does no I/O.
//
//	Down --Reached--> Found --Admitted--> Behind --Drained--> Current --Outage--> Coasting
//
// Lost leads from any state to Down, and Reached with another identity to Found.
// Owed and Stalled lead from the last two to Behind.
package trust

import "time"

// Lease is how long a server may be read after a probe of it began, and after a
// drain of the journal did.
const Lease = time.Second

// A State is how far a server is trusted.
type State int

// The states. From Behind on, a server is in use: writers fence it, and drains clear it.
const (
	Down     State = iota // it does not answer, or is unfit
	Found                 // it answers, and the other processes have yet to hear that we use it
	Behind                // the journal may hold what it has not been told
	Current               // it was told all that was owed at the last beat
	Coasting              // it was current when PostgreSQL went down
)

// An Event is what a process has learnt about a server.
type Event struct {
	Kind Kind
	At   time.Duration // on the clock of package task
	ID   string        // the server's identity, for Reached and Admitted
}

// A Kind is a kind of [Event].
type Kind int

// The kinds of event.
const (
	Lost     Kind = iota
	Reached       // by a probe that began At
	Admitted      // the roster has said, since before At, that we use it
	Drained       // by a drain that began At
	Stalled       // a beat failed to drain it
	Owed          // a commit of ours that it was not told of ended At
	Outage        // PostgreSQL is down, and is taken to be so until At
)

// A Server is the trust in one server.
type Server struct {
	State State
	ID    string // as last reached

	probed, drained, owed time.Duration
	expires               time.Duration // when the journal may hold too much to go on
}

// InUse reports whether a fence on s counts, and so whether a drain must clear it.
func (s *Server) InUse() bool { return s.State >= Behind }

// Readable reports whether s may be read by a call that begins now.
func (s *Server) Readable(now time.Duration) bool { return now < min(s.expires, s.probed+Lease) }

// After returns what s becomes.
func (s Server) After(e Event) Server {
	switch {
	case e.Kind == Lost:
		s.State, s.expires = Down, 0
	case e.Kind == Reached && (s.State == Down || e.ID != s.ID):
		s.State, s.ID, s.probed, s.expires = Found, e.ID, e.At, 0
	case e.Kind == Reached:
		s.probed = e.At
	case e.Kind == Admitted && s.State == Found && e.ID == s.ID:
		s.State, s.owed = Behind, max(s.owed, e.At)
	case e.Kind == Owed:
		s.State, s.owed, s.expires = min(s.State, Behind), max(s.owed, e.At), 0
	case e.Kind == Drained && s.InUse() && e.At > s.owed:
		s.State, s.drained, s.expires = Current, e.At, e.At+Lease
	case e.Kind == Stalled:
		s.State, s.expires = min(s.State, Behind), min(s.expires, s.drained+Lease)
	case e.Kind == Outage && s.State >= Current: // nothing changes meanwhile, so it stays current
		s.State, s.expires = Coasting, e.At
	}
	return s
}
