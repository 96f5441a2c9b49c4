// Package trust decides, for each server of a cache, whether it may be read.
package trust

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// Lease is how long after a drain of the journal began a server may be read.
const Lease = time.Second

// A State is how far a server is trusted.
type State int

// The states.
const (
	Behind   State = iota // the journal may hold what it has not been told
	Current               // it was told all that was owed at the last beat
	Coasting              // it was current when PostgreSQL went down
)

// An Event is what a process has learnt about a server.
type Event int

// The events. Each has a time, on the clock of package task.
const (
	Drained Event = iota // by a drain that began at the time
	Stalled              // a beat did not drain it
	Owed                 // a commit of ours that it was not told of ended at the time
	Outage               // PostgreSQL is down, and is taken to be so until the time
)

// A Server is the trust in one server.
type Server struct {
	State                State
	Until, Drained, Owed time.Duration // it may be read before Until
}

// After returns what s becomes.
func (s Server) After(e Event, at time.Duration) Server {
	switch {
	case e == Drained && at > s.Owed:
		s.State, s.Until, s.Drained = Current, at+Lease, at
	case e == Stalled:
		s.State, s.Until = Behind, min(s.Until, s.Drained+Lease)
	case e == Owed:
		s.State, s.Until, s.Owed = Behind, 0, max(s.Owed, at)
	case e == Outage && s.State != Behind: // nothing changes meanwhile, so it stays current
		s.State, s.Until = Coasting, at
	}
	return s
}

// Servers is the trust in every server.
type Servers struct {
	Stripes []keys.Set // by server
	// Wanted gets a signal when a server needs a drain sooner than the next beat.
	Wanted chan struct{}

	mu    sync.Mutex // for changes
	state atomic.Pointer[[]Server]
}

// New returns servers that have the given stripes, and are not yet trusted.
func New(stripes []keys.Set) *Servers {
	s := &Servers{Stripes: stripes, Wanted: make(chan struct{}, 1)}
	s.state.Store(new(make([]Server, len(stripes))))
	return s
}

// Apply tells the servers that have any of stripes of an event.
func (s *Servers) Apply(stripes keys.Set, e Event, at time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := append([]Server(nil), *s.state.Load()...)
	for i := range next {
		if s.Stripes[i]&stripes != 0 {
			next[i] = next[i].After(e, at)
		}
	}
	s.state.Store(&next)
	if e == Owed && len(s.Wanted) == 0 {
		s.Wanted <- struct{}{}
	}
}

// Readable returns the stripes that may be read.
func (s *Servers) Readable(now time.Duration) keys.Set {
	readable := keys.All
	for i, server := range *s.state.Load() {
		if now >= server.Until {
			readable &^= s.Stripes[i]
		}
	}
	return readable
}
