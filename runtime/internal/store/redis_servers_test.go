package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/server"
)

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want an error about %q", err, reason)
	}
}

func TestClientsRefusedOnSight(t *testing.T) {
	addr := testenv.Redis(t).Addr()
	cluster := func(o redis.ClusterOptions) redis.UniversalClient {
		o.Addrs = []string{addr}
		return closeLater(t, redis.NewClusterClient(&o))
	}
	for reason, client := range map[string]redis.UniversalClient{
		"WithShards":       closeLater(t, redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": addr}})),
		"ReadOnly":         cluster(redis.ClusterOptions{ReadOnly: true}),
		"RouteByLatency":   cluster(redis.ClusterOptions{RouteByLatency: true}),
		"RouteRandomly":    cluster(redis.ClusterOptions{RouteRandomly: true}),
		"cannot tell":      &struct{ *redis.Client }{dial(t, addr)},
		"pass a plain nil": (*redis.Client)(nil),
	} {
		_, err := ServersOf(client)
		refused(t, err, reason)
	}
	_, err := ShardedServers(nil)
	refused(t, err, "no shards")
	_, err = ShardedServers(map[string]*redis.Client{"a": nil})
	refused(t, err, `"a" needs`)
}

func TestServersRefusedByTheProbe(t *testing.T) {
	master := testenv.Redis(t, "--repl-diskless-sync-delay", "0")
	replica := testenv.Redis(t, "--replicaof", "127.0.0.1", strconv.Itoa(master.Port()))
	testenv.Eventually(t, "the replica is in step", func() bool { return strings.Contains(replica.Log(), "Finished with success") })
	sentinel, err := server.StartSentinel(fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", master.Port()))
	must(t, err)
	t.Cleanup(func() { must(t, sentinel.Close()) })
	// Until then a client that asks for a replica is given the master, and keeps that connection.
	asked := redis.NewSentinelClient(&redis.Options{Addr: sentinel.Addr()})
	defer asked.Close()
	testenv.Eventually(t, "the Sentinel is connected to the replica", func() bool {
		replicas := asked.Replicas(t.Context(), "main").Val()
		return len(replicas) == 1 && replicas[0]["flags"] == "slave"
	})
	failover := func(replicaOnly bool) *redis.Client {
		return closeLater(t, redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "main", SentinelAddrs: []string{sentinel.Addr()}, ReplicaOnly: replicaOnly}))
	}
	open(t, failover(false), patient).recover()

	for reason, client := range map[string]redis.UniversalClient{
		"is a replica":             dial(t, replica.Addr()),
		"connect to the master":    failover(true),
		"NewFailoverClient":        dial(t, sentinel.Addr()),
		"NewClusterClient":         dial(t, testenv.Redis(t, "--cluster-enabled", "yes").Addr()),
		"cluster support disabled": dialCluster(t, master.Addr()),
		"NOAUTH":                   dial(t, testenv.Redis(t, "--requirepass", "secret").Addr()),
		"NOPERM":                   dial(t, testenv.Redis(t, "--user", "default", "on", "nopass", "~*", "+@all", "-@scripting").Addr()),
		"unknown command":          dial(t, testenv.Redis(t, "--rename-command", "INFO", "HIDDEN").Addr()),
	} {
		f := open(t, client, patient)
		testenv.Eventually(t, "the probe says "+reason, func() bool {
			_, err = f.probe(t.Context())
			return err != nil && !errors.Is(err, errTimeout)
		})
		if refused(t, err, reason); !errors.Is(err, ErrUnfit) || !f.Down() {
			t.Errorf("%v: want ErrUnfit and an open breaker", err)
		}
	}
}

func TestDemotionAndPromotionChangeTheIdentity(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	f := open(t, client, patient)
	before := f.recover()
	must(t, client.Do(t.Context(), "REPLICAOF", "127.0.0.1", testenv.Redis(t).Port()).Err())
	must(t, client.Do(t.Context(), "REPLICAOF", "NO", "ONE").Err())
	if after := f.recover(); after[0] == before[0] {
		t.Errorf("still %q", after)
	}
}

func TestRecord(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	f := open(t, client, patient)
	expect := func(want map[string]string) {
		t.Helper()
		got := f.readRecord()
		maps.DeleteFunc(got, func(field, _ string) bool { return field[0] == 0 })
		if !maps.Equal(got, want) {
			t.Errorf("recorded %v, want %v", got, want)
		}
	}
	must(t, client.Set(t.Context(), f.record(), "foreign", 0).Err())
	f.recover()
	expect(nil)
	f.setRecord(map[string]string{"a": "old", "b": "old"})
	f.setRecord(map[string]string{"b": "new"})
	expect(map[string]string{"a": "old", "b": "new"})
	if ttl := client.TTL(t.Context(), f.record()).Val(); ttl <= 0 {
		t.Errorf("the record's TTL is %v", ttl)
	}
}

func TestAServerHasOneRunAtATime(t *testing.T) {
	f := open(t, dial(t, testenv.Redis(t).Addr()), patient)
	probe := func(run string, alive bool) (ServerIdentity, error) {
		return f.answerFor(PostgresRun{run, alive}, UseStore)
	}
	began, first := time.Now(), f.recover()[0]
	f.setRecord(map[string]string{"table": first.Server})

	var second ServerIdentity
	testenv.Eventually(t, "another run has the server", func() bool {
		if same, err := probe("run", false); err != nil || same != first { // which does not keep it
			t.Fatalf("the first run got %v, %v", same, err)
		}
		var err error
		second, err = probe("copy", true)
		return err == nil
	})
	if waited := time.Since(began); waited < RunExpiry-time.Millisecond || second.Era == first.Era || second.Server != first.Server {
		t.Errorf("%v followed %v after %v", second, first, waited)
	}
	if record := f.readRecord(); record["table"] != "" {
		t.Errorf("the first run's record is left: %v", record)
	}
	if _, err := probe("run", false); !errors.Is(err, ErrTaken) {
		t.Errorf("the first run got %v", err)
	}
}

func TestDatabaseNumbersAreDifferentServers(t *testing.T) {
	addr := testenv.Redis(t).Addr()
	server := func(o redis.Options) string {
		return open(t, closeLater(t, redis.NewClient(&o)), patient).recover()[0].Server
	}
	direct := server(redis.Options{Addr: addr})
	if proxied, numbered := server(redis.Options{Addr: testenv.Proxy(t, addr).Addr()}), server(redis.Options{Addr: addr, DB: 1}); proxied != direct || numbered == direct {
		t.Errorf("%s is %s through a proxy, and its database 1 is %s", direct, proxied, numbered)
	}
}

// An anonymizer makes a server report what some hosted ones do.
type anonymizer struct{ tap }

func (anonymizer) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		for _, cmd := range cmds {
			if info, ok := cmd.(*redis.StringCmd); ok && cmd.Name() == "info" {
				info.SetVal("#\r\nrun_id:0\r\nrole:master\r\n")
			}
		}
		return err
	}
}

func TestAConstantIsNoIdentity(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	client.AddHook(anonymizer{func(redis.Cmder) {}})
	f := open(t, client, patient)
	testenv.Eventually(t, "the server is refused", func() bool {
		_, err := f.probe(t.Context())
		return errors.Is(err, ErrUnfit) && strings.Contains(err.Error(), "run_id")
	})
}

func TestAddingAShardMovesItsShare(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	clients := map[string]*redis.Client{}
	var before []string
	for n := 1; n <= 8; n++ {
		added := "cache-" + strconv.Itoa(n)
		clients[added] = client
		servers, err := ShardedServers(clients)
		must(t, err)
		after, moved := servers.Placement(), 0
		for stripe, name := range after {
			if name == added {
				moved++
			} else if name != before[stripe] {
				t.Errorf("adding %s moved stripe %d from %s to %s", added, stripe, before[stripe], name)
			}
		}
		t.Logf("shard %d takes %d of %d stripes", n, moved, cache.StripeCount)
		if fair := cache.StripeCount / n; moved < fair/2 || moved > 2*fair {
			t.Errorf("want about %d", fair)
		}
		before = after
	}
}

// A slot that is migrating has some keys on each node, and refuses a command on both kinds.
func TestReshardingKeepsFencesAndIsNoOutage(t *testing.T) {
	ctx, cluster := t.Context(), testenv.Cluster(t)
	client := dialCluster(t, cluster.Addrs()...)
	f := open(t, client, patient)
	f.recover()
	moved, ours, shared := key(0), key(cache.StripeCount), key(2*cache.StripeCount)
	us, them := cache.NewWriter(1), cache.NewWriter(2)
	apply := func(op cache.Op) {
		_, err := f.Do(ctx, []cache.Op{op}, nil, 0, nil)
		must(t, err)
	}
	apply(them.Fence([]string{moved, shared}))
	apply(us.Fence([]string{moved, ours, shared}))

	from, err := client.MasterForKey(ctx, moved)
	must(t, err)
	to := dial(t, cluster.Addrs()[(slices.Index(cluster.Addrs(), from.Options().Addr)+1)%len(cluster.Addrs())])
	slot, host, port := from.ClusterKeySlot(ctx, moved).Val(), "127.0.0.1", strings.TrimPrefix(to.Options().Addr, "127.0.0.1:")
	must(t, to.Do(ctx, "cluster", "setslot", slot, "importing", from.ClusterMyID(ctx).Val()).Err())
	must(t, from.Do(ctx, "cluster", "setslot", slot, "migrating", to.ClusterMyID(ctx).Val()).Err())
	must(t, from.Migrate(ctx, host, port, moved, 0, time.Minute).Err())

	apply(us.Release([]string{ours, shared}))
	apply(us.Release([]string{moved, ours, shared}))
	if _, err := f.Do(ctx, nil, []string{moved, shared}, 0, nil); !migrating(err) || f.Down() {
		t.Errorf("a read of both nodes gave %v, and the breaker's being open is %t", err, f.Down())
	}
	theirs := string([]byte{cache.TagFence}) + string(them)
	for key, want := range map[string]string{moved: theirs, ours: "", shared: theirs} {
		if got := client.Get(ctx, key).Val(); got != want {
			t.Errorf("%s holds %q, want %q", key, got, want)
		}
	}
}
