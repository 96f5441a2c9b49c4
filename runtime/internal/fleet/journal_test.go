package fleet

import (
	"reflect"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type fixture struct {
	*testing.T
	pool *pgxpool.Pool
}

func open(t *testing.T) fixture {
	return fixture{t, testenv.Pool(t, testenv.Database(t, testenv.Support(t)))}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) send(fill func(*pgx.Batch)) {
	b := &pgx.Batch{}
	fill(b)
	f.must(f.pool.SendBatch(f.Context(), b).Close())
}

func (f fixture) append(changes ...reach.Change) {
	f.send(func(b *pgx.Batch) { queueJournalAppend(b, changes) })
}

func (f fixture) read(since string) *journalRows {
	d := &journalRows{Since: since}
	f.send(d.queueRead)
	return d
}

func (f fixture) tables(since string) (names []string) {
	for _, c := range f.read(since).Changes {
		names = append(names, c.Table)
	}
	slices.Sort(names)
	return names
}

func TestChangesComeBackWhole(t *testing.T) {
	f := open(t)
	want := reach.Change{Table: `a "b"`, Old: reach.KeyTexts{"id": new("'\\\n"), "scope": nil}, New: reach.KeyTexts{"id": new("")}, Same: []string{"{x,y}"}}
	f.append(want)
	d := f.read("")
	if !reflect.DeepEqual(d.Changes, []reach.Change{want}) {
		t.Errorf("read %+v", d.Changes)
	}
	f.append(reach.Change{Table: "later"})
	f.send(d.Delete)
	if left := f.tables(""); !slices.Equal(left, []string{"later"}) {
		t.Errorf("the drain left %q", left)
	}
}

func TestASlowTransactionIsNotPassedOver(t *testing.T) {
	f := open(t)
	slow, err := f.pool.Begin(t.Context())
	f.must(err)
	b := &pgx.Batch{}
	queueJournalAppend(b, []reach.Change{{Table: "slow"}})
	f.must(slow.SendBatch(t.Context(), b).Close())
	f.append(reach.Change{Table: "before"})
	var since string
	f.must(f.pool.QueryRow(t.Context(), `SELECT pg_current_snapshot()::text`).Scan(&since))
	f.must(slow.Commit(t.Context()))
	f.append(reach.Change{Table: "after"})
	if got := f.tables(since); !slices.Equal(got, []string{"after", "slow"}) {
		t.Errorf("read %q", got)
	}
}

func TestABacklogIsAChangeToEachTable(t *testing.T) {
	f := open(t)
	_, err := f.pool.Exec(t.Context(), `INSERT INTO hotrepo_journal (relation, new) SELECT 'busy', '{"id": "1"}' FROM generate_series(0, $1::int)`, maxBacklog)
	f.must(err)
	d := f.read("")
	if !d.Overflowed() {
		t.Fatalf("%d rows are no backlog", len(d.Changes))
	}
	f.send(d.ReadBacklog)
	f.append(reach.Change{Table: "later"})
	f.send(d.Delete)
	if left := f.tables(""); !reflect.DeepEqual(d.Changes, []reach.Change{{Table: "busy"}}) || !slices.Equal(left, []string{"later"}) {
		t.Errorf("read %+v, and left %q", d.Changes, left)
	}
}

func TestAnUnreadableRowIsAChangeToItsTable(t *testing.T) {
	if got := parseChange(`{"old": {"id": "1"}, "new": {"id": 2}, "relation": "item"}`); got.Table != "item" || !got.Whole() {
		t.Errorf("read %+v", got)
	}
}
