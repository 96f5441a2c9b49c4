package fleet

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// Trust says which servers of a cache may be read, and on which a fence counts.
type Trust struct {
	Stripes []cache.StripeSet // by server
	// beatWanted gets a signal when a server needs a beat sooner than the next.
	beatWanted chan struct{}

	mu    sync.Mutex // for changes
	state atomic.Pointer[[]serverTrust]
}

// newTrust returns the trust in servers that have the given stripes. All are down at first.
func newTrust(stripes []cache.StripeSet) *Trust {
	t := &Trust{Stripes: stripes, beatWanted: make(chan struct{}, 1)}
	t.state.Store(new(make([]serverTrust, len(stripes))))
	return t
}

// servers returns each server as it is now. The caller does not change them.
func (t *Trust) servers() []serverTrust { return *t.state.Load() }

// apply tells the servers that have any of stripes of an event.
func (t *Trust) apply(stripes cache.StripeSet, e trustEvent) {
	t.mu.Lock()
	defer t.mu.Unlock()
	next := slices.Clone(t.servers())
	wanted := false
	for i, was := range next {
		if t.Stripes[i]&stripes != 0 {
			next[i] = was.After(e)
			outOfUse := next[i].State != was.State && !next[i].InUse()
			needsDrain := e.Kind == eventMissedCommit && was.InUse()
			wanted = wanted || outOfUse || needsDrain
		}
	}
	t.state.Store(&next)
	if wanted && len(t.beatWanted) == 0 {
		t.beatWanted <- struct{}{}
	}
}

// Readable returns the stripes that a call which begins now may read.
func (t *Trust) Readable(now time.Duration) (stripes cache.StripeSet) {
	servers := t.servers()
	for i := range servers {
		if servers[i].Readable(now) {
			stripes |= t.Stripes[i]
		}
	}
	return stripes
}

// inUse returns the stripes of the servers that are in use.
func (t *Trust) inUse() (stripes cache.StripeSet) {
	for i, server := range t.servers() {
		if server.InUse() {
			stripes |= t.Stripes[i]
		}
	}
	return stripes
}
