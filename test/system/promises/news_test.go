package promises

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// inTx runs sql in a transaction of db's, and returns what that invalidated.
func (w *world) inTx(db *current.DB, sql string) (reached []string) {
	w.Helper()
	ctx := runtime.Observe(w.Context(), func(_ context.Context, e runtime.Event) { reached = e.Invalidated })
	w.check(db.Tx(ctx, func(tx *current.Tx) error {
		_, err := tx.Conn().Exec(ctx, sql)
		return err
	}))
	return reached
}

// The table item has capture: false.
func TestOwnTransactionsAreExactWithoutCapture(t *testing.T) {
	w := newWorld(t, `CREATE FUNCTION count_note() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN UPDATE item SET kind = kind + 1 WHERE id = NEW.item_id; RETURN NULL; END';
		CREATE TRIGGER count_note AFTER INSERT ON note FOR EACH ROW EXECUTE FUNCTION count_note();
		CREATE FUNCTION bump() RETURNS void LANGUAGE sql SET search_path = public AS 'UPDATE item SET kind = kind + 1'`)
	ctx, writer, reader := t.Context(), w.open(), w.open()
	for _, write := range []func(){
		func() { must(writer.Note.Add(ctx, current.NoteAdd{ID: 50, ItemID: 1, Title: "by a trigger"})) },
		func() { w.inTx(writer, `UPDATE item SET kind = kind + 1`) },
		func() { w.inTx(writer, `SELECT bump()`) },
		func() { w.inTx(writer, `UPDATE item SET kind = kind + 1; RESET ALL`) },
		func() { w.inTx(writer, `RESET ALL; UPDATE item SET kind = kind + 1`) },
		func() {
			tx := writer.Join(must(w.pool.Begin(ctx)))
			must(tx.Conn().Exec(ctx, `SELECT bump()`))
			w.check(tx.Commit(ctx))
		},
		func() { w.inTx(writer, `TRUNCATE item CASCADE`) },
	} {
		before := w.warmAll(reader)
		write()
		w.expectChanged(reader, before)
	}
}

func TestWhatIsJournalled(t *testing.T) {
	w := newWorld(t)
	const own = `SELECT count(*) FROM hotrepo_journal WHERE xid = pg_current_xact_id()`
	count := func(tx runtime.DBTX, sql string) (n int) {
		must(tx.Exec(t.Context(), sql))
		w.check(tx.QueryRow(t.Context(), own).Scan(&n))
		return n
	}
	w.check(pgx.BeginFunc(t.Context(), w.pool, func(outside pgx.Tx) error {
		if n := count(outside, `UPDATE item SET kind = 1`); n != 0 {
			t.Errorf("another program's write to a table with capture: false left %d rows", n)
		}
		if n := count(outside, `UPDATE note SET rank = 1`); n != 3 {
			t.Errorf("another program's write of 3 rows left %d", n)
		}
		return nil
	}))
	w.check(w.open().Tx(t.Context(), func(tx *current.Tx) error {
		if n := count(tx.Conn(), `UPDATE item SET kind = 2; UPDATE note SET rank = 2`); n != 0 {
			t.Errorf("our own transaction left %d rows", n)
		}
		return nil
	}))
}

func TestNewsFollowsSavepoints(t *testing.T) {
	w := newWorld(t)
	reached := w.inTx(w.open(), `UPDATE note SET rank = 7 WHERE id = 1;
		SAVEPOINT s; UPDATE note SET rank = 7 WHERE id = 2; INSERT INTO item SELECT n, '' FROM generate_series(3, 2000) AS n; ROLLBACK TO s;
		SAVEPOINT s; UPDATE note SET rank = 7 WHERE id = 3; UPDATE item SET kind = 1 WHERE id = 1; RELEASE s`)
	rows := slices.DeleteFunc(reached, func(cell string) bool { return strings.Contains(cell, ":column:") })
	if want := []string{"item:row:1", "note:row:1", "note:row:3"}; !slices.Equal(rows, want) {
		t.Errorf("it reached %q, want %q", rows, want)
	}
}

func TestNewsThatOutgrowsItsSetting(t *testing.T) {
	whileAnswered(t, func(w *world) error {
		w.addItems(900)
		reached := w.inTx(w.open(), `UPDATE item SET kind = 1;
			DO 'BEGIN ASSERT EXISTS (SELECT FROM hotrepo_journal WHERE xid = pg_current_xact_id()); END'`)
		if len(reached) != 900 {
			t.Errorf("it reached %d cells, want 900", len(reached))
		}
		if left := w.journalRows(); left != 0 {
			return fmt.Errorf("it left %d rows in the journal", left)
		}
		return nil
	})
}

func TestUnrelatedSerializableTransactionsDoNotMeet(t *testing.T) {
	w := newWorld(t)
	db, ctx := w.open(), t.Context()
	serializable := runtime.TxOptions{Isolation: pgx.Serializable}
	w.check(db.TxWith(ctx, serializable, func(outer *current.Tx) error {
		must(outer.Score.Add(ctx, current.ScoreAdd{ID: 1}))
		done := make(chan error)
		go func() {
			done <- db.TxWith(ctx, serializable, func(inner *current.Tx) error {
				_, err := inner.Score.Add(ctx, current.ScoreAdd{ID: 2})
				return err
			})
		}()
		return <-done
	}))
	if n := w.number(`SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock' AND relation::regclass::text LIKE 'hotrepo%'`); n != 0 {
		t.Errorf("they hold %d predicate locks on the support tables", n)
	}
}

func TestDeferredTriggersOfAJoinedTransaction(t *testing.T) {
	w := newWorld(t, `CREATE FUNCTION promote() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE score SET points = points + 1; RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER promote AFTER UPDATE ON item INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION promote();
		INSERT INTO score VALUES (1, 0);
		CREATE TABLE owner (id bigint PRIMARY KEY, item_id bigint REFERENCES item DEFERRABLE INITIALLY DEFERRED)`)
	db, ctx := w.open(), t.Context()
	conn := must(pgx.Connect(ctx, w.url))
	defer func() { _ = conn.Close(ctx) }()
	for i, begin := range []func(context.Context) (pgx.Tx, error){w.pool.Begin, conn.Begin} {
		w.warm(func(ctx context.Context) { must(db.Score.GetByID(ctx, 1)) })
		tx := db.Join(must(begin(ctx)))
		w.check(rename(ctx, tx.Item, "new"))
		w.check(tx.Commit(ctx))
		if got := must(db.Score.GetByID(ctx, 1)).Points; int(got) != i+1 {
			t.Errorf("points = %d, want %d", got, i+1)
		}
	}

	// A savepoint leaves its owner's constraints deferred, both before it and after.
	owner := must(w.pool.Begin(ctx))
	defer func() { _ = owner.Rollback(ctx) }()
	must(owner.Exec(ctx, `INSERT INTO owner VALUES (1, 8)`))
	tx := db.Join(must(owner.Begin(ctx)))
	w.check(rename(ctx, tx.Item, "newer"))
	w.check(tx.Commit(ctx))
	must(owner.Exec(ctx, `INSERT INTO owner VALUES (2, 9); INSERT INTO item VALUES (8, ''), (9, '')`))
	w.check(owner.Commit(ctx))
}

func TestJournalStaysBoundedWhileNoProcessRuns(t *testing.T) {
	w := newWorld(t)
	first := w.open()
	before := w.warmAll(first)
	first.Close()
	w.exec(`UPDATE note SET rank = 99 WHERE id = 1; INSERT INTO score SELECT n, 0 FROM generate_series(1, 1000) AS n`)
	for range 40 {
		w.exec(`UPDATE score SET points = points + 1`)
	}
	if n := w.journalRows(); n > 25_000 {
		t.Errorf("41,001 changes left %d rows", n)
	}
	w.expectChanged(w.open(), before)
}

// PostgreSQL 18 computes a column when it is read unless it is told otherwise, and triggers see NULL.
func TestGeneratedColumnChangesWithItsSources(t *testing.T) {
	w := newWorld(t, `DO $$ BEGIN IF current_setting('server_version_num')::integer >= 180000 THEN
			EXECUTE 'ALTER TABLE score DROP twice, ADD twice integer GENERATED ALWAYS AS (points * 2) VIRTUAL';
		END IF; END $$; INSERT INTO score VALUES (1, 1)`)
	db := w.open()
	var count int64
	read := func(ctx context.Context) {
		count = must(db.Score.Count(ctx, current.ScoreWhere{Twice: runtime.Some[int32](4)}))
	}
	w.warm(read)
	w.inTx(db, `UPDATE score SET points = 2`)
	if read(t.Context()); count != 1 {
		t.Errorf("count = %d after our own write, want 1", count)
	}
	w.warm(read)
	if reached := w.inTx(db, `UPDATE score SET points = 2`); !slices.Equal(reached, []string{"score:row:1"}) {
		t.Errorf("a write that changed nothing reached %q", reached)
	}
	w.exec(`UPDATE score SET points = 3`)
	time.Sleep(promised)
	if read(t.Context()); count != 0 {
		t.Errorf("count = %d after another program's write, want 0", count)
	}
}

func TestRolledBackSavepointCostsNoFlush(t *testing.T) {
	w := newWorld(t)
	var reached []string
	ctx := runtime.Observe(t.Context(), func(_ context.Context, e runtime.Event) { reached = e.Invalidated })
	undo := errors.New("undo")
	w.check(w.open().Tx(ctx, func(tx *current.Tx) error {
		_ = tx.Tx(ctx, func(tx *current.Tx) error { return errors.Join(rename(ctx, tx.Item, "new"), undo) })
		return nil
	}))
	if diff := testenv.Diff([]string(nil), reached); diff != "" {
		t.Error(diff)
	}
}
