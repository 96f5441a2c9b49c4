package repotest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
)

func (w *world) keys(pattern string) []string {
	return must(w.client(w.redis.Addr()).Keys(w.ctx, pattern).Result())
}

// survey makes every kind of read of the gauges.
func survey(db *DB) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		return fmt.Sprint(
			must(db.Gauge.GetByIDs(ctx, []int32{1, 2, 9})),
			must(db.Gauge.GetByName(ctx, "g1")),
			must(db.Gauge.Count(ctx, GaugeWhere{LevelGte: some[int64](0)})),
			must(db.Gauge.List(ctx, GaugeQuery{Where: GaugeWhere{Panel: some[int32](1)}, OrderBy: []GaugeOrderBy{GaugeByLevelDesc}})),
		), nil
	}
}

func TestKeysAreReadableAndExpire(t *testing.T) {
	w := onRedis(t, runtime.WithPrefix("shop:web"))
	w.addGauges(3)
	w.warm(doing(survey(w.db)))
	client, keys := w.client(w.redis.Addr()), w.keys("*")
	for _, key := range keys {
		if ttl := must(client.PTTL(w.ctx, key).Result()); ttl == -1 || !regexp.MustCompile(`^shop:web:[!-~]+$`).MatchString(key) {
			t.Errorf("the key %q lives for %v", key, ttl)
		}
	}
	for _, part := range []string{":gauge:row:1", ":name=g1", ":gauge:list:", ":gauge:members:panel=1", ":gauge:column:level"} {
		if !slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, part) }) {
			t.Errorf("no key has %q in it: %q", part, keys)
		}
	}
	life := func(pattern string) time.Duration { return must(client.PTTL(w.ctx, w.keys(pattern)[0]).Result()) }
	if row, null := life("*:gauge:row:1"), life("*:gauge:row:9"); null > 5*time.Minute || row < time.Hour {
		t.Errorf("a row lives for %v, and a null marker for %v", row, null)
	}
}

func TestHiddenValuesAreNotInKeys(t *testing.T) {
	w := onRedis(t)
	tx := must(w.pool.Begin(w.ctx))
	defer func() { _ = tx.Rollback(w.ctx) }()
	joined := w.db.Join(tx)
	row := must(joined.Account.Add(w.ctx, AccountAdd{ID: uuid.UUID{1}, Token: new("secret"), Realm: new("secret")}))
	var said string
	w.check(tx.QueryRow(w.ctx, `SELECT string_agg(j::text, '') FROM hotrepo_journal AS j`).Scan(&said))
	said += fmt.Sprint(w.events(func(ctx context.Context) { w.check(joined.Commit(ctx)) }))

	reads(w, row, by(w.db.Account.GetByToken, "secret"))
	reads(w, []Account{row}, rowsOf(w.db.Account.List, AccountQuery{Where: AccountWhere{Realm: some("secret")}}))
	if said += fmt.Sprint(w.keys("*")); strings.Contains(said, "secret") || !strings.Contains(said, "token=") {
		t.Errorf("the journal, the events and the keys say %s", said)
	}
}

func TestDamagedValuesAreMisses(t *testing.T) {
	w := onRedis(t)
	w.addGauges(3)
	client, read := w.client(w.redis.Addr()), survey(w.db)
	want := must(read(runtime.Bypass(w.ctx)))
	for name, damage := range map[string]func(value, another string) string{
		"empty":         func(_, _ string) string { return "" },
		"text":          func(_, _ string) string { return `{"id": 1}` },
		"cut short":     func(v, _ string) string { return v[:len(v)-1] },
		"longer":        func(v, _ string) string { return v + "\x00" },
		"one bit":       func(v, _ string) string { return v[:len(v)-1] + string([]byte{v[len(v)-1] ^ 1}) },
		"another key's": func(_, another string) string { return another },
	} {
		for _, pattern := range []string{"*:gauge:[rbl]*", "*:gauge:*"} { // the entries, and their seeds too
			w.run(name, func(w *world) {
				reads(w, want, read)
				keys := w.keys(pattern)
				values := must(client.MGet(w.ctx, keys...).Result())
				for i, key := range keys {
					w.check(client.Set(w.ctx, key, damage(values[i].(string), values[(i+1)%len(keys)].(string)), time.Hour).Err())
				}
				reads(w, want, read)
			})
		}
	}
	w.run("another Redis type", func(w *world) {
		for _, key := range w.keys("*:gauge:*") {
			w.check(client.Del(w.ctx, key).Err())
			w.check(client.LPush(w.ctx, key, "x").Err())
		}
		reads(w, want, read)
	})
}

// trips counts the round trips that name a key of the gauges.
type trips struct{ atomic.Int64 }

func (*trips) DialHook(next redis.DialHook) redis.DialHook { return next }

func (t *trips) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		t.count(cmd)
		return next(ctx, cmd)
	}
}

func (t *trips) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		t.count(cmds...)
		return next(ctx, cmds)
	}
}

func (t *trips) count(cmds ...redis.Cmder) {
	if slices.ContainsFunc(cmds, func(cmd redis.Cmder) bool { return strings.Contains(cmd.String(), ":gauge:") }) {
		t.Add(1)
	}
}

func TestWarmReadsTakeOneRoundTrip(t *testing.T) {
	w := newWorld(t, true)
	client, trips := w.client(w.redis.Addr()), &trips{}
	client.AddHook(trips)
	w.db = w.openOn(w.pool, client)
	w.addGauges(30)
	for name, read := range map[string]func(context.Context){
		"GetByID":   doing(by(w.db.Gauge.GetByID, 1)),
		"GetByIDs":  doing(by(w.db.Gauge.GetByIDs, []int32{1, 2, 99})),
		"GetByName": doing(by(w.db.Gauge.GetByName, "g3")),
		"List":      doing(by(w.db.Gauge.List, GaugeQuery{OrderBy: []GaugeOrderBy{GaugeByLevelAsc}})),
		"Count":     doing(by(w.db.Gauge.Count, GaugeWhere{})),
	} {
		w.atBest(func() error {
			w.warm(read)
			trips.Store(0)
			read(w.ctx)
			return differs(name, trips.Load(), 1)
		})
	}
}
