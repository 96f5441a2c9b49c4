package faults

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/test/system/faults/worker"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/server"
)

// anyRedis returns a master that is in use.
func (r *run) anyRedis() *server.Redis {
	if n := len(r.config.Redis.Shards); n > 0 {
		return r.redis[r.random.IntN(n)]
	}
	return r.redis[r.random.IntN(len(r.redis))]
}

func (r *run) try(addr string, args ...any) *redis.Cmd {
	client := redis.NewClient(&redis.Options{Addr: addr, Protocol: 2, ReadTimeout: time.Minute})
	defer func() { _ = client.Close() }()
	return client.Do(r.Context(), args...)
}

func (r *run) do(s *server.Redis, args ...any) *redis.Cmd {
	r.Helper()
	cmd := r.try(s.Addr(), args...)
	r.check(cmd.Err())
	return cmd
}

// info returns a field of INFO, or "".
func (r *run) info(s *server.Redis, field string) string {
	_, rest, _ := strings.Cut(r.do(s, "info", "all").Val().(string), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

var frozenRedis = fault{"frozen Redis", func(r *run) {
	s := r.anyRedis()
	r.check(s.Freeze())
	r.linger(time.Second)
	r.check(s.Thaw())
}}

var flushAll = fault{"FLUSHALL", func(r *run) {
	for range 10 {
		s := r.anyRedis()
		r.during(func() { r.do(s, "flushall") }, &r.log.Forgetful)
		r.linger(50 * time.Millisecond)
	}
}}

// Unlike FLUSHALL, this leaves the processes no sign that anything has been lost.
var lostFences = fault{"rows evicted, with stalled writers and lagging feeds", func(r *run) {
	r.whileAll(worker.Order{Stall: true, Lag: true}, func() {
		for start := time.Now(); time.Since(start) < 5*time.Second; r.linger(20 * time.Millisecond) {
			s := r.anyRedis()
			r.during(func() {
				for _, key := range r.do(s, "keys", "*:item:row:?").Val().([]any) {
					r.do(s, "del", key)
				}
			}, &r.log.Forgetful)
		}
	})
}}

// The other servers' leases hold meanwhile, and must not vouch for a copy with a seed on this one.
var laggingShard = fault{"one shard's feed lagging", func(r *run) {
	for _, addr := range r.config.Redis.Shards {
		r.whileAll(worker.Order{Laggard: addr}, func() { r.linger(2 * time.Second) })
	}
}}

// squeeze gives a server less and less memory until a counter in INFO moves, and
// leaves it so for a while.
func (r *run) squeeze(policy, counter string) {
	s := r.anyRedis()
	before := r.info(s, counter)
	limit, err := strconv.Atoi(r.info(s, "used_memory"))
	r.check(err)
	testenv.Eventually(r, "Redis runs out of memory", func() bool {
		limit = max(1, limit-limit/50)
		r.do(s, "config", "set", "maxmemory-policy", policy, "maxmemory", limit)
		return r.info(s, counter) != before
	})
	r.linger(time.Second)
	r.do(s, "config", "set", "maxmemory", 0)
}

var evicting = fault{"maxmemory with allkeys-lru", func(r *run) {
	r.during(func() { r.squeeze("allkeys-lru", "evicted_keys") }, &r.log.Forgetful)
}}

var full = fault{"maxmemory with noeviction", func(r *run) { r.squeeze("noeviction", "errorstat_OOM") }}

// restart brings a server back from a snapshot that is a second old. Nobody can
// reach the old one once it is dead, so the allowance of a second runs from then.
func (r *run) restart(downFor time.Duration) {
	s := r.anyRedis()
	r.do(s, "save")
	r.linger(time.Second)
	r.during(func() { r.check(s.Kill()) }, &r.log.Forgetful, &r.log.Rewound)
	last := &r.log.Rewound[len(r.log.Rewound)-1]
	last.To = last.To.Add(time.Second)
	time.Sleep(downFor)
	r.check(s.Restart())
	testenv.Eventually(r, "the server takes writes", func() bool {
		return r.config.Redis.Cluster == nil || strings.Contains(r.do(s, "cluster", "info").String(), "cluster_state:ok")
	})
}

var (
	oldSnapshot = fault{"restart from an old snapshot", func(r *run) { r.restart(0) }}
	lostServer  = fault{"one of the servers lost", func(r *run) { r.restart(time.Second) }}
)

func (r *run) replicate() {
	r.do(r.replica, "config", "set", "masterauth", "")
	r.do(r.replica, "replicaof", "127.0.0.1", r.redis[0].Port())
	testenv.Eventually(r, "the replica follows", func() bool { return r.info(r.replica, "master_link_status") == "up" })
}

// The replica is promoted a second behind, while the old master still takes writes.
var failover = fault{"Sentinel failover", func(r *run) {
	old, promoted, sentinel := r.redis[0], r.replica, r.config.Redis.Sentinel
	r.do(promoted, "config", "set", "masterauth", "wrong")
	r.do(promoted, "client", "kill", "type", "master")
	r.linger(time.Second)
	r.during(func() {
		testenv.Eventually(r, "Sentinel fails over", func() bool { return r.try(sentinel, "sentinel", "failover", worker.Master).Err() == nil })
		testenv.Eventually(r, "Sentinel names the new master", func() bool {
			addr, _ := r.try(sentinel, "sentinel", "get-master-addr-by-name", worker.Master).StringSlice()
			return slices.Contains(addr, strconv.Itoa(promoted.Port()))
		})
		r.check(old.Kill())
		time.Sleep(time.Second) // no process trusts the old server for longer
		r.awaitHealth()         // the last writer has reached the new server
	}, &r.log.Forgetful, &r.log.Rewound)

	r.redis[0], r.replica = promoted, old
	r.check(old.Restart())
	r.replicate()
}}

// Each slot moves a few keys at a time, as redis-cli moves it, and so is split
// between two nodes for a while.
var movingSlots = fault{"resharding", func(r *run) {
	for range 12 {
		tag := fmt.Sprintf("{%02d}", r.random.IntN(64))
		slot := r.do(r.redis[0], "cluster", "keyslot", tag).Val()
		at := slices.IndexFunc(r.redis, func(s *server.Redis) bool { return r.try(s.Addr(), "exists", tag).Err() == nil })
		from, to := r.redis[at], r.redis[(at+1)%len(r.redis)]
		fromID, toID := r.do(from, "cluster", "myid").Val(), r.do(to, "cluster", "myid").Val()
		r.do(to, "cluster", "setslot", slot, "importing", fromID)
		r.do(from, "cluster", "setslot", slot, "migrating", toID)
		for moved := 0; ; moved++ {
			if moved == 1 {
				r.linger(100 * time.Millisecond)
			}
			keys := r.do(from, "cluster", "getkeysinslot", slot, 1+2*moved).Val().([]any)
			if len(keys) == 0 {
				break
			}
			r.do(from, append([]any{"migrate", "127.0.0.1", to.Port(), "", 0, 60000, "keys"}, keys...)...)
		}
		for _, s := range append([]*server.Redis{to, from}, r.redis...) {
			r.do(s, "cluster", "setslot", slot, "node", toID)
		}
		r.linger(50 * time.Millisecond)
	}
}}
