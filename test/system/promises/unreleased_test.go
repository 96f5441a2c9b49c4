package promises

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestWriteThatLosesItsFenceAndThenRedis(t *testing.T) {
	w := newWorld(t)
	toRedis, client := testenv.Proxy(t, w.redis.Addr()), w.client(w.redis.Addr())
	toPostgres, far := w.farPool()
	defer toPostgres.Cut()
	reader := w.openOn(far, client)
	var armed atomic.Bool
	writer := w.openOn(w.tracedPool(4, func(_ context.Context, sql string) {
		if sql == "commit" && armed.Swap(false) {
			w.check(client.Del(t.Context(), append(client.Keys(t.Context(), "*:item:row:1").Val(), "none")...).Err())
			w.warm(func(ctx context.Context) { must(reader.Item.GetByID(ctx, 1)) })
			toRedis.Cut()
			toPostgres.Delay(time.Minute)
		}
	}), w.client(toRedis.Addr()))
	w.warmAll(writer)
	armed.Store(true)
	w.check(writer.Tx(t.Context(), func(tx *current.Tx) error { return rename(t.Context(), tx.Item, "new") }))

	if item, err := reader.Item.GetByID(w.untilMiss(), 1); armed.Load() || err == nil && item.Name != "new" {
		t.Errorf("after the write had returned, the reader got %v", item)
	}
}

// openToLoseRedis returns a DB, on a pool of one connection, that loses Redis just before
// its first write commits. It then calls also.
func (w *world) openToLoseRedis(also func(*pgxpool.Pool)) (db *current.DB, pool *pgxpool.Pool) {
	link := testenv.Proxy(w, w.redis.Addr())
	var armed atomic.Bool
	pool = w.tracedPool(1, func(_ context.Context, sql string) {
		if sql == "commit" && armed.Swap(false) {
			link.Cut()
			also(pool)
		}
	})
	db = w.openOn(pool, w.client(link.Addr()))
	w.warmAll(db)
	armed.Store(true)
	return db, pool
}

func TestUnreleasedWriteIsJournalledThoughThePoolIsBusy(t *testing.T) {
	w := newWorld(t)
	var other sync.WaitGroup
	defer other.Wait()
	db, _ := w.openToLoseRedis(func(pool *pgxpool.Pool) {
		// It is the first in the pool's queue, and outlasts the timeout of a quick statement.
		testenv.GoUntilBlocked(t, &other, func() { must(pool.Exec(t.Context(), `SELECT pg_sleep(2)`)) })
	})
	w.check(db.Tx(t.Context(), func(tx *current.Tx) error { return rename(t.Context(), tx.Item, "new") }))
	if n := w.journalRows(); n != 1 {
		t.Errorf("the journal has %d rows, want 1", n)
	}
}

func TestUnreleasedJoinedWriteIsJournalledOnce(t *testing.T) {
	w := newWorld(t)
	lost := false
	db, pool := w.openToLoseRedis(func(*pgxpool.Pool) { lost = true })
	tx := db.Join(must(pool.Begin(t.Context())))
	w.check(rename(t.Context(), tx.Item, "new"))
	w.check(tx.Commit(t.Context()))
	if n := w.journalRows(); n != 1 || !lost {
		t.Errorf("the journal has %d rows, want 1; Redis was lost: %t", n, lost)
	}
}

// The write can be neither released nor journalled, and no fence is left for a reader to meet.
func TestWriteThatLosesItsFenceAndBothServers(t *testing.T) {
	w := newWorld(t)
	toRedis := testenv.Proxy(t, w.redis.Addr())
	client := w.client(w.redis.Addr())
	reader := w.open()
	var armed atomic.Bool
	writer := w.openOn(w.tracedPool(4, func(_ context.Context, sql string) {
		if sql == "commit" && armed.Swap(false) {
			w.check(client.Del(t.Context(), append(client.Keys(t.Context(), "*:item:row:1").Val(), "none")...).Err())
			w.warm(func(ctx context.Context) { must(reader.Item.GetByID(ctx, 1)) })
			toRedis.Cut()
			w.exec(`ALTER TABLE hotrepo_journal ADD CHECK (false) NOT VALID`)
		}
	}), w.client(toRedis.Addr()))
	w.warmAll(writer)
	armed.Store(true)
	w.check(writer.Tx(t.Context(), func(tx *current.Tx) error { return rename(t.Context(), tx.Item, "new") }))

	toRedis.Restore()
	testenv.Eventually(t, "the reader sees the write", func() bool { return must(reader.Item.GetByID(t.Context(), 1)).Name == "new" })
}
