package cache_test

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/store"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A backend is somewhere to keep cells.
type backend struct {
	connect func(*task.Group) cache.Store // as one more process would
	servers []*redis.Client
}

var backends = map[string]func(*testing.T) backend{
	"memory": func(*testing.T) backend {
		store := store.NewMemory(64 << 20)
		return backend{connect: func(*task.Group) cache.Store { return store }}
	},
	"redis": func(t *testing.T) backend {
		addr := testenv.Redis(t).Addr()
		servers, err := store.ServersOf(dial(t, addr))
		return onRedis(t, servers, err, addr)
	},
	"shards": func(t *testing.T) backend {
		a, b, c := testenv.Redis(t).Addr(), testenv.Redis(t).Addr(), testenv.Redis(t).Addr()
		servers, err := store.ShardedServers(map[string]*redis.Client{"a": dial(t, a), "b": dial(t, b), "c": dial(t, c)})
		return onRedis(t, servers, err, a, b, c)
	},
	"cluster": func(t *testing.T) backend {
		addrs := testenv.Cluster(t).Addrs()
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs})
		t.Cleanup(func() { _ = client.Close() })
		servers, err := store.ServersOf(client)
		return onRedis(t, servers, err, addrs...)
	},
}

func dial(t *testing.T, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func onRedis(t *testing.T, servers store.Servers, err error, addrs ...string) backend {
	if err != nil {
		t.Fatal(err)
	}
	b := backend{connect: func(tasks *task.Group) cache.Store {
		return store.NewRedis(servers, cache.Channel(prefix), time.Minute, slog.Default(), tasks)
	}}
	for _, addr := range addrs {
		b.servers = append(b.servers, dial(t, addr))
	}
	return b
}

const prefix = "group:project"

// conform runs each scenario on each backend, under keys of its own.
func conform(t *testing.T, scenarios ...func(*world)) {
	for name, start := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := start(t)
			for _, scenario := range scenarios {
				_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name(), "_test.")
				t.Run(name, func(t *testing.T) { scenario(newWorld(t, b, name)) })
			}
			b.checkKeys(t)
		})
	}
}

// checkKeys looks at whatever the scenarios have left behind.
func (b backend) checkKeys(t *testing.T) {
	for _, server := range b.servers {
		found, err := server.Keys(t.Context(), "*").Result()
		if err != nil {
			t.Fatal(err)
		}
		for _, key := range found {
			if ttl := server.PTTL(t.Context(), key).Val(); ttl == -1 || !strings.HasPrefix(key, prefix+":") {
				t.Errorf("key %q has TTL %v; want the prefix and an expiry", key, ttl)
			}
		}
	}
}

// A world is a backend and a database. Row n reads "n@v", where v counts the
// writes to all rows.
type world struct {
	*testing.T
	backend
	root     string
	policy   *cache.Policy
	store    cache.Store // the writer's
	seedless bool
	wanted   func() cache.Entry // by get
	answer   func(name string) cache.LoadedValue

	version, queries atomic.Int64
}

func newWorld(t *testing.T, b backend, name string) *world {
	w := &world{T: t, backend: b, root: prefix + ":" + name}
	w.policy = &cache.Policy{Shape: 1, TTL: time.Hour, NullTTL: time.Minute, LockTTL: time.Hour, LockWait: time.Hour}
	w.wanted = func() cache.Entry { return w.entry(1) }
	w.answer = func(name string) cache.LoadedValue {
		return cache.LoadedValue{Value: fmt.Sprintf("%s@%d", name, w.version.Load())}
	}
	w.store = b.connect(w.tasks())
	return w
}

func (w *world) tasks() *task.Group {
	tasks := task.NewGroup(time.Minute)
	w.Cleanup(tasks.Close)
	return tasks
}

func (w *world) process() *cache.Cache {
	tasks := w.tasks()
	return cache.NewCache(w.connect(tasks), tasks)
}

func (w *world) entry(row int) cache.Entry {
	table := fmt.Sprintf("%s:{%02d}:table:", w.root, row%cache.StripeCount)
	name := strconv.Itoa(row)
	e := cache.Entry{Name: name, Key: table + "row:" + name, Policy: w.policy}
	if !w.seedless {
		e.Seeds = []string{table + "epoch", table + "members"}
	}
	return e
}

// key and seed are those of row 1, which most scenarios are about.
func (w *world) key() string  { return w.entry(1).Key }
func (w *world) seed() string { return w.entry(1).Seeds[1] }

func (w *world) query(_ context.Context, names []string) ([]cache.LoadedValue, error) {
	w.queries.Add(1)
	results := make([]cache.LoadedValue, len(names))
	for i, name := range names {
		results[i] = w.answer(name)
	}
	return results, nil
}

func (w *world) do(ops ...cache.Op) {
	w.Helper()
	if _, err := w.store.Do(w.Context(), ops, nil, 0, nil); err != nil {
		w.Error(err)
	}
}

func (w *world) cell(key string) string {
	w.Helper()
	cells, err := w.store.Do(w.Context(), nil, []string{key}, 0, nil)
	if err != nil {
		w.Fatal(err)
	}
	return cells[0]
}

func (w *world) write(cells ...string) {
	writer := cache.NewWriter(uint64(task.Now()))
	w.do(writer.Fence(cells))
	w.version.Add(1)
	w.do(writer.Release(cells))
}

type outcome struct {
	cache.Entry
	err error
}

func (w *world) get(ctx context.Context, c *cache.Cache, load cache.Loader) outcome {
	entries := []cache.Entry{w.wanted()}
	c.ReadEntries(ctx, entries)
	err := c.Resolve(ctx, entries, load)
	c.AwaitFills() // the scenarios look at what it has stored
	return outcome{entries[0], err}
}

func (w *world) check(got outcome, state cache.State, value string) {
	w.Helper()
	if got.err != nil || got.State != state || got.Value != value {
		w.Fatalf("got state %d, value %.40q, error %v; want state %d, value %.40q", got.State, got.Value, got.err, state, value)
	}
}

// expect reads row 1.
func (w *world) expect(c *cache.Cache, state cache.State, value string) {
	w.Helper()
	w.check(w.get(w.Context(), c, w.query), state, value)
}

func (w *world) expectQueries(n int64) {
	w.Helper()
	if got := w.queries.Load(); got != n {
		w.Fatalf("%d queries, want %d", got, n)
	}
}

func (w *world) begin(ctx context.Context, c *cache.Cache, load cache.Loader) <-chan outcome {
	done := make(chan outcome, 1)
	go func() { done <- w.get(ctx, c, load) }()
	return done
}

// waiter begins a read, and returns once it is waiting for another's load.
func (w *world) waiter(c *cache.Cache) <-chan outcome {
	before := w.policy.Waits.Load()
	done := w.begin(w.Context(), c, w.query)
	testenv.Eventually(w, "the reader waits", func() bool { return w.policy.Waits.Load() > before })
	return done
}

// A stall is a read whose query has run, and has yet to return.
type stall struct {
	done   <-chan outcome
	resume chan error
}

func (w *world) stall(ctx context.Context, c *cache.Cache) stall {
	queried, resume := make(chan struct{}), make(chan error, 1)
	done := w.begin(ctx, c, func(ctx context.Context, names []string) ([]cache.LoadedValue, error) {
		values, _ := w.query(ctx, names)
		close(queried)
		select {
		case err := <-resume:
			return values, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	select {
	case <-queried:
	case <-time.After(time.Minute):
		w.Fatal("the read did not query")
	}
	return stall{done, resume}
}

func (s stall) finish(err error) outcome {
	s.resume <- err
	return <-s.done
}
