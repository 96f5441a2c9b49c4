package redisstore

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/keys"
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
		_, err := Client(client)
		refused(t, err, reason)
	}
	_, err := Shards(nil)
	refused(t, err, "no shards")
	_, err = Shards(map[string]*redis.Client{"a": nil})
	refused(t, err, `"a" needs`)
}

func TestServersRefusedByTheProbe(t *testing.T) {
	master := testenv.Redis(t, "--repl-diskless-sync-delay", "0")
	replica := testenv.Redis(t, "--replicaof", "127.0.0.1", strconv.Itoa(master.Port()))
	testenv.Eventually(t, "the replica is in step", func() bool { return strings.Contains(replica.Log(), "Finished with success") })
	sentinel, err := server.StartSentinel(fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", master.Port()))
	must(t, err)
	t.Cleanup(func() { must(t, sentinel.Close()) })
	testenv.Eventually(t, "the Sentinel knows the replica", func() bool { return strings.Contains(sentinel.Log(), "+slave") })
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
			_, err = f.Probe(t.Context())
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
	name := f.channel + ":server"
	expect := func(want map[string]string) {
		t.Helper()
		if got, err := f.Recorded(t.Context(), 0); err != nil || !maps.Equal(got, want) {
			t.Errorf("recorded %v (%v), want %v", got, err, want)
		}
	}
	must(t, client.Set(t.Context(), name, "foreign", 0).Err())
	expect(nil)
	must(t, f.Record(t.Context(), 0, "old", []string{"a", "b"}))
	must(t, f.Record(t.Context(), 0, "new", []string{"b"}))
	expect(map[string]string{"a": "old", "b": "new"})
	if ttl := client.TTL(t.Context(), name).Val(); ttl <= 0 {
		t.Errorf("the record's TTL is %v", ttl)
	}
}

func TestAddingAShardMovesItsShare(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	clients := map[string]*redis.Client{}
	var before []string
	for n := 1; n <= 8; n++ {
		added := "cache-" + strconv.Itoa(n)
		clients[added] = client
		servers, err := Shards(clients)
		must(t, err)
		after, moved := servers.Placement(), 0
		for stripe, name := range after {
			if name == added {
				moved++
			} else if name != before[stripe] {
				t.Errorf("adding %s moved stripe %d from %s to %s", added, stripe, before[stripe], name)
			}
		}
		t.Logf("shard %d takes %d of %d stripes", n, moved, keys.Stripes)
		if fair := keys.Stripes / n; moved < fair/2 || moved > 2*fair {
			t.Errorf("want about %d", fair)
		}
		before = after
	}
}
