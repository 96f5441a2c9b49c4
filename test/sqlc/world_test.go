package sqlc

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/sqlc/app"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	//go:embed testdata/migration.sql
	migration string
	//go:embed testdata/rows.sql
	rows string

	template = testenv.Template{Scripts: []string{migration, rows, SupportSQL}}
)

// The authors of rows.sql.
const ann, bob, nobody = int64(1), int64(2), int64(99)

var annsHandle = uuid.MustParse("00000000-0000-0000-0000-00000000000a")

// A world is a database with rows.sql in it, and a program that has opened it.
type world struct {
	testing.TB
	ctx   context.Context
	url   string
	redis string
	log   *testenv.Log
	pool  *pgxpool.Pool
	db    *DB
	conn  runtime.Conn // what the application is given
	q     *app.Queries
}

func newWorld(t testing.TB, configure ...func(*pgxpool.Config)) *world {
	w := &world{TB: t, ctx: t.Context(), url: template.Database(t), redis: testenv.Redis(t).Addr()}
	return w.another(configure...)
}

// another returns a second program on the same servers.
func (w world) another(configure ...func(*pgxpool.Config)) *world {
	config := must(pgxpool.ParseConfig(w.url))
	config.MaxConns = 4
	config.AfterConnect = registerTypes
	for _, change := range configure {
		change(config)
	}
	w.pool = must(pgxpool.NewWithConfig(w.ctx, config))
	w.Cleanup(w.pool.Close)
	client := redis.NewClient(&redis.Options{Addr: w.redis, ReadTimeout: time.Minute})
	w.Cleanup(func() { _ = client.Close() })
	w.log = new(testenv.Log)
	// A busy machine must not pass for an outage.
	w.db = must(Open(w.ctx, w.pool, client, runtime.WithLogger(w.log.Logger()), runtime.WithRedisTimeout(20*time.Second)))
	w.Cleanup(w.db.Close)
	w.conn = w.db.Conn()
	w.q = app.New(w.conn)
	return &w
}

func registerTypes(ctx context.Context, conn *pgx.Conn) error {
	types, err := conn.LoadTypes(ctx, []string{"mood", "_mood", "address", "_address", "pair", "_pair", "quantity"})
	conn.TypeMap().RegisterTypes(types)
	return err
}

func inMode(mode pgx.QueryExecMode) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.DefaultQueryExecMode = mode }
}

func withoutTypes(c *pgxpool.Config) { c.AfterConnect = nil }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func equal[T any](w *world, what string, got, want T) {
	w.Helper()
	diff := testenv.Diff(want, got)
	if diff != "" {
		w.Errorf("%s:\n%s", what, diff)
	}
}

// warm repeats read until it costs no query. On the pool it costs none of hotrepo's at once.
func (w *world) warm(read func(context.Context)) {
	w.Helper()
	testenv.Eventually(w, "the cache answers", func() bool { return querytest.Count(w.ctx, read) == 0 })
}

// name returns an author's name, which it leaves cached.
func (w *world) name(id int64) string {
	w.Helper()
	name := must(w.q.GetName(w.ctx, id))
	w.warm(func(ctx context.Context) { must(w.q.GetName(ctx, id)) })
	return name
}

// titles returns those of an author's books, which it leaves cached.
func (w *world) titles(id int64) (titles []string) {
	w.Helper()
	for _, book := range must(w.q.BooksOf(w.ctx, id)) {
		titles = append(titles, book.Title)
	}
	w.warm(func(ctx context.Context) { must(w.q.BooksOf(ctx, id)) })
	return titles
}

// code returns the SQLSTATE of an error that is PostgreSQL's own, with nothing around it.
func code(err error) string {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || errors.Unwrap(err) != nil {
		return "not a bare PgError"
	}
	return refusal.Code
}

// costs checks how many queries read costs once first is warm.
func (w *world) costs(want int, first, read func(context.Context)) {
	w.Helper()
	lapse.WhileTrusted(w, func() error {
		w.warm(first)
		got := querytest.Count(w.ctx, read)
		if got != want {
			return fmt.Errorf("it cost %d queries, want %d", got, want)
		}
		return nil
	}, w.db)
}
