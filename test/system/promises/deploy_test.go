package promises

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/system/promises/next"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// migrationSQL makes the database fit for the next build.
const migrationSQL = `ALTER TABLE item ADD colour text NOT NULL DEFAULT 'red', ADD UNIQUE (name)`

func (w *world) openNext(pool *pgxpool.Pool) *next.DB {
	w.exec(next.SupportSQL)
	db := must(next.Open(w.Context(), pool, w.client(w.redis.Addr()), quiet...))
	w.Cleanup(db.Close)
	return db
}

func renameNext(ctx context.Context, db *next.DB, name string) error {
	_, err := db.Item.Edit(ctx, 1, next.ItemEdit{Name: runtime.Some(name)})
	return err
}

func ofKind(ctx context.Context, db *next.DB, kind int32) int64 {
	return must(db.Item.Count(ctx, next.ItemWhere{Kind: runtime.Some(kind)}))
}

func TestTwoBuildsSeeEachOthersWrites(t *testing.T) {
	w := newWorld(t)
	old := w.open()
	w.warmAll(old)
	w.exec(migrationSQL)
	young := w.openNext(w.pool)
	if item := must(young.Item.GetByID(t.Context(), 1)); item.Colour != "red" {
		t.Errorf("colour = %q, from the old build's cached row", item.Colour)
	}

	w.warm(func(ctx context.Context) {
		ofKind(ctx, young, 5)
		_, _ = young.Item.GetByName(ctx, "new")
	})
	must(old.Item.Edit(t.Context(), 1, current.ItemEdit{Name: runtime.Some("new"), Kind: runtime.Some[int32](5)}))
	if _, err := young.Item.GetByName(t.Context(), "new"); err != nil || ofKind(t.Context(), young, 5) != 1 {
		t.Errorf("the new build missed the old one's write: %v", err)
	}

	w.warm(func(ctx context.Context) { must(old.Item.GetByID(ctx, 1)) })
	w.check(renameNext(t.Context(), young, "newer"))
	if item := must(old.Item.GetByID(t.Context(), 1)); item.Name != "newer" {
		t.Errorf("the old build read %q", item.Name)
	}
}

func TestCascadeFromABuildThatLacksTheChildTable(t *testing.T) {
	w := newWorld(t)
	old := w.open()
	before := w.warmAll(old)
	w.exec(migrationSQL)
	young := w.openNext(w.pool)
	w.check(young.Item.Remove(t.Context(), 1))
	w.expectChanged(old, before)
	young.Close()
	w.expectRecovered(old)
}

func TestNewBuildWaitsForRunningTransactions(t *testing.T) {
	w := newWorld(t, migrationSQL)
	old := w.open()
	var young *next.DB
	w.check(old.Tx(t.Context(), func(tx *current.Tx) error {
		must(tx.Item.Edit(t.Context(), 1, current.ItemEdit{Kind: runtime.Some[int32](5)}))
		young = w.openNext(w.pool)
		ofKind(t.Context(), young, 5)
		if w.cached(func(ctx context.Context) { ofKind(ctx, young, 5) }) {
			return errors.New("the new build cached a list while an older transaction ran")
		}
		return nil
	}))
	w.warm(func(ctx context.Context) {
		if n := ofKind(ctx, young, 5); n != 1 {
			t.Fatalf("count = %d, want 1", n)
		}
	})
}

func TestAddingAShard(t *testing.T) {
	w := newWorld(t)
	a, b, c := w.client(w.redis.Addr()), w.client(testenv.Redis(t).Addr()), w.client(testenv.Redis(t).Addr())
	ids := w.addItems(300)
	expectKind := func(db *current.DB, want int32) {
		t.Helper()
		for _, item := range must(db.Item.GetByIDs(t.Context(), ids)) {
			if item.Kind != want {
				t.Fatalf("item %d has kind %d, want %d", item.ID, item.Kind, want)
			}
		}
	}
	setKind := func(db *current.DB, kind int32) {
		w.check(db.Tx(t.Context(), func(tx *current.Tx) error {
			for _, id := range ids {
				must(tx.Item.Edit(t.Context(), id, current.ItemEdit{Kind: runtime.Some(kind)}))
			}
			return nil
		}))
	}
	two := w.openOn(w.pool, nil, runtime.WithShards(map[string]*redis.Client{"a": a, "b": b}))
	w.warm(func(ctx context.Context) { must(two.Item.GetByIDs(ctx, ids)) })
	w.exec(`UPDATE item SET name = 'loaded again'`) // which the cache does not notice
	three := w.openOn(w.pool, nil, runtime.WithShards(map[string]*redis.Client{"a": a, "b": b, "c": c}))
	expectKind(three, 0)
	testenv.Eventually(t, "about two thirds of the rows have stayed warm", func() bool {
		warm := slices.DeleteFunc(must(three.Item.GetByIDs(t.Context(), ids)), func(item current.Item) bool { return item.Name == "loaded again" })
		return len(warm) >= 150 && len(warm) <= 250
	})
	setKind(two, 1)
	expectKind(three, 1)
	expectKind(two, 1)
	setKind(three, 2)
	expectKind(two, 2)

	// Going back must not revive what the first servers held before the move.
	three.Close()
	w.warm(func(ctx context.Context) { must(two.Item.GetByIDs(ctx, ids)) })
	expectKind(two, 2)
}

func TestTwoProcessesWithNoRedis(t *testing.T) {
	w := newWorld(t)
	first := w.openOn(w.pool, nil)
	before := w.warmAll(first)
	second := w.openOn(w.pool, nil)
	w.check(rename(t.Context(), second.Item, "new"))
	w.expectChanged(first, before)
	second.Close()
	w.expectRecovered(first)
}

func TestTwoDatabasesOnOneRedisShareNothing(t *testing.T) {
	w := newWorld(t)
	before := w.warmAll(w.open())
	other := testenv.Database(t, current.SchemaSQL, current.SupportSQL, `INSERT INTO item VALUES (1, 'other')`)
	w.expectChanged(w.openOn(testenv.Pool(t, other), w.client(w.redis.Addr())), before)
}

// The other build drains the table's journal rows, into a cache of its own.
func TestBuildThatLacksATableAndHasAnotherCache(t *testing.T) {
	w := newWorld(t, migrationSQL)
	w.Cleanup(must(next.Open(t.Context(), w.pool, nil, quiet...)).Close)
	db := w.openOn(w.pool, nil)
	count := func(ctx context.Context) { must(db.Reading.Count(ctx, current.ReadingWhere{})) }
	for range 5 {
		w.awaitDrain(db)
		count(t.Context()) // which would fill the cache, if the drain had put it to use
		if w.cached(count) {
			t.Fatal("the cache answered")
		}
	}
}
