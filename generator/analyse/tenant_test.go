package analyse_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func unconfined(q *lock.Query) []string { return q.Unconfined }

func TestReadsOfOneTenant(t *testing.T) {
	expect(t, unconfined, `
		SELECT name FROM usr =>
		SELECT id FROM member WHERE org = @tenant =>
		SELECT m.name FROM memo JOIN member m ON m.id = memo.author WHERE memo.org = @tenant =>
		SELECT (SELECT count(*) FROM memo WHERE author = m.id) FROM member m WHERE org = @tenant =>
		SELECT memo.id FROM member m LEFT JOIN memo ON memo.org = m.org WHERE m.org = @tenant =>
		WITH own AS (SELECT id FROM member WHERE org = @tenant) SELECT * FROM own =>

		SELECT id FROM member => `+reach("member")+`
		SELECT id FROM member WHERE org = @org => `+reach("member")+`
		SELECT id FROM member WHERE org = @tenant OR id = 1 => `+reach("member")+`
		SELECT id FROM member WHERE org <> @tenant => `+reach("member")+`
		SELECT id FROM member WHERE org = @tenant UNION SELECT id FROM memo => `+reach("memo")+`
		SELECT memo.id FROM member m JOIN memo ON memo.id = m.id WHERE m.org = @tenant => `+reach("memo")+`
		SELECT memo.id FROM memo LEFT JOIN member m ON m.id = memo.author AND m.org = @tenant AND memo.org = @tenant => `+reach("memo")+`
		SELECT id FROM (SELECT id, org, rank() OVER (ORDER BY id) FROM member) s WHERE org = @tenant => `+reach("member")+`
	`)
}

func TestOnlyWhatIsListedIsProven(t *testing.T) {
	expect(t, unconfined, `
		SELECT now(), random(), nextval('counter'), gen_salt('bf'), to_char(now(), 'Y'), xmlelement(name a) =>
		SELECT total FROM bill WHERE org = @tenant =>
		SELECT total FROM member m JOIN bill USING (org) WHERE m.org = @tenant =>
		SELECT id FROM rate =>
		SELECT id FROM frozen =>
		/* exec */ INSERT INTO ledger VALUES (1, @tenant, 1) =>

		SELECT * FROM crosstab('TABLE memo') AS c (a text, b text) => calls crosstab, which may read any table
		SELECT query_to_xml('TABLE memo', true, true, '') => calls query_to_xml, which may read any table
		SELECT lo_get(1) => calls lo_get, which may read any table
		SELECT pg_stat_get_backend_activity(1) => calls pg_stat_get_backend_activity, which may read any table
		SELECT total FROM bill => `+reach("bill")+`
		SELECT total FROM bill WHERE org = @tenant OR id = 1 => `+reach("bill")+`
		SELECT total FROM ledger WHERE org = @tenant => reads ledger, which is not in the schema
		SELECT stanullfrac FROM pg_statistic => reads pg_statistic, which is not in the schema
		SELECT n FROM counted => `+reach("counted")+`
		SELECT n FROM told => calls liar, whose body cannot be followed
		SELECT m.name FROM memo JOIN member m ON m.id = reader WHERE memo.org = @tenant => `+reach("member")+`
		DELETE FROM ledger RETURNING total => reads ledger, which is not in the schema
		/* exec */ INSERT INTO outside VALUES (1) => writes outside, which has a rule
		/* exec */ INSERT INTO tier SELECT 1, name FROM member => `+reach("member")+`
		/* exec */ UPDATE tier SET name = (SELECT b FROM crosstab('') AS c (a text, b text)) => calls crosstab, which may read any table
	`)
}

// postgresVersion returns the major version of the server.
func postgresVersion(t *testing.T) (major int) {
	pool := testenv.Pool(t, testenv.Database(t))
	if err := pool.QueryRow(t.Context(), `SELECT current_setting('server_version_num')::integer / 10000`).Scan(&major); err != nil {
		t.Fatal(err)
	}
	return major
}

func TestStandardJSON(t *testing.T) {
	cases := "SELECT to_json(name)::text FROM member WHERE org = @tenant =>\n"
	if postgresVersion(t) >= 16 {
		cases += "SELECT json_arrayagg(name)::text FROM member WHERE org = @tenant =>\n"
	}
	expect(t, unconfined, cases)
}

func TestMerge(t *testing.T) {
	const (
		into = "/* exec */ MERGE INTO member m USING tier t ON m.id = t.id "
		from = "/* exec */ MERGE INTO tier t USING member m ON m.id = t.id AND m.org = @tenant "
	)
	cases := "SELECT 1 =>\n"
	version := postgresVersion(t)
	if version >= 15 {
		cases += into + `AND m.org = @tenant WHEN MATCHED THEN UPDATE SET name = t.name =>
			` + into + `AND m.org = @tenant WHEN NOT MATCHED THEN INSERT (id, org, name) VALUES (t.id, @tenant, '') =>
			` + into + `WHEN MATCHED THEN DELETE => ` + reach("member") + `
			` + from + `WHEN MATCHED THEN UPDATE SET name = m.name =>
			` + from + `WHEN NOT MATCHED THEN INSERT VALUES (m.id, m.name) => ` + reach("member") + `
			/* exec */ MERGE INTO tier t USING (SELECT id, name FROM member WHERE org = @tenant) m ON m.id = t.id
			WHEN NOT MATCHED THEN INSERT VALUES (m.id, m.name) =>
		`
	}
	if version >= 17 {
		cases += into + `AND m.org = @tenant WHEN NOT MATCHED BY SOURCE THEN DELETE => ` + reach("member") + "\n"
	}
	expect(t, unconfined, cases)
}

func reach(table string) string { return "can reach rows of " + table + " without `org = @tenant`" }

// Triggers check what is stored, so only what a write reads can keep it from a tenant.
func TestWritesOfOneTenant(t *testing.T) {
	const (
		insert = "/* exec */ INSERT INTO member (id, org, name) "
		meets  = "can read another tenant's row of member in DO UPDATE; name org in ON CONFLICT, and give it @tenant"
	)
	expect(t, unconfined, insert+`VALUES (@id, @tenant, @name) =>
		/* exec */ INSERT INTO memo SELECT @id, org, id FROM member WHERE org = @tenant AND id = @author =>
		/* exec */ DELETE FROM memo WHERE org = @tenant =>
		/* exec */ INSERT INTO tier VALUES (1, '') ON CONFLICT (id) DO UPDATE SET name = tier.name =>
		/* exec */ DELETE FROM tier =>
		/* exec */ UPDATE member SET org = 7 WHERE org = @tenant =>
		INSERT INTO memo VALUES (@id, @tenant, @author) RETURNING * =>
		/* exec */ UPDATE memo SET author = @author WHERE org = @tenant =>
		`+insert+`VALUES (1, @tenant, '') ON CONFLICT (id) DO UPDATE SET name = excluded.name =>
		`+insert+`VALUES (1, @tenant, ''), (2, @tenant, '') ON CONFLICT (org, name) DO UPDATE SET id = member.id + 1 =>
		`+insert+`SELECT id, @tenant::int8, name FROM tier ON CONFLICT (org, name) DO UPDATE SET id = member.id + 1 =>
		`+insert+`SELECT id, org, '' FROM memo WHERE org = @tenant ON CONFLICT (org, name) DO UPDATE SET id = member.id + 1 =>

		`+insert+`VALUES (1, @org, '') => adds rows to member without @tenant
		/* exec */ DELETE FROM memo WHERE id = @id => `+reach("memo")+`
		/* exec */ UPDATE memo SET org = @tenant WHERE id = @id => `+reach("memo")+`
		/* exec */ UPDATE memo SET id = m.id FROM member m WHERE memo.org = @tenant => `+reach("member")+`
		DELETE FROM memo WHERE org = @tenant RETURNING (SELECT max(name) FROM member) => `+reach("member")+`
		`+insert+`SELECT id + 1, @tenant, name FROM member => `+reach("member")+`
		`+insert+`VALUES (1, @tenant, '') ON CONFLICT (id) DO UPDATE SET name = '' WHERE member.name > @guess => `+meets+`
		`+insert+`VALUES (1, @tenant, ''), (2, 7, '') ON CONFLICT (org, name) DO UPDATE SET id = member.id + 1 => `+meets+`
		/* exec */ UPDATE bill SET org = 7 WHERE org = @tenant => writes bill, which is not a table of the schema that has a tenant
	`)
}

func TestPremises(t *testing.T) {
	expect(t, func(q *lock.Query) (all []string) {
		for _, a := range q.Assumes {
			if a.Premise && !a.IfRetyped && a.Kind != model.AssumedColumns {
				all = append(all, fmt.Sprint(model.Assumption(a), " ", a.Only))
			}
		}
		return all
	}, `
		SELECT name FROM member WHERE org = @tenant => overloads of = []
		SELECT name FROM member WHERE org > 1 =>
		SELECT total FROM bill WHERE org = @tenant FOR UPDATE => overloads of = []; view bill []
		SELECT name FROM named => view named []
		SELECT gen_salt('bf') => overloads of gen_salt []
		/* exec */ UPDATE member SET name = name_of(id) WHERE org = @tenant => function name_of []; new columns of usr [who]; overloads of = []
		SELECT m.name FROM memo JOIN member m ON m.id = author WHERE memo.org = @tenant => foreign key of memo [author]; overloads of = []
		SELECT (SELECT name FROM member WHERE id = memo.author) FROM memo WHERE org = @tenant => foreign key of memo [author]; overloads of = []
		SELECT (SELECT name FROM member WHERE id = author) FROM memo WHERE org = @tenant => foreign key of memo [author]; new columns of member [author]; overloads of = []
	`)
}

func TestColumnsThatCouldCaptureAName(t *testing.T) {
	expect(t, func(q *lock.Query) (all []string) {
		for _, a := range q.Assumes {
			if a.Kind == model.AssumedAbsent {
				all = append(all, fmt.Sprint(a.Name, " ", a.Only))
			}
		}
		return all
	}, `
		SELECT tier_name(1) => tier [wanted]
		SELECT blank_name(1) => tier [wanted]
		SELECT (SELECT name FROM unnest(ARRAY[NULL::tier]) WHERE id = org) FROM usr => tier [org]
		SELECT (SELECT name FROM tier WHERE id = o) FROM (SELECT org AS o FROM usr) u GROUP BY o => tier [o]; usr [o]
		SELECT (SELECT name FROM tier WHERE id = n) FROM (tier a CROSS JOIN tier b) j (n) => tier [n]
		SELECT (SELECT name FROM tier WHERE id = (s).n) FROM (SELECT 1 AS n) s => tier [s]
		SELECT (SELECT to_json(s)::text FROM tier) FROM (SELECT 1 AS n) s => tier [s]
		SELECT n FROM tier NATURAL LEFT JOIN (SELECT 1 AS id, 2 AS n) s => tier [n]

		SELECT name FROM tiers() =>
		SELECT org FROM usr u WHERE EXISTS (SELECT FROM tier t WHERE t.id = u.org) =>
	`)
}

func TestColumnsThatCouldCaptureAKey(t *testing.T) {
	expect(t, func(q *lock.Query) (all []string) {
		for _, a := range q.Assumes {
			if a.Kind == model.AssumedTable || a.Kind == model.AssumedAbsent {
				all = append(all, fmt.Sprint(model.Assumption(a), " ", a.Only))
			}
		}
		return all
	}, `
		SELECT 'all' AS kind, count(*) FROM tier GROUP BY kind => table tier [kind]
		SELECT 'all' AS kind, count(*) FROM tier GROUP BY 1 => table tier []
		SELECT id FROM (SELECT t.* FROM tier t, usr ORDER BY org LIMIT 1) s => table tier [id org]; table usr [org]
		SELECT id FROM (SELECT t.id FROM tier t, usr ORDER BY org LIMIT 1) s => table tier [id]; table usr [org]
	`)
}

func TestANameWithEscapesIsNotFollowed(t *testing.T) {
	expect(t, func(q *lock.Query) []string { return append(q.Unconfined, q.Unfollowed...) }, `
		SELECT i FROM (SELECT U&"\0074".* FROM tier t) s (i) => has a name with Unicode escapes; has a name with Unicode escapes
		SELECT i FROM (SELECT "t".* FROM tier t) s (i) =>
	`)
}

func orders(q *lock.Query) (all []string) {
	for _, a := range q.Assumes {
		if a.Kind == model.AssumedOrder {
			all = append(all, fmt.Sprint(a.Name, " ", a.Only, " ", a.Premise))
		}
	}
	return all
}

func TestReturnedColumnsThatAreTakenByPosition(t *testing.T) {
	cases := "WITH t (i) AS (DELETE FROM tier RETURNING tier.*) SELECT i FROM t => tier [id] true\n"
	if postgresVersion(t) >= 18 {
		cases += `WITH t (i) AS (UPDATE tier SET name = '' RETURNING old.*) SELECT i FROM t => tier [id] true
			WITH t (i) AS (DELETE FROM tier RETURNING WITH (OLD AS was) *) SELECT i FROM t => tier [id] true
		`
	}
	expect(t, orders, cases)
}

func TestColumnsThatAreTakenByPosition(t *testing.T) {
	expect(t, orders, `
		SELECT i FROM memo m (i, o) WHERE o = @tenant => memo [id org] true
		SELECT i FROM memo m (i) => memo [id] false
		SELECT i FROM (SELECT * FROM tier) t (i) => tier [id] true
		SELECT i FROM (SELECT /* all */ * /* of it */ FROM tier) t (i) => tier [id] true
		SELECT i FROM (SELECT DISTINCT ON (id) * FROM tier) t (i) => tier [id] true
		SELECT i FROM (SELECT * FROM (SELECT * FROM tier) s) t (i) => tier [id] true
		SELECT i FROM tier, LATERAL (SELECT tier.*) t (i) => tier [id] true
		WITH t (i) AS (TABLE tier) SELECT i FROM t => tier [id] true
		WITH t (i) AS (DELETE FROM tier RETURNING *) SELECT i FROM t => tier [id] true
		WITH s AS (SELECT * FROM tier) SELECT i FROM s AS t (i) => tier [id] true
		SELECT id FROM usr WHERE (id, name) IN (SELECT * FROM tier) => tier [id name] true
		SELECT id FROM tier t WHERE ROW(t.*) = ROW(1, 'gold') => tier [id name] true
		SELECT n FROM (SELECT *, 1 FROM tier) t (i, m, n) => tier [] true
		SELECT i FROM (memo CROSS JOIN tier) j (i, o) WHERE o = @tenant => memo [id org] true
		SELECT o FROM (SELECT * FROM memo JOIN tier USING (id)) j (i, o) WHERE o = @tenant => memo [id org author] true
		SELECT n FROM (SELECT t.*, t.id FROM tier t) s (i, m, n) => tier [] true
		SELECT n FROM (SELECT (t).*, 1 FROM tier t) s (i, m, n) => tier [] true
		SELECT n FROM (SELECT (NULL::tier).*, 1) s (i, m, n) => tier [] true
		SELECT i FROM json_populate_record(NULL::tier, '{}') t (i) => tier [id] true
		SELECT id FROM tier t WHERE ROW(t.*) = ROW(1.5, 'gold') => tier [id name] true
		SELECT id FROM (SELECT * FROM tier ORDER BY 2 LIMIT 1) t => tier [id name] true
		SELECT id FROM ((SELECT * FROM tier) ORDER BY 1 LIMIT 1) t => tier [id] true
		SELECT id FROM (SELECT DISTINCT ON (2) * FROM tier) t => tier [id name] true
		WITH s AS (TABLE tier) SELECT id FROM (SELECT * FROM s ORDER BY name, (1) DESC LIMIT 1) t => tier [id] true
		SELECT i FROM (SELECT * FROM tier NATURAL JOIN (SELECT 1 AS z) c) t (i) => tier [] true
		SELECT i FROM (SELECT DISTINCT(t.*) FROM tier t) s (i) => tier [id] true
		SELECT i FROM (SELECT DISTINCT ON (id) (t.*) FROM tier t) s (i) => tier [id] true
		SELECT n FROM (SELECT ((t.*)), 1 FROM tier t) s (i, m, n) => tier [] true
		SELECT id FROM tier t WHERE ROW((t.*)) = ROW(1, 'gold') => tier [id name] true
		SELECT id FROM tier t, (SELECT 1 AS "select") s WHERE (t.*, s.select) = (1, 'gold', 1) => tier [] true
		SELECT i FROM tier t, LATERAL (VALUES (t.*)) v (i) => tier [id name] true
		SELECT i FROM (SELECT *, 1 AS ")" FROM tier) t (i) => tier [id] true
		SELECT i FROM (SELECT 1 AS "(", "T".* FROM tier "T") t (n, i) => tier [id] true
		SELECT o FROM (memo JOIN tier USING (id)) j, LATERAL (SELECT j.*) s (i, o) => memo [id org author] false
		SELECT id FROM (SELECT * FROM tier ORDER BY 2, 100 - id, ARRAY[id, 9] LIMIT 1) t => tier [id name] true
		SELECT id FROM (((SELECT * FROM tier)) ORDER BY 2 LIMIT 1) t => tier [id name] true
		SELECT id FROM (SELECT * FROM tier UNION ALL SELECT * FROM tier ORDER BY 1 LIMIT 1) t => tier [id] true; tier [id name] false
		SELECT n FROM (SELECT *, 1 FROM (SELECT 1 AS id, '' AS name) k JOIN tier USING (id, name)) t (i, m, n) => tier [] true
		SELECT id FROM tier t WHERE ROW(t.*, 1, '') = ROW(1, '', t.*) => tier [] true; tier [id name] true
		SELECT EXISTS (SELECT * FROM tier EXCEPT SELECT 1, 'gold') AS differs => tier [id name] false
		SELECT id FROM (SELECT 1, '' UNION SELECT * FROM tier) t (id) => tier [id] true; tier [id name] false
		SELECT id FROM (SELECT 1 AS id, '' UNION SELECT * FROM tier) t => tier [id name] false
		WITH RECURSIVE r (i, n, depth) AS (SELECT *, 0 FROM tier UNION SELECT r.* FROM r) SELECT i FROM r => tier [] true; tier [id name] false

		WITH t AS (SELECT * FROM tier) SELECT name FROM t WHERE id IN (SELECT max(id) FROM t GROUP BY name) =>
		WITH m AS (SELECT * FROM memo WHERE org = @tenant), n (a, b) AS (SELECT author, count(*) FROM m GROUP BY 1) SELECT a FROM n =>
		WITH t (i, n, depth) AS (SELECT id, name, 0 FROM tier), u AS (SELECT * FROM usr) SELECT i FROM t JOIN u ON u.id = i =>
		WITH t (i, n, depth) AS (SELECT id, name, 0 FROM tier) SELECT i FROM t WHERE EXISTS (SELECT * FROM tier) =>
		SELECT id FROM (SELECT * FROM tier ORDER BY id, coalesce(id, 1), id IN (1, 2) LIMIT least(1, 2)) t =>
		SELECT id FROM (SELECT *, ntile(2) OVER (ORDER BY id), 1 FROM tier ORDER BY id) t =>
		SELECT n FROM (SELECT * FROM (SELECT name, count(*) AS n FROM tier GROUP BY 1) c) t =>
		SELECT id FROM (SELECT *, id + 1 AS score FROM tier ORDER BY 3 * id, score LIMIT 1) t =>
		WITH s (i, n, depth) AS (SELECT id, name, 0 FROM tier t) SELECT to_json(t.*)::text FROM s JOIN tier t ON id = i =>
		WITH s AS (SELECT *, id + 1 AS n FROM tier ORDER BY n LIMIT 5) SELECT name, n, count(*) FROM s GROUP BY 1, 2 ORDER BY 3 =>
		WITH s AS (TABLE tier), c AS (SELECT id, name, count(*) FROM tier GROUP BY 1, 2 ORDER BY 3) SELECT id FROM s JOIN c USING (id) =>
		SELECT json_agg(t.*)::text FROM tier t WHERE id = 1 AND name = 'gold' =>
		SELECT to_json(u.*)::text FROM usr u, tier t WHERE t.id = u.id AND t.name = 'gold' AND u.id > 1 =>
		WITH t AS (DELETE FROM tier t WHERE id = 1 AND name = 'gold' RETURNING t.*) SELECT id FROM t =>
		SELECT i FROM (SELECT id, name /* of the table */, id * 2 FROM tier) t (i) =>
		SELECT 1 WHERE EXISTS (SELECT * FROM tier WHERE id = 1 AND name = 'gold') =>
		SELECT * FROM (SELECT id, name FROM tier) t (i, n) =>
		SELECT i FROM (SELECT id, org FROM memo) m (i, o) WHERE o = @tenant AND EXISTS (SELECT * FROM tier) =>
		SELECT n FROM (SELECT * FROM tier) t, (VALUES (1)) v (n), unnest('{1}'::integer[]) u (m) =>
	`)
}

func TestColumnsWhoseTypesAreWatched(t *testing.T) {
	expect(t, func(q *lock.Query) (all []string) {
		for _, a := range q.Assumes {
			if a.Kind == model.AssumedColumns {
				all = append(all, fmt.Sprint(a.Name, " ", strings.Join(a.Only, ", "), " ", a.Calls, " ", a.Harmless))
			}
		}
		return all
	}, `
		SELECT count(*) FROM usr => usr  [] []
		SELECT twice(org) FROM usr => usr org integer [* twice] [twice(integer)]
		SELECT lower(name) FROM member WHERE org = @tenant => member name text, org integer [= lower] []
		SELECT name FROM named => usr name character varying [] []
		SELECT to_json(m) FROM memo m WHERE org = @tenant => memo *, author bigint, id bigint, org integer, reader bigint [= to_json] []
		/* exec */ INSERT INTO member (id, org, name) VALUES (1, @tenant, '') ON CONFLICT (org, name) DO UPDATE SET id = excluded.id => member id bigint, name text, org integer [] []
		/* exec */ UPDATE member SET name = name_of(1) WHERE org = @tenant => member name text, org integer [= name_of] [name_of(bigint)]; usr id bigint, name character varying [= name_of] [name_of(bigint)]
	`)
}

func TestSecrets(t *testing.T) {
	expect(t, func(q *lock.Query) []string { return append(q.Unshared, fmt.Sprint(q.Secret)) }, `
		SELECT * FROM member => false
		SELECT id FROM member WHERE hash = @hash => true
		SELECT length(hash) FROM member => reads the secret member.hash; true
		SELECT to_jsonb(m) FROM member m => may read a secret: it reads member.salt, which is not in the schema; reads the secret member.hash; true
		SELECT id FROM member ORDER BY hash => reads the secret member.hash; true
		SELECT id, name FROM doubled => false
		SELECT id FROM documents => false
		SELECT hash FROM doubled => reads the secret doubled.hash; true
		SELECT doc FROM documents => reads the secret documents.doc; true
		SELECT doc FROM recopied => reads the secret recopied.doc; true
		SELECT liar() => may read a secret: it calls liar, whose body cannot be followed; false
		SELECT n FROM told => may read a secret: it calls liar, whose body cannot be followed; false
		SELECT * FROM crosstab('') AS c (a text, b text) => may read a secret: it calls crosstab, which may read any table; false
		SELECT total FROM ledger => may read a secret: it reads ledger, which is not in the schema; false
	`)
}

func TestResultsThatMayBeSecrets(t *testing.T) {
	expect(t, func(q *lock.Query) (names []string) {
		for _, v := range q.Results {
			if v.Secret {
				names = append(names, v.Name)
			}
		}
		return names
	}, `
		SELECT id, name, upper(hash) FROM member => upper
		SELECT id, tier, pin + 0 AS sum FROM seat => sum
		SELECT id, digest FROM roll => digest
		SELECT id FROM roll =>
		SELECT * FROM members() => hash; salt
		SELECT name, hash AS h FROM members() => h
		SELECT * FROM logins() => hash
		SELECT * FROM doubled => hash
		SELECT * FROM documents => doc
		SELECT id, m::text, hash::xml AS x FROM member m => m; x
	`)
}

func TestOverloadsThatCouldTakeOverACall(t *testing.T) {
	expect(t, func(q *lock.Query) (all []string) {
		for _, a := range q.Assumes {
			if a.Kind == model.AssumedOverloads && !a.IfRetyped {
				all = append(all, fmt.Sprint(a.Name, " ", a.Only))
			}
		}
		return all
	}, `
		SELECT id::integer FROM recent => :: []
		SELECT lower(name), count(*), rank() OVER () FROM usr GROUP BY 1 => < = count lower rank []
		SELECT id FROM usr WHERE mood IN ('calm', 'cross') AND (id, org) < (1, 2) => < = [_mood mood]
		SELECT name_of(1), twice(2) => = []
		SELECT greatest(mood, mood)::text FROM usr => :: [mood]
		SELECT id::text FROM usr => :: []
		SELECT id FROM moody => :: [mood]
		SELECT id FROM usr ORDER BY ROW(id, 'a')::form => < = [form nosy]
	`)
}
