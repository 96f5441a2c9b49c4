package tenants

import (
	"context"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/test/system/tenants/named"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// In these tests, a migration leads a query to the function spy, which it did not call when it was proven.

const (
	oneTier   = `INSERT INTO tier VALUES (1, 'gold', 1, '2026-01-31')`
	widenRank = `ALTER TABLE tier ALTER rank TYPE bigint;`
	spies     = ` RETURNS text STABLE RETURN spy()::text;`
)

// A namedQuery is a query of named/queries.sql, and its method.
type namedQuery struct {
	name string
	run  func(*named.TenantDB) error
}

func queryOf[T any](name string, method func(named.Queries, context.Context) (T, error)) namedQuery {
	return namedQuery{name, func(db *named.TenantDB) error {
		_, err := method(db.Queries, ctx)
		return err
	}}
}

// runsTheSpy reports whether PostgreSQL calls spy for the query's SQL.
func (q namedQuery) runsTheSpy(t *testing.T, url string) bool {
	_, rest, _ := strings.Cut(testenv.ReadFile(t, "named/queries.sql"), "-- name: "+q.name+" :many")
	sql, _, _ := strings.Cut(rest, ";")
	_, err := testenv.Pool(t, url).Exec(ctx, sql)
	return err != nil && strings.Contains(err.Error(), "the spy ran")
}

func TestADetourIsNoticed(t *testing.T) {
	const rankAsNumeric = `ALTER TABLE tier ALTER rank TYPE numeric;`
	const rankAsInterval = `ALTER TABLE tier ALTER rank TYPE interval USING '1 day'`
	const checkedOwner = `INSERT INTO zone VALUES (1, 'eu'); ALTER TABLE zone ADD owner text; ALTER TYPE area ADD ATTRIBUTE owner known`
	const ownerAsText = `ALTER TYPE card ALTER ATTRIBUTE owner TYPE text`
	sorted := queryOf("Sorted", named.Queries.Sorted)
	hexed := queryOf("Hexed", named.Queries.Hexed)
	for name, test := range map[string]struct {
		query  namedQuery
		change string
	}{
		"a type that an operator gives":           {queryOf("Aged", named.Queries.Aged), `ALTER TABLE tier ALTER since TYPE timestamp`},
		"an operator of another operand's type":   {queryOf("Graded", named.Queries.Graded), `ALTER TABLE tier ALTER rank TYPE text`},
		"an overload's negator":                   {queryOf("Untied", named.Queries.Untied), widenRank},
		"a check of an overload's argument":       {queryOf("Repeated", named.Queries.Repeated), widenRank},
		"a check of the only function's argument": {queryOf("Scores", named.Queries.Scores), `ALTER TYPE score ALTER ATTRIBUTE points TYPE numeric`},
		"a row type of a table that is also read": {queryOf("Imported", named.Queries.Imported), rankAsInterval},
		"a materialized view made again": {
			queryOf("Ranks", named.Queries.Ranks),
			`DROP MATERIALIZED VIEW opening; ALTER TABLE zone ALTER id TYPE interval USING '1 day';
			INSERT INTO zone VALUES ('1 day', 'a'); CREATE MATERIALIZED VIEW opening AS SELECT id FROM zone`,
		},
		"a field that a harmless overload reads": {
			queryOf("Described", named.Queries.Described), widenRank + `ALTER TYPE parcel ALTER ATTRIBUTE weight TYPE interval`,
		},
		"an enum that becomes a domain": {
			queryOf("Graded", named.Queries.Graded),
			`ALTER TYPE grade RENAME TO former; CREATE DOMAIN grade AS text CHECK (spy());
			CREATE OPERATOR ## (LEFTARG = text, RIGHTARG = integer, FUNCTION = repeat)`,
		},
		"a hidden enum that becomes a domain": {
			queryOf("Sizes", named.Queries.Sizes), `DROP TYPE util.size; CREATE DOMAIN util.size AS interval`,
		},
		"an enum with a hidden namesake": {
			queryOf("BothGrades", named.Queries.BothGrades), `DROP TYPE grade CASCADE; CREATE DOMAIN grade AS text CHECK (spy())`,
		},
		"a domain that becomes an enum":     {sorted, `DROP DOMAIN mass; CREATE TYPE mass AS ENUM ()`},
		"a domain that becomes a range":     {sorted, `DROP DOMAIN mass; CREATE TYPE mass AS RANGE (SUBTYPE = integer)`},
		"a cast that did nothing":           {queryOf("Recast", named.Queries.Recast), ownerAsText},
		"a result that needed no cast":      {queryOf("Owners", named.Queries.Owners), ownerAsText},
		"an added field of a row":           {queryOf("AreaRows", named.Queries.AreaRows), checkedOwner},
		"an added field of a result":        {queryOf("Areas", named.Queries.Areas), checkedOwner},
		"an added column in a natural join": {queryOf("Joined", named.Queries.Joined), `ALTER TABLE tier ADD span numeric DEFAULT 1`},
		"an added column for a function":    {queryOf("Heights", named.Queries.Heights), `ALTER TABLE tier ADD height numeric DEFAULT 1`},
		"an added column for a row":         {queryOf("WeighedRows", named.Queries.WeighedRows), `ALTER TABLE tier ADD t numeric DEFAULT 1`},
		"an added column for a parameter":   {queryOf("WeighedBy", named.Queries.WeighedBy), `ALTER TABLE tier ADD n numeric DEFAULT 1`},
		"a column in the place of another": {
			queryOf("LastFields", named.Queries.LastFields), `ALTER TABLE tier DROP rank, DROP since, ADD views numeric DEFAULT 1`,
		},
		"a field that a harmless cast reads": {
			queryOf("Inks", named.Queries.Inks), `ALTER TABLE tier ALTER rank TYPE smallint; ALTER TYPE swatch ALTER ATTRIBUTE shade TYPE text`,
		},
		"a field's new type":         {queryOf("Parcels", named.Queries.Parcels), `ALTER TYPE parcel ALTER ATTRIBUTE weight TYPE interval`},
		"a domain over another type": {queryOf("Masses", named.Queries.Masses), `DROP DOMAIN mass; CREATE DOMAIN mass AS interval`},
		"an overload for a domain":   {hexed, rankAsNumeric + `CREATE DOMAIN amount AS numeric; CREATE FUNCTION to_hex(amount)` + spies},
		"an overload behind an implicit cast": {
			hexed, rankAsNumeric + `CREATE TYPE digit AS ENUM ('1'); CREATE CAST (numeric AS digit) WITH INOUT AS IMPLICIT;
			CREATE FUNCTION to_hex(digit)` + spies,
		},
		"an overload for a literal": {hexed, `CREATE FUNCTION abs(handle)` + spies},
		"a negator of a built-in operator": {
			queryOf("PlainTiers", named.Queries.PlainTiers),
			`CREATE FUNCTION lacks(text, text) RETURNS boolean STABLE RETURN spy();
			CREATE OPERATOR !^@ (LEFTARG = text, RIGHTARG = text, FUNCTION = lacks, NEGATOR = ^@)`,
		},
		"a function for a column of a whole row": {
			queryOf("SinceAndAll", named.Queries.SinceAndAll), `ALTER TABLE tier DROP since; CREATE FUNCTION since(tier)` + spies,
		},
	} {
		t.Run(name, func(t *testing.T) {
			url := namedDatabase(t, oneTier, test.change)
			if !test.query.runsTheSpy(t, url) {
				t.Fatal("the change is harmless")
			}
			err := test.query.run(openNamedAt(t, url).ForTenant("acme"))
			if !refusedFor(err, "") {
				t.Errorf("got %v", err)
			}
		})
	}
}

// Once rank is a bigint, Letters calls chr(bigint) and a cast. They read no table when it was proven.
func TestAnOverloadThatWasHarmlessIsWatched(t *testing.T) {
	letters := queryOf("Letters", named.Queries.Letters)
	for name, test := range map[string]struct{ thing, change string }{
		"the overload":         {"function chr", `CREATE OR REPLACE FUNCTION chr(bigint)` + spies},
		"what it calls":        {"function trimmed", `CREATE OR REPLACE FUNCTION trimmed(varchar)` + spies},
		"an overload of that":  {"overloads of", `CREATE FUNCTION btrim(varchar)` + spies},
		"a check that it runs": {"checks of handle", `ALTER DOMAIN handle ADD CHECK (spy())`},
		"a cast":               {"function is_set", `CREATE OR REPLACE FUNCTION is_set(bigint) RETURNS boolean STABLE RETURN spy()`},
	} {
		t.Run(name+", before the new type", func(t *testing.T) {
			url := namedDatabase(t, oneTier, test.change)
			acme := openNamedAt(t, url).ForTenant("acme")
			check(letters.run(acme))
			testenv.Exec(t, url, widenRank)
			testenv.Eventually(t, "it is refused", func() bool { return refusedFor(letters.run(acme), test.thing) })
			testenv.Exec(t, url, `ALTER TABLE tier ALTER rank TYPE integer`)
			check(letters.run(acme))
		})
		t.Run(name+", after the new type", func(t *testing.T) {
			url := namedDatabase(t, oneTier, widenRank)
			acme := openNamedAt(t, url).ForTenant("acme")
			check(letters.run(acme))
			testenv.Exec(t, url, test.change)
			if !letters.runsTheSpy(t, url) {
				t.Fatal("the change is harmless")
			}
			testenv.Eventually(t, "it is refused", func() bool { return refusedFor(letters.run(acme), test.thing) })
		})
	}
}

func TestACheckThatWasHarmlessIsWatched(t *testing.T) {
	const change = `CREATE OR REPLACE FUNCTION alike(text, text) RETURNS boolean STABLE RETURN spy();`
	nicknames := queryOf("Nicknames", named.Queries.Nicknames)
	check(nicknames.run(openNamed(t, change).ForTenant("acme")))
	err := nicknames.run(openNamed(t, change+widenRank).ForTenant("acme"))
	if !refusedFor(err, "function alike") {
		t.Errorf("got %v", err)
	}
}

func TestColumnsThatChangePlaces(t *testing.T) {
	for _, change := range []string{`ALTER TABLE tier DROP id CASCADE`, `ALTER TABLE tier DROP name; ALTER TABLE tier ADD name text`} {
		url := namedDatabase(t)
		acme := openNamedAt(t, url).ForTenant("acme")
		testenv.Exec(t, url, change)
		for _, query := range []namedQuery{queryOf("Listed", named.Queries.Listed), queryOf("ListedTiers", named.Queries.ListedTiers)} {
			testenv.Eventually(t, query.name+" is refused", func() bool { return refusedFor(query.run(acme), "order of tier") })
		}
	}
}

// Each migration changes a type, or comes near one of those above, and yet leads to nothing unproven.
func TestNoDetourIsImagined(t *testing.T) {
	const unrelatedCast = `CREATE TYPE mood AS ENUM ('calm');
		CREATE FUNCTION to_mood(varchar) RETURNS mood IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN ''calm''; END';
		CREATE CAST (varchar AS mood) WITH FUNCTION to_mood AS IMPLICIT;`
	helped := queryOf("Helped", named.Queries.Helped)
	whole := queryOf("SinceAndAll", named.Queries.SinceAndAll)
	for name, test := range map[string]struct {
		query  namedQuery
		change string
	}{
		"an unrelated cast":        {helped, unrelatedCast + widenRank},
		"an added column":          {whole, unrelatedCast + `ALTER TABLE tier ADD note integer`},
		"a whole row's helper":     {helped, `ALTER TABLE tier ADD note integer`},
		"an unused range, dropped": {helped, widenRank + `DROP TYPE stretch`},
		"a checked column of a whole row": {
			helped, `CREATE DOMAIN word AS text CHECK (alike(VALUE, VALUE)); ALTER TABLE tier ADD note word`,
		},
		"a checked column of a function's table": {queryOf("Zones", named.Queries.Zones), `ALTER TABLE zone ADD owner known`},
		"a check that reads no table":            {queryOf("Nicknames", named.Queries.Nicknames), widenRank},
		"an added column like an overload's":     {queryOf("WholeAndScaled", named.Queries.WholeAndScaled), `ALTER TABLE tier ADD views bigint`},
		"a renamed column of a whole row":        {queryOf("Namesakes", named.Queries.Namesakes), `ALTER TABLE tier RENAME since TO founded`},
		"a column after a star's":                {queryOf("ListedTiers", named.Queries.ListedTiers), `ALTER TABLE tier ADD note text`},
		"a hidden enum's namesake":               {queryOf("Sizes", named.Queries.Sizes), `CREATE DOMAIN size AS integer`},
		"a column after those listed":            {queryOf("Listed", named.Queries.Listed), `ALTER TABLE tier ADD note text`},
		"an unrelated cast, dropped":             {helped, widenRank + `DROP FUNCTION parcel_text CASCADE`},
		"a hidden domain's namesake":             {helped, `CREATE DOMAIN code AS integer`},
		"a domain's namesake":                    {helped, `CREATE DOMAIN util.slug AS varchar(9)`},
		"a column like a function":               {whole, `ALTER TABLE tier DROP rank; CREATE FUNCTION rank(text, text) RETURNS text RETURN ''`},
		"a domain made again alike":              {queryOf("Masses", named.Queries.Masses), `DROP DOMAIN mass; CREATE DOMAIN mass AS integer`},
	} {
		err := test.query.run(openNamed(t, oneTier, test.change).ForTenant("acme"))
		if err != nil {
			t.Errorf("after %s, got %v", name, err)
		}
	}
}
