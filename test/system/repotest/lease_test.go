package repotest

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// clientThrough returns a client whose connections are those that wrap makes.
func (w *world) clientThrough(wrap func(net.Conn) net.Conn) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: w.redis.Addr(), Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return wrap(conn), nil
	}})
	w.Cleanup(func() { _ = client.Close() })
	return client
}

// Each reader hears nothing from just before the write, so only the writer's wait saves it.
func TestAWriteOutlastsTheLeaseOfADeafReader(t *testing.T) {
	w := onRedis(t)
	leased, ticks := w.db.Leased, some[int64](1)
	for _, write := range []func() error{
		func() error { return errOf(leased.Add(w.ctx, LeasedAdd{ID: 1, Name: "a"})) },
		func() error { return errOf(leased.Edit(w.ctx, 1, LeasedEdit{TicksBy: ticks})) },
		func() error {
			return w.db.Tx(w.ctx, func(tx *Tx) error { return errOf(tx.Leased.Edit(w.ctx, 1, LeasedEdit{Level: ticks})) })
		},
		func() error {
			w.exec(`UPDATE leased SET name = 'b'`)
			return leased.Flush(w.ctx)
		},
		func() error { return leased.Remove(w.ctx, 1) },
	} {
		var deaf atomic.Bool
		reader := w.openOn(w.pool, w.clientThrough(func(conn net.Conn) net.Conn { return &deafConn{Conn: conn, deaf: &deaf} }))
		survey := func(ctx context.Context) (all [4]any) {
			all[0], _ = reader.Leased.GetByID(ctx, 1)
			all[1], _ = reader.Leased.GetByName(ctx, "a")
			all[2], all[3] = must(reader.Leased.List(ctx, LeasedQuery{})), must(reader.Leased.Count(ctx, LeasedWhere{}))
			return all
		}
		testenv.Eventually(t, "the local tier gives every answer", func() bool {
			events := w.events(func(ctx context.Context) { survey(ctx) })
			return differs("", each(events, func(e runtime.Event) string { return e.Source.String() }), strings.Fields("local local local local")) == nil
		})
		deaf.Store(true)
		w.check(write())
		got := survey(w.ctx)
		equal(t, "after the write", got, survey(runtime.Bypass(w.ctx)))
		reader.Close()
	}
}

// PostgreSQL delivers a notification at COMMIT, which is before the write returns.
func TestWhoeverHearsOfACommitReadsIt(t *testing.T) {
	w := onRedis(t)
	w.exec(`INSERT INTO leased VALUES (1, 'a')`)
	w.trigger("UPDATE", "leased", `NOTIFY edited; RETURN NEW`)
	listener := must(w.pool.Acquire(w.ctx))
	defer listener.Release()
	must(listener.Exec(w.ctx, `LISTEN edited`))
	for ticks := range int64(4) {
		var deaf atomic.Bool
		reader := w.openOn(w.pool, w.clientThrough(func(conn net.Conn) net.Conn { return &deafConn{Conn: conn, deaf: &deaf} }))
		if ticks%2 == 1 {
			reader.Close()
			reader = w.db // the writer's own copies count too
		}
		readsNearby(w, Leased{ID: 1, Name: "a", Ticks: ticks}, by(reader.Leased.GetByID, 1))
		deaf.Store(true)
		written := make(chan error)
		go func() { written <- errOf(w.db.Leased.Edit(w.ctx, 1, LeasedEdit{TicksBy: some[int64](1)})) }()
		must(listener.Conn().WaitForNotification(w.ctx))
		equal(t, "ticks", must(reader.Leased.GetByID(w.ctx, 1)).Ticks, ticks+1)
		w.check(<-written)
	}
}

// A farConn is a connection to a server that is further away than any lease.
type farConn struct{ net.Conn }

const farLatency = 60 * time.Millisecond

func (c farConn) Write(p []byte) (int, error) {
	time.Sleep(farLatency)
	return c.Conn.Write(p)
}

type lineCounter struct {
	part  string
	count atomic.Int32
}

func (c *lineCounter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), c.part) {
		c.count.Add(1)
	}
	return len(line), nil
}

func TestRedisFurtherAwayThanTheLease(t *testing.T) {
	w, log := newWorld(t, true), &lineCounter{part: "further away"}
	far := w.clientThrough(func(conn net.Conn) net.Conn { return farConn{conn} })
	w.db = w.openOn(w.pool, far, runtime.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
	row := must(w.db.NearSample.Add(w.ctx, NearSampleAdd{}))
	testenv.Eventually(t, "the log says so", func() bool {
		together(4, func(int) { equal(t, "id", must(w.db.NearSample.GetByID(w.ctx, row.ID)).ID, row.ID) })
		return log.count.Load() > 0
	})
	equal(t, "warnings", log.count.Load(), 1)
}

// An unansweredCommit is a connection to PostgreSQL that breaks once COMMIT has been answered.
type unansweredCommit struct {
	net.Conn
	sent atomic.Bool
}

func (c *unansweredCommit) Write(p []byte) (int, error) {
	c.sent.Store(bytes.Contains(p, []byte("commit\x00")))
	return c.Conn.Write(p)
}

func (c *unansweredCommit) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.sent.Load() && bytes.Contains(p[:n], []byte("COMMIT")) {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func TestACallerCanReadWhatBecameOfAnUnknownCommit(t *testing.T) {
	w := newWorld(t, true)
	w.exec(`INSERT INTO leased VALUES (1, 'a')`)
	w.db = w.openOn(w.poolWith(w.url, func(c *pgxpool.Config) {
		c.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return &unansweredCommit{Conn: conn}, err
		}
	}), w.cache())
	readsNearby(w, Leased{ID: 1, Name: "a"}, by(w.db.Leased.GetByID, 1))
	w.fails(errOf(w.db.Leased.Edit(w.ctx, 1, LeasedEdit{TicksBy: some[int64](1)})), runtime.ErrCommitUnknown)
	equal(t, "ticks", must(w.db.Leased.GetByID(w.ctx, 1)).Ticks, 1)
}
