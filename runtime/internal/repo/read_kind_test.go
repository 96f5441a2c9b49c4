package repo

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/runtime/statement"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var totalKind = entryKind{needsPlan: true, statsIn: countKind.statsIn}

// total is a kind of read that the package knows nothing of: the sum of a column.
type total struct{ *model.Column }

func (total) kind() *entryKind { return &totalKind }

func (s total) place(t *Table, name string) cache.Place {
	return t.keys.PlaceOfList(name, t.Seeds(nil, []*model.Column{s.Column}))
}

func (s total) load(ctx context.Context, c *Read, run runner, _ []string) ([]cache.LoadedValue, error) {
	records, err := run(ctx, statement.Statement{SQL: "SELECT sum(" + s.Quoted + ") FROM " + c.t.From})
	if err != nil {
		return nil, err
	}
	return loadedCount(records[0].Extras[0]), nil
}

func TestANewKindOfReadNeedsOnlyItsSource(t *testing.T) {
	ctx := t.Context()
	id := &model.Column{Name: "id", Cast: "bigint", Format: codec.Int32.Format}
	score := &model.Column{Name: "done", Cast: "bigint", Format: codec.Int32.Format, Traits: model.Listed}
	item := reach.New([]*model.Table{model.NewTable(model.Spec{
		Name: "note", From: "note", Select: " id, done ", Columns: []model.Ref{id, score}, ByID: &model.Lookup{Parts: []model.Ref{id}},
		Cache: &model.Cache{ListTTL: time.Hour, LockTTL: time.Hour, LockWait: time.Hour, LocalRows: 10, MaxStale: 250 * time.Millisecond},
	})})["note"]

	url := testenv.Database(t, `CREATE TABLE note (id int PRIMARY KEY, title text, done int NOT NULL); INSERT INTO note VALUES (1, 'a', 5), (2, 'b', 6)`, testenv.Support(t))
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()})
	defer client.Close()
	pool := testenv.Pool(t, url)
	set := settings.Defaults[runtime.Event]("test:read", 4)
	set.Logger, set.RedisTimeout = slog.New(slog.DiscardHandler), time.Minute
	process, err := fleet.Open(ctx, pool, client, set.CacheOptions, []*reach.Table{item})
	if err != nil {
		t.Fatal(err)
	}
	defer process.Close()
	s := Session{DB: NewDB(process, pool, nil)}
	table, err := NewTable(s.DB, 0, item, NewLimits(1, set.MemoryLimit, 1))
	if err != nil {
		t.Fatal(err)
	}
	sum := func() string {
		value, err := table.StartRead(ctx, s).readerOf(total{score}).value(ctx, "\x00total")
		if err != nil {
			t.Fatal(err)
		}
		return value
	}

	testenv.Eventually(t, "it is in the local tier, and counted", func() bool { return sum() == "11" && table.Stats().Counts.LocalHits > 0 })

	one, _ := id.Format.Parse("1")
	edit := statement.Update{Values: model.Values{Set: []model.Value{{Column: score, Field: codec.Field{Data: one}}}}}
	if err := StartWrite(ctx, s, table).Update(ctx, string(codec.Field{Data: one}.Append(nil)), edit, func([]Record) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if got := sum(); got != "7" {
		t.Errorf("the sum is %s after a write, want 7", got)
	}

	testenv.Eventually(t, "the audit finds a write that no trigger saw", func() bool {
		sum()
		testenv.Exec(t, url, `UPDATE note SET done = done + 1; DELETE FROM hotrepo_journal`)
		return table.Stats().Mismatches > 0
	})
}
