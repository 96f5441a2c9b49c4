package promises

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/server"
)

// writeAndLoseFence renames item 1 to "new". Just before COMMIT the row's fence is evicted, reader
// caches the old row, the writer's link to Redis is cut, and the function last is called.
// It returns that link, or an error if there was no fence to lose.
func (w *world) writeAndLoseFence(reader *current.DB, last func()) (*server.Proxy, error) {
	ctx, client := w.Context(), w.client(w.redis.Addr())
	toRedis := testenv.Proxy(w, w.redis.Addr())
	read := func(ctx context.Context) { must(reader.Item.GetByID(ctx, 1)) }
	// A reader that met the fence could release it later, so the test looks in Redis instead.
	cell := func() string { return strings.Join(client.Keys(ctx, "*:item:row:1").Val(), "") }
	var cached string
	isFenced := func() bool {
		value, err := client.Get(ctx, cell()).Result()
		return err == nil && value != cached
	}
	var armed, fenced atomic.Bool
	writer := w.openOn(w.tracedPool(4, func(_ context.Context, sql string) {
		if sql == "commit" && armed.Swap(false) && isFenced() {
			fenced.Store(true)
			w.check(client.Del(ctx, cell()).Err())
			w.warm(read)
			toRedis.Cut()
			last()
		}
	}), w.client(toRedis.Addr()))
	w.warmAll(writer)
	cached = client.Get(ctx, cell()).Val()
	armed.Store(true)
	w.check(writer.Tx(ctx, func(tx *current.Tx) error { return rename(ctx, tx.Item, "new") }))
	if !fenced.Load() {
		return nil, errors.New("the write was not fenced")
	}
	return toRedis, nil
}

func TestWriteThatLosesItsFenceAndThenRedis(t *testing.T) {
	whileAnswered(t, func(w *world) error {
		toPostgres, far := w.farPool()
		defer toPostgres.Cut()
		reader := w.openOn(far, w.client(w.redis.Addr()))
		_, err := w.writeAndLoseFence(reader, func() { toPostgres.Delay(time.Minute) })
		if err != nil {
			return err
		}
		if item, err := reader.Item.GetByID(w.untilMiss(), 1); err == nil && item.Name != "new" {
			t.Errorf("after the write had returned, the reader got %v", item)
		}
		return nil
	})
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

// closableJournalSQL has the journal refuse rows once the table named closure has one. To alter
// the journal at that point would be to wait for any transaction that has written to it.
const closableJournalSQL = `CREATE TABLE closure ();
	CREATE FUNCTION journal_is_open() RETURNS boolean RETURN NOT EXISTS (SELECT FROM closure);
	ALTER TABLE hotrepo_journal ADD CHECK (journal_is_open())`

// The write can be neither released nor journalled, and no fence is left for a reader to meet.
func TestWriteThatLosesItsFenceAndBothServers(t *testing.T) {
	whileAnswered(t, func(w *world) error {
		w.exec(closableJournalSQL)
		reader := w.open()
		toRedis, err := w.writeAndLoseFence(reader, func() { w.exec(`INSERT INTO closure DEFAULT VALUES`) })
		if err != nil {
			return err
		}
		toRedis.Restore()
		testenv.Eventually(t, "the reader sees the write", func() bool { return must(reader.Item.GetByID(t.Context(), 1)).Name == "new" })
		return nil
	})
}
