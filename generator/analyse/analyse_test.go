package analyse_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/generator/analyse"
	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/generator/queryfile"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// ask analyses a file against the tables of testdata.
func ask(t *testing.T, file string) (*lock.File, error) {
	t.Helper()
	s, err := schema.Read("testdata/hotrepo.yaml")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgx.Connect(t.Context(), testenv.Database(t, string(ddl.Tables(s)), testenv.ReadFile(t, "testdata/more.sql")))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	s.QueryPaths = []schema.Path{{Path: filepath.Join(t.TempDir(), "q.sql")}}
	testenv.WriteFile(t, s.QueryPaths[0].Path, file)
	sources, err := queryfile.Read(s)
	if err != nil {
		t.Fatal(err)
	}
	return analyse.Queries(t.Context(), conn, s, sources, nil)
}

// expect takes statements, each followed by a line with => and what summary should say of it.
func expect(t *testing.T, summary func(*lock.Query) []string, cases string) {
	t.Helper()
	t.Parallel()
	var file string
	var statements, wanted []string
	for rest, ok := cases, true; ok; {
		var sql, want string
		if sql, rest, ok = strings.Cut(rest, "=>"); ok {
			want, rest, _ = strings.Cut(rest, "\n")
			command := map[bool]string{true: ":many", false: ":exec"}[!strings.Contains(sql, "/* exec */")]
			file += fmt.Sprintf("-- name: Q%d %s\n%s;\n", len(wanted), command, sql)
			statements, wanted = append(statements, strings.TrimSpace(sql)), append(wanted, strings.TrimSpace(want))
		}
	}
	f, err := ask(t, file)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range wanted {
		if got := strings.Join(summary(f.Queries[fmt.Sprint("Q", i)]), "; "); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", statements[i], got, want)
		}
	}
}

func results(q *lock.Query) (all []string) {
	for _, v := range slices.Concat(q.Params, q.Results) {
		text := strings.TrimSpace(v.Name + " " + v.Type + map[bool]string{true: "?"}[v.Nullable])
		if v.Column != "" {
			text += " as " + v.Column
		} else if v.Type == "" {
			text = "row " + text
		}
		if v.Order != nil {
			text += fmt.Sprint(" in order ", v.Order)
		}
		if v.Checked != nil {
			text += fmt.Sprint(" by key ", v.Checked)
		}
		all = append(all, text)
	}
	return all
}

func TestRows(t *testing.T) {
	expect(t, results, `
		SELECT * FROM usr ORDER BY name => row usr by key [id name]
		SELECT b, a FROM pair => row pair in order [b a] by key [a b]
		TABLE pair => row pair by key [a b]
		SELECT * FROM post => row post by key [id]
		SELECT * FROM post ORDER BY 2 => row post in order [id org author editor parent at extra] by key [id org]
		WITH page AS (SELECT * FROM usr ORDER BY org LIMIT 2) SELECT * FROM page => row usr by key [id org]
		SELECT DISTINCT * FROM link => row link by key [id a b]
		SELECT * FROM pair UNION SELECT * FROM pair => row pair
		SELECT x.a, y.b FROM pair x, pair y => row pair
		SELECT e.* FROM pair x, LATERAL (SELECT x.a, y.b FROM pair y) e => row pair
		SELECT e.* FROM pair x, LATERAL (SELECT y.a, x.b FROM pair y) e => row pair
		SELECT e.* FROM (pair x JOIN usr ON true) j, LATERAL (SELECT j.a, y.b FROM pair y) e => row pair
		SELECT e.* FROM pair x, LATERAL (WITH c AS (SELECT x.a, y.b FROM pair y) TABLE c) e => row pair
		SELECT e.* FROM pair x, LATERAL (SELECT x.a, x.b) e => row pair by key [a b]
		SELECT sqlc.embed(p), sqlc.embed(u), length(u.bio) FROM post p LEFT JOIN usr u ON u.id = p.editor => row post by key [id editor]; row usr ? by key [id bio]; length integer?
		SELECT sqlc.embed(pair), 1 AS n FROM pair UNION ALL SELECT sqlc.embed(pair), 2 FROM pair => row pair; n integer
		DELETE FROM link RETURNING * => row link

		SELECT pair.* FROM link LEFT JOIN pair USING (a) => a integer? as a; b bpchar? as b
		SELECT a AS x, b FROM pair => x integer as a; b bpchar as b
		SELECT * FROM (SELECT *, 1 AS n FROM pair) s => a integer as a; b bpchar as b; n integer
		SELECT * FROM part => id integer as id
	`)
}

func TestStars(t *testing.T) {
	expect(t, func(q *lock.Query) []string { return q.Stars }, `
		SELECT p.*, * FROM pair p => p.a, p.b; "p".a, "p".b
		SELECT * FROM pair FULL JOIN link USING (a, b) => "a", "b", "link".id
		SELECT * FROM (SELECT 1 AS "A b", 2 AS "select") s => "s"."A b", "s".select
		SELECT * FROM (SELECT 1 AS x, 2 AS x) s =>
		SELECT * FROM pair UNION (SELECT p.* FROM pair p LIMIT 1) UNION VALUES (1, 'a') => "pair".a, "pair".b; p.a, p.b
		SELECT * FROM pair UNION TABLE pair =>
	`)
}

func TestTypes(t *testing.T) {
	expect(t, results, `
		SELECT 1::positive, '{1}'::positive[], 'red'::colour, ARRAY['calm'::mood], 'x', ROW(1), 'a'::"char" => positive integer; positive integer[]; colour "colour"; array "mood"[]; column_5 text; row "record"; char "char"
		SELECT name FROM named WHERE id IN ($1, $2) LIMIT $3 OFFSET $4 => id bigint as id; id bigint as id; limit bigint; offset bigint; name varchar as name
		SELECT 1 AS n FROM usr WHERE bio = $1 AND bio IS DISTINCT FROM $2 AND name LIKE $3 AND lower($4) = $5 => bio text as bio; bio text? as bio; name text; lower text; column_5 text; n integer
		SELECT 1 AS n FROM post WHERE (at, id) < ($1, $2) AND org = ANY($3) => at timestamptz as at; id bigint as id; org integer[] as org; n integer
		INSERT INTO usr VALUES ($1, 1, $2, $3, $4), (2, 1, $2, $5, 'calm') /* exec */ => id bigint as id; name varchar as name; bio text? as bio; mood "mood" as mood; bio text? as bio
		SELECT 1 AS n FROM usr WHERE @ids::bigint[] IS NULL OR id = ANY(@ids) OR @k::int IS NULL => ids bigint[]? as id; k integer?; n integer
		UPDATE usr SET name = coalesce(sqlc.narg(n), name), bio = @b /* exec */ => n varchar? as name; b text? as bio
	`)
}

func TestNulls(t *testing.T) {
	nullable := func(q *lock.Query) (names []string) {
		for _, v := range q.Results {
			if v.Nullable {
				names = append(names, v.Name)
			}
		}
		return names
	}
	expect(t, nullable, `
		SELECT u.id AS a, p.id AS b FROM usr u LEFT JOIN post p ON true => b
		SELECT u.id AS a, p.id AS b, l.id AS c FROM (usr u JOIN post p ON true) RIGHT JOIN link l ON true => a; b
		SELECT s.n FROM usr LEFT JOIN LATERAL (SELECT count(*) AS n) s ON false => n
		SELECT name, bio FROM signed => bio
		SELECT count(*), sum(id), array_agg(id) FROM usr => sum; array_agg
		SELECT sum(id), max(bio), min(id) FILTER (WHERE false), array_agg(bio), stddev(id) FROM usr GROUP BY org => max; min; stddev
		SELECT org, count(*), sum(id) FROM usr GROUP BY ROLLUP (org) => org; sum
		SELECT row_number() OVER (), lag(id) OVER (), sum(id) OVER () FROM usr => lag; sum
		SELECT coalesce(bio, '') AS a, nullif(id, 1) AS b, CASE WHEN true THEN 1 END AS c, CASE WHEN true THEN 1 ELSE 2 END AS d, bio IS NULL AS e FROM usr => b; c
		SELECT id + 1 AS a, name || bio AS b, id::text AS c, '{}'::jsonb -> 'a' AS d, lower(int4range(NULL, 1)) AS e, lower(name) AS f, 'null'::jsonb::int AS g FROM usr => b; d; e; g
		SELECT (SELECT count(*) FROM usr) AS a, (SELECT id FROM usr) AS b, EXISTS (SELECT) AS c, 1 IN (SELECT NULL::int) AS d, (SELECT count(*) FROM usr HAVING false) AS e => b; d; e
		SELECT 1 AS a, 1 AS b UNION SELECT 2, NULL => b
		SELECT * FROM (VALUES (1, 1), (2, NULL)) v (a, b), unnest('{1}'::int[]) WITH ORDINALITY u (c, d) => b; c
		SELECT generate_series(1, 2) AS a, sqlc.narg(x)::int AS b, @y::int AS c => a; b
		WITH RECURSIVE r (a, b, c, d) AS (SELECT 1, 1, NULL::int, 1 UNION SELECT b, c, c, d + 1 FROM r) SELECT * FROM r => a; b; c
	`)
}

func TestUncached(t *testing.T) {
	reasons := func(q *lock.Query) (all []string) {
		for _, reason := range q.Unshared {
			if !strings.HasPrefix(reason, "may read a secret") { // the schema has some
				all = append(all, "always: "+reason)
			}
		}
		for _, reason := range q.Unfollowed {
			reason, _, _ = strings.Cut(reason, ";")
			all = append(all, reason)
		}
		return all
	}
	expect(t, reasons, `
		SELECT id FROM usr FOR UPDATE SKIP LOCKED => always: locks rows
		SELECT (SELECT id FROM usr FOR KEY SHARE) => always: locks rows
		SELECT nextval('counter') => always: calls the volatile function nextval
		SELECT current_user => always: depends on the session's role or schema
		SELECT current_setting('x') => always: calls current_setting, which depends on the session
		SELECT id FROM guarded => always: reads guarded, which is under row-level security
		SELECT id FROM usr ORDER BY random() => calls the volatile function random
		SELECT current_date => depends on the time, other than by comparing a column with now()
		SELECT id FROM post WHERE at > 'today' => has a constant that depends on the time or the session's time zone
		SELECT id FROM post WHERE at > '2026-01-01' => has a constant that depends on the time or the session's time zone
		SELECT 'now'::timestamptz => has a constant that depends on the time or the session's time zone
		SELECT 1 FROM usr WHERE name::date > '2026-01-01' => casts text to date, and it could say now or today
		SELECT $1::text::timestamp[] => casts text to _timestamp, and it could say now or today
		SELECT 1 WHERE isempty($1::daterange) => takes a daterange, whose text could say now or today
		SELECT cardinality($1::tsrange[]) => takes a _tsrange, whose text could say now or today
		SELECT isempty($1::tsmultirange) => takes a tsmultirange, whose text could say now or today
		SELECT ($1::post).id => takes a post, whose text could say now or today
		SELECT $1::time::timetz => calls timetz, which depends on the session or the catalog
		SELECT id::oid::regclass::text FROM usr => looks up a name in the catalog
		SELECT n FROM opening() => calls timetz, which depends on the session or the catalog
		SELECT mine() => always: calls current_setting, which depends on the session
		SELECT me() => always: calls me, which uses current_user and so depends on the session; calls me, whose reads are unknown
		SELECT todays() => calls todays, which has a constant that depends on the time or the session's time zone
		SELECT liar() => calls liar, whose reads are unknown
		SELECT id FROM frozen => reads frozen, which is a materialized view
		SELECT last_value FROM counter => reads counter, which is a sequence
		SELECT relname FROM pg_class => reads the catalog pg_class
		SELECT id FROM outside => reads outside, which is not in the schema
		SELECT id FROM part_1 => reads part_1, which is not in the schema
		SELECT id FROM heir => reads heir, which shares its rows with another table
		SELECT extra FROM post => reads post.extra, which is not in the schema
		SELECT xmin FROM usr => reads a system column, such as xmin or ctid
		SELECT id FROM usr TABLESAMPLE BERNOULLI (5) => samples a table
		SELECT xmlelement(name a) => has an expression that hotrepo cannot follow (XMLEXPR)

		SELECT at::date, at::text, to_char(at, 'YYYY'), to_tsvector(id::text), isempty($1::int4range) FROM post =>
		SELECT id FROM post WHERE at > '2026-01-01 00:00+00' AND at AT TIME ZONE 'UTC' > '2026-01-01'::timestamp - interval '1 day' =>
		SELECT date_trunc('day', at, 'UTC'), jsonb_agg(jsonb_build_object('at', at AT TIME ZONE 'UTC') ORDER BY at) FROM post GROUP BY 1 =>
		SELECT json_agg(s), concat(min(id), $1::text::mood, 1::positive), jsonb_build_array() FROM (SELECT id, mood FROM usr) s =>
		SELECT to_tsvector('english', name) @@ plainto_tsquery('english', $1), CASE org WHEN 1 THEN ARRAY[1] END, greatest(1, 2), name COLLATE "C" FROM usr =>
	`)
}

func TestSessions(t *testing.T) {
	expect(t, func(q *lock.Query) (traits []string) {
		if q.Localized {
			traits = append(traits, "localized")
		}
		if q.Unprepared {
			traits = append(traits, "unprepared")
		}
		return traits
	}, `
		SELECT id, at, at AT TIME ZONE 'UTC' FROM post WHERE at > $1 AND org = 1 =>
		SELECT at::date FROM post => localized
		SELECT at::text FROM post => localized
		SELECT 1 FROM post WHERE (at, id) > ($1::date, 1) => localized
		SELECT jsonb_object_agg(id, at) FROM post => localized
		SELECT json_agg(s) FROM (SELECT at FROM post) s => localized
		SELECT length(to_tsvector(name)) FROM usr => localized
		SELECT tstzrange(at, at) FROM post => localized
		SELECT $1::money > $2 => localized
		SELECT last_day() => localized

		SELECT id FROM post WHERE at > 'now' => localized; unprepared
		SELECT 'tomorrow'::date => localized; unprepared
		SELECT id FROM post WHERE at <@ '[yesterday,)'::tstzrange => localized; unprepared
		SELECT todays() => localized; unprepared
		UPDATE post SET at = 'now' /* exec */ => unprepared

		SELECT id FROM post WHERE $1::int IS NULL OR org = $1 => unprepared
		SELECT id FROM post WHERE org = coalesce($1, org) => unprepared
		SELECT id FROM post WHERE CASE WHEN $1::bool THEN org = $2 ELSE true END => unprepared
		SELECT id FROM post WHERE $1::bool AND org = 1 OR author = 2 => unprepared
		SELECT 1 FROM usr WHERE EXISTS (SELECT FROM post WHERE author = usr.id AND ($1 = 0 OR org = $1)) => unprepared
		SELECT id FROM post ORDER BY CASE WHEN $1 = 'org' THEN org END => unprepared
		SELECT id FROM post ORDER BY CASE $1::text WHEN 'org' THEN org END => unprepared
		DELETE FROM post WHERE $1::int IS NULL OR org = $1 /* exec */ => unprepared
		SELECT id FROM post WHERE org = $1 OR author = $2 =>
		SELECT CASE WHEN $1::bool THEN org END FROM post WHERE org = coalesce($2, 1) =>
		UPDATE post SET org = coalesce($1, org) WHERE id = $2 /* exec */ =>
	`)
}

// testedApart are the kinds of assumption that most queries have.
var testedApart = []string{model.AssumedOverloads, model.AssumedAbsent, model.AssumedColumns}

func TestAssumptions(t *testing.T) {
	expect(t, func(q *lock.Query) (all []string) {
		for _, a := range q.Assumes {
			if !slices.Contains(testedApart, a.Kind) {
				all = append(all, fmt.Sprint(model.Assumption(a), " ", a.Only))
			}
		}
		return all
	}, `
		SELECT 1 =>
		SELECT name FROM signed => table post [author]; table usr [id name]; view signed []
		SELECT name_of(1), 1::bigint ### 2 => function add_users []; function name_of []; table usr [id name who]
		SELECT sly(id) FROM link => function add_users []; function sly []; table link [id]; table usr []
		SELECT 'a'::citext = 'A' => function citext_eq [citext, citext]
		SELECT id FROM frozen => table usr []; view frozen []
		SELECT a, b FROM pair p WHERE EXISTS (SELECT FROM usr WHERE id = a) => table pair [a b]; table usr [a id]
		SELECT to_jsonb(p) FROM pair p => table pair [*]
		SELECT count(*) FROM (SELECT DISTINCT * FROM pair) s => table pair [*]
		SELECT 1 FROM pair NATURAL JOIN link => table link [*]; table pair [*]
		SELECT m.name FROM memo JOIN member m ON m.id = author WHERE memo.org = @tenant => foreign key of memo [author]; table member [id name]; table memo [author org]
	`)
}

func TestWrites(t *testing.T) {
	expect(t, func(q *lock.Query) []string { return slices.Concat([]string{fmt.Sprint(q.Writer)}, q.Writes, q.Calls) }, `
		SELECT 1 FROM usr FOR UPDATE => false
		UPDATE usr SET bio = NULL FROM post /* exec */ => true; usr
		WITH gone AS (DELETE FROM link RETURNING a, b) INSERT INTO pair TABLE gone ON CONFLICT DO NOTHING /* exec */ => true; link; pair
		WITH unused AS (DELETE FROM link) SELECT 1 => true; link
		UPDATE named SET name = '' /* exec */ => true; usr
		DELETE FROM part_1 /* exec */ => true; part; part_1
		DELETE FROM outside /* exec */ => true; heir; outside
		SELECT purge() => true; link; purge
		TRUNCATE link /* exec */ => true; *
		NOTIFY changes /* exec */ => true
	`)
}

func TestMistakes(t *testing.T) {
	t.Parallel()
	f, err := ask(t, `-- name: A :one
SELECT 'é', @first::int, namx FROM usr;
-- name: B :one
SELECT 1
  FROM usr WHERE;
-- name: C :one
SELECT @what IS NULL;
-- name: D :one
DELETE FROM usr;
-- name: E :many
SELECT sqlc.embed(o) FROM outside o;
-- name: Fine :one
SELECT 1`)
	want := []string{
		`q.sql:2:26: A: column "namx" does not exist. Perhaps you meant to reference the column "usr.name"`,
		`q.sql:5:17: B: syntax error at end of input`,
		`q.sql:7:8: C: could not determine data type of parameter @what; give it a cast, as in @what::text`,
		`q.sql:8:1: D: it returns no columns; add RETURNING`,
		`q.sql:11:8: E: sqlc.embed needs all the columns of a table of the schema`,
	}
	if got := strings.Split(fmt.Sprint(err), "\n"); !slices.EqualFunc(got, want, strings.Contains) || len(f.Queries) != 1 {
		t.Errorf("got %v", err)
	}
}

func TestManyParameters(t *testing.T) {
	t.Parallel()
	sql := "-- name: Q :one\nSELECT id FROM usr WHERE id IN (0"
	for n := range 150 {
		sql += fmt.Sprint(", $", n+1)
	}
	if f, err := ask(t, sql+")"); err != nil || len(f.Queries["Q"].Params) != 150 || f.Queries["Q"].Params[149].Type != "bigint" {
		t.Error(f, err)
	}
}
