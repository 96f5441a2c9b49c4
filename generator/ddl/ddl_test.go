package ddl_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func TestMain(m *testing.M) { testenv.Main(m) }

func tables(t *testing.T, yaml string) string {
	t.Helper()
	s, err := schema.Parse("hotrepo.yaml", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return string(ddl.Tables(s))
}

// refusedBy runs sql, and returns the constraint that refused it, or "".
func refusedBy(t *testing.T, pool *pgxpool.Pool, sql string) string {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.ConstraintName != "" {
		return refusal.ConstraintName
	} else if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return ""
}

func TestText(t *testing.T) {
	got := tables(t, testenv.ReadFile(t, "testdata/all.yaml"))
	if *update {
		if err := os.WriteFile("testdata/all.sql", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := udiff.Unified("want", "got", testenv.ReadFile(t, "testdata/all.sql"), got); diff != "" {
		t.Error(diff)
	}
}

func TestDatabase(t *testing.T) {
	pool := testenv.Pool(t, testenv.Database(t, tables(t, testenv.ReadFile(t, "testdata/all.yaml"))))
	steps := []struct{ sql, refusedBy string }{
		{`INSERT INTO "user" (email, login) VALUES ('a@b.org', 'Al')`, ""},
		{`INSERT INTO "user" (id, email, login) VALUES (999, 'c@b.org', 'c')`, "user_id_min"},
		{`INSERT INTO "user" (email, login) VALUES ('C@b.org', 'c')`, "user_email_pattern"},
		{`INSERT INTO "user" (email, login) VALUES ('a@b.org', 'c')`, "user_email_idx"},
		{`INSERT INTO "user" (email, login) VALUES ('c@b.org', 'aL')`, "user_lower_idx"},
		{`UPDATE "user" SET gone = now()`, ""},
		{`INSERT INTO "user" (id, email, login) VALUES (5000, 'a@b.org', 'al')`, ""},

		{`INSERT INTO team (id, name, owner_id) VALUES (9, 'x', 5000)`, ""},
		{`INSERT INTO team (name) VALUES ('x')`, "team_name_idx"},
		{`UPDATE team SET gone = 1; INSERT INTO team (name) VALUES ('x')`, ""},
		{`UPDATE "user" SET team_id = 8`, "user_team_id_fkey"},
		{`UPDATE "user" SET team_id = 9, login = 'lead'`, ""}, // one of the two is deleted
		{`INSERT INTO "user" (email, login, team_id) VALUES ('c@b.org', 'boss', 9)`, "one_lead"},

		{`INSERT INTO sales."order" (shop, number) VALUES (1, 1), (1, 2)`, ""},
		{`INSERT INTO "Line ""item""" VALUES (1, 1), (1, 2)`, ""},
		{`INSERT INTO "Line ""item""" VALUES (1, 1)`, "line_once"},
		{`DELETE FROM sales."order" WHERE number = 2`, ""},

		{`INSERT INTO rule VALUES ('a', 'a', '{a}', 5, 0.1, '名前字', 'in Go alone', 'it''s', -1, 'sad')`, ""},
		{`INSERT INTO rule (real) VALUES (-0.1), (NULL)`, ""},
		{`INSERT INTO rule (text) VALUES ('')`, "rule_text_required"},
		{`INSERT INTO rule (bytes) VALUES ('')`, "rule_bytes_required"},
		{`INSERT INTO rule (tags) VALUES ('{}')`, "rule_tags_required"},
		{`INSERT INTO rule (whole) VALUES (-9223372036854775808)`, "rule_whole_min"},
		{`INSERT INTO rule (whole) VALUES (6)`, "rule_whole_max"},
		{`INSERT INTO rule (real) VALUES (0.1000001)`, "rule_real_max"},
		{`INSERT INTO rule (word) VALUES ('名')`, "rule_word_min_length"},
		{`INSERT INTO rule (word) VALUES ('four')`, "rule_word_max_length"},
		{`INSERT INTO rule (size) VALUES ('s')`, "rule_size_one_of"},
		{`INSERT INTO rule (level) VALUES (1)`, "rule_level_one_of"},
		{`INSERT INTO rule (mood) VALUES ('it''s')`, "rule_mood_one_of"},
	}
	for _, step := range steps {
		if got := refusedBy(t, pool, step.sql); got != step.refusedBy {
			t.Errorf("%s: refused by %q, want %q", step.sql, got, step.refusedBy)
		}
	}
	for _, fact := range []string{
		`SELECT version = 1 AND made = changed AT TIME ZONE 'UTC' FROM "user" WHERE id = 1000`,
		`SELECT to_timestamp(made) BETWEEN now() - interval '1 hour' AND now() FROM team WHERE gone = 0`,
		`SELECT state = 'open' AND total = -0.5 AND moods::text[] = ARRAY['it''s', 'a\b'] AND extra->'a'->>1 = 'it''s' FROM sales."order"`,
		`SELECT array_agg("a b") = ARRAY['''; DROP TABLE team; --'] FROM "Line ""item"""`,
		`SELECT to_regnamespace('report') IS NULL AND to_regtype('ltree') IS NULL`,
	} {
		var holds bool
		if err := pool.QueryRow(t.Context(), fact).Scan(&holds); err != nil || !holds {
			t.Errorf("%s: got %t, %v", fact, holds, err)
		}
	}
}

func TestLongCheckNamesStayApart(t *testing.T) {
	long := strings.Repeat("名", 20)
	pool := testenv.Pool(t, testenv.Database(t, tables(t, fmt.Sprintf(
		"{version: 1, tables: {%s: {columns: {%[1]sa: &n {type: int, min: 1, max: 2}, %[1]sb: *n}}}}", long))))
	seen := map[string]bool{}
	for values, rule := range map[string]string{"0, 1": "_min", "3, 1": "_max", "1, 0": "_min", "1, 3": "_max"} {
		name := refusedBy(t, pool, "INSERT INTO "+long+" VALUES ("+values+")")
		if !strings.HasSuffix(name, rule) || seen[name] {
			t.Errorf("(%s) was refused by %q, want a name of its own that ends in %s", values, name, rule)
		}
		seen[name] = true
	}
}

func TestNewColumnOnlyAddsLines(t *testing.T) {
	const added = "      new: {type: text, unique: true, required: true, references: t.a}\n"
	for _, key := range []string{"", "    primary_key: a\n"} {
		parts := []string{"version: 1\ntables:\n  t:\n" + key + "    columns:\n      a: {type: text, unique: true}\n", "      b: int\n", ""}
		before := tables(t, strings.Join(parts, ""))
		for _, after := range []string{parts[0] + added + parts[1], parts[0] + parts[1] + added} {
			diff := udiff.Unified("before", "after", before, tables(t, after))
			if strings.Contains(diff, "\n-") || !strings.Contains(diff, `"new" text`) {
				t.Errorf("the diff should only add the column:\n%s", diff)
			}
		}
	}
}

// A pattern is a CHECK only if PostgreSQL gives Go's answer for any text.
func TestPatternsMeanTheSameInSQL(t *testing.T) {
	pool := testenv.Pool(t, testenv.Database(t))
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, pieces ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(most) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	texts := []string{""}
	for range 300 {
		texts = append(texts, join(4, "a", "b", "B", "é", "٣", "1", "-", ".", " ", "\n", `\`, "]", "_"))
	}
	portable := 0
	for range 6000 {
		pattern := join(6, strings.Fields(`a b é 1 - . ^ $ | ( ) (?: (?i) [ [^ ] [a-z] [^a] [à-ü] [[:alpha:]] * + ? {2} {1,2} {0} {,2} {256} \d \w \b \. \\ \] \- \z`)...)
		s, err := schema.Parse("", []byte("{version: 1, tables: {t: {columns: {c: {type: text, pattern: "+strconv.Quote(pattern)+"}}}}}"))
		if err != nil || !s.Tables[0].Columns[0].Rules.PatternInSQL {
			continue
		}
		portable++
		var matches []bool
		sql := "SELECT array_agg(t ~ " + schema.Literal(pattern) + " ORDER BY i) FROM unnest($1::text[]) WITH ORDINALITY AS u(t, i)"
		if err := pool.QueryRow(t.Context(), sql, texts).Scan(&matches); err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		inGo := regexp.MustCompile(pattern)
		for i, text := range texts {
			if matches[i] != inGo.MatchString(text) {
				t.Fatalf("%s on %q: PostgreSQL says %t, and Go does not", pattern, text, matches[i])
			}
		}
	}
	if portable < 300 {
		t.Errorf("only %d patterns were compared", portable)
	}
}
