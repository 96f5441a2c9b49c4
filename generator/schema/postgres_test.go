package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A type means to the reader what it means to PostgreSQL, and so does the
// spelling that PostgreSQL prints for it.
func TestTypeSpellings(t *testing.T) {
	pool := testenv.Pool(t, testenv.Database(t, "CREATE EXTENSION citext"))
	for kind, spellings := range map[schema.Kind]string{
		schema.KindInt16:       "smallint|INT2|smallserial|serial2",
		schema.KindInt32:       `int|Integer|int4|serial|"int4"|pg_catalog.int4|int[]|int [3][3]|integer ARRAY|int array[4]`,
		schema.KindInt64:       "bigint|int8|BIGSERIAL|serial8",
		schema.KindFloat32:     "real|float4|float(24)",
		schema.KindFloat64:     "double  precision|float8|float|float(25)",
		schema.KindBool:        "bool|boolean",
		schema.KindText:        "text|varchar|VARCHAR (10)|character varying(10)[]|char varying|national character varying(3)",
		schema.KindChar:        "char|character(3)|bpchar|bpchar(2)|nchar(2)",
		schema.KindCitext:      "citext|public.citext",
		schema.KindTimestamptz: "timestamptz|timestamptz(0)|TIMESTAMP WITH TIME ZONE|timestamp(3) with time zone[]",
		schema.KindTimestamp:   "timestamp|timestamp (6) without time zone",
		schema.KindDate:        "date",
		schema.KindNumeric:     "numeric|decimal(5)|dec( 10 , 2 )",
		schema.KindUUID:        "uuid",
		schema.KindBytes:       "bytea",
		schema.KindJSON:        "json|jsonb",
		schema.KindInet:        "inet|cidr",
		schema.KindInterval:    "interval|interval(2)|interval year to month|interval day to second(0)",
		schema.KindTime:        "time|time(1) without time zone",
		schema.KindOther:       `timetz|time(2) with time zone|bit|bit varying(4)|"char"|money|tsvector|int4range|xml|point`,
	} {
		for spelling := range strings.SplitSeq(spellings, "|") {
			got, err := schema.ParseType(spelling, nil)
			if err != nil || got.Kind != kind {
				t.Errorf("%s: got kind %d and error %v, want kind %d", spelling, got.Kind, err, kind)
				continue
			}
			if _, err := pool.Exec(t.Context(), fmt.Sprintf("DROP TABLE IF EXISTS t; CREATE TABLE t (a %s, b %s)", spelling, got.SQL)); err != nil {
				t.Fatalf("%s: %v", spelling, err)
			}
			var printed []string
			const sql = "SELECT array_agg(format_type(atttypid, atttypmod)) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"
			if err := pool.QueryRow(t.Context(), sql).Scan(&printed); err != nil {
				t.Fatal(err)
			}
			back, err := schema.ParseType(printed[0], nil)
			if printed[0] != printed[1] || err != nil || back.Kind != kind || back.Array != got.Array {
				t.Errorf("%s is %s, but was read as %s, and back as %+v (error: %v)", spelling, printed[0], printed[1], back, err)
			}
		}
	}
}

// A default is stored as it was written, whatever YAML or the session would make of it.
func TestDefaults(t *testing.T) {
	pool := testenv.Pool(t, testenv.Database(t))
	for i, c := range []struct{ typ, yaml, sql string }{
		{"text", `no`, `'no'`},
		{"text", `007`, `'007'`},
		{"text", `1.10`, `'1.10'`},
		{"text", `2026-01-31`, `'2026-01-31'`},
		{"text", `""`, `''`},
		{"text", `" it's \\ "`, `' it''s \ '`},
		{"text", `"now()"`, `'now()'`},
		{"text", `"null"`, `'null'`},
		{"boolean", `Yes`, `true`},
		{"bigint", `-9223372036854775808`, `'-9223372036854775808'`},
		{"integer", `010`, `10`},
		{"integer", `1e3`, `1000`},
		{"numeric", `12345678901234567890.10`, `12345678901234567890.10`},
		{"real", `.1`, `0.1`},
		{"date", `2026-01-31`, `'2026-01-31'`},
		{"timestamptz", `2026-01-31 08:00`, `'2026-01-31 08:00Z'`},
		{"timestamptz", `2026-01-31T08:00:00.5+02:00`, `'2026-01-31 06:00:00.5Z'`},
		{"interval", `1 day`, `'1 day'`},
		{"bytea", `'a\b'`, `'\x615c62'`},
		{"jsonb", `{}`, `'{}'`},
		{"jsonb", `{a: [1.50, True, null, "2", no]}`, `'{"a": [1.50, true, null, "2", "no"]}'`},
		{"jsonb", `'"text"'`, `'"text"'`},
		{"text[]", `[]`, `'{}'`},
		{"text[]", `'{a,b}'`, `ARRAY['a', 'b']`},
		{"text[]", `["a,b", 'c"\', "NULL", ""]`, `ARRAY['a,b', 'c"\', 'NULL', '']`},
		{"integer[]", `1`, `ARRAY[1]`},
	} {
		s := parse(t, fmt.Sprintf("{version: 1, tables: {t%d: {columns: {c: {type: %q, default: %s}}}}}", i, c.typ, c.yaml))
		if _, err := pool.Exec(t.Context(), "SET TimeZone = 'Asia/Tokyo';"+string(ddl.Tables(s))); err != nil {
			t.Fatalf("%s: %v", c.yaml, err)
		}
		var got, want string
		sql := fmt.Sprintf("INSERT INTO t%d DEFAULT VALUES RETURNING c::text, (%s)::%s::text", i, c.sql, c.typ)
		if err := pool.QueryRow(t.Context(), sql).Scan(&got, &want); err != nil || got != want {
			t.Errorf("%s %s: got %s and error %v, want %s", c.typ, c.yaml, got, err, want)
		}
	}
}

func TestExampleCreatesItsTables(t *testing.T) {
	s := parse(t, testenv.ReadFile(t, examplePath))
	pool := testenv.Pool(t, testenv.Database(t, string(ddl.Tables(s))))
	for _, table := range s.Tables {
		var exists bool
		if err := pool.QueryRow(t.Context(), "SELECT to_regclass($1) IS NOT NULL", table.Name.SQL()).Scan(&exists); err != nil || exists == table.View {
			t.Errorf("%s exists: %t (error: %v)", table.Name, exists, err)
		}
	}
}
