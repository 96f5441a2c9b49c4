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
	"github.com/hotrepo/hotrepo/test/system/queries/everyday/sqlc"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// skewClock sets one database's clock apart from this host's, and so from Redis's.
const skewClock = `
	CREATE OR REPLACE FUNCTION pg_catalog.now() RETURNS timestamptz STABLE RETURN transaction_timestamp() + interval '%[1]s';
	CREATE OR REPLACE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz RETURN statement_timestamp() + interval '%[1]s'`

// changeAtOneMoment makes rows with which each probe changes its answer after the given number of seconds.
const changeAtOneMoment = `
	SET TimeZone = 'Asia/Tokyo';
	CREATE TEMPORARY TABLE moment AS SELECT now() + interval '%f seconds' AS at;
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
			var lead time.Duration
			lapse.Repeat(t, func() error {
				url := template.Database(t) + "&timezone=Asia/Tokyo"
				testenv.Exec(t, url, fmt.Sprintf(skewClock, skew))
				processes := []*DB{open(t, testenv.Pool(t, url), client), open(t, testenv.Pool(t, url), client)}
				for _, db := range processes {
					warm(t, func(ctx context.Context) { must(db.Queries.Running(ctx, 0)) })
				}
				lead += 2 * time.Second
				testenv.Exec(t, url, fmt.Sprintf(changeAtOneMoment, lead.Seconds()))
				return readAcrossTheMoment(t, processes)
			})
		})
	}
}

// readAcrossTheMoment runs each probe until it is cached again after the moment. The moment
// came too soon unless each was cached before it too, and both Redis and the local tier served some.
func readAcrossTheMoment(t *testing.T, processes []*DB) error {
	sources := map[runtime.Source]bool{}
	cachedBefore := map[string]bool{}
	cachedAfter := map[string]bool{}
	testenv.Eventually(t, "each probe is cached after the moment", func() bool {
		for name, probe := range probes {
			passed := probe(runtime.Bypass(t.Context()), processes[0])
			for _, db := range processes {
				var changed bool
				source := observed(t, func(ctx context.Context) { changed = probe(ctx, db) }).Source
				switch {
				case passed && !changed:
					t.Fatalf("%s from %v: %s", staleMark, source, name)
				case source == runtime.SourceDatabase:
				case changed:
					cachedAfter[name] = true
				default:
					cachedBefore[name] = true
					sources[source] = true
				}
			}
		}
		return len(cachedAfter) == len(probes)
	})
	if len(cachedBefore) < len(probes) || !sources[runtime.SourceCache] || !sources[runtime.SourceLocal] {
		return fmt.Errorf("%w: before the moment, only %v were cached, in %v", lapse.Err, cachedBefore, sources)
	}
	first := processes[0].Stats().Queries
	second := processes[1].Stats().Queries
	if first["Banners"].Refreshes+second["Banners"].Refreshes == 0 || first["Valid"].LocalHits+second["Valid"].LocalHits == 0 {
		return fmt.Errorf("%w: nothing was refreshed, or the tier with max_stale was not used", lapse.Err)
	}
	return nil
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
	ctx := t.Context()
	lead := 250 * time.Millisecond
	lapse.Repeat(t, func() error {
		url := template.Database(t)
		pool := testenv.Pool(t, url)
		db := open(t, testenv.Pool(t, url), nil)
		warm(t, func(ctx context.Context) { must(db.Queries.Slow(ctx, 0)) })
		lead *= 2
		testenv.Exec(t, url, fmt.Sprintf(changeAtOneMoment, lead.Seconds()))
		lock := must(pool.Begin(ctx))
		must(lock.Exec(ctx, "LOCK ticket"))

		var early, late int64
		var calls sync.WaitGroup
		calls.Go(func() { early = must(db.Queries.Slow(ctx, 1)) })
		testenv.Eventually(t, "the load waits", isTrue(t, pool, `SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'ticket'::regclass`))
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
		if early != 1 || db.Stats().Queries["Slow"].LockWaits == 0 {
			return fmt.Errorf("%w: the second call did not join a load from before the moment", lapse.Err)
		}
		return nil
	})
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
