package repo

import (
	"sync/atomic"

	"github.com/hotrepo/hotrepo/runtime"
)

// A miss costs more than its query alone. So a query, or a table's lists or counts, use the
// cache only while they have credit. A call that spares PostgreSQL earns some, and any other
// spends one, so that the credit runs out once fewer than about one call in 33 hits.
//
// With no credit, a call goes straight to PostgreSQL unless it could show that the cache would
// pay again. That is so of a sample of the calls, and of one that repeats a recent call, until
// that entry has used up its chances. The first hit brings the credit back.
const (
	creditPerHit  = 32
	initialCredit = 512
	maxCredit     = 1024

	sampleEvery = 128
	fullChances = 2 // one to store the entry, and one to hit
)

// A payoff says whether the cache pays for one kind of read.
type payoff struct {
	credit  atomic.Int32
	skipped atomic.Uint32 // calls that had no credit and no chance
}

// skipUnlessPaying keeps the call from the cache if that is unlikely to pay for the entry
// called name. settleCredit must follow when the call has ended.
func (r reader) skipUnlessPaying(name string) {
	if !r.useCache || r.state.payoff.credit.Load() > 0 {
		return
	}
	past, known := r.recall(name)
	switch {
	case past.chances > 0: // it repeats a recent call
		past.chances--
	case r.state.payoff.skipped.Add(1)%sampleEvery == 0: // it is in the sample
		past.chances = fullChances - 1
	case known: // the entry has used up its chances
		r.skipCache(&notPaying)
	default: // it is the first call for the entry, and a repeat may use the cache
		past.chances = fullChances
		r.skipCache(&notPaying)
	}
	r.setPastRead(name, past)
}

// settleCredit rewards or charges the kind of a call that has used the cache.
func (r reader) settleCredit() {
	if !r.useCache {
		return
	}
	credit := &r.state.payoff.credit
	switch {
	case r.Queries.Load() == 0: // the call has spared PostgreSQL
		if credit.Load() < maxCredit {
			credit.Add(creditPerHit)
		}
	case r.miss == nil || r.miss.Reason == runtime.MissUnavailable || r.miss.Reason == runtime.MissTooLarge:
		// The call claimed and stored nothing, so the cache cost it little.
	case credit.Load() > 0:
		credit.Add(-1)
	}
}
