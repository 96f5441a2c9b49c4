package faults

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/near"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/plain"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// Writers announce nothing while no process on the roster has a local tier.
func TestRejoiningEmptiesTheLocalTier(t *testing.T) {
	t.Parallel()
	ctx, r := t.Context(), &run{T: t}
	url := testenv.Database(t, plain.SchemaSQL, plain.SupportSQL, `INSERT INTO item VALUES (1, 1, 1, 1, 1, 1, 1)`)
	pool, direct := testenv.Pool(t, url), testenv.Postgres(t).Addr()
	link := testenv.Proxy(t, direct)
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()})
	r.closeLater(client, nil)
	quiet := runtime.WithLogger(slog.New(slog.DiscardHandler))

	writer, err := plain.Open(ctx, pool, client, quiet)
	r.check(err)
	defer writer.Close()
	reader, err := near.Open(ctx, testenv.Pool(t, strings.Replace(url, direct, link.Addr(), 1)), client, quiet)
	r.check(err)
	defer reader.Close()

	localCopy := func() (item near.Item) {
		var source runtime.Source
		ctx := runtime.Observe(ctx, func(_ context.Context, e runtime.Event) { source = e.Source })
		testenv.Eventually(t, "the local tier answers", func() bool {
			item, err = reader.Item.GetByID(ctx, 1)
			return err == nil && source == runtime.SourceLocal
		})
		return item
	}
	awaitRoster := func(want int) {
		testenv.Eventually(t, "the roster has changed", func() bool {
			var ready, all int
			r.check(pool.QueryRow(ctx, `SELECT count(*) FILTER (WHERE ready), count(*) FROM hotrepo_roster`).Scan(&ready, &all))
			return ready == want && all == want
		})
	}

	localCopy()
	link.Cut()
	testenv.Exec(t, url, `UPDATE hotrepo_roster SET gone = true WHERE terms @> '{"tables": {"item": {"local": true}}}'`)
	awaitRoster(1)
	testenv.Exec(t, url, `SELECT setval('hotrepo_roster_stamp', 1)`) // the writer looks again
	_, err = writer.Item.Edit(ctx, 1, plain.ItemEdit{Stamp: runtime.Some[int64](2)})
	r.check(err)
	link.Restore()
	awaitRoster(2)
	if item := localCopy(); item.Stamp != 2 {
		t.Errorf("the local tier still has %+v", item)
	}
}

func TestLocalTierNeedsAUserWhoMayPublish(t *testing.T) {
	t.Parallel()
	ctx, r := t.Context(), &run{T: t}
	pool := testenv.Pool(t, testenv.Database(t, plain.SchemaSQL, plain.SupportSQL))
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()})
	r.closeLater(client, nil)
	r.check(client.Do(ctx, "acl", "setuser", "default", "resetchannels").Err())

	attempt := func() error {
		db, err := near.Open(ctx, pool, client, runtime.WithLogger(slog.New(slog.DiscardHandler)), runtime.WithRedisTimeout(2*time.Second))
		if err == nil {
			db.Close()
			return errors.New("the user was not refused")
		}
		if !strings.Contains(err.Error(), "the channel &test:faults:") {
			t.Errorf("got %v, want an error that names the channel to grant", err)
		}
		return nil
	}
	// Open does not refuse a server that is silent.
	lapse.Repeat(t, func() error { return lapse.OfRedis(attempt, client.Options().Addr) })
}
