package repotest

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime"
)

var noon = time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)

func TestRowsFollowTheirWrites(t *testing.T) {
	onBoth(t, func(w *world) {
		gauges := w.db.Gauge
		byID, byOld, byNew := by(gauges.GetByID, 1), by(gauges.GetByName, "old"), by(gauges.GetByName, "new")
		misses(w, byID)
		misses(w, byOld)

		row := must(gauges.Add(w.ctx, GaugeAdd{ID: 1, Name: "old", Level: some[int64](5)}))
		equal(w, "Add", row, Gauge{ID: 1, Name: "old", Level: 5})
		reads(w, row, byID)
		reads(w, row, byOld)
		misses(w, byNew)

		row = must(gauges.Edit(w.ctx, 1, GaugeEdit{Name: some("new")}))
		equal(w, "Edit", row, Gauge{ID: 1, Name: "new", Level: 5})
		reads(w, row, byID)
		reads(w, row, byNew)
		misses(w, byOld)

		row = must(gauges.Edit(w.ctx, 1, GaugeEdit{Level: some[int64](0)}))
		equal(w, "Edit to zero", row, Gauge{ID: 1, Name: "new"})
		reads(w, row, byNew)
		equal(w, "empty Edit", must(gauges.Edit(w.ctx, 1, GaugeEdit{})), row)

		w.check(gauges.Remove(w.ctx, 1))
		misses(w, byID)
		misses(w, byNew)
		w.fails(gauges.Remove(w.ctx, 1), runtime.ErrNotFound)
		w.fails(errOf(gauges.Edit(w.ctx, 1, GaugeEdit{Name: some("x")})), runtime.ErrNotFound)
		w.fails(errOf(gauges.Edit(w.ctx, 1, GaugeEdit{})), runtime.ErrNotFound)
	})
}

func TestGetByIDs(t *testing.T) {
	onBoth(t, func(w *world) {
		g := w.addGauges(3)
		for _, c := range []struct {
			ids  []int32
			want []Gauge
		}{
			{nil, []Gauge{}},
			{[]int32{2}, g[1:2]},
			{[]int32{3, 1, 2}, []Gauge{g[2], g[0], g[1]}},
			{[]int32{9, 2, 0, -1, 1, math.MaxInt32}, []Gauge{g[1], g[0]}},
			{[]int32{2, 2, 9, 9, 1, 2}, []Gauge{g[1], g[1], g[0], g[1]}},
		} {
			reads(w, c.want, by(w.db.Gauge.GetByIDs, c.ids))
			equal(w, "bypassing", must(w.db.Gauge.GetByIDs(runtime.Bypass(w.ctx), c.ids)), c.want)
		}
	})
}

func TestCompositeKeys(t *testing.T) {
	onBoth(t, func(w *world) {
		long := strings.Repeat("x", 100)
		// Any two of these would share an entry if text could pass for punctuation.
		ids := []ReadingKey{
			{"a:b", "c", noon}, {"a", "b:c", noon}, {"a%3Ab", "c", noon}, {"a", "", noon}, {"a", "NULL", noon},
			{"{a}", `"\,`, noon}, {"a b", "é\n", noon}, {"a+b", "é\n", noon}, {long + "1", "", noon}, {long + "2", "", noon},
			{"a", "", noon.Add(time.Microsecond)}, {"a", "", time.Time{}},
		}
		reads(w, []Reading{}, by(w.db.Reading.GetByIDs, ids))
		var rows []Reading
		for i, id := range ids {
			rows = append(rows, must(w.db.Reading.Add(w.ctx, ReadingAdd{id.Sensor, id.Zone, id.At, some(int32(i))})))
		}
		reads(w, rows, by(w.db.Reading.GetByIDs, ids))

		sameInstant := ReadingKey{"a", "", noon.Add(999 * time.Nanosecond).In(time.FixedZone("", 3600))}
		reads(w, rows[3], by(w.db.Reading.GetByID, sameInstant))
		rows[3] = must(w.db.Reading.Edit(w.ctx, sameInstant, ReadingEdit{Value: some[int32](-1)}))
		reads(w, rows, by(w.db.Reading.GetByIDs, ids))

		equal(w, "removed", must(w.db.Reading.RemoveMany(w.ctx, ids[1:])), int64(len(ids)-1))
		reads(w, rows[:1], by(w.db.Reading.GetByIDs, ids))
	})
}

func TestKeysWithSeveralSpellings(t *testing.T) {
	onBoth(t, func(w *world) {
		w.run("citext key", func(w *world) {
			misses(w, by(w.db.Tag.GetByID, "GO"))
			tag := must(w.db.Tag.Add(w.ctx, TagAdd{Name: "Go"}))
			reads(w, []Tag{tag, tag}, by(w.db.Tag.GetByIDs, []string{"GO", "go"}))
			tag = must(w.db.Tag.Edit(w.ctx, "gO", TagEdit{Uses: some[int32](1)}))
			reads(w, []Tag{tag, tag}, by(w.db.Tag.GetByIDs, []string{"GO", "go"}))
			equal(w, "removed", must(w.db.Tag.RemoveMany(w.ctx, []string{"go", "GO"})), 1)
			misses(w, by(w.db.Tag.GetByID, "GO"))
		})
		w.run("citext and lower", func(w *world) {
			accounts := w.db.Account
			byEmail, byHandle := by(accounts.GetByEmail, "ANN@example.com"), by(accounts.GetByHandle, "ANN")
			misses(w, byEmail)
			misses(w, byHandle)
			ann := must(accounts.Add(w.ctx, AccountAdd{ID: uuid.UUID{1}, Email: "Ann@Example.com", Handle: new("Ann")}))
			reads(w, ann, byEmail)
			reads(w, ann, byHandle)
			ann = must(accounts.Edit(w.ctx, ann.ID, AccountEdit{Email: some("bo@example.com"), Handle: some[*string](nil)}))
			misses(w, byEmail)
			misses(w, byHandle)
			ann = must(accounts.Edit(w.ctx, ann.ID, AccountEdit{Email: some("ann@example.com"), Handle: some(new("ann"))}))
			reads(w, ann, byEmail)
			reads(w, ann, byHandle)
		})
		w.run("numeric", func(w *world) {
			byCents := by(w.db.Odd.GetByCents, decimal.RequireFromString("1.500"))
			misses(w, byCents)
			odd := must(w.db.Odd.Add(w.ctx, OddAdd{ID: 1, Cents: new(decimal.RequireFromString("1.499"))}))
			reads(w, odd, byCents)
			misses(w, by(w.db.Odd.GetByCents, decimal.RequireFromString("1.499")))
			misses(w, by(w.db.Odd.GetByCents, decimal.RequireFromString("1e30")))
			w.check(w.db.Odd.Remove(w.ctx, 1))
			misses(w, byCents)
		})
	})
}

func TestNamesThatNeedQuoting(t *testing.T) {
	w := onRedis(t)
	byPair := func(ctx context.Context) (Odd, error) { return w.db.Odd.GetBySelectAndPair(ctx, "%s", 2) }
	misses(w, byPair)
	add := OddAdd{ID: 1, Select: some("%s"), Pair: some[int32](2), Wait: some(time.Hour)}
	reads(w, must(w.db.Odd.Add(w.ctx, add)), byPair)
	add.Long = some[int32](3)
	row := must(overwriting(w.db.Odd.UpsertBySelectAndPair)(w.ctx, add))
	equal(w, "upsert", row, Odd{ID: 1, Select: "%s", Pair: 2, Long: 3, Wait: time.Hour})
	reads(w, []Odd{row}, rowsOf(w.db.Odd.List, OddQuery{Where: OddWhere{WaitGte: some(time.Minute)}}))
	equal(w, "removed", must(w.db.Odd.RemoveMany(w.ctx, []int32{1})), 1)
	misses(w, byPair)
}

// counted marks the context of a test's call, as the runtime uses the pool in the background too.
type counted struct{}

func TestKeysThatBreakRulesCostNothing(t *testing.T) {
	w := newWorld(t, true)
	var trips atomic.Int64
	w.pool = w.poolWith(w.url, func(c *pgxpool.Config) {
		c.PrepareConn = func(ctx context.Context, _ *pgx.Conn) (bool, error) {
			if ctx.Value(counted{}) != nil {
				trips.Add(1)
			}
			return true, nil
		}
	})
	w.openHooked(func() { trips.Add(1) })
	bySlug := func(slug string) func(context.Context) error {
		return func(ctx context.Context) error { return errOf(w.db.Post.GetByBlogAndSlug(ctx, 0, slug)) }
	}
	for name, call := range map[string]func(context.Context) error{
		"min":        func(ctx context.Context) error { return errOf(w.db.Post.GetByID(ctx, 0)) },
		"local tier": func(ctx context.Context) error { return errOf(w.db.Near.GetByID(ctx, -1)) },
		"Edit":       func(ctx context.Context) error { return errOf(w.db.Post.Edit(ctx, 0, PostEdit{})) },
		"Remove":     func(ctx context.Context) error { return w.db.Post.Remove(ctx, 0) },
		"composite":  func(ctx context.Context) error { return errOf(w.db.Reading.GetByID(ctx, ReadingKey{})) },
		"required":   bySlug(""),
		"pattern":    bySlug("A"),
		"NUL":        func(ctx context.Context) error { return errOf(w.db.Gauge.GetByName(ctx, "a\x00")) },
		"not UTF-8":  func(ctx context.Context) error { return errOf(w.db.Tag.GetByID(ctx, "\xff")) },
	} {
		w.run(name, func(w *world) {
			w.whileTrusted(func() error {
				trips.Store(0)
				w.fails(call(context.WithValue(w.ctx, counted{}, true)), runtime.ErrNotFound)
				return differs("uses of Redis and of the pool", trips.Load(), 0)
			})
		})
	}
	trips.Store(0)
	w.fails(errOf(w.db.Post.GetByID(runtime.Bypass(context.WithValue(w.ctx, counted{}, true)), 1)), runtime.ErrNotFound)
	equal(w, "uses of the pool by a valid key", trips.Load(), 1)
}

func TestKeysThatHaveOutgrownTheBuild(t *testing.T) {
	w := newWorld(t, false)
	w.exec(`ALTER TYPE mood ADD VALUE 'new'`)
	w.exec(`ALTER TABLE post DROP shout, ALTER slug TYPE varchar(40), ADD shout text DEFAULT ''; ALTER TABLE label ALTER id TYPE bigint;
		INSERT INTO label (id, mood) VALUES (70000, 'new'); INSERT INTO parcel (id, label, mood) VALUES (1, 70000, 'new');
		INSERT INTO post (slug, created_by) VALUES (repeat('a', 21), 1)`)
	db := w.opened(nil).db
	equal(w, "a longer text", must(db.Post.GetByBlogAndSlug(w.ctx, 0, strings.Repeat("a", 21))).ID, 1)

	// The row has an id that its column's format cannot hold, which is no reason to deny it.
	parcels := must(db.Parcel.GetByIDs(w.ctx, []int32{1}))
	for _, err := range []error{errOf(db.Label.GetByID(w.ctx, 70000)), errOf(db.Parcel.LoadLabel(w.ctx, parcels))} {
		if err == nil || !strings.Contains(err.Error(), "column id holds a value") {
			w.Errorf("got the error %v, want one that names the column", err)
		}
	}
	misses(w, by(db.Label.GetByID, 70001))

	w.exec(`UPDATE parcel SET label = NULL; UPDATE label SET id = 1`)
	w.check(db.Parcel.Flush(w.ctx))
	label := Label{ID: 1, Mood: new(Mood("new"))}
	parcels[0].Label = nil
	reads(w, label, by(db.Label.GetByMood, "new"))
	reads(w, []*Label{&label, nil}, by(db.Parcel.LoadMood, append(parcels, Parcel{Mood: new(Mood("unheard of"))})))
	reads(w, [][]Parcel{parcels, {}}, by(db.Parcel.ListByMood, []Label{label, {Mood: new(Mood("unheard of"))}}))
	misses(w, by(db.Label.GetByMood, "unheard of"))

	w.refuses(errOf(db.Odd.GetByCents(w.ctx, decimal.New(1, 2000))), "cents type")
	misses(w, by(db.Odd.GetByCents, decimal.New(1, 1<<30))) // no numeric is so large
}

func TestTablesWithoutACache(t *testing.T) {
	w := inMemory(t)
	lines := must(w.db.Log.AddMany(w.ctx, []LogAdd{{1, "a"}, {9, "b"}, {1, "a"}}))
	equal(w, "AddMany", lines, []Log{{1, "a"}, {9, "b"}, {1, "a"}})
	w.exec(`CREATE VIEW loud_log AS SELECT * FROM log WHERE level > 5`)
	for want := range int64(2) {
		equal(w, "table", must(w.db.Log.Count(w.ctx, LogWhere{})), 3+want)
		equal(w, "view", must(w.db.LoudLog.List(w.ctx, LoudLogQuery{})).TotalCount, 1+want)
		w.exec(`INSERT INTO log VALUES (6, 'c')`)
	}
	page := must(w.db.Log.List(w.ctx, LogQuery{OrderBy: []LogOrderBy{LogByLevelDesc}, Page: 2, PageSize: 2}))
	equal(w, "page", page, runtime.Page[Log]{Rows: []Log{{6, "c"}, {1, "a"}}, Page: 2, PageSize: 2, TotalCount: 5, TotalPages: 3})
	equal(w, "All", collect(w.db.LoudLog.All(w.ctx, LoudLogWhere{Level: some[int32](9)})), []LoudLog{{9, "b"}})
}
