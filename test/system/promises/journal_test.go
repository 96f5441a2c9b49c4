package promises

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestOwedInvalidationOutlivesItsProcess(t *testing.T) {
	w := newWorld(t)
	link := testenv.Proxy(t, w.redis.Addr())
	writer := w.openOn(w.pool, w.client(link.Addr()))
	before := w.warmAll(writer)
	link.Cut()
	w.check(rename(t.Context(), writer.Item, "new"))
	writer.Close()
	w.expectChanged(w.open(), before)
}

func TestJoinedTransaction(t *testing.T) {
	w := newWorld(t)
	writer, reader := w.open(), w.open()

	before := w.warmAll(reader)
	tx := writer.Join(must(w.pool.Begin(t.Context())))
	w.check(rename(t.Context(), tx.Item, "through the wrapper"))
	w.check(tx.Commit(t.Context()))
	w.expectChanged(reader, before)

	before = w.warmAll(reader)
	own := must(w.pool.Begin(t.Context()))
	w.check(rename(t.Context(), writer.Join(own).Item, "behind its back"))
	w.check(own.Commit(t.Context()))
	time.Sleep(promised)
	w.expectChanged(reader, before)

	before = w.warmAll(reader)
	own = must(w.pool.Begin(t.Context()))
	tx = writer.Join(must(own.Begin(t.Context())))
	w.check(rename(t.Context(), tx.Item, "under a savepoint"))
	w.check(tx.Commit(t.Context()))
	takeSurvey(t.Context(), reader) // would cache the old row, had the fence been released
	w.check(own.Commit(t.Context()))
	w.expectChanged(reader, before)
	w.expectRecovered(reader)
}

func TestUnreadableJournalRowFlushesItsTable(t *testing.T) {
	w := newWorld(t)
	db := w.open()
	for _, values := range []string{`'[1]'`, `'{"other": "1"}'`} {
		before := w.warmAll(db)
		w.exec(`UPDATE item SET kind = kind + 1; INSERT INTO hotrepo_journal (relation, new) VALUES ('item', ` + values + `)`)
		time.Sleep(promised)
		w.expectChanged(db, before)
		w.expectRecovered(db)
	}
}

// openAsking returns a DB, and a function that reports whether its heartbeat has asked about a
// fence's transaction and has kept the fence. It has if it asks a second time.
func (w *world) openAsking() (db *current.DB, keptFence func() bool) {
	var sent testenv.Log
	db = w.openOn(w.poolWith(w.url, func(c *pgxpool.Config) {
		c.ConnConfig.DialFunc = sent.Dial
		c.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // which sends the SQL each time
	}), w.client(w.redis.Addr()))
	return db, func() bool { return strings.Count(sent.String(), "SELECT pg_visible_in_snapshot(") > 1 }
}

func TestCommitWithNoAnswer(t *testing.T) {
	// COMMIT waits for a lock that the test holds.
	whileAnswered(t, testCommitWithNoAnswer, atCommit(`PERFORM pg_advisory_xact_lock(1); RETURN NULL`))
}

func testCommitWithNoAnswer(w *world) error {
	t := w.T
	link, far := w.farPool()
	reader, keptFence := w.openAsking()
	writer := w.openOn(far, w.client(w.redis.Addr()))
	var name string
	read := func(ctx context.Context) { name = must(reader.Item.GetByID(ctx, 1)).Name }
	w.warm(read)

	holder := must(w.pool.Begin(t.Context()))
	defer func() { _ = holder.Rollback(t.Context()) }()
	must(holder.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`))
	failed := make(chan error)
	go func() { failed <- rename(t.Context(), writer.Item, "new") }()
	waiting := func() (n int) {
		w.check(w.pool.QueryRow(t.Context(), `SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND query = 'commit' AND state = 'active'`).Scan(&n))
		return n
	}
	testenv.Eventually(t, "COMMIT waits", func() bool { return waiting() == 1 })
	link.Cut()
	if err := <-failed; !errors.Is(err, runtime.ErrCommitUnknown) {
		t.Fatalf("got %v, want ErrCommitUnknown", err)
	}
	if !w.meetsFence(read) {
		return errors.New("the write was not fenced")
	}
	testenv.Eventually(t, "the reader has been told that the fence must stay", func() bool {
		read(t.Context())
		return keptFence()
	})
	read(t.Context()) // would cache the old row, had the fence been released
	w.check(holder.Commit(t.Context()))
	testenv.Eventually(t, "COMMIT ends", func() bool { return waiting() == 0 })
	if read(t.Context()); name != "new" {
		t.Errorf("read %q after the commit", name)
	}
	if w.warm(read); name != "new" {
		t.Errorf("cached %q", name)
	}
	return nil
}

func TestFencesOfAJoinedSavepointAreReleasedUnread(t *testing.T) {
	whileAnswered(t, testFencesOfAJoinedSavepoint)
}

func testFencesOfAJoinedSavepoint(w *world) error {
	t := w.T
	db, keptFence := w.openAsking()
	ctx, client := t.Context(), w.client(w.redis.Addr())
	fences := func() int { return len(must(client.Keys(ctx, "*:item:*").Result())) }
	outer := must(w.pool.Begin(ctx))
	defer func() { _ = outer.Rollback(ctx) }()
	joined := db.Join(must(outer.Begin(ctx)))
	must(joined.Item.Add(ctx, current.ItemAdd{ID: 10, Name: "ten"}))
	w.check(joined.Commit(ctx))
	if fences() == 0 {
		return errors.New("the write was not fenced")
	}
	testenv.Eventually(t, "the heartbeat has been told that the fences must stay", keptFence)
	if fences() == 0 {
		t.Fatal("nothing is fenced while the transaction runs")
	}
	w.check(outer.Commit(ctx))
	testenv.Eventually(t, "the fences are released", func() bool { return fences() == 0 })
	return nil
}

// A dump keeps the transaction ids of the cluster that it was taken from.
func TestJournalRowsFromAnotherClusterDrain(t *testing.T) {
	w := newWorld(t)
	db := w.open()
	for _, rows := range []string{"1", "6000"} { // the second is a backlog
		before := w.warmAll(db)
		w.exec(`UPDATE item SET kind = kind + 1;
			INSERT INTO hotrepo_journal (xid, relation) SELECT (4e9 + n)::text::xid8, 'item' FROM generate_series(1, ` + rows + `) AS n`)
		testenv.Eventually(t, "the journal is empty", func() bool { return w.journalRows() == 0 })
		w.expectChanged(db, before)
	}
}
