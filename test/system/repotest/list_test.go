package repotest

import (
	"encoding/base64"
	"fmt"
	"iter"
	"math"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
)

func collect[R any](rows iter.Seq2[R, error]) []R {
	all := []R{}
	for row, err := range rows {
		all = append(all, must(row, err))
	}
	return all
}

func sampleIDs(rows []Sample) []int64 { return each(rows, func(s Sample) int64 { return s.ID }) }

func TestFilters(t *testing.T) {
	onBoth(t, func(w *world) {
		w.exec(`INSERT INTO sample (shelf, int, flag, words) VALUES
			(0, 0, false, ''), (0, 1, true, '50%'), (1, 2, NULL, '5_0'), (1, NULL, NULL, '5\0'), (1, NULL, NULL, '500'), (1, NULL, NULL, 'NULL'), (1, NULL, NULL, NULL)`)
		for _, c := range []struct {
			where SampleWhere
			want  []int64
		}{
			{SampleWhere{}, []int64{1, 2, 3, 4, 5, 6, 7}},
			{SampleWhere{Shelf: some[int16](0)}, []int64{1, 2}},
			{SampleWhere{Int: some[int32](0)}, []int64{1}},
			{SampleWhere{Flag: some(false)}, []int64{1}},
			{SampleWhere{Words: some("")}, []int64{1}},
			{SampleWhere{IntNe: some[int32](0)}, []int64{2, 3}},
			{SampleWhere{IntGt: some[int32](0), IntLte: some[int32](1)}, []int64{2}},
			{SampleWhere{IntGte: some[int32](0), IntLt: some[int32](1)}, []int64{1}},
			{SampleWhere{IntIsNull: some(true)}, []int64{4, 5, 6, 7}},
			{SampleWhere{IntIsNull: some(false), Shelf: some[int16](1)}, []int64{3}},
			{SampleWhere{IDIn: some([]int64{})}, []int64{}},
			{SampleWhere{IDIn: some[[]int64](nil)}, []int64{}},
			{SampleWhere{IDIn: some([]int64{3, 0, 1, 3})}, []int64{1, 3}},
			{SampleWhere{WordsIn: some([]string{"", "NULL", `5\0`, `","`})}, []int64{1, 4, 6}},
			{SampleWhere{WordsPrefix: some("")}, []int64{1, 2, 3, 4, 5, 6}},
			{SampleWhere{WordsPrefix: some("5_")}, []int64{3}},
			{SampleWhere{WordsPrefix: some("%")}, []int64{}},
			{SampleWhere{WordsContains: some("%")}, []int64{2}},
			{SampleWhere{WordsContains: some(`\`)}, []int64{4}},
			{SampleWhere{WordsContains: some("' OR '' = '")}, []int64{}},
		} {
			want := must(w.db.Sample.GetByIDs(runtime.Bypass(w.ctx), c.want))
			reads(w, want, rowsOf(w.db.Sample.List, SampleQuery{Where: c.where}))
			reads(w, int64(len(c.want)), by(w.db.Sample.Count, c.where))
			equal(w, "All", sampleIDs(collect(w.db.Sample.All(w.ctx, c.where))), c.want)
		}
		for _, text := range []string{"a\x00", "\xff"} {
			for _, where := range []SampleWhere{{Words: some(text)}, {WordsIn: some([]string{"", text})}, {WordsPrefix: some(text)}, {WordsContains: some(text)}} {
				w.refuses(errOf(w.db.Sample.List(w.ctx, SampleQuery{Where: where})), "words type")
				w.refuses(errOf(w.db.Sample.Count(w.ctx, where)), "words type")
				for _, err := range w.db.Sample.All(w.ctx, where) {
					w.refuses(err, "words type")
				}
			}
		}
	})
}

func TestContainsBesideIntarray(t *testing.T) {
	w := inMemory(t)
	w.exec(`CREATE EXTENSION intarray; INSERT INTO rota VALUES (1, '{1, 2}'), (2, '{2}'); INSERT INTO sample (shelf, ints) VALUES (1, '{1, 2}'), (1, '{2}')`)
	equal(t, "of smallints", must(w.db.Rota.Count(w.ctx, RotaWhere{DaysContains: some([]int16{1})})), 1)
	equal(t, "of integers", must(w.db.Sample.Count(w.ctx, SampleWhere{IntsContains: some([]int32{1})})), 1)
}

func TestPages(t *testing.T) {
	onBoth(t, func(w *world) {
		reads(w, runtime.Page[Gauge]{Rows: []Gauge{}, Page: 1, PageSize: 20}, by(w.db.Gauge.List, GaugeQuery{}))
		g := w.addGauges(21)
		type page = runtime.Page[Gauge]
		for _, c := range []struct {
			q    GaugeQuery
			want page
			more bool
		}{
			{GaugeQuery{}, page{Rows: g[:20], Page: 1, PageSize: 20, TotalCount: 21, TotalPages: 2}, true},
			{GaugeQuery{Page: 2}, page{Rows: g[20:], Page: 2, PageSize: 20, TotalCount: 21, TotalPages: 2}, false},
			{GaugeQuery{Page: 3, PageSize: 7}, page{Rows: g[14:], Page: 3, PageSize: 7, TotalCount: 21, TotalPages: 3}, false},
			{GaugeQuery{Page: 2, PageSize: 7, SkipCount: true}, page{Rows: g[7:14], Page: 2, PageSize: 7, TotalCount: -1, TotalPages: -1}, true},
			{GaugeQuery{Page: math.MaxInt32, PageSize: 1000}, page{Rows: g[:0], Page: math.MaxInt32, PageSize: 1000, TotalCount: 21, TotalPages: 1}, false},
		} {
			direct := must(w.db.Gauge.List(runtime.Bypass(w.ctx), c.q))
			equal(w, "has a next", direct.Next != "", c.more)
			c.want.Next = direct.Next
			equal(w, "bypassing", direct, c.want)
			reads(w, c.want, by(w.db.Gauge.List, c.q))
		}
		after := GaugeQuery{After: must(w.db.Gauge.List(w.ctx, GaugeQuery{})).Next, PageSize: 5}
		w.check(w.db.Gauge.Remove(w.ctx, 20)) // the row that the cursor came from
		reads(w, page{Rows: g[20:], PageSize: 5, TotalCount: 20, TotalPages: 4}, by(w.db.Gauge.List, after))

		w.addPost("a")
		best := must(w.db.Post.Add(w.ctx, PostAdd{Slug: "b", Rank: some[int32](1)}))
		reads(w, []Post{best}, rowsOf(w.db.Post.List, PostQuery{PageSize: 1}))
		reads(w, []Post{best}, rowsOf(w.db.Post.List, PostQuery{PageSize: 1, Page: 2, OrderBy: []PostOrderBy{PostByRankAsc, PostByRankDesc}}))
	})
}

func TestBadQueries(t *testing.T) {
	w := inMemory(t)
	w.addGauges(2)
	must(w.db.Near.AddMany(w.ctx, []NearAdd{{ID: 1, Name: "a"}, {ID: 2}}))
	next := must(w.db.Gauge.List(w.ctx, GaugeQuery{PageSize: 1})).Next
	sorted := must(w.db.Gauge.List(w.ctx, GaugeQuery{PageSize: 1, OrderBy: []GaugeOrderBy{GaugeByLevelAsc}})).Next
	cases := map[*GaugeQuery][]string{
		{Page: -1, PageSize: -1}:             {"page_size min", "page min"},
		{Page: math.MaxInt, PageSize: 1001}:  {"page_size max", "page max"},
		{OrderBy: []GaugeOrderBy{"name"}}:    {"order one_of"},
		{OrderBy: []GaugeOrderBy{"1; DROP"}}: {"order one_of"},
		{OrderBy: []GaugeOrderBy{""}}:        {"order one_of"},
		{After: next, Page: 1}:               {"after type"},
		{After: "?"}:                         {"after type"},
		{After: next[:len(next)-2]}:          {"after type"},
		{After: sorted}:                      {"after type"},

		{After: sorted, OrderBy: []GaugeOrderBy{GaugeByLevelDesc}}:        {"after type"},
		{After: must(w.db.Near.List(w.ctx, NearQuery{PageSize: 1})).Next}: {"after type"},
	}
	for i := range must(base64.RawURLEncoding.DecodeString(next)) {
		tampered := must(base64.RawURLEncoding.DecodeString(next))
		tampered[i] ^= 2
		cases[&GaugeQuery{After: base64.RawURLEncoding.EncodeToString(tampered)}] = []string{"after type"}
	}
	for q, want := range cases {
		w.refuses(errOf(w.db.Gauge.List(w.ctx, *q)), want...)
	}
	w.refuses(errOf(w.db.Log.List(w.ctx, LogQuery{After: next})), "after type")
}

func TestCursorsFollowEveryOrder(t *testing.T) {
	w := inMemory(t)
	dice := newDice(1)
	for range 16 {
		must(w.db.Sample.Add(w.ctx, dice.add()))
	}
	w.exec(`UPDATE sample SET real = 'NaN', double = 'NaN' WHERE id % 5 = 0`)
	var orders [][]SampleOrderBy
	for _, name := range sorts {
		orders = append(orders, []SampleOrderBy{name}, []SampleOrderBy{"-" + name}, append([]SampleOrderBy{SampleByFlagDesc, name}, dice.order()...))
	}
	for _, order := range orders {
		q := SampleQuery{OrderBy: order, PageSize: 3, SkipCount: true}
		var got []int64
		for more := true; more && len(got) <= 16; more = q.After != "" {
			page := must(w.db.Sample.List(w.ctx, q))
			got, q.After = append(got, sampleIDs(page.Rows)...), page.Next
		}
		equal(w, fmt.Sprint(order), got, column[int64](w, `SELECT id FROM sample AS t ORDER BY `+orderSQL(order)))
	}
}

func TestAll(t *testing.T) {
	w := newWorld(t, false)
	// With one connection, a loop that held it could make no other call.
	w.db = w.openOn(w.poolWith(w.url, func(c *pgxpool.Config) { c.MaxConns = 1 }), nil)
	rows := w.addGauges(2001)
	equal(w, "every row", collect(w.db.Gauge.All(w.ctx, GaugeWhere{})), rows)
	equal(w, "exactly one batch", len(collect(w.db.Gauge.All(w.ctx, GaugeWhere{Panel: some[int32](0)}))), 1000)
	for row, err := range w.db.Gauge.All(w.ctx, GaugeWhere{}) {
		if w.check(raise(w.ctx, w.db.Gauge, must(row, err).ID)); row.ID == 2 {
			break
		}
	}
	equal(w, "raised", must(w.db.Gauge.Count(w.ctx, GaugeWhere{LevelGte: some[int64](1)})), 2)

	w.exec(`DROP TABLE gauge`)
	var states []string
	for _, err := range w.db.Gauge.All(w.ctx, GaugeWhere{}) {
		states = append(states, sqlState(err))
	}
	equal(w, "errors", states, []string{"42P01"})
}
