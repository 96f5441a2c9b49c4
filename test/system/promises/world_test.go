package promises

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
	"github.com/hotrepo/hotrepo/test/testenv/server"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// promised is the time within which some changes must be seen. A lease enforces
// it, so a slow machine cannot fail a test that waits just this long.
const promised = time.Second

const seedSQL = `INSERT INTO item VALUES (1, 'one'), (2, 'two');
	INSERT INTO note VALUES (1, 1, 'a', 1), (2, 1, 'b', 2), (3, 2, 'c', 3);`

// A world is one database and one Redis.
type world struct {
	*testing.T
	url   string
	pool  *pgxpool.Pool
	redis *server.Redis
}

// newWorld runs scripts between the schema and the support objects.
func newWorld(t *testing.T, scripts ...string) *world {
	t.Parallel()
	return startWorld(t, scripts)
}

// whileAnswered gives each attempt a new world, and repeats one that fails after a server was silent.
// It is for a test that needs its writes to be fenced, or its processes to keep their heartbeats.
func whileAnswered(t *testing.T, attempt func(*world) error, scripts ...string) {
	t.Parallel()
	lapse.Repeat(t, func() error {
		w := startWorld(t, scripts)
		return w.ofServers(func() error { return attempt(w) })
	})
}

// ofServers returns f's error, marked as a lapse if one of w's servers was silent meanwhile.
func (w *world) ofServers(f func() error) error { return lapse.OfServers(f, w.url, w.redis.Addr()) }

// ofRedis is [world.ofServers] for Redis alone.
func (w *world) ofRedis(f func() error) error { return lapse.OfRedis(f, w.redis.Addr()) }

func startWorld(t *testing.T, scripts []string) *world {
	url := testenv.Database(t, current.SchemaSQL, strings.Join(scripts, ";"), seedSQL, current.SupportSQL, current.SupportSQL)
	return &world{t, url, testenv.Pool(t, url), testenv.Redis(t)}
}

// newWorldApart has a PostgreSQL of its own, with the given settings.
func newWorldApart(t *testing.T, settings ...string) (*world, *server.Postgres) {
	t.Parallel()
	postgres := must(server.StartPostgres(append(settings, "fsync=off")...))
	t.Cleanup(func() { _ = postgres.Close() })
	testenv.Exec(t, postgres.URL(), current.SchemaSQL, seedSQL, current.SupportSQL)
	return &world{t, postgres.URL(), testenv.Pool(t, postgres.URL()), testenv.Redis(t)}, postgres
}

// atCommit returns SQL after which an update of item runs body during COMMIT. A deferred
// trigger alone would not do, as hotrepo runs those early.
func atCommit(body string) string {
	return `CREATE TABLE later ();
		CREATE FUNCTION last() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + body + `; END $$;
		CREATE CONSTRAINT TRIGGER last AFTER INSERT ON later INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION last();
		CREATE FUNCTION put_off() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN SET CONSTRAINTS last DEFERRED; INSERT INTO later DEFAULT VALUES; RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER put_off AFTER UPDATE ON item INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION put_off()`
}

// farPool returns a pool whose link to the shared PostgreSQL can be cut and delayed.
func (w *world) farPool() (*server.Proxy, *pgxpool.Pool) {
	direct := testenv.Postgres(w).Addr()
	link := testenv.Proxy(w, direct)
	return link, w.poolWith(strings.Replace(w.url, direct, link.Addr(), 1), func(c *pgxpool.Config) {
		c.MaxConns, c.ConnConfig.Tracer = 16, missTracer{func(context.Context, string) {}}
	})
}

// untilMiss returns a context that ends once its call asks a [world.farPool] for a connection.
// A read then gives what the cache has, and does not wait for a link that is delayed.
func (w *world) untilMiss() context.Context {
	ctx, cancel := context.WithCancel(w.Context())
	w.Cleanup(cancel)
	return context.WithValue(ctx, onMissKey{}, cancel)
}

type onMissKey struct{}

// A missTracer ends the contexts of [world.untilMiss].
type missTracer struct{ tracer }

func (missTracer) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	if cancel, ok := ctx.Value(onMissKey{}).(context.CancelFunc); ok {
		cancel()
	}
	return ctx
}

func (missTracer) TraceAcquireEnd(context.Context, *pgxpool.Pool, pgxpool.TraceAcquireEndData) {}

// tracedPool returns a pool of so many connections, which calls before with each query.
func (w *world) tracedPool(size int32, before func(ctx context.Context, sql string)) *pgxpool.Pool {
	return w.poolWith(w.url, func(c *pgxpool.Config) { c.MaxConns, c.ConnConfig.Tracer = size, tracer(before) })
}

// poolWith returns another pool on url, as configure leaves it.
func (w *world) poolWith(url string, configure func(*pgxpool.Config)) *pgxpool.Pool {
	config := must(pgxpool.ParseConfig(url))
	configure(config)
	pool := must(pgxpool.NewWithConfig(w.Context(), config))
	w.Cleanup(pool.Close)
	return pool
}

type tracer func(ctx context.Context, sql string)

func (f tracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	f(ctx, data.SQL)
	return ctx
}

func (tracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (w *world) client(addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	w.Cleanup(func() { _ = client.Close() })
	return client
}

// quiet keeps a busy machine from passing for an outage.
var quiet = []runtime.Option{runtime.WithLogger(slog.New(slog.DiscardHandler)), runtime.WithRedisTimeout(2 * time.Second)}

func (w *world) openOn(pool *pgxpool.Pool, client redis.UniversalClient, options ...runtime.Option) *current.DB {
	db := must(current.Open(w.Context(), pool, client, append(quiet[:2:2], options...)...))
	w.Cleanup(db.Close)
	return db
}

func (w *world) open(options ...runtime.Option) *current.DB {
	return w.openOn(w.pool, w.client(w.redis.Addr()), options...)
}

func (w *world) exec(sql string) { testenv.Exec(w, w.url, sql) }

func (w *world) number(sql string) (n int) {
	w.Helper()
	w.check(w.pool.QueryRow(w.Context(), sql).Scan(&n))
	return n
}

func (w *world) journalRows() int { return w.number(`SELECT count(*) FROM hotrepo_journal`) }

// addItems returns the ids of n items, those of seedSQL among them.
func (w *world) addItems(n int) (ids []int64) {
	w.exec(fmt.Sprintf(`INSERT INTO item SELECT n, n::text FROM generate_series(3, %d) AS n`, n))
	for id := range int64(n) {
		ids = append(ids, id+1)
	}
	return ids
}

// expectRefused checks that Open fails with an error that says want.
func (w *world) expectRefused(want, url string, options ...runtime.Option) {
	w.Helper()
	if err := w.compareRefusal(want, url, options...); err != nil {
		w.Error(err)
	}
}

// compareRefusal returns an error unless Open fails with one that says want.
// A silent server can make Open succeed, or fail for another reason.
func (w *world) compareRefusal(want, url string, options ...runtime.Option) error {
	db, err := current.Open(w.Context(), testenv.Pool(w, url), w.client(w.redis.Addr()), append(quiet[:2:2], options...)...)
	if err == nil {
		db.Close()
		return fmt.Errorf("got no error, want one that says %q", want)
	}
	if !strings.Contains(err.Error(), want) {
		return fmt.Errorf("want an error that says %q, got: %w", want, err)
	}
	return nil
}

// expectOff waits until both Stats and the log say that table's cache is off, and why.
func (w *world) expectOff(db *current.DB, said *log, table, why string) {
	w.Helper()
	line := regexp.MustCompile(`the cache is off.* tables="?\[[^]]*` + table + `.*` + regexp.QuoteMeta(why))
	testenv.Eventually(w, table+" is off because "+why, func() bool {
		return strings.Contains(db.Stats().Tables[table].Off, why) && line.MatchString(said.String())
	})
}

// cached reports whether read is answered without PostgreSQL.
func (w *world) cached(read func(context.Context)) bool {
	all := true
	read(runtime.Observe(w.Context(), func(_ context.Context, e runtime.Event) { all = all && e.Source == runtime.SourceCache }))
	return all
}

func (w *world) warm(read func(context.Context)) {
	w.Helper()
	testenv.Eventually(w, "the cache answers", func() bool { return w.cached(read) })
}

// meetsFence reports whether read misses because of a write that is under way, once it finds the cache available.
func (w *world) meetsFence(read func(context.Context)) bool {
	w.Helper()
	var reason runtime.MissReason
	ctx := runtime.Observe(w.Context(), func(_ context.Context, e runtime.Event) { reason = e.Miss.Reason })
	testenv.Eventually(w, "the cache is available", func() bool {
		read(ctx)
		return reason != runtime.MissUnavailable
	})
	return reason == runtime.MissBeingWritten
}

// awaitDrain returns once db has completed a drain of the journal that began after the call.
func (w *world) awaitDrain(db *current.DB) {
	w.Helper()
	called := time.Now()
	testenv.Eventually(w, "the journal is drained again", func() bool { return time.Since(called) > db.Stats().JournalLag })
}

// A survey is the answer of every kind of read.
type survey struct {
	Items   []current.Item
	Notes   []current.Note
	ByTitle map[string]current.Note
	Pages   []runtime.Page[current.Note]
	Count   int64
}

func takeSurvey(ctx context.Context, db *current.DB) survey {
	s := survey{
		Items:   must(db.Item.GetByIDs(ctx, []int64{1, 2, 3})),
		Notes:   must(db.Note.GetByIDs(ctx, []int64{1, 2, 3, 4})),
		Count:   must(db.Note.Count(ctx, current.NoteWhere{})),
		ByTitle: map[string]current.Note{},
	}
	for _, title := range []string{"a", "b", "c", "d"} {
		if note, err := db.Note.GetByTitle(ctx, title); !errors.Is(err, runtime.ErrNotFound) {
			s.ByTitle[title] = must(note, err)
		}
	}
	for _, item := range []runtime.Opt[int64]{{}, runtime.Some[int64](1), runtime.Some[int64](2)} {
		q := current.NoteQuery{Where: current.NoteWhere{ItemID: item}, OrderBy: []current.NoteOrderBy{current.NoteByRankDesc}, PageSize: 1}
		s.Pages = append(s.Pages, must(db.Note.List(ctx, q)))
	}
	return s
}

// warmAll returns the survey that db's cache now answers.
func (w *world) warmAll(db *current.DB) (s survey) {
	w.Helper()
	w.warm(func(ctx context.Context) { s = takeSurvey(ctx, db) })
	return s
}

// expectChanged checks that db gives PostgreSQL's answers, which are not those of before.
func (w *world) expectChanged(db *current.DB, before survey) {
	w.Helper()
	got, want := takeSurvey(w.Context(), db), takeSurvey(runtime.Bypass(w.Context()), db)
	if cmp.Equal(want, before) {
		w.Fatal("the write changed nothing that is read")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("stale (-database +cache):\n%s", diff)
	}
}

// expectRecovered checks db's answers again once they come from the cache.
func (w *world) expectRecovered(db *current.DB) {
	w.Helper()
	if diff := cmp.Diff(takeSurvey(runtime.Bypass(w.Context()), db), w.warmAll(db)); diff != "" {
		w.Fatalf("stale (-database +cache):\n%s", diff)
	}
}

func rename(ctx context.Context, items current.ItemRepository, name string) error {
	_, err := items.Edit(ctx, 1, current.ItemEdit{Name: runtime.Some(name)})
	return err
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// A log gathers what a DB says.
type log struct{ testenv.Log }

func (l *log) option() runtime.Option {
	return runtime.WithLogger(slog.New(slog.NewTextHandler(l, nil)))
}
