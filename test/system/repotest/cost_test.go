package repotest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestWhatAWriteLeavesWarm(t *testing.T) {
	onBoth(t, func(w *world) {
		gauges := w.db.Gauge
		w.addGauges(4)
		byLevel, panel := []GaugeOrderBy{GaugeByLevelDesc}, func(n int32) GaugeWhere { return GaugeWhere{Panel: some(n)} }
		lists := map[string]GaugeQuery{
			"all": {}, "all/level": {OrderBy: byLevel},
			"0": {Where: panel(0)}, "0/level": {Where: panel(0), OrderBy: byLevel},
			"1": {Where: panel(1)}, "1/level": {Where: panel(1), OrderBy: byLevel},
			"2": {Where: panel(2)},
		}
		edit := func(e GaugeEdit) func() { return func() { must(gauges.Edit(w.ctx, 1, e)) } } // it is on panel 1
		turn := int32(0)
		for _, c := range []struct {
			what  string
			write func()
			cold  string
		}{
			{"a column that no list uses", edit(GaugeEdit{TicksBy: some[int64](1)}), ""},
			{"a unique column", edit(GaugeEdit{Name: some("other")}), ""},
			{"the same values again", edit(GaugeEdit{LevelBy: some[int64](0), Panel: some[int32](1)}), ""},
			{"a sort column", edit(GaugeEdit{LevelBy: some[int64](1)}), "1/level all/level"},
			{"a new row", func() {
				turn++
				must(gauges.Add(w.ctx, GaugeAdd{ID: 10 + turn, Name: fmt.Sprint(turn)}))
			}, "0 0/level all all/level"},
			{"a row that changes scope", func() {
				must(gauges.Edit(w.ctx, 3, GaugeEdit{Panel: some(3 - must(gauges.GetByID(w.ctx, 3)).Panel)}))
			}, "1 1/level 2"},
			{"another table", func() { must(overwriting(w.db.Tag.UpsertByID)(w.ctx, TagAdd{Name: "a", Uses: some[int32](1)})) }, ""},
			{"Flush", func() { w.check(gauges.Flush(w.ctx)) }, "0 0/level 1 1/level 2 all all/level"},
		} {
			w.whileTrusted(func() error {
				for _, q := range lists {
					w.warm(doing(by(gauges.List, q)))
				}
				c.write()
				must(gauges.GetByIDs(w.ctx, []int32{1, 3})) // the rows themselves are gone
				var cold []string
				for name, q := range lists {
					if querytest.Count(w.ctx, doing(by(gauges.List, q))) > 0 {
						cold = append(cold, name)
					}
				}
				slices.Sort(cold)
				return differs("cold after "+c.what, strings.Join(cold, " "), c.cold)
			})
		}
	})
}

func TestQueriesOfAColdRead(t *testing.T) {
	onBoth(t, func(w *world) {
		gauges := w.db.Gauge
		ids := each(w.addGauges(50), func(g Gauge) int32 { return g.ID })
		flush := func() { w.check(gauges.Flush(w.ctx)) }
		w.costs(1, flush, doing(by(gauges.GetByIDs, ids)))
		w.costs(2, flush, doing(by(gauges.List, GaugeQuery{PageSize: 50}))) // the page, and its rows
		w.costs(2, flush, doing(by(gauges.GetByName, "g1")))
		w.costs(1, func() { w.check(w.db.Tx(w.ctx, func(tx *Tx) error { return tick(w.ctx, tx.Gauge, 7) })) }, doing(by(gauges.List, GaugeQuery{})))

		// A page leaves its count for Count.
		w.costs(0, func() {
			flush()
			must(gauges.List(w.ctx, GaugeQuery{Page: 2}))
		}, doing(by(gauges.Count, GaugeWhere{})))
	})
}

func TestBypass(t *testing.T) {
	onBoth(t, func(w *world) {
		w.addGauges(2)
		bypass, read := runtime.Bypass(w.ctx), survey(w.db)
		w.whileTrusted(func() error {
			w.check(w.db.Gauge.Flush(w.ctx))
			w.warm(doing(read))
			cached := must(read(w.ctx))
			w.exec(`UPDATE gauge SET level = level + 1`)
			equal(w, "bypassing gives the cached answer", must(read(bypass)) == cached, false)
			return differs("afterwards", must(read(w.ctx)), cached)
		})
		w.check(w.db.Gauge.Flush(bypass))
		reads(w, must(read(bypass)), read)
		w.check(raise(bypass, w.db.Gauge, 1))
		reads(w, must(read(bypass)), read)
	})
}

func TestNullMarkersLapse(t *testing.T) {
	onBoth(t, func(w *world) {
		misses(w, by(w.db.Tag.GetByID, "a"))
		w.exec(`INSERT INTO tag VALUES ('a')`)
		testenv.Eventually(w, "null_ttl has passed", func() bool { return errOf(w.db.Tag.GetByID(w.ctx, "a")) == nil })
	})
}

func TestEntriesInUseAreRefreshed(t *testing.T) {
	onBoth(t, func(w *world) {
		w.exec(`INSERT INTO quote VALUES (1, 0)`)
		byID, count := by(w.db.Quote.GetByID, 1), by(w.db.Quote.Count, QuoteWhere{})
		reads(w, Quote{ID: 1}, byID)
		reads(w, 1, count)
		w.exec(`UPDATE quote SET price = 1; INSERT INTO quote VALUES (2, 0)`)
		testenv.Eventually(w, "both have been loaded in the background", func() bool {
			s := w.db.Stats().Tables["quote"]
			row, n := must(byID(w.ctx)), must(count(w.ctx))
			return row.Price == 1 && n == 2 && s.Rows.Refreshes > 0 && s.Counts.Refreshes > 0
		})
	})
}

func TestExpireAt(t *testing.T) {
	w := onRedis(t)
	reads(w, must(w.db.Country.Add(w.ctx, CountryAdd{ID: 1})), by(w.db.Country.GetByID, 1))
	end := time.UnixMilli(must(w.client(w.redis.Addr()).PExpireTime(w.ctx, w.keys("*:country:row:1")[0]).Result()).Milliseconds())
	equal(t, "the hour at which a row expires", end.In(must(time.LoadLocation("Asia/Kathmandu"))).Hour(), 4)
}

func TestMemoryLimit(t *testing.T) {
	w := inMemory(t, runtime.WithMemoryLimit(32<<10))
	rows := w.addGauges(1000)
	ids := each(rows, func(g Gauge) int32 { return g.ID })
	for range 3 {
		before := w.db.Stats().Tables["gauge"].Rows.CacheHits
		equal(t, "rows", must(w.db.Gauge.GetByIDs(w.ctx, ids)), rows)
		if hits := w.db.Stats().Tables["gauge"].Rows.CacheHits - before; hits > 500 {
			t.Errorf("32 KiB held %d rows", hits)
		}
	}
	reads(w, rows[0], by(w.db.Gauge.GetByID, 1))
}

func TestMaxLoads(t *testing.T) {
	w := newWorld(t, false)
	var running atomic.Int32
	w.openTapped(1, tap{table: "gauge", after: func() { running.Add(-1) }, before: func() {
		if n := running.Add(1); n > 2 {
			t.Errorf("%d loads at once", n)
		}
		pause(10 * time.Millisecond)
	}}, runtime.WithMaxLoads(2))
	rows := w.addGauges(16)
	together(len(rows), func(i int) { equal(t, "row", must(w.db.Gauge.GetByID(w.ctx, rows[i].ID)), rows[i]) })
}

func TestLoadTimeout(t *testing.T) {
	w := inMemory(t, runtime.WithLoadTimeout(3*time.Second))
	rows := w.addGauges(1)
	w.check(w.db.Tx(w.ctx, func(tx *Tx) error {
		must(tx.Conn().Exec(w.ctx, `LOCK gauge`))
		w.fails(errOf(w.db.Gauge.GetByID(w.ctx, 1)), context.DeadlineExceeded)
		return nil
	}))
	testenv.Eventually(t, "the row can be read", func() bool {
		row, _ := w.db.Gauge.GetByID(w.ctx, 1)
		return row == rows[0]
	})
}

func TestCallerWhoLeavesFailsNobody(t *testing.T) {
	w := newWorld(t, true)
	entered, resume := make(chan struct{}, 100), make(chan struct{})
	w.openTapped(1, tap{table: "gauge", before: func() {
		entered <- struct{}{}
		<-resume
	}})
	want := w.addGauges(1)[0]
	ctx, leave := context.WithCancel(w.ctx)
	left, stayed := make(chan error), make(chan Gauge)
	go func() { left <- errOf(w.db.Gauge.GetByID(ctx, 1)) }()
	<-entered
	go func() { stayed <- must(w.db.Gauge.GetByID(w.ctx, 1)) }()
	testenv.Eventually(t, "both have missed", func() bool { return w.db.Stats().Tables["gauge"].Rows.Misses == 2 })
	leave()
	w.fails(<-left, context.Canceled)
	close(resume)
	equal(t, "row", <-stayed, want)
}
