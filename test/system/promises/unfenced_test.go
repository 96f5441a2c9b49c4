package promises

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestWriterCutOffFromRedis(t *testing.T) {
	w := newWorld(t)
	link := testenv.Proxy(t, w.redis.Addr())
	writer, reader := w.openOn(w.pool, w.client(link.Addr())), w.open()
	before := w.warmAll(writer)
	link.Cut()
	w.check(rename(t.Context(), writer.Item, "new"))
	w.expectChanged(reader, before)
	w.expectChanged(writer, before)
	link.Restore()
	w.expectRecovered(writer)
	testenv.Eventually(t, "the journal is empty", func() bool { return w.journalRows() == 0 })
}

// missesWrite reports whether a reader that cannot drain the journal serves the old
// row, once write has returned in a process that cannot fence.
func (w *world) missesWrite(pool *pgxpool.Pool, write func(*current.DB, string), options ...runtime.Option) bool {
	toRedis := testenv.Proxy(w, w.redis.Addr())
	toPostgres, far := w.farPool()
	writer, reader := w.openOn(pool, w.client(toRedis.Addr()), options...), w.openOn(far, w.client(w.redis.Addr()))
	defer reader.Close()
	defer writer.Close()
	defer toPostgres.Cut()
	w.warmAll(reader)
	toRedis.Cut()
	toPostgres.Delay(time.Minute)
	name := time.Now().String()
	write(writer, name)
	item, err := reader.Item.GetByID(w.untilMiss(), 1)
	return err == nil && item.Name != name
}

func TestUnfencedWriteOutwaitsAReaderThatCannotDrain(t *testing.T) {
	w := newWorld(t)
	write := func(db *current.DB, name string) { w.check(rename(t.Context(), db.Item, name)) }
	if w.missesWrite(w.pool, write) {
		t.Error("the reader missed a write that had returned")
	}
	testenv.Eventually(t, "a write that does not wait is missed", func() bool { return w.missesWrite(w.pool, write, runtime.WithoutWriteWait()) })
}

// An uncancellable is a connection to PostgreSQL that loses cancel requests.
type uncancellable struct{ net.Conn }

func (c uncancellable) Write(p []byte) (int, error) {
	if len(p) > 4 && new(pgproto3.CancelRequest).Decode(p[4:]) == nil {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

func TestUnfencedWriteThatLosesPostgresDuringCommit(t *testing.T) {
	// COMMIT waits for a lock that the test holds, and never gets the cancel request that pgx sends.
	w := newWorld(t, atCommit(`PERFORM pg_advisory_xact_lock(1); RETURN NULL`))
	toRedis := testenv.Proxy(t, w.redis.Addr())
	writersLink, far := w.farPool()
	writersPool := w.poolWith(far.Config().ConnString(), func(c *pgxpool.Config) {
		c.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return uncancellable{conn}, err
		}
	})
	readersLink, readersPool := w.farPool()
	writer, reader := w.openOn(writersPool, w.client(toRedis.Addr())), w.openOn(readersPool, w.client(w.redis.Addr()))
	defer readersLink.Cut()
	w.warm(func(ctx context.Context) { must(reader.Item.GetByID(ctx, 1)) })

	holder := must(w.pool.Begin(t.Context()))
	defer func() { _ = holder.Rollback(t.Context()) }()
	must(holder.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`))
	toRedis.Cut()
	written := make(chan error, 1)
	go func() { written <- rename(t.Context(), writer.Item, "new") }()
	testenv.Eventually(t, "COMMIT waits", func() bool {
		return w.number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query = 'commit' AND wait_event = 'advisory'`) > 0
	})
	readersLink.Delay(time.Minute)
	writersLink.Cut()
	writersLink.Restore()
	if err := <-written; !errors.Is(err, runtime.ErrCommitUnknown) {
		t.Fatalf("got %v, want ErrCommitUnknown", err)
	}
	w.check(holder.Commit(t.Context()))
	w.exec(`SELECT FROM item FOR UPDATE`) // it waits for the transaction to end
	if w.number(`SELECT count(*) FROM item WHERE name = 'new'`) == 0 {
		t.Fatal("the write was not committed")
	}
	if item, err := reader.Item.GetByID(w.untilMiss(), 1); err == nil && item.Name != "new" {
		t.Errorf("after the write had returned, the reader got %v", item)
	}
}

// isWaiting reports whether a write that has committed is asking if it may return.
func isWaiting(sql string) bool { return strings.Contains(sql, "FROM hotrepo_journal WHERE xid") }

func TestCancellingDoesNotCutTheWaitOfAnUnfencedWrite(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	pool := w.tracedPool(4, func(_ context.Context, sql string) {
		if isWaiting(sql) {
			cancel()
		}
	})
	missed := w.missesWrite(pool, func(db *current.DB, name string) { w.check(rename(ctx, db.Item, name)) })
	if missed || ctx.Err() == nil {
		t.Errorf("the write's context says %v; the reader missed it: %t", ctx.Err(), missed)
	}
}

func TestNobodyToWaitFor(t *testing.T) {
	for name, others := range map[string]int{"a lone process": 0, "an outage that all have seen": 2} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var asked atomic.Int64
			writer := w.openOn(w.tracedPool(4, func(_ context.Context, sql string) {
				if isWaiting(sql) {
					asked.Add(1)
				}
			}), w.client(w.redis.Addr()))
			for range others {
				w.warmAll(w.open())
			}
			w.check(w.redis.Kill())
			testenv.Eventually(t, "a write returns after asking once", func() bool {
				asked.Store(0)
				w.check(rename(t.Context(), writer.Item, time.Now().String()))
				return asked.Load() == 1
			})
		})
	}
}

func TestOneDeadShardOfThree(t *testing.T) {
	w := newWorld(t)
	doomed, ids := testenv.Redis(t), w.addItems(300)
	shards := runtime.WithShards(map[string]*redis.Client{"a": w.client(w.redis.Addr()), "b": w.client(testenv.Redis(t).Addr()), "c": w.client(doomed.Addr())})
	writer, reader := w.openOn(w.pool, nil, shards), w.openOn(w.pool, nil, shards)
	w.warm(func(ctx context.Context) { must(reader.Item.GetByIDs(ctx, ids)) })
	w.check(doomed.Kill())
	for kind := range int32(2) {
		w.check(writer.Tx(t.Context(), func(tx *current.Tx) error {
			for _, id := range ids {
				must(tx.Item.Edit(t.Context(), id, current.ItemEdit{Kind: runtime.Some(1 + kind)}))
			}
			return nil
		}))
		testenv.Eventually(t, "about two thirds of the rows are hits", func() bool {
			before := reader.Stats().Tables["item"].Rows.CacheHits
			for _, item := range must(reader.Item.GetByIDs(t.Context(), ids)) {
				if item.Kind != 1+kind {
					t.Fatalf("item %d has kind %d, want %d", item.ID, item.Kind, 1+kind)
				}
			}
			hits := reader.Stats().Tables["item"].Rows.CacheHits - before
			return hits > 150 && hits < 250
		})
		time.Sleep(promised) // longer than trust lasts, unless it is renewed
	}
}
