package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/bits"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// What a store does with cells is in package cache's conformance suite.

const (
	hasty   = 100 * time.Millisecond
	patient = time.Minute
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func closeLater[C redis.UniversalClient](t *testing.T, client C) C {
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func dial(t *testing.T, addr string) *redis.Client {
	return closeLater(t, redis.NewClient(&redis.Options{Addr: addr}))
}

func dialCluster(t *testing.T, addrs ...string) *redis.ClusterClient {
	return closeLater(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs}))
}

// awaitAnswer returns once the server at addr has answered a ping.
func awaitAnswer(t *testing.T, addr string) {
	client := redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: patient})
	defer client.Close()
	must(t, client.Ping(t.Context()).Err())
}

type fixture struct {
	*Redis
	t     *testing.T
	tasks *task.Group
	lines atomic.Int64 // logged
}

func (f *fixture) Write(line []byte) (int, error) {
	f.lines.Add(1)
	return len(line), nil
}

func open(t *testing.T, client redis.UniversalClient, timeout time.Duration) *fixture {
	servers, err := ServersOf(client)
	must(t, err)
	return openOn(t, servers, timeout)
}

func openOn(t *testing.T, servers Servers, timeout time.Duration) *fixture {
	f := &fixture{t: t, tasks: task.NewGroup(patient)}
	t.Cleanup(f.tasks.Close)
	f.Redis = NewRedis(servers, cache.Channel("test"), timeout, slog.New(slog.NewTextHandler(f, nil)), f.tasks)
	return f
}

func key(n int) string { return fmt.Sprintf("test:{%02d}:table:row:%d", n%cache.StripeCount, n) }

func (f *fixture) read(n int) (string, error) {
	cells, err := f.Do(f.t.Context(), nil, []string{key(n)}, 0, nil)
	return strings.Join(cells, ""), err
}

func (f *fixture) apply(op cache.Op) (string, error) {
	if _, err := f.Do(f.t.Context(), []cache.Op{op}, nil, 0, nil); err != nil {
		return "", err
	}
	cells, err := f.Do(f.t.Context(), nil, op.Keys[:1], 0, nil)
	return strings.Join(cells, ""), err
}

func claim(n int) cache.Op {
	return cache.Op{Kind: cache.Claim, Keys: []string{key(n), key(n) + ":seed"}, Value: "my nonce", TTL: time.Hour, SeedTTL: time.Hour}
}

func fence(n int) cache.Op { return cache.NewWriter(1).Fence([]string{key(n)}) }

// probe asks every node, for one run of PostgreSQL.
func (f *fixture) probe(ctx context.Context) (found []ServerIdentity, err error) {
	for node := range f.nodes {
		id, failed := f.Probe(ctx, node, PostgresRun{"run", true}, UseStore)
		found, err = append(found, id), cmp.Or(err, failed)
	}
	return found, err
}

// recover probes, as the heartbeat does, until the store works.
func (f *fixture) recover() (found []ServerIdentity) {
	testenv.Eventually(f.t, "the store works", func() bool {
		var err error
		if found, err = f.probe(f.t.Context()); err == nil {
			_, err = f.read(0)
		}
		return err == nil
	})
	return found
}

// untilAnswered repeats call for as long as the probe's timeout ends it, and returns its first other error.
func (f *fixture) untilAnswered(call func() error) (err error) {
	f.t.Helper()
	testenv.Eventually(f.t, "the server answers in time", func() bool {
		err = call()
		return !errors.Is(err, errTimeout)
	})
	return err
}

// answerFor probes the first node for a run of PostgreSQL.
func (f *fixture) answerFor(run PostgresRun, use Use) (found ServerIdentity, err error) {
	err = f.untilAnswered(func() error {
		found, err = f.Probe(f.t.Context(), 0, run, use)
		return err
	})
	return found, err
}

// setRecord sets fields of the first node's record.
func (f *fixture) setRecord(fields map[string]string) {
	f.t.Helper()
	must(f.t, f.untilAnswered(func() error { return f.Record(f.t.Context(), 0, fields) }))
}

// readRecord returns the first node's record.
func (f *fixture) readRecord() (fields map[string]string) {
	f.t.Helper()
	must(f.t, f.untilAnswered(func() (err error) {
		fields, err = f.Recorded(f.t.Context(), 0)
		return err
	}))
	return fields
}

// A tap sees each single command once it has been answered.
type tap func(redis.Cmder)

func (tap) DialHook(next redis.DialHook) redis.DialHook { return next }

func (tap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook { return next }

func (f tap) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		defer f(cmd)
		return next(ctx, cmd)
	}
}

func TestFrozenServer(t *testing.T) {
	server := testenv.Redis(t)
	// This client would wait for ever.
	f := open(t, closeLater(t, redis.NewClient(&redis.Options{Addr: server.Addr(), ReadTimeout: -1})), hasty)
	for range 2 {
		f.recover()
		logged := f.lines.Load()
		must(t, server.Freeze())

		began := time.Now()
		var calls sync.WaitGroup
		for i := range 30 {
			calls.Go(func() {
				ops := [][]cache.Op{nil, {claim(i)}, {fence(i)}}[i%3]
				if _, err := f.Do(t.Context(), ops, []string{key(i)}, 0, nil); !errors.Is(err, errTimeout) && !errors.Is(err, errDown) {
					t.Errorf("an early call got %v", err)
				}
			})
		}
		calls.Wait()
		t.Logf("the first calls took %v", time.Since(began))
		if _, err := f.probe(t.Context()); !errors.Is(err, errTimeout) {
			t.Errorf("a probe got %v", err)
		}
		one := []string{key(1)}
		if allocs := testing.AllocsPerRun(100, func() {
			if _, err := f.Do(t.Context(), nil, one, 0, nil); !errors.Is(err, errDown) {
				t.Fatalf("a later call got %v", err)
			}
		}); allocs > 0 {
			t.Errorf("a later call made %v allocations", allocs)
		}

		must(t, server.Thaw())
		testenv.Eventually(t, "a probe succeeds", func() bool { _, err := f.probe(t.Context()); return err == nil })
		if lines := f.lines.Load() - logged; f.Down() || lines != 2 {
			t.Errorf("down is %v after %d lines of log, want one for each change", f.Down(), lines)
		}
	}
}

func TestServerStartsLateAndRestarts(t *testing.T) {
	server := testenv.Redis(t)
	must(t, server.Kill())
	f := open(t, dial(t, server.Addr()), patient)
	if _, err := f.probe(t.Context()); err == nil || errors.Is(err, ErrUnfit) || !f.Down() {
		t.Fatalf("the probe got %v, and down is %v", err, f.Down())
	}
	must(t, server.Restart())
	first, same := f.recover(), f.recover()
	must(t, server.Restart())
	if second := f.recover(); first[0] != same[0] || first[0] == second[0] {
		t.Errorf("identities %q, %q and, after a restart, %q", first, same, second)
	}
}

func TestDeadShardKeepsItsKeys(t *testing.T) {
	a, b := testenv.Redis(t), testenv.Redis(t)
	servers, err := ShardedServers(map[string]*redis.Client{"a": dial(t, a.Addr()), "b": dial(t, b.Addr())})
	must(t, err)
	f := openOn(t, servers, patient)
	must(t, b.Kill())
	if _, err := f.apply(fence(bits.TrailingZeros64(uint64(f.Stripes()[1])))); err == nil {
		t.Error("a fence on the dead shard succeeded")
	}
	if _, err := f.probe(t.Context()); err == nil || !f.Down() {
		t.Error("a dead shard is no outage")
	}
	if found, err := dial(t, a.Addr()).Keys(t.Context(), "*:row:*").Result(); len(found) != 0 || err != nil {
		t.Errorf("the live shard has %q (%v)", found, err)
	}
	testenv.Eventually(t, "the live shard takes a fence", func() bool {
		_, _ = f.probe(t.Context()) // it fails for the dead shard
		got, err := f.apply(fence(bits.TrailingZeros64(uint64(f.Stripes()[0]))))
		return err == nil && cache.IsFenced(got)
	})
	must(t, b.Restart())
	f.recover()
}

func TestBusyProcessCausesNoOutage(t *testing.T) {
	lapse.Repeat(t, func() error {
		// This process is too busy to tell whether Redis was prompt, so Redis's watchdog logs each pause.
		server := testenv.Redis(t, "--hz", "100", "--watchdog-period", fmt.Sprint(hasty.Milliseconds()))
		err := callWhileBusy(t, server.Addr())
		awaitAnswer(t, server.Addr()) // a pause is logged only once it has ended
		if err != nil && strings.Contains(server.Log(), "WATCHDOG TIMER EXPIRED") {
			return fmt.Errorf("%w, as Redis was paused: %w", lapse.Err, err)
		}
		return err
	})
}

// callWhileBusy makes a new store's first call and probe, while other goroutines take all the CPU that they can.
func callWhileBusy(t *testing.T, addr string) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var stop atomic.Bool
	var hogs sync.WaitGroup
	defer hogs.Wait()
	defer stop.Store(true)
	for range 8 {
		hogs.Go(func() {
			for !stop.Load() {
				continue
			}
		})
	}
	f := open(t, dial(t, addr), hasty)
	_, applied := f.apply(claim(1)) // it has to dial
	_, probed := f.probe(t.Context())
	return errors.Join(applied, probed)
}

func TestReadSendWriteJoin(t *testing.T) {
	addr := testenv.Redis(t).Addr()
	client := dial(t, addr)
	var trips atomic.Int64
	answered, resume := make(chan struct{}), make(chan struct{})
	client.AddHook(tap(func(cmd redis.Cmder) {
		if cmd.Name() == "mget" && trips.Add(1) == 1 {
			close(answered)
			<-resume
		}
	}))
	f := open(t, client, patient)
	var readers sync.WaitGroup
	reader := func(want string) {
		readers.Go(func() {
			if got, err := f.read(1); got != want || err != nil {
				t.Errorf("read %q (%v), want %q", got, err, want)
			}
		})
	}
	reader("")
	<-answered
	must(t, client.Set(t.Context(), key(1), "new", time.Hour).Err())
	for range 50 {
		reader("new")
	}
	testenv.Eventually(t, "the readers are queued", func() bool {
		l := f.lanes[0][readLane]
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.waiting) == 1 && l.waiting[0].weight == 50
	})
	close(resume)
	if readers.Wait(); trips.Load() != 2 {
		t.Errorf("%d round trips, want 2", trips.Load())
	}
}

func TestFarServerTakesSeveralBatchesAtOnce(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	var trips atomic.Int64
	resume := make(chan struct{})
	client.AddHook(tap(func(cmd redis.Cmder) {
		if cmd.Name() == "mget" {
			trips.Add(1)
			<-resume
		}
	}))
	f := open(t, client, time.Hour)
	f.lanes[0][readLane].fastest = time.Second
	var readers sync.WaitGroup
	defer readers.Wait()
	defer close(resume)
	for i := range maxWidth {
		readers.Go(func() {
			if _, err := f.read(i); err != nil {
				t.Error(err)
			}
		})
		testenv.Eventually(t, "the reader does not wait for those before it", func() bool { return trips.Load() == int64(i+1) })
	}
}

// If the seed's round trip overtook the entry's, a new claim would look outdated.
func TestReaderIsNotSplitBetweenBatches(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	var trips atomic.Int64
	client.AddHook(tap(func(cmd redis.Cmder) {
		if cmd.Name() == "mget" {
			trips.Add(1)
		}
	}))
	_, err := open(t, client, patient).Do(t.Context(), nil, claim(1).Keys, 4*maxWeight<<10, nil)
	if err != nil || trips.Load() != 1 {
		t.Errorf("got %v in %d round trips, want 1", err, trips.Load())
	}
}

func TestCancelledCallIsNoOutage(t *testing.T) {
	server := testenv.Redis(t)
	f := open(t, dial(t, server.Addr()), patient)
	must(t, server.Freeze())
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := f.Do(ctx, nil, []string{key(1)}, 0, nil)
	if _, probeErr := f.probe(ctx); !errors.Is(err, context.DeadlineExceeded) || probeErr == nil || f.Down() {
		t.Errorf("got %v and %v, and down is %v", err, probeErr, f.Down())
	}
}

func TestFullServerStillInvalidates(t *testing.T) {
	client := dial(t, testenv.Redis(t, "--maxmemory-policy", "noeviction").Addr())
	f := open(t, client, patient)
	claimed, err := f.apply(claim(1))
	must(t, err)
	must(t, client.Set(t.Context(), key(2), "old", time.Hour).Err())
	must(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())

	fill := cache.Op{Kind: cache.Fill, Keys: []string{key(1)}, Token: cache.Token(claimed), Value: "value", TTL: time.Hour}
	for _, op := range []cache.Op{claim(3), fill} {
		if got, err := f.apply(op); got != "" || err != nil {
			t.Errorf("op %c left %q (%v), want nothing", op.Kind, got, err)
		}
	}
	op := fence(2)
	if got, err := f.apply(op); !cache.IsFenced(got) || err != nil {
		t.Errorf("a fence left %q (%v)", got, err)
	}
	if got, err := f.apply(cache.Writer(op.Value).Release(op.Keys)); got != "" || err != nil {
		t.Errorf("a release left %q (%v)", got, err)
	}
	f.setRecord(map[string]string{"table": f.recover()[0].Server})
}

func TestCloseLeaksNothing(t *testing.T) {
	server := testenv.Redis(t)
	defer testenv.NoLeaks(t)()
	client := dial(t, server.Addr())
	f := open(t, client, patient)
	f.recover()
	l := f.listenUntilHeard(server.Addr())

	must(t, server.Freeze())
	subscriptions := client.PoolStats().PubSubStats.Created
	f.tasks.Go(func(ctx context.Context) { _ = f.Listen(ctx, 0, l, hasty) })
	testenv.Eventually(t, "the listener is stuck subscribing", func() bool { return client.PoolStats().PubSubStats.Created > subscriptions })
	stuck := make(chan error)
	go func() { _, err := f.apply(fence(1)); stuck <- err }()
	testenv.Eventually(t, "the fence is on the wire", func() bool {
		writes := f.lanes[0][writeLane]
		writes.mu.Lock()
		defer writes.mu.Unlock()
		return len(writes.sent) > 0
	})
	f.tasks.Close()
	if _, later := f.read(1); !errors.Is(<-stuck, errDown) || !errors.Is(later, errDown) {
		t.Errorf("a call outlived Close; the later one got %v", later)
	}
	must(t, server.Thaw())
	awaitAnswer(t, server.Addr()) // until then, the listener may still be subscribing
	testenv.Eventually(t, "every connection is back", func() bool {
		stats := client.PoolStats()
		return stats.TotalConns == stats.IdleConns && stats.PubSubStats.Active == 0
	})
	must(t, client.Close())
}
