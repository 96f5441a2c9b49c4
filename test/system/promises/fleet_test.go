package promises

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// perBeat returns how much of sql's count each of the next beats adds, on average.
// It goes by PostgreSQL's statistics, which lag, so it takes in many of them.
func (w *world) perBeat(sql string) int {
	const beats = `SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'hotrepo_journal_xid'`
	wait := func() int {
		from := w.number(beats)
		testenv.Eventually(w, "many beats have passed", func() bool { return w.number(beats) >= from+20 })
		return w.number(beats)
	}
	first, before := wait(), w.number(sql)
	last := wait()
	return (w.number(sql) - before) / (last - first)
}

func TestIdleProcessesDoNotReadTheRoster(t *testing.T) {
	w := newWorld(t)
	const fleet = 8
	for range fleet {
		w.open()
	}
	testenv.Eventually(t, "all are ready", func() bool { return w.number(`SELECT count(*) FROM hotrepo_roster WHERE ready`) == fleet })
	testenv.Eventually(t, "a beat reads less than one row of it", func() bool {
		return w.perBeat(`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'hotrepo_roster'`) == 0
	})
}

func TestBeatsDoNotWalkWhatAnOldSnapshotKeeps(t *testing.T) {
	w := newWorld(t)
	db := w.open()
	w.warmAll(db)
	dump := must(w.pool.BeginTx(t.Context(), pgx.TxOptions{IsoLevel: pgx.RepeatableRead}))
	defer func() { _ = dump.Rollback(t.Context()) }()
	must(dump.Exec(t.Context(), `SELECT 1`))
	const dead = 20_000
	w.exec(`INSERT INTO hotrepo_journal (relation) SELECT 'item' FROM generate_series(1, 20000)`)
	testenv.Eventually(t, "the journal is drained", func() bool { return w.journalRows() == 0 })
	// A transaction that is running elsewhere keeps the drain to the rows after its start.
	testenv.Eventually(t, "a beat reads few rows", func() bool {
		return w.perBeat(`SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname = 'hotrepo_journal_xid'`) < dead/100
	})
	w.expectRecovered(db)
}

// A deafConn stops reading, as a frozen process does.
type deafConn struct {
	net.Conn
	deaf *atomic.Bool
	ctx  context.Context
}

func (c deafConn) Read(p []byte) (int, error) {
	if c.deaf.Load() {
		<-c.ctx.Done()
	}
	return c.Conn.Read(p)
}

func TestProcessFrozenInMidBeatHoldsUpNobody(t *testing.T) {
	w := newWorld(t)
	var deaf atomic.Bool
	config := must(pgxpool.ParseConfig(w.url))
	config.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return deafConn{conn, &deaf, t.Context()}, err
	}
	pool := must(pgxpool.NewWithConfig(t.Context(), config))
	t.Cleanup(pool.Close)
	w.warmAll(w.openOn(pool, w.client(w.redis.Addr())))

	// Its next beat waits for the lock, and then has more to read than the socket holds.
	holder := must(w.pool.Begin(t.Context()))
	must(holder.Exec(t.Context(), `LOCK hotrepo_journal; INSERT INTO hotrepo_journal (relation, new)
		SELECT 'note', jsonb_build_object('title', repeat('x', 5000)) FROM generate_series(1, 4000)`))
	waiting := func(event string) bool {
		return w.number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = '`+event+`'`) > 0
	}
	testenv.Eventually(t, "a beat waits", func() bool { return waiting("relation") })
	deaf.Store(true)
	w.check(holder.Commit(t.Context()))

	db := w.open()
	before := w.warmAll(db)
	w.check(rename(t.Context(), db.Item, "new"))
	w.expectChanged(db, before)
	w.expectRecovered(w.open())
}

func TestStartBesideAnOpenWriteSaysWhyListsWait(t *testing.T) {
	w := newWorld(t)
	open := must(w.pool.Begin(t.Context()))
	must(open.Exec(t.Context(), `SELECT pg_current_xact_id()`))
	var said log
	db := w.open(said.option())
	w.expectOff(db, &said, "note", "look for an open transaction")
	w.check(open.Commit(t.Context()))
	w.expectRecovered(db)
	testenv.Eventually(t, "the end is logged", func() bool { return strings.Contains(said.String(), "in full use again") })
	testenv.Eventually(t, "Stats says so too", func() bool { return db.Stats().Tables["note"].Off == "" })
}

func TestDisagreementNamesItsTable(t *testing.T) {
	w := newWorld(t)
	var said log
	db := w.open(said.option())
	w.exec(`INSERT INTO hotrepo_roster (id, terms, seen)
		SELECT 'a build that does not cache notes', jsonb_set(terms, '{tables,note}', '{}'), now() + interval '1 hour' FROM hotrepo_roster;
		SELECT setval('hotrepo_roster_stamp', 1)`)
	w.expectOff(db, &said, "note", "another process keeps it elsewhere, or not at all")
	w.warm(func(ctx context.Context) { must(db.Reading.Count(ctx, current.ReadingWhere{})) })
}
