package promises

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/multitracer"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

func TestFrozenRedis(t *testing.T) {
	w := newWorld(t)
	lapse.Repeat(t, w.freezeAndThaw)
}

// freezeAndThaw checks a process's answers and its log through one outage of Redis.
func (w *world) freezeAndThaw() error {
	t := w.T
	var said log
	var db *current.DB
	var before survey
	err := w.ofRedis(func() error {
		db = w.open(said.option())
		before = w.warmAll(db)
		return w.compareOutages(&said, 0)
	})
	defer db.Close()
	if err != nil {
		return err
	}

	w.check(w.redis.Freeze())
	w.check(rename(t.Context(), db.Item, before.Items[0].Name+"!"))
	w.expectChanged(db, before)
	if !db.Stats().BreakerOpen {
		t.Error("the breaker is closed")
	}
	w.check(w.redis.Thaw())
	return w.ofRedis(func() error {
		w.expectRecovered(db)
		return w.compareOutages(&said, 1)
	})
}

// compareOutages waits until the log has no outage without an end, and returns an error unless it has want of them.
func (w *world) compareOutages(said *log, want int) error {
	const began, ended = "Redis is unavailable", "Redis is available"
	var lines []string
	testenv.Eventually(w, "the log ends with the recovery", func() bool {
		lines = regexp.MustCompile(began+"|"+ended).FindAllString(said.String(), -1)
		return len(lines) == 0 || lines[len(lines)-1] == ended
	})
	outages := len(lines) / 2
	if !slices.Equal(lines, slices.Repeat([]string{began, ended}, outages)) {
		w.Errorf("want each outage and its end logged once, got:\n%s", said.String())
	}
	if outages != want {
		return fmt.Errorf("the log has %d outages of Redis, want %d", outages, want)
	}
	return nil
}

func TestOpenWhileRedisIsDown(t *testing.T) {
	w := newWorld(t)
	first := w.open()
	before := w.warmAll(first)
	w.check(w.client(w.redis.Addr()).Save(t.Context()).Err())
	first.Close()
	w.check(w.redis.Kill())

	db := w.open()
	w.check(rename(t.Context(), db.Item, "new"))
	w.expectChanged(db, before)
	w.check(w.redis.Restart())
	w.expectRecovered(db)
}

func TestRedisRestartsFromAnOldSnapshot(t *testing.T) {
	w := newWorld(t)
	db := w.open()
	w.warmAll(db)
	w.check(w.client(w.redis.Addr()).Save(t.Context()).Err())
	w.check(rename(t.Context(), db.Item, "new"))
	db.Close()
	w.check(w.redis.Kill())
	w.check(w.redis.Restart())
	w.expectRecovered(w.open())
}

func TestFullRedis(t *testing.T) {
	w := newWorld(t)
	db := w.open()
	before := w.warmAll(db)
	w.check(w.client(w.redis.Addr()).ConfigSet(t.Context(), "maxmemory", "1").Err())
	w.check(rename(t.Context(), db.Item, "new"))
	w.expectChanged(db, before)
	w.check(w.client(w.redis.Addr()).ConfigSet(t.Context(), "maxmemory", "0").Err())
	w.expectRecovered(db)
}

func TestStaleIfDown(t *testing.T) {
	w, postgres := newWorldApart(t)
	attempt := func() error {
		var said log
		db := w.open(said.option(), runtime.WithStaleIfDown(time.Hour))
		defer db.Close()
		name := w.warmAll(db).Items[0].Name

		stopping := time.Now()
		w.awaitDrain(db)
		w.check(postgres.Stop())
		stoppedSlowly := time.Since(stopping) >= promised
		testenv.Eventually(t, "the outage outlasts a lease", func() bool {
			return strings.Contains(said.String(), "PostgreSQL is unreachable") && db.Stats().JournalLag > 2*promised
		})
		item, uncached := db.Item.GetByID(t.Context(), 1)
		if uncached == nil && item.Name != name {
			t.Errorf("a cached row: got %v", item)
		}
		if _, err := db.Item.GetByID(t.Context(), 99); err == nil || errors.Is(err, runtime.ErrNotFound) {
			t.Errorf("a miss: got %v, want an error other than ErrNotFound", err)
		}
		w.check(postgres.Restart())
		testenv.Eventually(t, "writes succeed", func() bool { return rename(t.Context(), db.Item, name+"!") == nil })
		w.pool.Reset()
		w.expectRecovered(db)
		if uncached != nil && stoppedSlowly {
			return fmt.Errorf("%w: %w", lapse.Err, uncached)
		}
		return uncached
	}
	// The cache coasts only from a heartbeat that was on time, and until a probe of Redis fails.
	lapse.Repeat(t, func() error { return w.ofRedis(attempt) })
}

// Others may still reach a server that this process cannot.
func TestAProcessCutOffFromPostgresStopsServing(t *testing.T) {
	for name, limit := range map[string]time.Duration{"by default": 0, "with WithStaleIfDown": 2 * promised} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			link, pool := w.farPool()
			db := w.openOn(pool, w.client(w.redis.Addr()), runtime.WithStaleIfDown(limit))
			w.warmAll(db)
			link.Cut()
			time.Sleep(max(promised, limit))
			item, err := db.Item.GetByID(t.Context(), 1)
			if err == nil {
				t.Errorf("it served %+v", item)
			}
		})
	}
}

func TestOpenOutlastsAStallOfPostgres(t *testing.T) {
	w := newWorld(t)
	w.exec(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1.5); RETURN NEW; END';
		CREATE TRIGGER stall BEFORE INSERT ON hotrepo_roster FOR EACH ROW EXECUTE FUNCTION stall()`)
	w.expectRecovered(w.open())
}

func TestBehindPgBouncer(t *testing.T) {
	w := newWorld(t)
	far := must(url.Parse(w.url))
	far.Host, far.RawQuery = testenv.PgBouncer(t, "default_pool_size=2").Addr(), far.RawQuery+"&default_query_exec_mode=exec"
	db := w.openOn(testenv.Pool(t, far.String()), w.client(w.redis.Addr()))
	before := w.warmAll(db)
	w.check(db.Item.Remove(t.Context(), 2))
	w.expectChanged(db, before)
	w.expectRecovered(db)
}

func TestCallsAfterCloseStayCorrect(t *testing.T) {
	w := newWorld(t)
	closed, reader := w.open(), w.open()
	before := w.warmAll(reader)
	closed.Close()
	w.check(rename(t.Context(), closed.Item, "new"))
	w.expectChanged(closed, before)
	w.expectChanged(reader, before)
	if w.cached(func(ctx context.Context) { takeSurvey(ctx, closed) }) {
		t.Error("a closed DB read from the cache")
	}
}

func TestHeartbeatThatCannotConnectIsNoOutage(t *testing.T) {
	w := newWorld(t)
	var expired atomic.Bool
	config := must(pgxpool.ParseConfig(w.url))
	config.BeforeConnect = func(_ context.Context, c *pgx.ConnConfig) error {
		if c.RuntimeParams["application_name"] = "heartbeat"; c.Tracer != nil {
			c.RuntimeParams["application_name"] = "pool"
		} else if expired.Load() {
			return errors.New("the token has expired")
		}
		return nil
	}
	config.ConnConfig.Tracer = multitracer.New() // which the heartbeat's connection lacks
	pool := must(pgxpool.NewWithConfig(t.Context(), config))
	t.Cleanup(pool.Close)
	db := w.openOn(pool, w.client(w.redis.Addr()), runtime.WithStaleIfDown(time.Hour))
	before := w.warmAll(db)

	expired.Store(true)
	w.exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'heartbeat'`)
	w.exec(`UPDATE note SET rank = 99`)
	time.Sleep(promised)
	w.expectChanged(db, before)
}

// Others may be writing to a server that is only slow, so trust must run out.
func TestSlowPostgresIsNoOutage(t *testing.T) {
	w := newWorld(t)
	link, pool := w.farPool()
	var said log
	db := w.openOn(pool, w.client(w.redis.Addr()), said.option(), runtime.WithStaleIfDown(time.Hour))
	w.warmAll(db)
	link.Delay(time.Minute)
	w.exec(`UPDATE note SET rank = 99`)
	time.Sleep(promised)
	for start := time.Now(); time.Since(start) < 6*promised; {
		ctx, cancel := context.WithTimeout(t.Context(), promised/5)
		if note, err := db.Note.GetByID(ctx, 1); err == nil {
			t.Fatalf("after %v, it served %+v", time.Since(start), note)
		}
		cancel()
	}
	link.Cut()
	w.expectOff(db, &said, "note", "the journal is not being drained")
}

func TestFullPostgresIsNoOutage(t *testing.T) {
	w := newWorld(t, `CREATE ROLE crowded LOGIN; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO crowded;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO crowded; GRANT ALL ON ALL TABLES IN SCHEMA public TO crowded`)
	var said log
	db := w.openOn(testenv.Pool(t, strings.Replace(w.url, "postgres@", "crowded@", 1)), w.client(w.redis.Addr()), said.option(), runtime.WithStaleIfDown(time.Hour))
	w.warmAll(db)
	w.exec(`ALTER ROLE crowded CONNECTION LIMIT 0`)
	w.exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'crowded'`)
	w.expectOff(db, &said, "note", "too many connections")
	if note, err := db.Note.GetByID(t.Context(), 1); err == nil {
		t.Errorf("it served %+v", note)
	}
}

func TestCrashLosesCommitsThatWereCached(t *testing.T) {
	w, postgres := newWorldApart(t, "wal_writer_delay=10s", "bgwriter_lru_maxpages=0", "autovacuum=off")
	w.exec(`CHECKPOINT`)
	db := w.openOn(testenv.Pool(t, w.url+"&synchronous_commit=off"), w.client(w.redis.Addr()))
	w.warmAll(db)
	// The commit is lost unless the WAL happens to be written first.
	testenv.Eventually(t, "a commit is lost", func() bool {
		name := time.Now().String()
		testenv.Eventually(t, "a write succeeds", func() bool { return rename(t.Context(), db.Item, name) == nil })
		w.warm(func(ctx context.Context) { _, _ = db.Item.GetByID(ctx, 1) })
		w.check(postgres.Kill())
		w.check(postgres.Restart())
		var stored string
		w.pool.Reset()
		w.check(w.pool.QueryRow(t.Context(), `SELECT name FROM item WHERE id = 1`).Scan(&stored))
		testenv.Eventually(t, "the cache has PostgreSQL's row", func() bool {
			var item current.Item
			return w.cached(func(ctx context.Context) { item, _ = db.Item.GetByID(ctx, 1) }) && item.Name == stored
		})
		return stored != name
	})
}
