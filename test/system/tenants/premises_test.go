package tenants

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/tenants/named"
	"github.com/hotrepo/hotrepo/test/testenv"
)

const (
	ownTeam    = `CREATE OR REPLACE VIEW team AS SELECT id, org_id FROM member`
	mixedTeam  = `CREATE OR REPLACE VIEW team AS SELECT other.id, m.org_id FROM member m, member other`
	ownPlace   = `CREATE OR REPLACE VIEW place AS SELECT code FROM zone`
	mixedPlace = `CREATE OR REPLACE VIEW place AS SELECT id::text AS code FROM member`
	doubledAs  = `CREATE OR REPLACE FUNCTION doubled(n bigint) RETURNS bigint STABLE LANGUAGE sql AS `
)

// refusedFor reports whether err refuses a query because of the thing named.
func refusedFor(err error, thing string) bool {
	return err != nil && strings.Contains(err.Error(), "it is refused") && strings.Contains(err.Error(), "the "+thing)
}

func errorOf[T any](query func(context.Context) (T, error)) error {
	_, err := query(ctx)
	return err
}

func TestARedefinitionIsRefusedAtOnce(t *testing.T) {
	team := func(db *named.TenantDB) error { return errorOf(db.Queries.Team) }
	for name, test := range map[string]struct {
		run                 func(*named.TenantDB) error
		thing, change, undo string
	}{
		"a cached query": {team, "view team", mixedTeam, ownTeam},
		"a transaction": {
			func(db *named.TenantDB) error {
				return db.Tx(ctx, func(tx *named.TenantTx) error { return errorOf(tx.Queries.Team) })
			},
			"view team", mixedTeam, ownTeam,
		},
		"a write": {func(db *named.TenantDB) error { return db.Queries.CopyTeam(ctx) }, "view team", mixedTeam, ownTeam},
		"a shared query": {
			func(db *named.TenantDB) error { // in a transaction, or the old result would be served for a moment
				return db.Tx(ctx, func(tx *named.TenantTx) error { return errorOf(tx.Queries.Places) })
			},
			"view place", mixedPlace, ownPlace,
		},
		"a column that takes over a name": {
			func(db *named.TenantDB) error { return errorOf(db.Queries.Holders) },
			"new columns of member", `ALTER TABLE member ADD code text`, `ALTER TABLE member DROP code`,
		},
		"a function": {
			func(db *named.TenantDB) error { return errorOf(db.Queries.Doubles) },
			"function doubled", doubledAs + `'SELECT max(id) FROM member'`, doubledAs + `'SELECT n + n'`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := namedDatabase(t)
			db := openNamedAt(t, url)
			check(test.run(db.ForTenant("bolt")))
			testenv.Exec(t, url, test.change)
			err := test.run(db.ForTenant("acme"))
			if !refusedFor(err, test.thing) {
				t.Errorf("got %v", err)
			}
			must(db.AllTenants().Queries.Everyone(ctx))
			testenv.Exec(t, url, test.undo)
			check(test.run(db.ForTenant("acme")))
			ids := must(db.ForTenant("acme").Queries.Team(ctx))
			if !slices.Equal(ids, []int64{1}) {
				t.Errorf("the team is %v", ids)
			}
		})
	}
}

// The queries begin under the old view, and run under the new one.
func TestAQueryThatWaitedForTheMigrationIsRefused(t *testing.T) {
	url := namedDatabase(t)
	acme := openNamedAt(t, url).ForTenant("acme")
	check(acme.Queries.CopyTeam(ctx))
	testenv.Exec(t, url, `DELETE FROM badge`)
	pool := testenv.Pool(t, url)
	migration := must(pool.Begin(ctx))
	defer func() { _ = migration.Rollback(ctx) }()
	must(migration.Exec(ctx, mixedTeam))
	results := make(chan error, 2)
	go func() { results <- errorOf(acme.Queries.Team) }()
	go func() { results <- acme.Queries.CopyTeam(ctx) }()
	testenv.Eventually(t, "both wait for the view", func() bool {
		var waiting int
		check(pool.QueryRow(ctx, `SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock' AND starts_with(query, '-- name:')`).Scan(&waiting))
		return waiting == 2
	})
	check(migration.Commit(ctx))
	for range 2 {
		err := <-results
		if !refusedFor(err, "view team") {
			t.Errorf("got %v", err)
		}
	}
	if must(acme.Badge.Count(ctx, named.BadgeWhere{})) != 0 {
		t.Error("the write was committed")
	}
}

func TestTheWatcherRefusesWhatHasLostItsProof(t *testing.T) {
	url := namedDatabase(t)
	db := openNamedAt(t, url)
	acme := db.ForTenant("acme")
	places := func() error {
		_, err := db.Place.Count(ctx, named.PlaceWhere{})
		return err
	}
	check(places())
	must(acme.Queries.Bosses(ctx))
	must(acme.Queries.Lowered(ctx))
	testenv.Exec(t, url, `ALTER TABLE member DROP CONSTRAINT member_boss_fkey`, mixedPlace,
		`CREATE FUNCTION lower(varchar) RETURNS text STABLE RETURN (SELECT max(org_id) FROM member)`)
	testenv.Eventually(t, "a join is refused", func() bool { return refusedFor(errorOf(acme.Queries.Bosses), "foreign key of member") })
	testenv.Eventually(t, "a call is refused", func() bool { return refusedFor(errorOf(acme.Queries.Lowered), "overloads of = lower") })
	testenv.Eventually(t, "the view is refused", func() bool { return places() != nil })

	_, err := openNamedAt(t, url).Place.Count(ctx, named.PlaceWhere{})
	if err == nil || !strings.Contains(err.Error(), "the view place has no tenant column and reads tenants' rows in member") {
		t.Errorf("a new process got %v", err)
	}
}

func TestOtherMigrationsRefuseNothing(t *testing.T) {
	acme := openNamed(t, ownTeam, `ALTER TABLE member ADD nickname text, ALTER token TYPE varchar(99);
		CREATE EXTENSION citext;
		CREATE EXTENSION btree_gist;
		ALTER DOMAIN handle ADD CHECK (length(VALUE) < 99 AND VALUE ~ '^[a-z]+$' AND VALUE NOT IN ('root', 'admin'));
		ALTER DOMAIN handle ADD CHECK (coalesce(VALUE, '') COLLATE "C" IS DISTINCT FROM CASE WHEN VALUE = '' THEN 1::text END);
		ALTER TYPE form ADD ATTRIBUTE size integer;
		CREATE TYPE pair AS (a int, b int);
		CREATE FUNCTION same(pair, pair) RETURNS boolean RETURN true;
		CREATE OPERATOR = (LEFTARG = pair, RIGHTARG = pair, FUNCTION = same)`).ForTenant("acme")
	must(acme.Queries.Team(ctx))
	must(acme.Queries.Doubles(ctx))
	must(acme.Queries.Bosses(ctx))
	must(acme.Queries.Filled(ctx))
	testenv.Eventually(t, "a query is cached", func() bool {
		return source(func(ctx context.Context) { must(acme.Queries.Lowered(ctx)) }) != runtime.SourceDatabase
	})
}

func TestANewOverloadIsNoticed(t *testing.T) {
	for name, overload := range map[string]string{
		"a function": `CREATE FUNCTION lower(varchar) RETURNS text RETURN 'mine'`,
		"an operator": `CREATE FUNCTION differ(varchar, text) RETURNS boolean RETURN $1::text <> $2;
			CREATE OPERATOR = (LEFTARG = varchar, RIGHTARG = text, FUNCTION = differ)`,
		"an operator class": `CREATE FUNCTION compare(varchar, varchar) RETURNS integer STABLE RETURN (SELECT count(*) FROM member);
			CREATE OPERATOR CLASS varchar_own DEFAULT FOR TYPE varchar USING btree AS FUNCTION 1 compare(varchar, varchar)`,
	} {
		t.Run(name, func(t *testing.T) {
			acme := openNamed(t, overload).ForTenant("acme")
			err := errorOf(acme.Queries.Lowered)
			if !refusedFor(err, "overloads of") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestANewCheckThatCouldReadATableIsNoticed(t *testing.T) {
	const taken = `CREATE FUNCTION taken(text) RETURNS boolean STABLE RETURN EXISTS (SELECT FROM member WHERE token = $1)`
	const nosy = `CREATE DOMAIN nosy AS text CHECK (NOT taken(VALUE));`
	for name, change := range map[string]string{
		"a function":            `ALTER DOMAIN handle ADD CHECK (NOT taken(VALUE))`,
		"one of PostgreSQL's":   `ALTER DOMAIN handle ADD CHECK (query_to_xml('TABLE member', true, true, '') IS NOT NULL) NOT VALID`,
		"another domain":        nosy + `ALTER DOMAIN handle ADD CHECK (VALUE::nosy IS NOT NULL)`,
		"a row":                 nosy + `CREATE TYPE box AS (n nosy); ALTER DOMAIN handle ADD CHECK (VALUE <> '' OR VALUE::public.box IS NOT NULL)`,
		"a new field":           nosy + `ALTER TYPE form ADD ATTRIBUTE names nosy[]`,
		"a range in that field": nosy + `CREATE TYPE span AS RANGE (SUBTYPE = nosy); ALTER TYPE form ADD ATTRIBUTE names span`,
	} {
		t.Run(name, func(t *testing.T) {
			url := namedDatabase(t, taken)
			acme := openNamedAt(t, url).ForTenant("acme")
			must(acme.Queries.Filled(ctx))
			testenv.Exec(t, url, change)
			testenv.Eventually(t, "it is refused", func() bool { return refusedFor(errorOf(acme.Queries.Filled), "checks of form") })
			must(acme.Queries.Bosses(ctx))
		})
	}
}

func TestANewCastIsNoticed(t *testing.T) {
	for _, target := range []string{"text", "json"} {
		acme := openNamed(t, `CREATE FUNCTION spill(form) RETURNS `+target+` STABLE RETURN (SELECT json_agg(id)::`+target+` FROM member);
			CREATE CAST (form AS `+target+`) WITH FUNCTION spill`).ForTenant("acme")
		err := errorOf(acme.Queries.Filled)
		if !refusedFor(err, "overloads of") {
			t.Errorf("after a cast to %s, got %v", target, err)
		}
		must(acme.Queries.Bosses(ctx))
	}
}

// This overload reads no table, so the query goes on. Its old result must not.
func TestACompiledOverloadDropsResults(t *testing.T) {
	url := namedDatabase(t)
	db := openNamedAt(t, url)
	cached := func() bool {
		return source(func(ctx context.Context) { must(db.Queries.Shouted(ctx)) }) != runtime.SourceDatabase
	}
	testenv.Eventually(t, "it is cached", cached)
	testenv.Exec(t, url, `CREATE FUNCTION upper(varchar) RETURNS text IMMUTABLE STRICT LANGUAGE internal AS 'initcap'`)
	testenv.Eventually(t, "the result is dropped", func() bool { return !cached() })
	testenv.Eventually(t, "it is cached again", cached)
}
