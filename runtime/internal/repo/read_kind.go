package repo

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// An entryKind says how the entries of some entry sources are kept, and where they are counted.
type entryKind struct {
	// byValue is true if they are named by a key or a unique value. Then a write removes the
	// entry itself and not a seed, and they live for row_ttl and not list_ttl.
	byValue bool
	// needsPlan is true if other builds' writers must have heard of our plan first.
	needsPlan bool
	// countsCalls is true if their hits and misses are counted by the call, and not by the entry.
	countsCalls bool
	statsIn     func(*runtime.TableStats) *runtime.ReadStats
	// same, if set, tells the audit which unequal values are the same answer.
	same func(a, b string) bool
}

// agree reports whether two values of k are the same answer.
func (k *entryKind) agree(a, b string) bool {
	return a == b || k.same != nil && k.same(a, b)
}

// A kindState is what a DB keeps for one query, or for one kind of entry of a table.
type kindState struct {
	*entryKind
	readTotals
	policy cache.Policy
	payoff payoff

	salt uint64 // keeps its names apart from others' in the history
	// firstReadsHit is true if the last entry that this process had never read was a hit.
	firstReadsHit atomic.Bool
}

func newKindState(k *entryKind) *kindState {
	s := &kindState{entryKind: k, salt: rand.Uint64()}
	s.payoff.credit.Store(initialCredit)
	return s
}

// stateOf returns what t keeps for a kind of entry, or nil if t is not cached.
func (t *Table) stateOf(k *entryKind) *kindState {
	if t.Cache == nil {
		return nil
	}
	if k == &rowKind && t.rowState != nil {
		return t.rowState
	}
	found, ok := t.states.Load(k)
	if !ok {
		ttl := t.Cache.ListTTL
		if k.byValue {
			ttl = t.Cache.RowTTL
		}
		s := newKindState(k)
		s.policy.Shape = t.shape
		t.setPolicy(&s.policy, ttl)
		found, _ = t.states.LoadOrStore(k, s)
	}
	return found.(*kindState)
}

func (t *Table) setPolicy(p *cache.Policy, ttl time.Duration) {
	p.TTL = ttl
	p.NullTTL = t.Cache.NullTTL
	p.Jitter = t.Cache.Jitter
	p.ExpireAt = t.expireAt
	p.RefreshAhead = t.Cache.RefreshAhead
	p.RefreshShare = t.Cache.RefreshShare
	p.LockTTL = t.Cache.LockTTL
	p.LockWait = t.Cache.LockWait
}
