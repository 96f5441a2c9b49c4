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
	"github.com/hotrepo/hotrepo/test/testenv"
)

func (w *world) keys(pattern string) []string {
	return must(w.client(w.redis.Addr()).Keys(w.ctx, pattern).Result())
}

// settle waits for the fills that follow a read's answer.
func (w *world) settle() {
	const claim = "\xf6"
	client := w.client(w.redis.Addr())
	testenv.Eventually(w, "no cell is claimed", func() bool {
		return !slices.ContainsFunc(w.keys("*"), func(key string) bool { return strings.HasPrefix(client.Get(w.ctx, key).Val(), claim) })
	})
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
	w := newWorld(t, true)
	client, readable := w.client(w.redis.Addr()), regexp.MustCompile(`^shop:web:[!-~]+$`)
	// Looking after every round trip meets claims and fences too.
	w.openHooked(func() {
		ctx := context.WithoutCancel(w.ctx)
		for _, key := range must(client.Keys(ctx, "*").Result()) {
			if ttl := must(client.PTTL(ctx, key).Result()); ttl == -1 || !readable.MatchString(key) {
				t.Errorf("the key %q lives for %v", key, ttl)
			}
		}
	}, runtime.WithPrefix("shop:web"))
	w.addGauges(3)
	must(w.db.Gauge.Edit(w.ctx, 3, GaugeEdit{Name: some("é {}\n")}))
	w.warm(doing(survey(w.db)))
	w.settle()
	keys := w.keys("*")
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
				w.settle()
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

// A tripHook is called after each round trip that names a table's key.
type tripHook func()

// tableKey requires a stripe's number, since the heartbeat uses its own keys whenever it likes.
var tableKey = regexp.MustCompile(`\{\d+\}:\w+:`)

func (tripHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h tripHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		defer h.after(cmd)
		return next(ctx, cmd)
	}
}

func (h tripHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		defer h.after(cmds...)
		return next(ctx, cmds)
	}
}

func (h tripHook) after(cmds ...redis.Cmder) {
	if slices.ContainsFunc(cmds, func(cmd redis.Cmder) bool { return tableKey.MatchString(cmd.String()) }) {
		h()
	}
}

func (w *world) openHooked(hook tripHook, options ...runtime.Option) {
	client := w.client(w.redis.Addr())
	client.AddHook(hook)
	w.db = w.openOn(w.pool, client, options...)
}

func TestWarmReadsTakeOneRoundTrip(t *testing.T) {
	w := newWorld(t, true)
	var trips atomic.Int64
	w.openHooked(func() { trips.Add(1) })
	w.addGauges(30)
	for name, read := range map[string]func(context.Context){
		"GetByID":   doing(by(w.db.Gauge.GetByID, 1)),
		"GetByIDs":  doing(by(w.db.Gauge.GetByIDs, []int32{1, 2, 99})),
		"GetByName": doing(by(w.db.Gauge.GetByName, "g3")),
		"List":      doing(by(w.db.Gauge.List, GaugeQuery{OrderBy: []GaugeOrderBy{GaugeByLevelAsc}})),
		"Count":     doing(by(w.db.Gauge.Count, GaugeWhere{})),
	} {
		w.whileTrusted(func() error {
			w.warm(read)
			trips.Store(0)
			read(w.ctx)
			return differs(name, trips.Load(), 1)
		})
	}
}
