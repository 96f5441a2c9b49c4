package queries

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/redis/go-redis/v9"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/generator"
	"github.com/hotrepo/hotrepo/generator/drift"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// patient keeps a busy machine from taking the cache out of use.
var patient = []runtime.Option{runtime.WithRedisTimeout(10 * time.Second), runtime.WithLogger(slog.New(slog.DiscardHandler))}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func fail[T any](_ T, err error) error { return err }

func isViolation(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.HasPrefix(refusal.Code, "23")
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := testenv.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// A blog is two processes on one database, in which Ann follows Bob, who has two articles.
type blog struct {
	*testing.T
	url            string
	reader, writer *DB
}

func database(t *testing.T) string {
	return testenv.Database(t, SchemaSQL, SupportSQL, testenv.ReadFile(t, "testdata/functions.sql"), `
		INSERT INTO account (id, username) VALUES (1, 'ann'), (2, 'bob'), (3, 'cy');
		INSERT INTO article (id, author_id, title, tags) VALUES (1, 2, 'Running late', '{go,sql}'), (2, 2, 'Caches', '{go}'), (3, 3, 'Other', '{}');
		INSERT INTO follow VALUES (1, 2);
		INSERT INTO note (id, article_id, author_id) VALUES (1, 1, 3), (2, 1, NULL);
		DELETE FROM hotrepo_journal`)
}

func newBlog(t *testing.T, options ...runtime.Option) *blog {
	t.Parallel()
	return blogOn(t, redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()}), options...)
}

// whileTrusted gives each attempt a new blog.
func whileTrusted(t *testing.T, attempt func(*blog) error) {
	t.Parallel()
	addr := testenv.Redis(t).Addr()
	lapse.Repeat(t, func() error { return blogOn(t, redis.NewClient(&redis.Options{Addr: addr})).try(attempt) })
}

// try returns attempt's error, marked if b's cache was unavailable meanwhile.
func (b *blog) try(attempt func(*blog) error) error {
	return lapse.OfTrust(func() error { return attempt(b) }, b.reader, b.writer)
}

func blogOn(t *testing.T, client redis.UniversalClient, options ...runtime.Option) *blog {
	t.Cleanup(func() { _ = client.Close() })
	b := &blog{T: t, url: database(t)}
	for _, db := range []**DB{&b.reader, &b.writer} {
		*db = must(Open(t.Context(), testenv.Pool(t, b.url), client, append(options, patient...)...))(t)
		t.Cleanup((*db).Close)
	}
	return b
}

// observed returns the event of the last call that f makes.
func observed(t *testing.T, f func(context.Context) error) (last runtime.Event) {
	t.Helper()
	if err := f(runtime.Observe(t.Context(), func(_ context.Context, e runtime.Event) { last = e })); err != nil && !errors.Is(err, runtime.ErrNotFound) {
		t.Fatal(err)
	}
	return last
}

// warm calls f until the cache answers it.
func (b *blog) warm(f func(context.Context) error) {
	b.Helper()
	testenv.Eventually(b, "the cache answers", func() bool { return observed(b.T, f).Source < runtime.SourceDatabase })
}

func (b *blog) feed() (text string) {
	b.Helper()
	for _, row := range must(b.reader.Queries.Feed(b.Context(), FeedParams{Viewer: 1, PageSize: 20}))(b) {
		text += fmt.Sprintf("%s by %s (%d); ", row.Article.Title, row.Username, row.Article.Votes)
	}
	return text
}

func (b *blog) askFeed(ctx context.Context) error {
	return fail(b.reader.Queries.Feed(ctx, FeedParams{Viewer: 1, PageSize: 20}))
}

func TestLockIsWhatPostgreSQLSays(t *testing.T) {
	t.Parallel()
	conn := must(pgx.Connect(t.Context(), database(t)))(t)
	defer conn.Close(t.Context())
	p := must(generator.Open(t.Context(), "hotrepo.yaml", conn))(t)
	expect(t, string(p.Lock.Bytes()), testenv.ReadFile(t, "hotrepo.lock"))
	expect(t, must(drift.Queries(t.Context(), conn, p.Schema, p.Sources, p.Lock))(t), nil)
}

func TestFeed(t *testing.T) { whileTrusted(t, testFeed) }

func TestFeedOnCluster(t *testing.T) {
	t.Parallel()
	addrs := testenv.Cluster(t).Addrs()
	lapse.Repeat(t, func() error {
		return blogOn(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs})).try(testFeed)
	})
}

func testFeed(b *blog) error {
	ctx, w := b.Context(), b.writer
	for _, step := range []struct {
		what     string
		write    func() error
		survives bool
		want     string
	}{
		{"a sign-up", func() error { return fail(w.Account.Add(ctx, AccountAdd{ID: 4, Username: "di"})) }, true, "Caches by bob (0); Running late by bob (0); "},
		{"another's follow", func() error { return fail(w.Follow.Add(ctx, FollowAdd{3, 2})) }, true, "Caches by bob (0); Running late by bob (0); "},
		{"a vote", func() error { return fail(w.Article.Edit(ctx, 1, ArticleEdit{VotesBy: runtime.Some[int32](1)})) }, true, "Caches by bob (0); Running late by bob (1); "},
		{"a bio", func() error { return fail(w.Account.Edit(ctx, 2, AccountEdit{Bio: runtime.Some(new("hi"))})) }, true, "Caches by bob (0); Running late by bob (1); "},
		{"a function's vote", func() error { return fail(w.Queries.Upvote(ctx, 2)) }, true, "Caches by bob (1); Running late by bob (1); "},
		{"a rename", func() error { return fail(w.Account.Edit(ctx, 2, AccountEdit{Username: runtime.Some("rob")})) }, false, "Caches by rob (1); Running late by rob (1); "},
		{"a follow", func() error { return fail(w.Queries.Follow(ctx, FollowParams{1, 3})) }, false, "Other by cy (0); Caches by rob (1); Running late by rob (1); "},
		{"a cascade", func() error { return fail(w.Queries.Banish(ctx, 2)) }, false, "Other by cy (0); "},
		{"a truncate", func() error { return w.Queries.Empty(ctx) }, false, ""},
	} {
		b.warm(b.askFeed)
		before := b.reader.Stats().Queries["Feed"].Loads
		if err := step.write(); err != nil {
			b.Fatalf("%s: %v", step.what, err)
		}
		got := b.feed()
		b.warm(b.askFeed)
		if got != step.want {
			b.Fatalf("after %s the feed is %q, want %q", step.what, got, step.want)
		}
		if survived := b.reader.Stats().Queries["Feed"].Loads == before; survived != step.survives {
			return fmt.Errorf("the feed survived %s: %t", step.what, survived)
		}
	}
	testenv.Eventually(b, "the local tier answers", func() bool {
		for range 50 { // the lease lapses between polls
			if observed(b.T, b.askFeed).Source == runtime.SourceLocal {
				return true
			}
		}
		return false
	})
	return nil
}

func TestSoftDeletedRowIsReturned(t *testing.T) {
	b := newBlog(t)
	b.warm(b.askFeed)
	expect(t, b.writer.Article.Remove(t.Context(), 1), nil)
	for range 2 {
		rows := must(b.reader.Queries.ArticlesOf(t.Context(), 2))(t)
		expect(t, []bool{rows[0].DeletedAt != nil, rows[1].DeletedAt != nil}, []bool{true, false})
	}
}

func TestAbsenceIsCached(t *testing.T) {
	b := newBlog(t)
	ask := func(ctx context.Context) error { return fail(b.reader.Queries.GetAccount(ctx, "di")) }
	b.warm(ask)
	if e := observed(t, ask); !errors.Is(e.Err, runtime.ErrNotFound) || e.Method != "Queries.GetAccount" || b.reader.Stats().Queries["GetAccount"].NullHits == 0 {
		t.Errorf("got %+v", e)
	}
	added := must(b.writer.Account.Add(t.Context(), AccountAdd{ID: 4, Username: "di"}))(t)
	expect(t, must(b.reader.Queries.GetAccount(t.Context(), "di"))(t), added)
}

// Each result is the same from PostgreSQL and from the cache, and in each of pgx's modes.
func TestResults(t *testing.T) {
	t.Parallel()
	url := database(t)
	all := EverythingParams{
		Small: -3, Real: 1.5, Amount: decimal.RequireFromString("1.50"), At: time.Date(2026, 1, 31, 8, 0, 0, 1000, time.UTC), Day: time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC),
		Span: pgtype.Interval{Months: 1, Microseconds: 5, Valid: true}, ID: uuid.UUID{1}, Data: []byte{0, '\\'}, Doc: json.RawMessage(`{"a": "'"}`),
		Host: netip.MustParsePrefix("192.0.2.1/32"), Flags: []bool{true, false}, Moods: []Mood{MoodCross}, Range: "[1,3)", Padded: "a  ",
	}
	for _, mode := range []string{"cache_statement", "describe_exec", "exec", "simple_protocol"} {
		db := must(Open(t.Context(), testenv.Pool(t, url+"&default_query_exec_mode="+mode), nil, patient...))(t)
		ctx, q := t.Context(), db.Queries
		for range 2 {
			expect(t, must(q.Everything(ctx, all))(t), EverythingRow(all))
			expect(t, must(q.Usernames(ctx, []Person{3, 1, 9}))(t), []string{"ann", "cy"})
			expect(t, must(q.Usernames(ctx, nil))(t), []string{})
			expect(t, must(q.Totals(ctx))(t), []TotalsRow{{ID: 1, Column5: 2}, {ID: 2, Count: 2, Column5: 2}, {ID: 3, Count: 1, Column5: 2}})
			expect(t, must(q.Numbers(ctx, 2))(t), []int32{1, 2})
			expect(t, len(must(q.Search(ctx, SearchParams{Words: "runs"}))(t)), 1)
			expect(t, len(must(q.Search(ctx, SearchParams{Words: "runs", Author: new(Person(3))}))(t)), 0)
			expect(t, must(q.Profile(ctx, ProfileParams{2, MoodCalm}))(t), ProfileRow{
				Mood: MoodCalm, Tags: []string{"go", "sql"}, Titles: json.RawMessage(`[{"id": 1, "title": "Running late"}, {"id": 2, "title": "Caches"}]`), Articles: 2,
			})
			expect(t, must(q.NotesWithAuthors(ctx, 1))(t), []NotesWithAuthorsRow{
				{Note{ID: 1, ArticleID: 1, AuthorID: new(int64(3))}, &Account{ID: 3, Org: 1, Username: "cy", Mood: MoodCalm}, 1, new(Person(3))},
				{Note: Note{ID: 2, ArticleID: 1}, ID: 2},
			})
		}
		db.Close()
	}
	if text := string(must(json.Marshal(ProfileRow{Secret: "hush"}))(t)); strings.Contains(text, "hush") {
		t.Errorf("a hidden column is in %s", text)
	}
}

func TestErrors(t *testing.T) {
	b := newBlog(t)
	ctx, q := t.Context(), b.reader.Queries
	for want, err := range map[string]error{
		"column bio: it is NULL":           fail(q.WronglyNotNull(ctx, 1)),
		"invalid GetAccount: username":     fail(q.GetAccount(ctx, "\x00")),
		"invalid Profile: mood":            fail(q.Profile(ctx, ProfileParams{1, "glad"})),
		"Feed: ERROR: LIMIT must not be n": fail(q.Feed(ctx, FeedParams{PageSize: -1})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	err := fail(q.UpsertAccounts(ctx, UpsertAccountsParams{IDs: []Person{8, 9}, Usernames: []string{"new", "ann"}}))
	if !errors.Is(err, runtime.ErrConflict) || must(q.Fresh(ctx))(t) != 3 {
		t.Errorf("got %v, want a conflict that adds nothing", err)
	}
}

func TestWrites(t *testing.T) {
	b := newBlog(t)
	ctx, q := t.Context(), b.writer.Queries
	ann := func() Account { return must(b.reader.Account.GetByID(ctx, 1))(t) }
	b.warm(func(ctx context.Context) error { return fail(b.reader.Account.GetByID(ctx, 1)) })
	expect(t, must(q.SetBio(ctx, SetBioParams{Bio: new("hi"), Org: 1}))(t), 3)
	expect(t, ann().Bio, new("hi"))
	expect(t, must(q.UpsertAccounts(ctx, UpsertAccountsParams{[]Person{1, 7}, []string{"anne", "gus"}}))(t), 2)
	expect(t, ann().Username, "anne")
	expect(t, fail(q.Follow(ctx, FollowParams{1, 2})), runtime.ErrNotFound)
	expect(t, fail(q.Retitle(ctx, RetitleParams{"No", 1, -1})), runtime.ErrNotFound)

	// Only the written row is dropped.
	e := observed(t, func(ctx context.Context) error { return fail(q.Retitle(ctx, RetitleParams{"Early", 1, 0})) })
	if cells := strings.Join(e.Invalidated, " "); !strings.Contains(cells, "article:row:1") || strings.Contains(cells, "epoch") {
		t.Errorf("it invalidated %s", cells)
	}
	expect(t, b.feed(), "Caches by bob (0); Early by bob (0); ")
}

func TestTransactions(t *testing.T) {
	b := newBlog(t)
	ctx, undo := t.Context(), errors.New("undo")
	for _, outcome := range []error{undo, nil} {
		b.warm(b.askFeed)
		expect(t, b.writer.Tx(ctx, func(tx *Tx) error {
			expect(t, tx.Queries.Unfollow(ctx, 1), nil)
			expect(t, must(tx.Queries.Feed(ctx, FeedParams{1, 20}))(t), []FeedRow{})
			expect(t, must(tx.Queries.NextNote(ctx))(t).ID, 1)
			expect(t, must(b.reader.Queries.NextNote(ctx))(t).ID, 2) // it skips the locked one
			return outcome
		}), outcome)
		expect(t, b.feed() == "", outcome == nil)
	}

	// A transaction that is committed elsewhere is followed by the journal.
	pg := must(testenv.Pool(t, b.url).Begin(ctx))(t)
	must(b.writer.Join(pg).Queries.Follow(ctx, FollowParams{1, 3}))(t)
	expect(t, pg.Commit(ctx), nil)
	testenv.Eventually(t, "the feed follows", func() bool { return b.feed() != "" })
}

func TestUncached(t *testing.T) {
	b := newBlog(t)
	for i := range int64(3) {
		expect(t, must(b.reader.Queries.Visits(t.Context()))(t), i)
		expect(t, must(b.reader.Queries.Fresh(t.Context()))(t), 3+i)
		testenv.Exec(t, b.url, fmt.Sprintf(`INSERT INTO visit (path) VALUES ('/'); INSERT INTO account (id, username) VALUES (%d, %[1]d)`, 10+i))
	}
}

func TestMaxStale(t *testing.T) {
	b := newBlog(t)
	ctx, q := t.Context(), b.reader.Queries
	var tags []TopTagsRow
	ask := func(ctx context.Context) (err error) {
		tags, err = q.TopTags(ctx)
		return err
	}
	b.warm(ask)
	expect(t, b.writer.Article.Purge(ctx, 1), nil)
	b.warm(ask)
	expect(t, tags, []TopTagsRow{{new("go"), 2}, {new("sql"), 1}})
	expect(t, len(must(q.TopTags(runtime.Bypass(ctx)))(t)), 1)

	b.warm(func(ctx context.Context) error { return fail(q.RecentVisits(ctx)) })
	testenv.Exec(t, b.url, `INSERT INTO visit (path) VALUES ('/')`)
	time.Sleep(200 * time.Millisecond) // the promise is one of time
	expect(t, must(q.RecentVisits(ctx))(t), 1)
}

func TestOneLoadForManyCallers(t *testing.T) {
	whileTrusted(t, func(b *blog) error {
		b.warm(b.askFeed)
		return lapse.OfWait(model.DefaultLockWait, func() error {
			var callers sync.WaitGroup
			for i := range 32 {
				callers.Go(func() { expect(t, fail([]*DB{b.reader, b.writer}[i%2].Queries.Totals(t.Context())), nil) })
			}
			callers.Wait()
			if loads := b.reader.Stats().Queries["Totals"].Loads + b.writer.Stats().Queries["Totals"].Loads; loads != 1 {
				return fmt.Errorf("32 callers made %d loads", loads)
			}
			return nil
		})
	})
}

func TestAuditFindsAWriteThatWasNotReported(t *testing.T) {
	b := newBlog(t, runtime.WithAudit(1))
	ask := func(ctx context.Context) error { return fail(b.reader.Queries.Usernames(ctx, []Person{1})) }
	b.warm(ask)
	testenv.Exec(t, b.url, `UPDATE account SET username = 'anne' WHERE id = 1; DELETE FROM hotrepo_journal`)
	name := func() string { return must(b.reader.Queries.Usernames(t.Context(), []Person{1}))(t)[0] }
	// Only a hit is audited, so the reads must go on even if one has had the new name from PostgreSQL.
	testenv.Eventually(t, "the audit drops the result and counts it", func() bool {
		return name() == "anne" && b.reader.Stats().Tables["account"].Mismatches > 0
	})
}

func TestLargeResults(t *testing.T) {
	b := newBlog(t)
	testenv.Exec(t, b.url, `INSERT INTO article (id, author_id, title, body) SELECT n, 1, '', repeat('x', 1000) FROM generate_series(10, 1209) AS n`)
	for range 2 {
		expect(t, len(must(b.reader.Queries.ArticlesOf(t.Context(), 1))(t)), 1200)
		expect(t, len(must(b.reader.Queries.Bodies(t.Context()))(t)), 1203)
	}
}

func TestANewColumnBreaksNoStar(t *testing.T) {
	b := newBlog(t)
	testenv.Exec(t, b.url, `ALTER TABLE article ADD username text DEFAULT 'wrong'`)
	expect(t, b.feed(), "Caches by bob (0); Running late by bob (0); ")
}

func TestRowSecurityTurnsTheCacheOff(t *testing.T) {
	b := newBlog(t)
	b.warm(b.askFeed)
	testenv.Exec(t, b.url, `ALTER TABLE account ENABLE ROW LEVEL SECURITY`)
	testenv.Eventually(t, "it is noticed", func() bool {
		return strings.Contains(b.reader.Stats().Tables["account"].Off, "row-level security")
	})
	for range 2 {
		expect(t, observed(t, b.askFeed).Source, runtime.SourceDatabase)
	}
}

func TestRowSecurityEndsCachingByAge(t *testing.T) {
	b := newBlog(t)
	ask := func(ctx context.Context) error { return fail(b.reader.Queries.RecentVisits(ctx)) }
	b.warm(ask)
	testenv.Exec(t, b.url, `ALTER TABLE visit ENABLE ROW LEVEL SECURITY`)
	testenv.Eventually(t, "no call is cached", func() bool {
		return strings.Contains(observed(t, ask).Miss.Why, "visit: it is under row-level security")
	})
}

func TestAnArrayNarrows(t *testing.T) {
	b := newBlog(t)
	edits := 0
	for _, test := range []struct {
		ids  []Person
		kept bool
	}{{[]Person{1, 2}, true}, {nil, true}, {[]Person{1, 3}, false}, {slices.Repeat([]Person{1}, reach.MaxValues+1), false}} {
		ask := func(ctx context.Context) error { return fail(b.reader.Queries.Usernames(ctx, test.ids)) }
		lapse.WhileTrusted(t, func() error {
			b.warm(ask)
			edits++
			must(b.writer.Account.Edit(t.Context(), 3, AccountEdit{Username: runtime.Some(fmt.Sprint("name", edits))}))(t)
			if kept := observed(t, ask).Source != runtime.SourceDatabase; kept && !test.kept {
				t.Errorf("the result for %v was kept", test.ids)
			} else if kept != test.kept {
				return fmt.Errorf("the result for %v was dropped", test.ids)
			}
			return nil
		}, b.reader)
	}
}
