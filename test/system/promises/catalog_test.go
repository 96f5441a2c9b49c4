package promises

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

const partitionedSQL = `DROP TABLE note;
	CREATE TABLE note (id bigint PRIMARY KEY, item_id bigint REFERENCES item ON DELETE CASCADE, title text, rank integer) PARTITION BY RANGE (id);
	CREATE TABLE note_low PARTITION OF note FOR VALUES FROM (1) TO (3);
	CREATE TABLE note_high PARTITION OF note FOR VALUES FROM (3) TO (4)`

// unseen are changes to the rows of note that fire no trigger.
var unseen = map[string]string{
	"a partition detached": `ALTER TABLE note DETACH PARTITION note_high`,
	"a partition attached": `CREATE TABLE more (LIKE note); INSERT INTO more VALUES (4, 1, 'd', 0); ALTER TABLE note ATTACH PARTITION more DEFAULT`,
	"a partition changed while it was away": `ALTER TABLE note DETACH PARTITION note_high; UPDATE note_high SET rank = 9;
		ALTER TABLE note ATTACH PARTITION note_high FOR VALUES FROM (3) TO (4)`,
	"a rewrite":           `ALTER TABLE note ALTER rank TYPE integer USING -rank`,
	"a column made again": `ALTER TABLE note DROP rank, ADD rank integer DEFAULT 7`,
	"a table made again":  partitionedSQL + `; INSERT INTO note VALUES (1, 1, 'z', 0);` + current.SupportSQL,
	"a restore with triggers off": `ALTER TABLE note_low DISABLE TRIGGER USER; UPDATE note_low SET rank = 9;
		ALTER TABLE note_low ENABLE TRIGGER USER;` + current.SupportSQL,
}

func TestChangesThatFireNoTriggerAreNoticed(t *testing.T) {
	t.Parallel()
	t.Run("while a process runs", func(t *testing.T) {
		t.Parallel()
		for name, sql := range unseen {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, partitionedSQL)
				db := w.open()
				before := w.warmAll(db)
				w.exec(sql)
				testenv.Eventually(t, "the cached answers change", func() bool { return !cmp.Equal(w.warmAll(db), before) })
				w.expectRecovered(db)
			})
		}
	})
	t.Run("while none does", func(t *testing.T) {
		t.Parallel()
		for name, sql := range unseen {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, partitionedSQL)
				db := w.open()
				before := w.warmAll(db)
				db.Close()
				w.exec(sql)
				w.expectChanged(w.open(), before)
			})
		}
	})
}

func TestAPartitionThatCameAndWent(t *testing.T) {
	w := newWorld(t, partitionedSQL)
	db := w.open()
	w.warmAll(db)
	w.exec(unseen["a partition attached"])
	testenv.Eventually(t, "its row is cached", func() bool { return len(w.warmAll(db).Notes) == 4 })
	before := w.warmAll(db)
	db.Close()
	w.exec(`ALTER TABLE note DETACH PARTITION more`)
	w.expectChanged(w.open(), before)
}

func TestARenamedLabelIsNoticed(t *testing.T) {
	w := newWorld(t)
	w.exec(`CREATE TYPE word AS ENUM ('one', 'two'); ALTER TABLE item ALTER name TYPE word USING name::word`)
	db := w.open()
	before := w.warmAll(db)
	db.Close()
	w.exec(`ALTER TYPE word RENAME VALUE 'one' TO 'first'`)
	w.expectChanged(w.open(), before)
}

func TestPartitioningATableThatHasItsTriggers(t *testing.T) {
	w := newWorld(t)
	w.exec(`ALTER TABLE note RENAME TO first; CREATE TABLE note (LIKE first) PARTITION BY RANGE (id);` + current.SupportSQL +
		`ALTER TABLE note ATTACH PARTITION first DEFAULT`)
	var said log
	db := w.open(said.option())
	before := w.warmAll(db)
	w.inTx(db, writes["order"])
	w.expectChanged(db, before)
	testenv.Eventually(t, "the log asks for the support file", func() bool { return strings.Contains(said.String(), "it has a new partition") })
}

func TestOnlyATablesOwnerMayUseItsTriggerFunction(t *testing.T) {
	w := newWorld(t, partitionedSQL, `CREATE ROLE keeper; CREATE ROLE stranger; ALTER TABLE note OWNER TO keeper;
		GRANT CREATE ON SCHEMA public TO keeper; GRANT REFERENCES ON item TO keeper; ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO stranger`)
	w.exec(`SET ROLE keeper; CREATE TABLE note_more PARTITION OF note DEFAULT; INSERT INTO note VALUES (9, 1, 'z', 0); RESET ROLE`)
	_, err := w.pool.Exec(t.Context(), `SET LOCAL ROLE stranger; CREATE TEMP TABLE mine (id bigint);
		CREATE TRIGGER mine AFTER INSERT ON mine FOR EACH ROW EXECUTE FUNCTION hotrepo_capture_note()`)
	if err == nil || !strings.Contains(err.Error(), "permission denied for function") {
		t.Errorf("got %v", err)
	}
}

func TestARestartLeavesTheCacheWarm(t *testing.T) {
	w := newWorld(t, partitionedSQL)
	lapse.Repeat(t, func() error {
		first := w.open()
		w.warmAll(first)
		first.Close()
		w.exec(current.SupportSQL + `ANALYZE`)
		second := w.open()
		defer second.Close()
		return lapse.OfTrust(func() error {
			if !w.cached(func(ctx context.Context) { must(second.Note.GetByID(ctx, 1)) }) {
				return errors.New("the row was dropped")
			}
			return nil
		}, second)
	})
}

func TestChangingAColumnFailsNoWrite(t *testing.T) {
	t.Parallel()
	for shape, script := range map[string]string{"plain": "", "partitioned": partitionedSQL} {
		t.Run(shape, func(t *testing.T) {
			w := newWorld(t, script)
			conn := must(w.pool.Acquire(t.Context())) // it keeps its plans
			defer conn.Release()
			reported := func() (whole bool) {
				must(conn.Exec(t.Context(), `DELETE FROM hotrepo_journal; UPDATE note SET id = id WHERE id = 1`))
				w.check(conn.QueryRow(t.Context(), `SELECT new IS NULL FROM hotrepo_journal`).Scan(&whole))
				return whole
			}
			for _, c := range []struct{ change, mend string }{
				{`ALTER rank TYPE bigint`, ``},
				{`ALTER title TYPE varchar(9)`, ``},
				{`RENAME rank TO place`, `ALTER TABLE note RENAME place TO rank;`},
				{`DROP title`, `ALTER TABLE note ADD title text;`},
			} {
				w.exec(`ALTER TABLE note ` + c.change)
				if whole := reported(); c.mend != "" && !whole {
					t.Errorf("after %s, the table is not reported whole", c.change)
				}
				w.exec(c.mend + current.SupportSQL)
				if reported() {
					t.Errorf("after %s and the support file, the table is still reported whole", c.change)
				}
			}
		})
	}
}

func TestTableWithoutItsTriggersIsReadFromPostgres(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"dropped":           `DROP FUNCTION hotrepo_capture_note CASCADE`,
		"disabled":          `ALTER TABLE note DISABLE TRIGGER USER`,
		"missing on a heir": `CREATE TABLE heir () INHERITS (note)`,
		"not for replicas":  `ALTER TABLE note ENABLE TRIGGER USER`,
		"without capture":   strings.ReplaceAll(current.SupportSQL, `'all');`, `'own');`),
		"of another schema": strings.ReplaceAll(current.SupportSQL, `,"label":"title"`, ``),
		"for another type":  strings.ReplaceAll(current.SupportSQL, `"title","type":"text"`, `"title","type":"bytea"`),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.exec(damage)
			var said log
			db := w.open(said.option())
			before := takeSurvey(t.Context(), db)
			w.expectOff(db, &said, "note", "apply support_gen.sql")
			w.warm(func(ctx context.Context) { must(db.Item.GetByID(ctx, 1)) })
			w.exec(`UPDATE note SET rank = 99`)
			w.expectChanged(db, before)
			w.exec(current.SupportSQL)
			w.expectRecovered(db)
		})
	}
}

func TestTriggersDisabledWhileRunning(t *testing.T) {
	w := newWorld(t)
	var said log
	db := w.open(said.option())
	before := w.warmAll(db)
	w.exec(`ALTER TABLE note DISABLE TRIGGER USER`)
	must(db.Note.Edit(t.Context(), 1, current.NoteEdit{Rank: runtime.Some[int32](50)})) // before the catalog is read again
	w.expectChanged(db, before)

	w.exec(`UPDATE note SET rank = 99`)
	w.expectOff(db, &said, "note", "disabled")
	w.expectChanged(db, before)
	w.exec(current.SupportSQL)
	w.expectRecovered(db)
}

func TestTriggersThatCompareTooFewColumnsOnlyCostMisses(t *testing.T) {
	w := newWorld(t)
	w.exec(strings.NewReplacer(`-- {"column":"rank"}`+"\n", ``, `THEN 'rank' END`, `THEN '' END`).Replace(current.SupportSQL))
	var said log
	db := w.open(said.option())
	before := w.warmAll(db)
	testenv.Eventually(t, "the log says so", func() bool {
		return strings.Contains(said.String(), "whether an update changed rank; apply support_gen.sql")
	})
	w.inTx(db, writes["order"])
	w.expectChanged(db, before)
}
