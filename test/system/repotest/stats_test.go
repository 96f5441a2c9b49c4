package repotest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// since returns how the figures of s have grown from before.
func since(before, s runtime.ReadStats) runtime.ReadStats {
	return runtime.ReadStats{
		LocalHits: s.LocalHits - before.LocalHits, CacheHits: s.CacheHits - before.CacheHits,
		Misses: s.Misses - before.Misses, Filtered: s.Filtered - before.Filtered,
		NullHits: s.NullHits - before.NullHits, Loads: s.Loads - before.Loads,
		LockWaits: s.LockWaits - before.LockWaits, Refreshes: s.Refreshes - before.Refreshes,
	}
}

func TestStats(t *testing.T) {
	onBoth(t, func(w *world) {
		gauges := w.db.Gauge
		w.addGauges(2)
		w.whileTrusted(func() error {
			w.check(gauges.Flush(w.ctx))
			before := w.db.Stats().Tables["gauge"]
			for range 3 {
				must(gauges.GetByIDs(w.ctx, []int32{1, 2, 9, 0}))
				must(gauges.GetByName(w.ctx, "g1"))
				w.fails(errOf(gauges.GetByName(w.ctx, "none")), runtime.ErrNotFound)
				w.fails(errOf(gauges.GetByName(w.ctx, "\x00")), runtime.ErrNotFound)
				must(gauges.List(w.ctx, GaugeQuery{SkipCount: true}))
				must(gauges.Count(w.ctx, GaugeWhere{}))

				must(survey(w.db)(runtime.Bypass(w.ctx)))
				w.check(w.db.Tx(w.ctx, func(tx *Tx) error { return errOf(tx.Gauge.GetByID(w.ctx, 1)) }))
			}
			must(gauges.Edit(w.ctx, 1, GaugeEdit{LevelBy: some[int64](1)}))

			s := w.db.Stats().Tables["gauge"]
			s.Rows, s.Lookups = since(before.Rows, s.Rows), since(before.Lookups, s.Lookups)
			s.Lists, s.Counts = since(before.Lists, s.Lists), since(before.Counts, s.Counts)
			s.Invalidations -= before.Invalidations
			return differs("stats", s, runtime.TableStats{
				Rows:          runtime.ReadStats{CacheHits: 6 + 3 + 6, Misses: 3, Filtered: 3, NullHits: 2, Loads: 1},
				Lookups:       runtime.ReadStats{CacheHits: 4, Misses: 2, Filtered: 3, NullHits: 2, Loads: 2},
				Lists:         runtime.ReadStats{CacheHits: 2, Misses: 1, Loads: 1},
				Counts:        runtime.ReadStats{CacheHits: 2, Misses: 1, Loads: 1},
				Invalidations: 3, // the row, and the column in the table and in its scope
			})
		})
		var stats runtime.Stats
		testenv.Eventually(w, "the cache is healthy", func() bool {
			stats = w.db.Stats()
			return !stats.BreakerOpen && stats.JournalLag > 0 && stats.JournalLag < time.Second && stats.Tables["post"].Off == ""
		})
		equal(w, "a table that was not used", stats.Tables["post"], runtime.TableStats{})
	})
}

func describe(e runtime.Event) string {
	return strings.TrimSpace(fmt.Sprintf("%s.%s %v %d %s", e.Table, e.Method, e.Source, e.Queries, strings.Join(e.Invalidated, " ")))
}

func TestEvents(t *testing.T) {
	onBoth(t, func(w *world) {
		gauges := w.db.Gauge
		w.addGauges(1)
		w.whileTrusted(func() error {
			began := time.Now()
			events := w.events(func(ctx context.Context) {
				w.check(gauges.Flush(ctx))
				for range 2 {
					must(gauges.GetByID(ctx, 1))
					must(gauges.GetByName(ctx, "g1"))
					must(gauges.List(ctx, GaugeQuery{}))
				}
				must(gauges.Count(ctx, GaugeWhere{}))
				must(gauges.GetByIDs(runtime.Bypass(ctx), []int32{1}))
				collect(gauges.All(ctx, GaugeWhere{}))
				must(gauges.Edit(ctx, 1, GaugeEdit{TicksBy: some[int64](1)}))
				w.check(w.db.Tx(ctx, func(tx *Tx) error { return raise(ctx, tx.Gauge, 1) }))
				w.fails(gauges.Remove(ctx, 0), runtime.ErrNotFound)
			})
			for i, e := range events {
				if e.Start.Before(began.Add(-time.Millisecond)) || e.Duration < 0 || e.Duration > time.Since(began) || (e.Err != nil) != (i == len(events)-1) {
					w.Errorf("in calls that began at %v, the event %+v", began, e)
				}
			}
			return differs("events", each(events, describe), []string{
				"gauge.Flush database 1 gauge:epoch",
				"gauge.GetByID database 1", "gauge.GetByName database 1", "gauge.List database 1",
				"gauge.GetByID cache 0", "gauge.GetByName cache 0", "gauge.List cache 0",
				"gauge.Count cache 0",
				"gauge.GetByIDs database 1",
				"gauge.All database 1",
				"gauge.Edit database 1 gauge:row:1",
				"gauge.Edit database 1", ".Commit database 0 gauge:column:level gauge:column:level:panel=1 gauge:row:1",
				"gauge.Remove none 0",
			})
		})
	})
}

func TestEveryObserverHearsOnce(t *testing.T) {
	var mu sync.Mutex
	var heard []string
	observer := func(name string) func(context.Context, runtime.Event) {
		return func(ctx context.Context, e runtime.Event) {
			mu.Lock()
			defer mu.Unlock()
			if by, _ := runtime.Actor[int64](ctx); e.Table == "post" {
				heard = append(heard, fmt.Sprint(name, " ", e.Method, " ", by))
			}
		}
	}
	w := inMemory(t, runtime.WithObserver(observer("db")))
	outer := runtime.Observe(w.ctx, observer("outer"))
	inner := runtime.Observe(outer, observer("inner"))
	must(w.db.Post.Add(inner, PostAdd{Slug: "a"}))
	w.check(w.db.Post.Remove(outer, 1))
	slices.Sort(heard)
	equal(t, "heard", heard, []string{"db Add 7", "db Remove 7", "inner Add 7", "outer Add 7", "outer Remove 7"})
}
