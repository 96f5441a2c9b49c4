package trust

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// Servers is the trust in every server of a cache.
type Servers struct {
	Stripes []keys.Set // by server
	// Wanted gets a signal when a server needs a beat sooner than the next.
	Wanted chan struct{}

	mu    sync.Mutex // for changes
	state atomic.Pointer[[]Server]
}

// New returns servers that have the given stripes, and are all down.
func New(stripes []keys.Set) *Servers {
	s := &Servers{Stripes: stripes, Wanted: make(chan struct{}, 1)}
	s.state.Store(new(make([]Server, len(stripes))))
	return s
}

// All returns each server as it is now. The caller does not change them.
func (s *Servers) All() []Server { return *s.state.Load() }

// Apply tells the servers that have any of stripes of an event.
func (s *Servers) Apply(stripes keys.Set, e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, wanted := slices.Clone(s.All()), false
	for i, was := range next {
		if s.Stripes[i]&stripes != 0 {
			next[i] = was.After(e)
			wanted = wanted || next[i].State != was.State && !next[i].InUse() || e.Kind == Owed && was.InUse()
		}
	}
	if s.state.Store(&next); wanted && len(s.Wanted) == 0 {
		s.Wanted <- struct{}{}
	}
}

// Readable returns the stripes that a call which begins now may read.
func (s *Servers) Readable(now time.Duration) (stripes keys.Set) {
	for i, all := 0, s.All(); i < len(all); i++ {
		if all[i].Readable(now) {
			stripes |= s.Stripes[i]
		}
	}
	return stripes
}

// InUse returns the stripes of the servers that are in use.
func (s *Servers) InUse() (stripes keys.Set) {
	for i, server := range s.All() {
		if server.InUse() {
			stripes |= s.Stripes[i]
		}
	}
	return stripes
}
