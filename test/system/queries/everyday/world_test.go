package everyday

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// staleMark is in the message of each failure that is a wrong answer.
const staleMark = "a stale result"

// lapseMark is logged by a test that can have passed only because the machine stalled.
const lapseMark = "the test may have proven nothing"

var template = testenv.Template{Scripts: []string{SchemaSQL, SupportSQL}}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newRedis(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func open(t *testing.T, pool *pgxpool.Pool, client redis.UniversalClient, options ...runtime.Option) *DB {
	// A long timeout keeps a busy machine from taking the cache out of use.
	usual := []runtime.Option{runtime.WithRedisTimeout(10 * time.Second), runtime.WithLogger(slog.New(slog.DiscardHandler))}
	db := must(Open(t.Context(), pool, client, append(usual, options...)...))
	t.Cleanup(db.Close)
	return db
}

// observed returns the event of the last call that read makes.
func observed(t *testing.T, read func(context.Context)) (last runtime.Event) {
	read(runtime.Observe(t.Context(), func(_ context.Context, e runtime.Event) { last = e }))
	return last
}

// warm calls read until the cache answers it.
func warm(t *testing.T, read func(context.Context)) {
	t.Helper()
	testenv.Eventually(t, "the cache answers", func() bool { return observed(t, read).Source != runtime.SourceDatabase })
}
