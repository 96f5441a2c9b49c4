package everyday

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/test/system/queries/everyday/sqlc"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// skewClock gives one database a clock that can be stopped, and sets it apart from this host's, and so from Redis's.
// The replacement of a built-in function counts only where it is inlined, so it can have no subquery of its own.
const skewClock = `
	CREATE TABLE clock AS SELECT interval '%s' AS skew, NULL::timestamptz AS stopped_at;
	CREATE FUNCTION stable_time() RETURNS timestamptz STABLE RETURN (SELECT coalesce(stopped_at, transaction_timestamp() + skew) FROM clock);
	CREATE FUNCTION volatile_time() RETURNS timestamptz RETURN (SELECT coalesce(stopped_at, statement_timestamp() + skew) FROM clock);
	CREATE OR REPLACE FUNCTION pg_catalog.now() RETURNS timestamptz STABLE RETURN stable_time();
	CREATE OR REPLACE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz RETURN volatile_time()`

// stopBeforeTheMoment stops the clock, and makes rows with which each probe changes its answer once
// that has run on for the given interval.
const stopBeforeTheMoment = `
	UPDATE clock SET stopped_at = now();
	SET TimeZone = 'Asia/Tokyo';
	CREATE TEMPORARY TABLE moment AS SELECT now() + interval '%s' AS at;
	INSERT INTO account (id, name) SELECT n, 'name' || n FROM generate_series(1, 9) AS n;
	INSERT INTO offer (id, account_id, starts_at, ends_at, closes)
	SELECT id, id, starts_at, ends_at, closes FROM moment, LATERAL (VALUES
		(1, at - interval '1 day', at, NULL::timestamp),
		(2, at, at + interval '1 day', NULL),
		(3, at - interval '3 days', NULL, NULL),
		(4, at - interval '48 hours', NULL, NULL),
		(5, NULL, at + interval '90 minutes', NULL),
		(6, NULL, NULL, at::timestamp),
		(7, '-infinity', 'infinity', 'infinity')) AS offers (id, starts_at, ends_at, closes);
	INSERT INTO session SELECT 1, 1, 'token', at FROM moment;
	INSERT INTO ticket SELECT 1, at FROM moment;
	INSERT INTO banner SELECT 1, at FROM moment;
	DELETE FROM hotrepo_journal`

// restartClock has the clock go on from where it stopped. Without the lock, it would
// seem to stand until the commit, and then to jump, which the runtime does not allow for.
func restartClock(t *testing.T, url string) {
	testenv.Exec(t, url,
		`DO $$ BEGIN ASSERT (SELECT now() = stopped_at AND clock_timestamp() = stopped_at FROM clock), 'the clock did not stop'; END $$`,
		`BEGIN; LOCK clock`,
		`UPDATE clock SET skew = stopped_at - statement_timestamp(), stopped_at = NULL; COMMIT`)
}

// Each probe reports whether its query's answer is the one from after the moment.
var probes = map[string]func(context.Context, *DB) bool{
	"a row that ends":   func(ctx context.Context, db *DB) bool { return len(must(db.Queries.Running(ctx, 1))) == 0 },
	"a row that begins": func(ctx context.Context, db *DB) bool { return len(must(db.Queries.Running(ctx, 2))) == 1 },
	"a traced absence": func(ctx context.Context, db *DB) bool {
		_, err := db.Queries.Begun(ctx, "name2")
		return !errors.Is(err, runtime.ErrNotFound)
	},
	"a filter that is on":     func(ctx context.Context, db *DB) bool { return must(db.Queries.Unended(ctx, new(int64(1)))) == 0 },
	"a filter that is off":    func(ctx context.Context, db *DB) bool { return must(db.Queries.Unended(ctx, nil)) == 3 },
	"days as an argument":     func(ctx context.Context, db *DB) bool { return must(db.Queries.Recent(ctx, RecentParams{3, 3})) == 0 },
	"an age":                  func(ctx context.Context, db *DB) bool { return must(db.Queries.Young(ctx, 4)) == 0 },
	"intervals on both sides": func(ctx context.Context, db *DB) bool { return must(db.Queries.Lasting(ctx, 5)) == 0 },
	"a time with no zone":     func(ctx context.Context, db *DB) bool { return must(db.Queries.Unclosed(ctx, 6)) == 0 },
	"a tier with max_stale":   func(ctx context.Context, db *DB) bool { return !must(db.Queries.Valid(ctx, 1)) },
	"a refreshed result":      func(ctx context.Context, db *DB) bool { return must(db.Queries.Banners(ctx)) == 0 },
	"a login":                 func(ctx context.Context, db *DB) bool { return whoIs(ctx, db, "token") == "" },
	"db.Conn": func(ctx context.Context, db *DB) bool {
		var count int64
		check(db.Conn().QueryRow(ctx, sqlc.Unended, int64(1)).Scan(&count))
		return count == 0
	},
}

func TestNothingIsServedPastItsMoment(t *testing.T) {
	t.Parallel()
	for _, skew := range []string{"1 hour", "-1 hour"} {
		t.Run(skew, func(t *testing.T) {
			t.Parallel()
			client := newRedis(t)
			url := template.Database(t) + "&timezone=Asia/Tokyo"
			// The runtime takes the clock to run between its readings, which are a second apart, so the moment is further off than that.
			testenv.Exec(t, url, fmt.Sprintf(skewClock, skew), fmt.Sprintf(stopBeforeTheMoment, "2 seconds"))
			processes := []*DB{open(t, testenv.Pool(t, url), client), open(t, testenv.Pool(t, url), client)}
			readBeforeTheMoment(t, processes)
			logLapse(t, url, client.Options().Addr, func() {
				restartClock(t, url)
				readAcrossTheMoment(t, processes)
			})
		})
	}
}

// logLapse calls f, and logs lapseMark if a server was silent meanwhile. The answers must be right
// all the same, but the cache may then have been out of use as the moment passed.
func logLapse(t *testing.T, url, addr string, f func()) {
	err := lapse.OfServers(func() error {
		f()
		return errors.New(lapseMark)
	}, url, addr)
	if errors.Is(err, lapse.Err) {
		t.Log(err)
	}
}

// readBeforeTheMoment runs the probes until each is cached, and each way to serve a result has been used.
func readBeforeTheMoment(t *testing.T, processes []*DB) {
	cached := map[string]bool{}
	sources := map[runtime.Source]bool{}
	probeUntil := func(what string, done func() bool) {
		testenv.Eventually(t, what, func() bool {
			probeAll(t, processes, func(name string, changed bool, source runtime.Source) {
				if changed {
					t.Fatalf("%s has changed before the moment", name)
				}
				cached[name] = true
				sources[source] = true
			})
			return done()
		})
	}
	probeUntil("each probe is cached", func() bool { return len(cached) == len(probes) })
	probeUntil("Redis and the local tier have served", func() bool { return sources[runtime.SourceCache] && sources[runtime.SourceLocal] })
	probeUntil("the tier with max_stale has served", func() bool { return sum(processes, "Valid").LocalHits > 0 })
	probeUntil("a result is refreshed", func() bool { return sum(processes, "Banners").Refreshes > 0 })
}

// sum adds up the local hits and the refreshes of one query.
func sum(processes []*DB, query string) (total runtime.ReadStats) {
	for _, db := range processes {
		stats := db.Stats().Queries[query]
		total.LocalHits += stats.LocalHits
		total.Refreshes += stats.Refreshes
	}
	return total
}

// readAcrossTheMoment runs the probes until each is cached again after the moment.
func readAcrossTheMoment(t *testing.T, processes []*DB) {
	cached := map[string]bool{}
	testenv.Eventually(t, "each probe is cached after the moment", func() bool {
		probeAll(t, processes, func(name string, changed bool, _ runtime.Source) {
			if changed {
				cached[name] = true
			}
		})
		return len(cached) == len(probes)
	})
}

// probeAll runs each probe in each process, and fails the test if an answer is stale. It passes on those that were cached.
func probeAll(t *testing.T, processes []*DB, onHit func(name string, changed bool, source runtime.Source)) {
	for name, probe := range probes {
		passed := probe(runtime.Bypass(t.Context()), processes[0])
		for _, db := range processes {
			var changed bool
			source := observed(t, func(ctx context.Context) { changed = probe(ctx, db) }).Source
			if passed && !changed {
				t.Fatalf("%s from %v: %s", staleMark, source, name)
			}
			if source != runtime.SourceDatabase {
				onHit(name, changed, source)
			}
		}
	}
}

func isTrue(t *testing.T, pool *pgxpool.Pool, sql string) func() bool {
	return func() (holds bool) {
		check(pool.QueryRow(t.Context(), sql).Scan(&holds))
		return holds
	}
}

// A load that began before the moment must not answer a call that began after it.
func TestSlowLoadIsNotSharedPastItsMoment(t *testing.T) {
	t.Parallel()
	lapse.Repeat(t, func() error {
		// In this mode a statement's transaction begins before it waits for a lock, whatever its connection has prepared.
		url := template.Database(t) + "&default_query_exec_mode=exec"
		testenv.Exec(t, url, fmt.Sprintf(skewClock, "0"), fmt.Sprintf(stopBeforeTheMoment, "0.5 seconds"))
		db := open(t, testenv.Pool(t, url), nil)
		warm(t, func(ctx context.Context) { must(db.Queries.Slow(ctx, 0)) })
		attempt := func() error { return joinAcrossTheMoment(t, db, url) }
		// A load can be joined only while its claim lasts.
		return lapse.OfWait(model.DefaultLockTTL, func() error { return lapse.OfTrust(attempt, db) })
	})
}

// joinAcrossTheMoment holds up one call's load until the moment has passed, and then makes a second call.
func joinAcrossTheMoment(t *testing.T, db *DB, url string) error {
	ctx := t.Context()
	pool := testenv.Pool(t, url)
	lock := must(pool.Begin(ctx))
	must(lock.Exec(ctx, "LOCK ticket"))

	var early, late int64
	var calls sync.WaitGroup
	calls.Go(func() { early = must(db.Queries.Slow(ctx, 1)) })
	testenv.Eventually(t, "the load waits", isTrue(t, pool, `SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'ticket'::regclass`))
	restartClock(t, url)
	testenv.Eventually(t, "the moment has passed", isTrue(t, pool, `SELECT ends_at < now() FROM offer WHERE id = 1`))
	calls.Go(func() { late = must(db.Queries.Slow(ctx, 1)) })
	testenv.Eventually(t, "the second call waits", func() bool {
		return db.Stats().Queries["Slow"].LockWaits > 0 ||
			isTrue(t, pool, `SELECT count(*) > 1 FROM pg_locks WHERE NOT granted AND relation = 'ticket'::regclass`)()
	})
	check(lock.Rollback(ctx))
	calls.Wait()
	if late != 0 {
		t.Fatalf("%s from a shared load", staleMark)
	}
	if early != 1 {
		t.Fatal("the first call did not get the answer from before the moment")
	}
	if db.Stats().Queries["Slow"].LockWaits == 0 {
		return errors.New("the second call did not join the load")
	}
	return nil
}

func TestMomentFollowsWrites(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db := open(t, testenv.Pool(t, template.Database(t)), newRedis(t))
	must(db.Ticket.Add(ctx, TicketAdd{ID: 1, EndsAt: time.Now().Add(time.Hour)}))
	must(db.Account.Add(ctx, AccountAdd{ID: 1}))
	must(db.Offer.Add(ctx, OfferAdd{ID: 1, AccountID: 1, EndsAt: new(time.Now().Add(time.Hour))}))
	unended := func(ctx context.Context) int64 { return must(db.Queries.Unended(ctx, new(int64(1)))) }
	warm(t, func(ctx context.Context) { unended(ctx) })

	soon := time.Now().Add(300 * time.Millisecond)
	must(db.Offer.Edit(ctx, 1, OfferEdit{EndsAt: runtime.Some(&soon)}))
	unended(ctx)
	time.Sleep(time.Until(soon))
	if unended(ctx) != 0 {
		t.Errorf("%s after the new moment", staleMark)
	}
}
