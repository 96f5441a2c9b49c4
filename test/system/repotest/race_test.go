package repotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A tap sees the reads of a table that a pool sends. Writes go in batches, and
// pass it by.
type tap struct {
	table         string
	before, after func()
}

type tapped struct{}

func (t tap) TraceQueryStart(ctx context.Context, _ *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	if !strings.Contains(query.SQL, `"`+t.table+`"`) {
		return ctx
	}
	if t.before != nil {
		t.before()
	}
	return context.WithValue(ctx, tapped{}, true)
}

func (t tap) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if t.after != nil && ctx.Value(tapped{}) != nil {
		t.after()
	}
}

// openTapped returns n instances on Redis, or the only one that can be in memory.
func (w *world) openTapped(n int, t tap, options ...runtime.Option) (instances []*DB) {
	for len(instances) == 0 || len(instances) < n && w.redis != nil {
		instances = append(instances, w.openOn(w.poolWith(w.url, func(c *pgxpool.Config) { c.ConnConfig.Tracer = t }), w.cache(), options...))
	}
	w.db = instances[0]
	return instances
}

// pause varies how concurrent calls interleave.
func pause(limit time.Duration) { time.Sleep(rand.N(limit)) }

const (
	raceRows   = 10
	raceWrites = 40 // for each writer, at least
	// A row's name and panel follow from its level divided by this.
	raceStep = 3
)

// A race has writers raise the levels of gauges while readers check that they
// get none below what a write had returned, nor above what had been attempted.
type race struct {
	*world
	table            string
	instances        []*DB
	returned, issued [raceRows + 1]atomic.Int64
}

func raceName(id int32, step int64) string { return fmt.Sprint(id, "@", step) }

// race runs 8 writers and 32 readers, with up to 5 ms between a query and its fill.
func (w *world) race(table string, instances int, options ...runtime.Option) *race {
	w.exec(`INSERT INTO `+table+` (id, name) SELECT i, i || '@0' FROM generate_series(1, $1) AS i`, raceRows)
	r := &race{world: w, table: table}
	r.instances = w.openTapped(instances, tap{table: table, after: func() { pause(5 * time.Millisecond) }}, options...)

	var writers, readers sync.WaitGroup
	var over atomic.Bool
	for i := range 32 {
		readers.Go(func() {
			gauges, checks := r.in(r.instances[i%len(r.instances)].Repositories), []func(GaugeRepository) error{r.byID, r.byName, r.list, r.count}
			for n := i; !over.Load() && !w.Failed(); n++ {
				w.fails(checks[n%len(checks)](gauges), nil)
				pause(20 * time.Millisecond)
			}
		})
	}
	for i := range 8 {
		writers.Go(func() {
			for n := 0; n < 50*raceWrites && (n < raceWrites || !r.everyKindHit()) && !w.Failed(); n++ {
				w.fails(r.write(r.instances[i%len(r.instances)]), nil)
				pause(100 * time.Millisecond)
			}
		})
	}
	writers.Wait()
	over.Store(true)
	readers.Wait()
	if !r.everyKindHit() {
		w.Errorf("some kind of read seldom came from the cache: %+v", w.db.Stats().Tables[table])
	}
	return r
}

func (r *race) everyKindHit() bool {
	s := r.db.Stats().Tables[r.table]
	return !slices.ContainsFunc([]runtime.ReadStats{s.Rows, s.Lookups, s.Lists, s.Counts}, func(s runtime.ReadStats) bool {
		return s.LocalHits+s.CacheHits < 20
	})
}

func (r *race) in(repositories Repositories) GaugeRepository {
	if r.table == "gauge" {
		return repositories.Gauge
	}
	return nearGauges{near: repositories.Near}
}

func (r *race) write(db *DB) error {
	id := 1 + rand.Int32N(raceRows)
	if rand.N(10) == 0 {
		err := db.Tx(r.ctx, func(tx *Tx) error {
			return cmp.Or(errOf(r.in(tx.Repositories).Edit(r.ctx, id, GaugeEdit{Level: some[int64](1e9)})), errUndo)
		})
		return differs("rolling back", err, errUndo)
	}
	r.issued[id].Add(1)
	err := db.Tx(r.ctx, func(tx *Tx) error {
		gauges := r.in(tx.Repositories)
		row, err := gauges.Edit(r.ctx, id, GaugeEdit{LevelBy: some[int64](1)})
		if step := row.Level / raceStep; err == nil && row.Level%raceStep == 0 {
			_, err = gauges.Edit(r.ctx, id, GaugeEdit{Name: some(raceName(id, step)), Panel: some(int32(step))})
		}
		return err
	})
	r.returned[id].Add(1)
	return err
}

// A window bounds the level of each row, by id, during one read.
type window struct{ low, high [raceRows + 1]int64 }

func (r *race) during(read func()) (w window) {
	for id := range w.low {
		w.low[id] = r.returned[id].Load()
	}
	read()
	for id := range w.high {
		w.high[id] = r.issued[id].Load()
	}
	return w
}

func (w window) admits(rows ...Gauge) error {
	for _, row := range rows {
		if row.Level < w.low[row.ID] || row.Level > w.high[row.ID] {
			return fmt.Errorf("got %+v while its level was from %d to %d", row, w.low[row.ID], w.high[row.ID])
		}
	}
	return nil
}

// atStep reports whether a row was at step throughout, and whether at any time.
func (w window) atStep(id int32, step int64) (always, ever bool) {
	low, high := w.low[id]/raceStep, w.high[id]/raceStep
	return low == step && high == step, low <= step && step <= high
}

// counts checks n, the number of rows at step.
func (w window) counts(step, n int64) error {
	var least, most int64
	for id := int32(1); id <= raceRows; id++ {
		if always, ever := w.atStep(id, step); always {
			least, most = least+1, most+1
		} else if ever {
			most++
		}
	}
	if n < least || n > most {
		return fmt.Errorf("got %d rows at step %d while there were from %d to %d", n, step, least, most)
	}
	return nil
}

// aim returns a row, and the step that it is at, has left or will come to.
func (r *race) aim() (id int32, step int64) {
	id = 1 + rand.Int32N(raceRows)
	return id, r.returned[id].Load()/raceStep + rand.Int64N(3) - 1
}

func (r *race) byID(gauges GaugeRepository) error {
	id, _ := r.aim()
	var row Gauge
	return r.during(func() { row = must(gauges.GetByID(r.ctx, id)) }).admits(row)
}

func (r *race) byName(gauges GaugeRepository) (err error) {
	id, step := r.aim()
	var row Gauge
	w := r.during(func() { row, err = gauges.GetByName(r.ctx, raceName(id, step)) })
	if always, _ := w.atStep(id, step); errors.Is(err, runtime.ErrNotFound) && !always {
		return nil
	}
	return cmp.Or(err, differs("name", row.Name, raceName(id, step)), w.admits(row))
}

func (r *race) list(gauges GaugeRepository) error {
	_, step := r.aim()
	var page runtime.Page[Gauge]
	w := r.during(func() {
		page = must(gauges.List(r.ctx, GaugeQuery{Where: GaugeWhere{Panel: some(int32(step))}, OrderBy: []GaugeOrderBy{GaugeByLevelAsc}}))
	})
	want := slices.DeleteFunc(slices.Clone(page.Rows), func(g Gauge) bool { return int64(g.Panel) != step })
	slices.SortFunc(want, func(a, b Gauge) int { return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.ID, b.ID)) })
	return cmp.Or(
		w.admits(page.Rows...), w.counts(step, page.TotalCount),
		differs("the page, filtered and sorted", page.Rows, want), differs("total", page.TotalCount, int64(len(want))),
	)
}

func (r *race) count(gauges GaugeRepository) error {
	_, step := r.aim()
	var n int64
	return r.during(func() { n = must(gauges.Count(r.ctx, GaugeWhere{Panel: some(int32(step))})) }).counts(step, n)
}

// nearGauges gives near the types of gauge, for the methods that a race calls.
type nearGauges struct {
	GaugeRepository
	near NearRepository
}

func asGauge(row Near, err error) (Gauge, error) { return Gauge(row), err }

func (n nearGauges) GetByID(ctx context.Context, id int32) (Gauge, error) {
	return asGauge(n.near.GetByID(ctx, id))
}

func (n nearGauges) GetByName(ctx context.Context, name string) (Gauge, error) {
	return asGauge(n.near.GetByName(ctx, name))
}

func (n nearGauges) Edit(ctx context.Context, id int32, edit GaugeEdit) (Gauge, error) {
	return asGauge(n.near.Edit(ctx, id, NearEdit(edit)))
}

func (n nearGauges) Count(ctx context.Context, where GaugeWhere) (int64, error) {
	return n.near.Count(ctx, NearWhere(where))
}

func (n nearGauges) List(ctx context.Context, q GaugeQuery) (runtime.Page[Gauge], error) {
	page, err := n.near.List(ctx, NearQuery{Where: NearWhere(q.Where), OrderBy: []NearOrderBy{NearOrderBy(q.OrderBy[0])}})
	return runtime.Page[Gauge]{Rows: each(page.Rows, func(row Near) Gauge { return Gauge(row) }), TotalCount: page.TotalCount}, err
}

func TestNoReadIsStale(t *testing.T) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) { newWorld(t, false).race("gauge", 1) })
	t.Run("two instances on redis", func(t *testing.T) { newWorld(t, true).race("gauge", 2) })
	t.Run("own writes in the local tier", func(t *testing.T) { newWorld(t, true).race("near", 1) })
}

// The interleaving that the race leaves to chance.
func TestLoadOvertakenByAWriteIsNotKept(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{"memory": "gauge", "redis": "gauge", "local tier": "near"} {
		t.Run(name, func(t *testing.T) {
			r := &race{world: newWorld(t, name != "memory"), table: table}
			r.exec(`INSERT INTO ` + table + ` (id, name) VALUES (1, 'a')`)
			var meanwhile atomic.Pointer[func()]
			r.openTapped(1, tap{table: table, after: func() {
				if f := meanwhile.Swap(nil); f != nil {
					(*f)()
				}
			}})
			gauges := r.in(r.db.Repositories)
			for i, found := range []func(level int64) bool{
				func(level int64) bool { return must(gauges.GetByID(r.ctx, 1)).Level == level },
				func(level int64) bool { return errOf(gauges.GetByName(r.ctx, fmt.Sprint(level))) == nil },
				func(level int64) bool { return must(gauges.Count(r.ctx, GaugeWhere{LevelGte: some(level)})) == 1 },
				func(level int64) bool {
					return len(must(gauges.List(r.ctx, GaugeQuery{Where: GaugeWhere{LevelGte: some(level)}, OrderBy: []GaugeOrderBy{GaugeByLevelAsc}})).Rows) == 1
				},
			} {
				level := int64(i + 1)
				meanwhile.Store(new(func() {
					must(gauges.Edit(r.ctx, 1, GaugeEdit{Level: some(level), Name: some(fmt.Sprint(level))}))
					equal(t, fmt.Sprint("read ", i, ", while the old load runs"), found(level), true)
				}))
				found(level)
				equal(t, fmt.Sprint("read ", i, ", after it"), found(level), true)
			}
		})
	}
}

func TestStampedeCausesOneQuery(t *testing.T) {
	const readers = 500
	for name, withRedis := range map[string]bool{"memory": false, "four instances on redis": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, withRedis)
			var queries atomic.Int64
			var gate sync.RWMutex
			instances := w.openTapped(4, tap{table: "gauge", before: func() {
				queries.Add(1)
				gate.RLock()
				defer gate.RUnlock()
			}})
			rows := w.addGauges(2)
			for kind, read := range map[string]func(context.Context, GaugeRepository) error{
				"row": func(ctx context.Context, g GaugeRepository) error {
					return differs("row", must(g.GetByID(ctx, 2)), rows[1])
				},
				"null": func(ctx context.Context, g GaugeRepository) error {
					return differs("error", errOf(g.GetByID(ctx, 3)), runtime.ErrNotFound)
				},
				"lookup": func(ctx context.Context, g GaugeRepository) error {
					return differs("row", must(g.GetByName(ctx, "g1")), rows[0])
				},
				"list": func(ctx context.Context, g GaugeRepository) error {
					return differs("rows", must(g.List(ctx, GaugeQuery{PageSize: 1})).Rows, rows[:1])
				},
				"count": func(ctx context.Context, g GaugeRepository) error {
					return differs("count", must(g.Count(ctx, GaugeWhere{})), 2)
				},
			} {
				w.whileTrusted(func() error {
					w.check(w.db.Gauge.Flush(w.ctx))
					for _, db := range instances {
						w.warm(doing(by(db.Gauge.GetByID, 1)))
					}
					queries.Store(0)
					before := total(instances, func(s runtime.ReadStats) uint64 { return s.Misses })
					var reported int
					var crowd sync.WaitGroup
					gate.Lock()
					crowd.Go(func() {
						reported = querytest.Count(w.ctx, func(ctx context.Context) {
							together(readers, func(i int) { w.fails(read(ctx, instances[i%len(instances)].Gauge), nil) })
						})
					})
					testenv.Eventually(w, "every reader has missed", func() bool {
						return total(instances, func(s runtime.ReadStats) uint64 { return s.Misses }) >= before+readers
					})
					gate.Unlock()
					crowd.Wait()
					return differs(kind+": queries sent and reported", []int{int(queries.Load()), reported}, []int{1, 1})
				}, instances...)
			}
			if total(instances, func(s runtime.ReadStats) uint64 { return s.LockWaits }) == 0 {
				t.Error("no wait for a lock was counted")
			}
		})
	}
}

// total sums a figure over every kind of read of the gauges.
func total(instances []*DB, figure func(runtime.ReadStats) uint64) (sum uint64) {
	for _, db := range instances {
		s := db.Stats().Tables["gauge"]
		sum += figure(s.Rows) + figure(s.Lookups) + figure(s.Lists) + figure(s.Counts)
	}
	return sum
}
