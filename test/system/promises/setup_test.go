package promises

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

func TestOpenRefuses(t *testing.T) {
	w := newWorld(t)
	w.open()
	whole := func(more string) string { return testenv.Database(t, current.SchemaSQL, current.SupportSQL, more) }
	w.expectRefused("no braces", w.url, runtime.WithPrefix("a:{b}"))
	w.expectRefused(`names "itme", which is no table`, w.url, runtime.WithoutRowSecurity("itme"))
	w.expectRefused("support_gen.sql", testenv.Database(t, current.SchemaSQL))
	w.expectRefused("row-level security applies to hotrepo_journal", whole(`CREATE ROLE secured; GRANT ALL ON ALL TABLES IN SCHEMA public TO secured;
		ALTER TABLE hotrepo_journal ENABLE ROW LEVEL SECURITY`)+"&role=secured")
}

// A process that falls silent is taken for gone, and Open then lets in one with another prefix.
func TestOpenRefusesASecondPrefix(t *testing.T) {
	whileAnswered(t, func(w *world) error {
		w.open()
		return w.compareRefusal("same prefix", w.url, runtime.WithPrefix("test:other"))
	})
}

func TestDatabaseThatIsNotUTF8(t *testing.T) {
	w := newWorld(t)
	w.exec(`CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`)
	w.url = testenv.Postgres(t).DatabaseURL("latin")
	w.exec(current.SchemaSQL + current.SupportSQL + `INSERT INTO item VALUES (1, 'caf' || chr(233))`)
	w.expectRefused("add client_encoding=UTF8", w.url)
	db := w.openOn(testenv.Pool(t, w.url+"&client_encoding=UTF8"), w.client(w.redis.Addr()))
	if item := must(db.Item.GetByID(t.Context(), 1)); item.Name != "café" {
		t.Errorf("read %q", item.Name)
	}
}

func TestMovingToAnotherRedisAndBack(t *testing.T) {
	for name, other := range map[string]func(*world) *redis.Options{
		"another server": func(w *world) *redis.Options { return &redis.Options{Addr: testenv.Redis(w).Addr()} },
		"another number": func(w *world) *redis.Options { return &redis.Options{Addr: w.redis.Addr(), DB: 1} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			client := redis.NewClient(other(w))
			t.Cleanup(func() { _ = client.Close() })
			var said log
			old := w.open(said.option())
			before := w.warmAll(old)
			moved := w.openOn(w.pool, client)
			w.check(rename(t.Context(), moved.Item, "beside the old"))
			w.expectChanged(old, before)
			before = takeSurvey(t.Context(), moved)
			w.check(rename(t.Context(), old.Item, "beside the new"))
			w.expectChanged(moved, before)
			w.expectOff(old, &said, "item", "another Redis server or database number")

			old.Close()
			w.expectRecovered(moved)
			w.check(rename(t.Context(), moved.Item, "alone"))
			moved.Close()
			w.expectRecovered(w.open())
		})
	}
}

// No process is left to say that the cache was elsewhere meanwhile.
func TestMovingBackAfterAStop(t *testing.T) {
	w := newWorld(t)
	first := w.open()
	w.warmAll(first)
	first.Close()
	moved := w.openOn(w.pool, w.client(testenv.Redis(t).Addr()))
	w.warmAll(moved)
	w.check(rename(t.Context(), moved.Item, "new"))
	moved.Close()
	w.expectRecovered(w.open())
}

func TestTwoAddressesOfOneRedis(t *testing.T) {
	w := newWorld(t)
	near, far := w.open(), w.openOn(w.pool, w.client(testenv.Proxy(t, w.redis.Addr()).Addr()))
	before := w.warmAll(near)
	w.check(rename(t.Context(), far.Item, "new"))
	w.expectChanged(near, before)
	w.expectRecovered(far)
}

func TestRedisUserWhoMayNotPublish(t *testing.T) {
	w := newWorld(t)
	w.check(w.client(w.redis.Addr()).Do(t.Context(), "acl", "setuser", "default", "resetchannels", "-@pubsub").Err())
	var said log
	db := w.open(said.option())
	before := w.warmAll(db)
	w.check(rename(t.Context(), db.Item, "new"))
	w.expectChanged(db, before)
	w.expectRecovered(db)
	if lines := said.String(); strings.Count(lines, "unavailable") > strings.Count(lines, "did not answer in time") {
		t.Errorf("it logged:\n%s", &said)
	}
}

func TestPoolsWhoseSearchPathsDiffer(t *testing.T) {
	w := newWorld(t)
	dbs := map[string]*current.DB{"one": w.open()}
	for _, schema := range []string{"north", "south"} {
		w.exec(fmt.Sprintf(`CREATE SCHEMA %[1]s; CREATE TABLE %[1]s.item (LIKE item INCLUDING ALL); INSERT INTO %[1]s.item VALUES (1, '%[1]s')`, schema))
		dbs[schema] = w.openOn(testenv.Pool(t, w.url+"&search_path="+schema+",public"), w.client(w.redis.Addr()))
	}
	w.warmAll(dbs["one"])
	for want, db := range dbs {
		for range 2 {
			if got := must(db.Item.GetByID(t.Context(), 1)).Name; got != want {
				t.Fatalf("the pool of %s read the row of %s", want, got)
			}
		}
	}
}

func TestPhysicalCopyOnTheSameRedis(t *testing.T) {
	w, original := newWorldApart(t)
	attempt := func() error {
		production := w.open()
		defer production.Close()
		before := w.warmAll(production)
		staging := must(original.StartCopy("fsync=off"))
		t.Cleanup(func() { _ = staging.Close() })
		testenv.Exec(t, staging.URL(), `UPDATE item SET name = 'of the copy'`)
		if err := w.compareRefusal("UPDATE hotrepo_cache SET identity", staging.URL()); err != nil {
			return err
		}

		testenv.Exec(t, staging.URL(), `UPDATE hotrepo_cache SET identity = gen_random_uuid()`)
		copied := w.openOn(testenv.Pool(t, staging.URL()), w.client(w.redis.Addr()))
		w.expectChanged(copied, before)
		w.expectRecovered(copied)
		w.expectRecovered(production)
		return nil
	}
	// Production keeps the server only while its heartbeat is on time.
	lapse.Repeat(t, func() error { return w.ofServers(attempt) })
}

func TestPoolThatFallsBackToAStandby(t *testing.T) {
	w, primary := newWorldApart(t)
	standby := must(primary.StartStandby("fsync=off"))
	t.Cleanup(func() { _ = standby.Close() })
	testenv.Exec(t, standby.URL(), `SELECT pg_wal_replay_pause()`)
	w.expectRefused("target_session_attrs=read-write", standby.URL())

	link := testenv.Proxy(t, primary.Addr())
	wandering := w.openOn(testenv.Pool(t, "postgres://postgres@"+link.Addr()+","+standby.Addr()+"/postgres?sslmode=disable"), w.client(w.redis.Addr()))
	steady := w.open()
	w.warmAll(wandering)
	link.Cut()
	w.check(rename(t.Context(), steady.Item, "new"))
	w.check(steady.Item.Flush(t.Context()))
	testenv.Eventually(t, "a miss is refused on the standby", func() bool {
		item, err := wandering.Item.GetByID(t.Context(), 1)
		if err == nil {
			t.Fatalf("it read %+v", item)
		}
		return strings.Contains(err.Error(), "standby")
	})
	link.Restore()
	testenv.Eventually(t, "it writes to the primary again", func() bool { return rename(t.Context(), wandering.Item, "newer") == nil })
	w.expectRecovered(steady)
	w.expectRecovered(wandering)
}

func TestTableUnderRowSecurity(t *testing.T) {
	w := newWorld(t, `ALTER TABLE item ENABLE ROW LEVEL SECURITY`)
	var said log
	cautious, bold := w.open(said.option()), w.open(runtime.WithoutRowSecurity("item"))
	before := w.warmAll(bold)
	w.expectOff(cautious, &said, "item", "row-level security")
	w.warm(func(ctx context.Context) { must(cautious.Note.GetByID(ctx, 1)) })
	if w.cached(func(ctx context.Context) { must(cautious.Item.GetByID(ctx, 1)) }) {
		t.Error("the cache answered for the table")
	}
	w.check(rename(t.Context(), cautious.Item, "new"))
	w.expectChanged(bold, before)
}

func TestWideningAColumnFailsNoCall(t *testing.T) {
	w := newWorld(t)
	db := w.openOn(w.tracedPool(2, func(context.Context, string) {}), w.client(w.redis.Addr()))
	for i, change := range []string{`kind TYPE integer`, `kind TYPE bigint`, `name TYPE varchar(50)`, `name TYPE varchar(99)`} {
		w.exec(`ALTER TABLE item ALTER ` + change)
		takeSurvey(runtime.Bypass(t.Context()), db)
		must(db.Item.Add(t.Context(), current.ItemAdd{ID: int64(10 + i), Name: change}))
		w.check(rename(t.Context(), db.Item, change))
		w.expectRecovered(db)
	}
}
