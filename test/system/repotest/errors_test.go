package repotest

import (
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime"
)

func TestValidation(t *testing.T) {
	w := inMemory(t)
	w.addPost("a")
	post := func(add PostAdd) error { return errOf(w.db.Post.Add(w.ctx, add)) }
	sample := func(add SampleAdd) error { return errOf(w.db.Sample.Add(w.ctx, add)) }
	for _, c := range []struct {
		err  error
		want []string
	}{
		{post(PostAdd{}), []string{"slug required"}},
		{post(PostAdd{Slug: strings.Repeat("É", 21)}), []string{"slug max_length", "slug pattern"}},
		{post(PostAdd{Slug: "b\n"}), []string{"slug pattern"}},
		{
			post(PostAdd{Slug: "b", Title: some("é"), State: some(""), Rank: some[int32](101), Likes: some[int32](-1)}),
			[]string{"title min_length", "state one_of", "rank max", "likes min"},
		},
		{post(PostAdd{Slug: "b", Note: new("\x00"), Tags: some([]string{"\xff"})}), []string{"note type", "tags type"}},
		{errOf(w.db.Post.Edit(w.ctx, 1, PostEdit{Slug: some(""), Rank: some[int32](-1)})), []string{"slug required", "rank min"}},
		{sample(SampleAdd{Short: new("twelve chars "), Padded: new("abcde")}), []string{"short max_length", "padded max_length"}},
		{sample(SampleAdd{JSON: json.RawMessage("{"), Mood: new(Mood("")), Moods: []Mood{"x"}}), []string{"json type", "mood type", "moods type"}},
		{sample(SampleAdd{Host: &netip.Prefix{}, Span: &pgtype.Interval{}, Clock: &pgtype.Time{}}), []string{"host type", "span type", "clock type"}},
		{sample(SampleAdd{Instant: new(time.Unix(1<<50, 0)), Amount: new(decimal.New(1, 1<<30))}), []string{"instant type", "amount type"}},
		// PostgreSQL does not say which column these were for.
		{sample(SampleAdd{Price: new(decimal.New(1, 9))}), []string{" type"}},
		{sample(SampleAdd{Range: new("[2,1]")}), []string{" type"}},
	} {
		w.refuses(c.err, c.want...)
	}
	w.check(sample(SampleAdd{Short: new(strings.Repeat("é", 12))}))
	w.check(post(PostAdd{Slug: strings.Repeat("b", 20), Title: some("éé"), Rank: some[int32](100)}))

	_, err := w.db.Post.AddMany(w.ctx, []PostAdd{{Slug: "c"}, {}, {Slug: "D"}})
	w.refuses(err, "slug required", "slug pattern")
	equal(w, "message", err.Error(), "hotrepo: invalid post: slug must not be empty (at index 1); slug must match ^[a-z0-9-]*$ (at index 2)")
	equal(w, "posts", must(w.db.Post.Count(w.ctx, PostWhere{})), 2)
}

func TestConstraintErrors(t *testing.T) {
	w := inMemory(t)
	db := w.db
	w.addPost("a")
	w.addTown()
	must(db.Account.Add(w.ctx, AccountAdd{Email: "a", Token: new("secret")}))
	must(db.Odd.Add(w.ctx, OddAdd{ID: 1}))
	w.exec(`ALTER TABLE gauge ADD CHECK (level < 5), ADD CONSTRAINT gauge_sanity_check CHECK (ticks <= level)`)
	for _, c := range []struct {
		err      error
		table    string
		columns  []string
		conflict bool
	}{
		{errOf(db.Post.Add(w.ctx, PostAdd{Slug: "a"})), "post", []string{"blog", "slug"}, true},
		{errOf(db.Account.Add(w.ctx, AccountAdd{Email: "b"})), "account", []string{"id"}, true},
		{errOf(db.Account.Add(w.ctx, AccountAdd{ID: uuid.UUID{1}, Email: "A"})), "account", []string{"email"}, true},
		{errOf(db.Account.Add(w.ctx, AccountAdd{ID: uuid.UUID{1}, Token: new("secret")})), "account", []string{"token"}, true},
		{errOf(db.Odd.Add(w.ctx, OddAdd{ID: 2})), "odd.Order 100%", []string{`Se"lect`, "a, b"}, true},
		{errOf(db.City.Add(w.ctx, CityAdd{ID: 9, CountryID: 9})), "city", []string{"country_id"}, false},
		{errOf(db.Gauge.Add(w.ctx, GaugeAdd{ID: 1, Level: some[int64](5)})), "gauge", []string{"level"}, false},
		{errOf(db.Gauge.Add(w.ctx, GaugeAdd{ID: 1, Ticks: some[int64](1)})), "gauge", nil, false},
	} {
		broken, ok := errors.AsType[*runtime.ConstraintError](c.err)
		pgErr, wraps := errors.AsType[*pgconn.PgError](c.err)
		if !ok || !wraps {
			t.Errorf("got the error %#v, want a ConstraintError around pgx's", c.err)
			continue
		}
		equal(w, "table", broken.Table, c.table)
		equal(w, "columns", broken.Columns, c.columns)
		equal(w, "constraint", broken.Constraint, pgErr.ConstraintName)
		equal(w, "ErrConflict", errors.Is(c.err, runtime.ErrConflict), c.conflict)
		equal(w, "quotes a hidden value", strings.Contains(c.err.Error(), "secret"), false)
	}
}

func TestRulesAreConstraints(t *testing.T) {
	w := newWorld(t, false)
	w.exec(`INSERT INTO post (slug, created_by) VALUES ('a', 1)`)
	for _, set := range []string{"id = 0", "slug = ''", "slug = 'A'", "title = 'a'", "state = 'x'", "rank = -1", "rank = 101"} {
		_, err := w.pool.Exec(w.ctx, `UPDATE post SET `+set)
		equal(w, set, sqlState(err), "23514")
	}
}

func sqlState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

func TestErrorsAreNeverCached(t *testing.T) {
	onBoth(t, func(w *world) {
		rows, gauges := w.addGauges(1), w.db.Gauge
		w.exec(`ALTER TABLE gauge RENAME TO away`)
		for _, err := range []error{
			errOf(gauges.GetByID(w.ctx, 1)), errOf(gauges.GetByName(w.ctx, "g1")),
			errOf(gauges.List(w.ctx, GaugeQuery{})), errOf(gauges.Count(w.ctx, GaugeWhere{})),
		} {
			equal(w, "SQLSTATE", sqlState(err), "42P01")
		}
		w.exec(`ALTER TABLE away RENAME TO gauge`)

		// A claim that had been left behind would hold these up for lock_wait.
		ctx, cancel := context.WithTimeout(w.ctx, 30*time.Second)
		defer cancel()
		equal(w, "by id", must(gauges.GetByID(ctx, 1)), rows[0])
		equal(w, "by name", must(gauges.GetByName(ctx, "g1")), rows[0])
		equal(w, "list", must(gauges.List(ctx, GaugeQuery{})).Rows, rows)
		equal(w, "count", must(gauges.Count(ctx, GaugeWhere{})), 1)
	})
}

func TestCancelledCalls(t *testing.T) {
	onBoth(t, func(w *world) {
		rows := w.addGauges(1)
		ctx, cancel := context.WithCancel(w.ctx)
		cancel()
		w.fails(errOf(w.db.Gauge.GetByID(ctx, 1)), context.Canceled)
		w.fails(errOf(w.db.Gauge.List(ctx, GaugeQuery{})), context.Canceled)
		w.fails(w.db.Gauge.Remove(ctx, 1), context.Canceled)

		ctx, cancel = context.WithCancel(w.ctx)
		w.fails(w.db.Tx(ctx, func(tx *Tx) error {
			defer cancel()
			return tx.Gauge.Remove(ctx, 1)
		}), context.Canceled)
		reads(w, rows[0], by(w.db.Gauge.GetByID, 1))
	})
}

func TestOpenRefuses(t *testing.T) {
	w := newWorld(t, false)
	for want, option := range map[string]runtime.Option{
		"prefix": runtime.WithPrefix("a{b}"), "logger": runtime.WithLogger(nil), "timeout": runtime.WithRedisTimeout(0),
		"loads": runtime.WithMaxLoads(0), "audit": runtime.WithAudit(2),
	} {
		if _, err := Open(w.ctx, w.pool, nil, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one about the %s", err, want)
		}
	}
}
