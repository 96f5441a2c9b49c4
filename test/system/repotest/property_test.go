package repotest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// plainSamples reads rows with pgx alone.
func (w *world) plainSamples(table, rest string) []Sample {
	rows, _ := w.pool.Query(w.ctx, `SELECT id, shelf, code, t.int, big, t.real, double, flag, words, short, padded, folded::text,
		instant, wall, day, amount::text, price::text, uuid, bytes, t.json::text, jsonb::text, mood::text, host, net, span, clock,
		range::text, ints, texts, moods::text[] FROM `+table+` AS t WHERE `+rest, pgx.QueryExecModeDescribeExec)
	samples, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Sample, err error) {
		var amount, price *string
		err = row.Scan(&s.ID, &s.Shelf, &s.Code, &s.Int, &s.Big, &s.Real, &s.Double, &s.Flag, &s.Words, &s.Short, &s.Padded, &s.Folded,
			&s.Instant, &s.Wall, &s.Day, &amount, &price, &s.UUID, &s.Bytes, (*[]byte)(&s.JSON), (*[]byte)(&s.Jsonb), &s.Mood, &s.Host, &s.Net, &s.Span, &s.Clock,
			&s.Range, &s.Ints, &s.Texts, &s.Moods)
		s.Instant, s.Amount, s.Price = through(s.Instant, time.Time.UTC), through(amount, decimal.RequireFromString), through(price, decimal.RequireFromString)
		return s, err
	})
	w.check(err)
	return samples
}

func through[T, U any](p *T, f func(T) U) *U {
	if p == nil {
		return nil
	}
	return new(f(*p))
}

// nearSamples gives near_sample the types of sample, for the methods that a trial calls.
type nearSamples struct {
	SampleRepository
	near NearSampleRepository
}

func farRow(row NearSample, err error) (Sample, error) { return Sample(row), err }

func farRows(rows []NearSample, err error) ([]Sample, error) {
	return each(rows, func(row NearSample) Sample { return Sample(row) }), err
}

func (n nearSamples) GetByIDs(ctx context.Context, ids []int64) ([]Sample, error) {
	return farRows(n.near.GetByIDs(ctx, ids))
}

func (n nearSamples) GetByID(ctx context.Context, id int64) (Sample, error) {
	return farRow(n.near.GetByID(ctx, id))
}

func (n nearSamples) GetByCode(ctx context.Context, code string) (Sample, error) {
	return farRow(n.near.GetByCode(ctx, code))
}

func (n nearSamples) Count(ctx context.Context, where SampleWhere) (int64, error) {
	return n.near.Count(ctx, NearSampleWhere(where))
}

func (n nearSamples) List(ctx context.Context, q SampleQuery) (runtime.Page[Sample], error) {
	order := each(q.OrderBy, func(o SampleOrderBy) NearSampleOrderBy { return NearSampleOrderBy(o) })
	page, err := n.near.List(ctx, NearSampleQuery{Where: NearSampleWhere(q.Where), OrderBy: order, Page: q.Page, PageSize: q.PageSize})
	rows, err := farRows(page.Rows, err)
	return runtime.Page[Sample]{Rows: rows, TotalCount: page.TotalCount}, err
}

func (n nearSamples) UpsertByCode(ctx context.Context, add SampleAdd, edit SampleEdit) (Sample, error) {
	return farRow(n.near.UpsertByCode(ctx, NearSampleAdd(add), NearSampleEdit(edit)))
}

func (n nearSamples) Edit(ctx context.Context, id int64, edit SampleEdit) (Sample, error) {
	return farRow(n.near.Edit(ctx, id, NearSampleEdit(edit)))
}

func (n nearSamples) RemoveMany(ctx context.Context, ids []int64) (int64, error) {
	return n.near.RemoveMany(ctx, ids)
}

// A trial makes random writes to one table, and after each compares reads with
// plain SQL. It repeats the same reads for a while, so that they are warm when a
// write comes.
type trial struct {
	*world
	dice
	table string
	ids   []int64 // of every row that there has been
}

func (w *world) trial(table string, seed uint64, rounds int) {
	t := &trial{world: w, dice: newDice(seed), table: table}
	for range 10 {
		t.upsert(t.in(w.db.Repositories))
	}
	w.whileTrusted(func() error {
		t.writeAndCheck(rounds)
		return t.checkHits()
	})
}

func (t *trial) writeAndCheck(rounds int) {
	offset := t.IntN(len(conditions))
	for round := range rounds {
		checks := []func(){t.rowCheck(), t.codeCheck()}
		for i := range 3 {
			checks = append(checks, t.listCheck(conditions[(offset+3*round+i)%len(conditions)]))
		}
		for range 6 {
			t.write()
			for _, check := range checks {
				check()
			}
		}
	}
}

func (t *trial) checkHits() error {
	stats := t.db.Stats().Tables[t.table]
	if stats.Rows.HitRate() == 0 || stats.Lookups.HitRate() == 0 || stats.Lists.HitRate() == 0 || stats.Counts.HitRate() == 0 {
		return fmt.Errorf("some kind of read never came from the cache: %+v", stats)
	}
	return nil
}

func (t *trial) in(r Repositories) SampleRepository {
	if t.table == "sample" {
		return r.Sample
	}
	return nearSamples{near: r.NearSample}
}

func (t *trial) upsert(samples SampleRepository) {
	add := t.add()
	add.Code = orNull(t.dice, codes...)
	t.ids = append(t.ids, must(overwriting(samples.UpsertByCode)(t.ctx, add)).ID)
}

func (t *trial) write() {
	id, samples := pick(t.dice, t.ids...), t.in(t.db.Repositories)
	var err error
	switch t.IntN(8) {
	case 0, 1:
		t.upsert(samples)
	case 2:
		_, err = samples.RemoveMany(t.ctx, []int64{id})
	case 3:
		err = t.db.Tx(t.ctx, func(tx *Tx) error {
			t.upsert(t.in(tx.Repositories))
			must(tx.Conn().Exec(t.ctx, `UPDATE `+t.table+` SET (shelf, day, amount, words) =
				(SELECT shelf, day, amount, words FROM `+t.table+` ORDER BY id DESC LIMIT 1) WHERE id % 4 = $1`, id%4))
			return pick(t.dice, nil, nil, errUndo)
		})
	default:
		var row Sample
		if row, err = samples.Edit(t.ctx, id, t.edit()); err == nil {
			t.check(differs("Edit", []Sample{row}, t.plainSamples(t.table, fmt.Sprint("id = ", id))))
		}
	}
	if !errors.Is(err, errUndo) && !errors.Is(err, runtime.ErrNotFound) && !errors.Is(err, runtime.ErrConflict) {
		t.check(err)
	}
}

func found(row Sample, err error) []Sample {
	if errors.Is(err, runtime.ErrNotFound) {
		return []Sample{}
	}
	return []Sample{must(row, err)}
}

func (t *trial) rowCheck() func() {
	samples := t.in(t.db.Repositories)
	return func() {
		want, got := t.plainSamples(t.table, "true ORDER BY id"), []Sample{}
		ids := column[int64](t.world, `SELECT generate_series(1, max(id) + 2) FROM `+t.table)
		t.check(differs("GetByIDs", must(samples.GetByIDs(t.ctx, ids)), want))
		for _, row := range want {
			got = append(got, must(samples.GetByID(t.ctx, row.ID)))
		}
		t.check(differs("GetByID", got, want))
	}
}

func (t *trial) codeCheck() func() {
	code := pick(t.dice, codes...)
	return func() {
		t.check(differs("GetByCode", found(t.in(t.db.Repositories).GetByCode(t.ctx, code)), t.plainSamples(t.table, "code = '"+code+"'")))
	}
}

func (t *trial) listCheck(c condition) func() {
	samples, q := t.in(t.db.Repositories), SampleQuery{Where: c.where, OrderBy: t.order(), Page: pick(t.dice, 1, 1, 2), PageSize: 1 + t.IntN(4)}
	sql := c.sql + " ORDER BY " + orderSQL(q.OrderBy)
	return func() {
		all, page := t.plainSamples(t.table, sql), must(samples.List(t.ctx, q))
		want := all[min(len(all), (q.Page-1)*q.PageSize):min(len(all), q.Page*q.PageSize)]
		t.check(differs("ids where "+sql, sampleIDs(page.Rows), sampleIDs(want)))
		t.check(differs("rows where "+sql, page.Rows, want))
		t.check(differs("counts where "+sql, []int{int(page.TotalCount), int(must(samples.Count(t.ctx, c.where)))}, []int{len(all), len(all)}))
	}
}

// In memory near_sample has capture, and on Redis the local tier as well.
func TestCachedAnswersEqualSQL(t *testing.T) {
	onBoth(t, func(w *world) {
		seed := uint64(len(w.Name()))
		for _, table := range []string{"sample", "near_sample"} {
			w.run(table, func(w *world) { w.trial(table, seed+uint64(len(table)), len(conditions)/3) })
		}
	})
}

func TestEveryWayToConnect(t *testing.T) {
	t.Parallel()
	for seed, c := range []struct {
		mode    pgx.QueryExecMode
		bouncer bool
	}{
		{pgx.QueryExecModeCacheStatement, false},
		{pgx.QueryExecModeCacheDescribe, false},
		{pgx.QueryExecModeDescribeExec, false},
		{pgx.QueryExecModeExec, false},
		{pgx.QueryExecModeSimpleProtocol, false},
		{pgx.QueryExecModeExec, true},
		{pgx.QueryExecModeCacheDescribe, true},
	} {
		t.Run(fmt.Sprintf("%v, PgBouncer %v", c.mode, c.bouncer), func(t *testing.T) {
			w := newWorld(t, true)
			address := must(url.Parse(w.url))
			if c.bouncer {
				address.Host = testenv.PgBouncer(t, "default_pool_size=3", "server_round_robin=1").Addr()
			}
			w.db = w.openOn(w.poolWith(address.String(), func(config *pgxpool.Config) {
				config.ConnConfig.DefaultQueryExecMode = c.mode
				config.ConnConfig.RuntimeParams["timezone"] = "Asia/Kathmandu"
			}), w.client(w.redis.Addr()))
			w.trial("near_sample", uint64(seed), 3)

			post := w.addPost("a")
			equal(w, "timestamp beside timestamptz", post.UpdatedAt, post.CreatedAt)
			w.refuses(errOf(w.db.Post.Edit(w.ctx, 1, PostEdit{LikesBy: some[int32](-1), IfVersion: some[int32](1)})), "likes min")
			w.fails(errOf(w.db.Post.Add(w.ctx, PostAdd{Slug: "a"})), runtime.ErrConflict)
			w.check(w.db.Post.Flush(w.ctx))
			w.check(w.db.Post.Remove(w.ctx, 1))
			misses(w, by(w.db.Post.GetByID, 1))
		})
	}
}
