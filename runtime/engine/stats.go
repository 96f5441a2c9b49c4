package engine

import (
	"sync/atomic"

	"github.com/hotrepo/hotrepo/runtime"
)

// counts are the totals of one kind of entry.
type counts struct {
	localHits, cacheHits, misses, filtered, nullHits, loads atomic.Uint64
}

// count adds n entries, which the call had to go so far for, to total.
func (c *call) count(total *atomic.Uint64, n uint64, from runtime.Source) {
	if n > 0 {
		total.Add(n)
		c.went(from)
	}
}

func readStats(kinds ...*kind) (s runtime.ReadStats) {
	for _, k := range kinds {
		s.LocalHits += k.localHits.Load()
		s.CacheHits += k.cacheHits.Load()
		s.Misses += k.misses.Load()
		s.Filtered += k.filtered.Load()
		s.NullHits += k.nullHits.Load()
		s.Loads += k.loads.Load()
		s.LockWaits += k.policy.Waits.Load()
		s.Refreshes += k.policy.Refreshes.Load()
	}
	return s
}

// Stats returns the totals since Open.
func (db *DB) Stats() runtime.Stats {
	s := runtime.Stats{Tables: map[string]runtime.TableStats{}, BreakerOpen: db.keeper.BreakerOpen(), JournalLag: db.keeper.JournalLag()}
	for _, t := range db.tables {
		s.Tables[t.Name] = runtime.TableStats{
			Rows:          readStats(&t.rows),
			Lookups:       readStats(&t.uniques, &t.groups),
			Lists:         readStats(&t.lists),
			Counts:        readStats(&t.counts),
			Invalidations: t.keys.Reached.Load(),
			Audits:        t.audited.audits.Load(),
			Mismatches:    t.audited.mismatches.Load(),
		}
	}
	return s
}
