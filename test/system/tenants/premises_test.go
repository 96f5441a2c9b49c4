package tenants

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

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
		"a query that fails, and could quote a row": {
			func(db *named.TenantDB) error { return errorOf(db.Queries.Doubles) },
			"function doubled", doubledAs + `'SELECT max(token)::bigint FROM member'`, doubledAs + `'SELECT n + n'`,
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
		CREATE EXTENSION intarray;
		CREATE SCHEMA aside;
		CREATE FUNCTION aside.unaccent(text) RETURNS text RETURN '';
		CREATE TYPE mood AS ENUM ('calm');
		CREATE FUNCTION is_mood(mood, text) RETURNS boolean RETURN $1::text = $2;
		CREATE OPERATOR = (LEFTARG = mood, RIGHTARG = text, FUNCTION = is_mood);
		ALTER DOMAIN handle ADD CHECK (length(VALUE) < 99 AND VALUE ~ '^[a-z]+$' AND VALUE NOT IN ('root', 'admin'));
		ALTER DOMAIN handle ADD CHECK (coalesce(VALUE, '') COLLATE "C" IS DISTINCT FROM CASE WHEN VALUE = '' THEN 1::text END);
		ALTER TYPE form ADD ATTRIBUTE size integer;
		CREATE FUNCTION is_email(text) RETURNS boolean RETURN $1 LIKE '%@%';
		CREATE DOMAIN email AS text CHECK (is_email(VALUE));
		ALTER TABLE tier ADD contact email;
		CREATE TYPE pair AS (a int, b int);
		CREATE FUNCTION same(pair, pair) RETURNS boolean RETURN true;
		CREATE OPERATOR = (LEFTARG = pair, RIGHTARG = pair, FUNCTION = same)`).ForTenant("acme")
	must(acme.Queries.Team(ctx))
	must(acme.Queries.Doubles(ctx))
	must(acme.Queries.Bosses(ctx))
	must(acme.Queries.Filled(ctx))
	must(acme.Queries.Replaced(ctx))
	must(acme.Queries.WholeTiers(ctx))
	testenv.Eventually(t, "a query is cached", func() bool {
		return source(func(ctx context.Context) { must(acme.Queries.Lowered(ctx)) }) != runtime.SourceDatabase
	})
}

func TestANewOverloadIsNoticed(t *testing.T) {
	for name, overload := range map[string]string{
		"a function": `CREATE FUNCTION lower(varchar) RETURNS text RETURN 'mine'`,
		"an operator": `CREATE FUNCTION differ(varchar, text) RETURNS boolean RETURN $1::text <> $2;
			CREATE OPERATOR = (LEFTARG = varchar, RIGHTARG = text, FUNCTION = differ)`,
		"an operator that takes a new type too": `CREATE TYPE pair AS (a int, b int);
			CREATE FUNCTION differ(varchar, pair) RETURNS boolean RETURN true;
			CREATE OPERATOR = (LEFTARG = varchar, RIGHTARG = pair, FUNCTION = differ)`,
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

func TestWhatStandsInForACompiledFunctionIsNoticed(t *testing.T) {
	const reads = ` STABLE RETURN (SELECT count(*) FROM member);`
	lastName := func(db *named.TenantDB) error { return errorOf(db.Queries.LastName) }
	for name, test := range map[string]struct {
		change string
		run    func(*named.TenantDB) error
	}{
		"a shim":        {`DROP EXTENSION pg_trgm; CREATE FUNCTION similarity(text, text) RETURNS real` + reads, lastName},
		"a replacement": {`CREATE OR REPLACE FUNCTION similarity(text, text) RETURNS real` + reads, lastName},
		"an aggregate": {
			`CREATE FUNCTION step(text, varchar) RETURNS text` + reads + `CREATE AGGREGATE max(varchar) (SFUNC = step, STYPE = text)`, lastName,
		},
		"an overload in another schema": {
			`CREATE FUNCTION util.soundex(varchar) RETURNS text` + reads,
			func(db *named.TenantDB) error { return errorOf(db.Queries.Qualified) },
		},
	} {
		err := test.run(openNamed(t, test.change).ForTenant("acme"))
		if !refusedFor(err, "overloads of") {
			t.Errorf("after %s, got %v", name, err)
		}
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

func TestANewTypeThatBringsCodeIsNoticed(t *testing.T) {
	const reads = ` RETURNS boolean STABLE RETURN EXISTS (SELECT FROM member);`
	const nosy = `CREATE FUNCTION taken(text)` + reads + `CREATE DOMAIN nosy AS text CHECK (NOT taken(VALUE));`
	const plain = `CREATE DOMAIN label AS text;`
	const retype = `ALTER TABLE tier ALTER name TYPE label`
	tiers := func(db *named.TenantDB) error { return errorOf(db.Queries.Tiers) }
	for name, test := range map[string]struct {
		before, change string
		run            func(*named.TenantDB) error
	}{
		"a check":                 {nosy, `ALTER TABLE tier ALTER name TYPE nosy`, tiers},
		"a check of another type": {nosy + `CREATE DOMAIN label AS nosy`, retype, tiers},
		"an operator": {
			plain + `CREATE FUNCTION same(label, label)` + reads + `CREATE OPERATOR = (LEFTARG = label, RIGHTARG = label, FUNCTION = same)`, retype, tiers,
		},
		"an operator of its arrays": {
			`CREATE TYPE label AS ENUM ('gold', 'x');
			CREATE FUNCTION joined(label[], label[]) RETURNS label[] STABLE RETURN ARRAY(SELECT token::label FROM member);
			CREATE OPERATOR || (LEFTARG = label[], RIGHTARG = label[], FUNCTION = joined)`,
			retype + ` USING name::label`, tiers,
		},
		"an operator class": {
			plain + `CREATE FUNCTION compare(label, label) RETURNS integer STABLE RETURN (SELECT count(*) FROM member);
			CREATE OPERATOR CLASS label_own FOR TYPE label USING btree AS FUNCTION 1 compare(label, label)`, retype, tiers,
		},
		"an overload that the proof saw unused": {
			``, `ALTER TABLE tier ALTER rank TYPE bigint`, func(db *named.TenantDB) error { return errorOf(db.Queries.Scaled) },
		},
		"such an overload in another schema": {
			``, `ALTER TABLE tier ALTER rank TYPE bigint`, func(db *named.TenantDB) error { return errorOf(db.Queries.Qualified) },
		},
		"a cast on assignment": {
			`CREATE TYPE label AS ENUM ('a'); CREATE FUNCTION labelled(text) RETURNS label STABLE RETURN (SELECT max(token)::label FROM member);
			CREATE CAST (text AS label) WITH FUNCTION labelled AS ASSIGNMENT`,
			`ALTER TABLE badge ALTER note TYPE label USING NULL`,
			func(db *named.TenantDB) error { return db.Queries.ClearNotes(ctx) },
		},
		"a new column of a whole row": {
			`CREATE TYPE label AS ENUM ('a'); CREATE FUNCTION spill(label) RETURNS json STABLE RETURN (SELECT json_agg(id) FROM member);
			CREATE CAST (label AS json) WITH FUNCTION spill`,
			`ALTER TABLE tier ADD label label`,
			func(db *named.TenantDB) error { return errorOf(db.Queries.WholeTiers) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := namedDatabase(t, test.before)
			acme := openNamedAt(t, url).ForTenant("acme")
			check(test.run(acme))
			testenv.Exec(t, url, test.change)
			testenv.Eventually(t, "it is refused", func() bool { return refusedFor(test.run(acme), "columns of") })
			must(acme.Queries.Bosses(ctx))
		})
	}
}

func TestOtherNewTypesRefuseNothing(t *testing.T) {
	const shown = `CREATE FUNCTION shown(label) RETURNS text RETURN (SELECT max(token) FROM member);`
	const retype = `ALTER TABLE tier ALTER name TYPE label USING name::label`
	for name, change := range map[string]string{
		"wider":    `ALTER TABLE tier ALTER name TYPE varchar, ALTER rank TYPE bigint`,
		"citext":   `CREATE EXTENSION citext; ALTER TABLE tier ALTER name TYPE citext`,
		"a domain": `CREATE DOMAIN label AS text CHECK (VALUE <> '');` + shown + retype,
		"an enum":  `CREATE TYPE label AS ENUM ('gold');` + shown + retype,
	} {
		acme := openNamed(t, change).ForTenant("acme")
		err := errorOf(acme.Queries.Replaced)
		if err != nil {
			t.Errorf("with %s, got %v", name, err)
		}
	}
}

func TestWhatTakesOverANameIsNoticed(t *testing.T) {
	for name, change := range map[string]string{
		"a view":     `ALTER TABLE tier RENAME TO former; CREATE VIEW tier AS SELECT id, token AS name FROM member`,
		"a function": `ALTER TABLE tier DROP name CASCADE; CREATE FUNCTION name(tier) RETURNS text RETURN (SELECT max(token) FROM member)`,
	} {
		t.Run(name, func(t *testing.T) {
			url := namedDatabase(t)
			acme := openNamedAt(t, url).ForTenant("acme")
			must(acme.Queries.TierNames(ctx))
			testenv.Exec(t, url, change)
			testenv.Eventually(t, "it is refused", func() bool { return refusedFor(errorOf(acme.Queries.TierNames), "columns of tier") })
		})
	}
}

const anyCase = `CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);`

func TestAJoinThatBecomesInexactIsRefused(t *testing.T) {
	must(openNamed(t, `ALTER TABLE remark ALTER badge TYPE text`).ForTenant("acme").Queries.Remarked(ctx))
	for _, change := range []string{
		anyCase + `ALTER TABLE remark DROP CONSTRAINT remark_badge_fkey; ALTER TABLE award DROP CONSTRAINT award_badge_fkey;
			ALTER TABLE badge ALTER code TYPE varchar(8) COLLATE any_case; ALTER TABLE remark ALTER badge TYPE varchar(8) COLLATE any_case,
			ADD FOREIGN KEY (badge) REFERENCES badge`,
		`ALTER TABLE remark ALTER badge TYPE char(8)`,
	} {
		err := errorOf(openNamed(t, change).ForTenant("acme").Queries.Remarked)
		if !refusedFor(err, "foreign key of remark") {
			t.Errorf("after %s, got %v", change, err)
		}
	}
}

func TestATenantColumnThatBecomesInexactIsRefused(t *testing.T) {
	for _, inexact := range []string{"citext", "text COLLATE any_case", "char(5)"} {
		db := openNamed(t, anyCase+`CREATE EXTENSION citext; INSERT INTO badge VALUES ('a', 'ACME');
			ALTER TABLE badge ALTER org_id TYPE `+inexact)
		acme := db.ForTenant("acme")
		_, counting := acme.Badge.Count(ctx, named.BadgeWhere{})
		for _, err := range []error{counting, errorOf(acme.Queries.Holders), acme.Queries.ClearNotes(ctx), acme.Badge.Remove(ctx, "a")} {
			if err == nil || !strings.Contains(err.Error(), "may take two tenants for one") {
				t.Errorf("with %s, got %v", inexact, err)
			}
		}
		must(db.AllTenants().Badge.Count(ctx, named.BadgeWhere{}))
	}
}

func TestAWarmTableIsRefusedOnceItsTenantColumnIsInexact(t *testing.T) {
	url := namedDatabase(t)
	acme := openNamedAt(t, url).ForTenant("acme")
	testenv.Eventually(t, "the count is cached", func() bool {
		return source(func(ctx context.Context) { must(acme.Member.Count(ctx, named.MemberWhere{})) }) != runtime.SourceDatabase
	})
	testenv.Exec(t, url, `DROP VIEW team; ALTER TABLE member ALTER org_id TYPE char(4)`)
	testenv.Eventually(t, "it is refused", func() bool {
		_, err := acme.Member.Count(ctx, named.MemberWhere{})
		return err != nil && strings.Contains(err.Error(), "may take two tenants for one")
	})
}

func TestAFailureKeepsItsCodeWhileThePremisesCannotBeRead(t *testing.T) {
	url := namedDatabase(t)
	acme := openNamedAt(t, url+"&lock_timeout=50ms").ForTenant("acme")
	migration := must(testenv.Pool(t, url).Begin(ctx))
	defer func() { _ = migration.Rollback(ctx) }()
	must(migration.Exec(ctx, `LOCK member`))
	const lockNotAvailable = "55P03"
	err := errorOf(acme.Queries.Team)
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || pgErr.Code != lockNotAvailable {
		t.Errorf("got %v", err)
	}
}

func TestANewNegatorIsNoticed(t *testing.T) {
	url := namedDatabase(t)
	acme := openNamedAt(t, url).ForTenant("acme")
	must(acme.Queries.Unlike(ctx))
	testenv.Exec(t, url, `CREATE FUNCTION unlike(text, text) RETURNS boolean STABLE RETURN EXISTS (SELECT FROM member WHERE token = $2);
		CREATE OPERATOR !~= (LEFTARG = text, RIGHTARG = text, FUNCTION = unlike, NEGATOR = ~=)`)
	err := errorOf(acme.Queries.Unlike)
	if !refusedFor(err, "function alike") {
		t.Errorf("got %v", err)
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
