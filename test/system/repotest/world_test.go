package repotest

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
	"github.com/hotrepo/hotrepo/test/testenv/server"
)

func TestMain(m *testing.M) {
	// No value may depend on the zone of the process.
	time.Local = time.FixedZone("far west", -(9*60+30)*60)
	// The tests spend much of their time waiting for heartbeats and audits.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

// actor is in every world's context.
const actor = int64(7)

const collationSQL = `CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`

// tablesSQL does without the foreign keys between two collations on PostgreSQL 18, which
// refuses them.
var tablesSQL = regexp.MustCompile(`ALTER TABLE "parcel" ADD FOREIGN KEY .*"blind".*`).
	ReplaceAllString(SchemaSQL, `DO 'BEGIN $0 EXCEPTION WHEN collation_mismatch THEN NULL; END';`)

var template = testenv.Template{Scripts: []string{collationSQL, tablesSQL, SupportSQL}}

// A world is an empty database and a cache.
type world struct {
	*testing.T
	ctx   context.Context
	url   string
	pool  *pgxpool.Pool
	redis *server.Redis // nil for the in-memory cache
	db    *DB
}

// newWorld returns a world that no DB has opened.
func newWorld(t *testing.T, withRedis bool) *world {
	t.Parallel()
	w := &world{T: t, ctx: runtime.WithActor(t.Context(), actor), url: template.Database(t)}
	w.pool = testenv.Pool(t, w.url)
	if withRedis {
		w.redis = testenv.Redis(t)
	}
	return w
}

func inMemory(t *testing.T, options ...runtime.Option) *world {
	return newWorld(t, false).opened(options)
}

func onRedis(t *testing.T, options ...runtime.Option) *world {
	return newWorld(t, true).opened(options)
}

func (w *world) opened(options []runtime.Option) *world {
	w.db = w.open(options...)
	return w
}

// onBoth runs test once for each backend.
func onBoth(t *testing.T, test func(*world), options ...runtime.Option) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) { test(inMemory(t, options...)) })
	t.Run("redis", func(t *testing.T) { test(onRedis(t, options...)) })
}

// run runs a subtest in the same world.
func (w *world) run(name string, test func(*world)) {
	w.Run(name, func(t *testing.T) {
		inner := *w
		inner.T = t
		test(&inner)
	})
}

// open returns another instance.
func (w *world) open(options ...runtime.Option) *DB { return w.openOn(w.pool, w.cache(), options...) }

// cache returns Open's client.
func (w *world) cache() redis.UniversalClient {
	if w.redis == nil {
		return nil
	}
	return w.client(w.redis.Addr())
}

func (w *world) openOn(pool *pgxpool.Pool, client redis.UniversalClient, options ...runtime.Option) *DB {
	w.Helper()
	// A busy machine must not pass for an outage.
	patient := []runtime.Option{runtime.WithLogger(slog.New(slog.DiscardHandler)), runtime.WithRedisTimeout(20 * time.Second)}
	db, err := Open(w.ctx, pool, client, append(patient, options...)...)
	w.check(err)
	w.Cleanup(db.Close)
	w.warm(func(ctx context.Context) { must(db.Country.Count(ctx, CountryWhere{})) })
	return db
}

func (w *world) client(addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: time.Minute})
	w.Cleanup(func() { _ = client.Close() })
	return client
}

// poolWith returns another pool on url, as configure leaves it.
func (w *world) poolWith(url string, configure func(*pgxpool.Config)) *pgxpool.Pool {
	config := must(pgxpool.ParseConfig(url))
	config.MaxConns = 8
	configure(config)
	pool := must(pgxpool.NewWithConfig(w.ctx, config))
	w.Cleanup(pool.Close)
	return pool
}

// exec runs SQL behind the cache's back.
func (w *world) exec(sql string, args ...any) {
	w.Helper()
	_, err := w.pool.Exec(w.ctx, sql, args...)
	w.check(err)
}

// column returns the one column of a query.
func column[T any](w *world, sql string, args ...any) []T {
	w.Helper()
	rows, _ := w.pool.Query(w.ctx, sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	w.check(err)
	return values
}

// warm repeats read until it costs no query.
func (w *world) warm(read func(context.Context)) {
	w.Helper()
	testenv.Eventually(w, "the cache answers", func() bool { return querytest.Count(w.ctx, read) == 0 })
}

// whileTrusted is for what holds only while the caches of w.db and of others are trusted.
func (w *world) whileTrusted(attempt func() error, others ...*DB) {
	w.Helper()
	dbs := append([]*DB{w.db}, others...)
	lapse.Repeat(w, func() error {
		err := lapse.OfTrust(attempt, dbs...)
		if err != nil {
			for _, db := range dbs {
				w.warm(func(ctx context.Context) { must(db.Country.Count(ctx, CountryWhere{})) })
			}
		}
		return err
	})
}

// ofServers returns f's error, marked as a lapse if one of w's servers was silent meanwhile.
func (w *world) ofServers(f func() error) error {
	if w.redis == nil {
		return lapse.OfServers(f, w.url)
	}
	return lapse.OfServers(f, w.url, w.redis.Addr())
}

// costs checks how many queries read costs if it was warm before disturb.
func (w *world) costs(want int, disturb func(), read func(context.Context)) {
	w.Helper()
	w.whileTrusted(func() error {
		w.warm(read)
		disturb()
		return differs("queries", querytest.Count(w.ctx, read), want)
	})
}

// events returns the events of the calls that f makes.
func (w *world) events(f func(context.Context)) (events []runtime.Event) {
	f(runtime.Observe(w.ctx, func(_ context.Context, e runtime.Event) { events = append(events, e) }))
	return events
}

// together runs n calls of f at once.
func together(n int, f func(i int)) {
	var wg sync.WaitGroup
	start := make(chan struct{})
	for i := range n {
		wg.Go(func() {
			<-start
			f(i)
		})
	}
	close(start)
	wg.Wait()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func some[T any](v T) runtime.Opt[T] { return runtime.Some(v) }

func each[T, U any](values []T, f func(T) U) []U {
	out := make([]U, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) fails(err, want error) {
	w.Helper()
	if !errors.Is(err, want) {
		w.Errorf("got the error %v, want %v", err, want)
	}
}

// refuses checks that err is a ValidationError for the given "field rule" pairs.
func (w *world) refuses(err error, want ...string) {
	w.Helper()
	invalid, ok := errors.AsType[*runtime.ValidationError](err)
	if !ok {
		w.Errorf("got the error %v, want a ValidationError for %q", err, want)
	} else if got := each(invalid.Fields, func(f runtime.FieldError) string { return f.Field + " " + f.Rule }); !slices.Equal(got, want) {
		w.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func differs[T any](what string, got, want T) error {
	if reflect.DeepEqual(got, want) {
		return nil
	}
	show := func(v T) string {
		if text, err := json.Marshal(v); err == nil {
			return string(text)
		}
		return fmt.Sprintf("%+v", v)
	}
	return fmt.Errorf("%s:\n got %.3000s\nwant %.3000s", what, show(got), show(want))
}

// equal checks that got is deeply equal to want.
func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if err := differs(what, got, want); err != nil {
		t.Error(err)
	}
}

// reads checks read's answer at once, and until the cache gives it.
func reads[T any](w *world, want T, read func(context.Context) (T, error)) {
	w.Helper()
	w.warm(func(ctx context.Context) {
		w.Helper()
		got, err := read(ctx)
		w.check(err)
		w.check(differs("read", got, want))
	})
}

// misses checks that read finds nothing, at once and until the cache says so.
func misses[T any](w *world, read func(context.Context) (T, error)) {
	w.Helper()
	w.warm(func(ctx context.Context) {
		w.Helper()
		if got, err := read(ctx); !errors.Is(err, runtime.ErrNotFound) {
			w.Fatalf("got %+v and the error %v, want ErrNotFound", got, err)
		}
	})
}

// by binds the argument of a read.
func by[K, T any](read func(context.Context, K) (T, error), key K) func(context.Context) (T, error) {
	return func(ctx context.Context) (T, error) { return read(ctx, key) }
}

// rowsOf binds the query of a list, and keeps only the rows.
func rowsOf[Q, R any](list func(context.Context, Q) (runtime.Page[R], error), q Q) func(context.Context) ([]R, error) {
	return func(ctx context.Context) ([]R, error) {
		page, err := list(ctx, q)
		return page.Rows, err
	}
}

// doing keeps only the effects of a read.
func doing[T any](read func(context.Context) (T, error)) func(context.Context) {
	return func(ctx context.Context) { must(read(ctx)) }
}

func (w *world) addPost(slug string) Post { return must(w.db.Post.Add(w.ctx, PostAdd{Slug: slug})) }

// addGauges adds the gauges from 1 to n, named g1 and so on, on panels 1 and 0 by turns.
// None is cached yet.
func (w *world) addGauges(n int32) (rows []Gauge) {
	var adds []GaugeAdd
	for id := int32(1); id <= n; id++ {
		adds = append(adds, GaugeAdd{ID: id, Name: fmt.Sprint("g", id), Panel: some(id % 2)})
	}
	w.check(w.db.Tx(w.ctx, func(tx *Tx) (err error) {
		rows, err = tx.Gauge.AddMany(w.ctx, adds)
		return err
	}))
	return rows
}

func tick(ctx context.Context, gauges GaugeRepository, id int32) error {
	return errOf(gauges.Edit(ctx, id, GaugeEdit{TicksBy: some[int64](1)}))
}
