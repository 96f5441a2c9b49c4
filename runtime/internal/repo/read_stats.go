package repo

import (
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// readTotals are the counters behind a [runtime.ReadStats].
type readTotals struct {
	localHits, cacheHits, nullHits, filtered, loads, widened atomic.Uint64

	loadTime atomic.Int64
	misses   [runtime.MissUnavailable + 1]atomic.Uint64 // by reason
}

// isCounted reports whether c counts in the totals, as all do but those that their callers keep from the cache.
func (c *Read) isCounted() bool { return c.Tx == nil && !c.Options.Bypass }

// countHitsAndMisses counts entries that have been read, and notes where the call had to go for them.
func (r reader) countHitsAndMisses(entries []cache.Entry) {
	var local, cached, nulls uint64
	for i := range entries {
		e := &entries[i]
		if e.State != cache.Hit {
			r.countMiss(e)
			continue
		}
		if e.Value == "" {
			nulls++
		}
		if isLocal(e) {
			local++
			r.noteSource(runtime.SourceLocal)
		} else {
			cached++
			r.noteSource(runtime.SourceCache)
		}
	}
	add(&r.state.nullHits, nulls)
	if !r.state.countsCalls {
		add(&r.state.localHits, local)
		add(&r.state.cacheHits, cached)
	}
}

// add adds n to total. It leaves total alone for 0, since all cores share it.
func add(total *atomic.Uint64, n uint64) {
	if n > 0 {
		total.Add(n)
	}
}

func (r reader) countMiss(e *cache.Entry) {
	miss := r.whyMissed(e)
	r.noteMiss(&miss)
	if !r.state.countsCalls {
		r.state.misses[miss.Reason].Add(1)
	}
}

// countCall counts a call of a query, once, by the furthest that it went.
func (c *Read) countCall(in *kindState) {
	switch {
	case c.tallied || !c.isCounted():
	case c.miss != nil:
		in.misses[c.miss.Reason].Add(1)
	case c.furthest == runtime.SourceCache:
		in.cacheHits.Add(1)
	case c.furthest == runtime.SourceLocal:
		in.localHits.Add(1)
	}
	c.tallied = true
}

// beginLoad counts a load. Its time is counted when done is called.
func (t *readTotals) beginLoad() (done func()) {
	t.loads.Add(1)
	began := task.Now()
	return func() { t.loadTime.Add(int64(task.Now() - began)) }
}

// Stats returns the table's totals.
func (t *Table) Stats() runtime.TableStats {
	all := runtime.TableStats{Invalidations: t.keys.Reached.Load(), Audits: t.compared.Load(), Mismatches: t.mismatched.Load()}
	reason, cause := t.db.Process.Heartbeat.Off(t.index)
	all.Off = reason
	if cause != nil {
		all.Off += ": " + cause.Error()
	}
	for _, found := range t.states.Range {
		s := found.(*kindState)
		s.addTo(s.statsIn(&all))
	}
	return all
}

// Stats returns the query's totals.
func (q *Query) Stats() (sum runtime.ReadStats) {
	q.state.addTo(&sum)
	return sum
}

func (s *kindState) addTo(sum *runtime.ReadStats) {
	sum.LocalHits += s.localHits.Load()
	sum.CacheHits += s.cacheHits.Load()
	sum.Filtered += s.filtered.Load()
	sum.NullHits += s.nullHits.Load()
	sum.Loads += s.loads.Load()
	sum.LoadTime += time.Duration(s.loadTime.Load())
	sum.Widened += s.widened.Load()
	sum.LockWaits += s.policy.Waits.Load()
	sum.Refreshes += s.policy.Refreshes.Load()

	addMisses := func(to *uint64, reason runtime.MissReason) {
		n := s.misses[reason].Load()
		*to += n
		sum.Misses += n
	}
	addMisses(&sum.Reasons.FirstRead, runtime.MissFirstRead)
	addMisses(&sum.Reasons.Expired, runtime.MissExpired)
	addMisses(&sum.Reasons.Dropped, runtime.MissDropped)
	addMisses(&sum.Reasons.BeingWritten, runtime.MissBeingWritten)
	addMisses(&sum.Reasons.BeingLoaded, runtime.MissBeingLoaded)
	addMisses(&sum.Reasons.TooLarge, runtime.MissTooLarge)
	addMisses(&sum.Reasons.NotPaying, runtime.MissNotPaying)
	addMisses(&sum.Reasons.NeverCached, runtime.MissNeverCached)
	addMisses(&sum.Reasons.Unavailable, runtime.MissUnavailable)
}
