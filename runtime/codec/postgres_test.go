package codec_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A session is a connection in one of pgx's modes.
type session struct {
	*testing.T
	conn *pgx.Conn
}

// inEachMode runs test in every query exec mode, with the server's default
// settings and with awkward ones.
func inEachMode(t *testing.T, test func(session)) {
	url := testenv.Database(t, `CREATE TYPE mood AS ENUM ('ok', 'PG-13', 'it''s "NULL"')`)
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		for name, settings := range map[string]string{
			"default": "",
			"east":    "&TimeZone=Asia/Kolkata&DateStyle=ISO,DMY",
			"west":    "&TimeZone=America/St_Johns",
		} {
			t.Run(mode+"/"+name, func(t *testing.T) { test(connect(t, url+"&default_query_exec_mode="+mode+settings)) })
		}
	}
}

func connect(t *testing.T, url string) session {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return session{t, conn}
}

// field returns the field for the one value that a query selects.
func (s session) field(format *codec.Format, query string, args ...any) (string, error) {
	s.Helper()
	rows, _ := s.conn.Query(s.Context(), query, args...)
	defer rows.Close()
	if !rows.Next() {
		s.Fatalf("%s with %q: %v", query, args, rows.Err())
	}
	column := rows.FieldDescriptions()[0]
	field, err := format.Scan(nil, codec.Wire{OID: column.DataTypeOID, Format: column.Format, Data: rows.RawValues()[0]})
	return string(field), err
}

// selected returns how a value of a type is selected.
func selected(expr, pgType string) string {
	if strings.HasSuffix(pgType, "[]") || pgType == "tsvector" {
		return fmt.Sprintf("SELECT (%s)::%s::text", expr, pgType)
	}
	return fmt.Sprintf("SELECT (%s)::%s", expr, pgType)
}

// same checks that want and an SQL expression are one value, in both directions.
func same[T any](s session, typ codec.Type[T], pgType, expr string, want T) {
	s.Helper()
	field, err := typ.Encode(nil, want)
	if err != nil {
		s.Fatalf("%s %s: %v", pgType, expr, err)
	}
	text, err := typ.Text(string(field))
	if err != nil {
		s.Fatalf("%s %s: %v", pgType, expr, err)
	}
	read, readErr := s.field(typ.Format, selected(expr, pgType))
	echoed, echoErr := s.field(typ.Format, selected("$1::text", pgType), text)
	got, err := typ.Decode(read)
	equal := reflect.DeepEqual(got, want) || strings.Contains(expr, "NaN") && fmt.Sprint(got) == fmt.Sprint(want)
	if read != string(field) || echoed != read || err != nil || !equal {
		s.Errorf("%s %s: read %q (%v) as %v (%v), sent %q and got back %q (%v); want %q", pgType, expr, read, readErr, got, err, text, echoed, echoErr, field)
	}
}

// roundTrip checks values, given by their text, alone and in arrays.
func roundTrip[T any](s session, typ codec.Type[T], pgType string, values map[string]T) {
	s.Helper()
	same(s, codec.Array(typ), pgType+"[]", "'{}'", []T{})
	for text, v := range values {
		literal := "'" + strings.ReplaceAll(text, "'", "''") + "'::" + pgType
		same(s, typ, pgType, literal, v)
		same(s, codec.Array(typ), pgType+"[]", "ARRAY["+literal+", "+literal+"]", []T{v, v})
	}
}

func day(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func interval(months, days int32, micros int64) pgtype.Interval {
	return pgtype.Interval{Months: months, Days: days, Microseconds: micros, Valid: true}
}

func themselves[T ~string](texts ...T) map[string]T {
	values := map[string]T{}
	for _, text := range texts {
		values[string(text)] = text
	}
	return values
}

func parsed[T any](parse func(string) T, texts ...string) map[string]T {
	values := map[string]T{}
	for _, text := range texts {
		values[text] = parse(text)
	}
	return values
}

type (
	mood  string
	prefs struct{ Theme string }
)

var moods = []mood{"ok", "PG-13", `it's "NULL"`}

func TestOpaqueTypeMustBeSelectedAsText(t *testing.T) {
	if field, err := connect(t, testenv.Database(t)).field(codec.Opaque.Format, "SELECT point(1, 2)"); err == nil {
		t.Errorf("read %q", field)
	}
}

func TestRoundTrip(t *testing.T) {
	inEachMode(t, func(s session) {
		roundTrip(s, codec.Bool, "bool", map[string]bool{"t": true, "f": false})
		roundTrip(s, codec.Int16, "int2", map[string]int16{"0": 0, "-32768": math.MinInt16, "32767": math.MaxInt16})
		roundTrip(s, codec.Int32, "int4", map[string]int32{"-2147483648": math.MinInt32, "2147483647": math.MaxInt32})
		roundTrip(s, codec.Int64, "int8", map[string]int64{"-9223372036854775808": math.MinInt64, "9223372036854775807": math.MaxInt64})
		roundTrip(s, codec.Float32, "float4", map[string]float32{
			"0.1": 0.1, "3.4028235e38": math.MaxFloat32, "1e-45": math.SmallestNonzeroFloat32,
			"NaN": float32(math.NaN()), "-Infinity": float32(math.Inf(-1)),
		})
		roundTrip(s, codec.Float64, "float8", map[string]float64{
			"0.30000000000000004": 0.30000000000000004, "-0": math.Copysign(0, -1), "5e-324": math.SmallestNonzeroFloat64,
			"1.7976931348623157e308": math.MaxFloat64, "NaN": math.NaN(), "Infinity": math.Inf(1),
		})
		roundTrip(s, codec.Numeric, "numeric", parsed(decimal.RequireFromString,
			"0", "0.00", "1.50", "-0.000001", "10000", "100000000.0000", strings.Repeat("9", 60)+"."+strings.Repeat("1", 60)))

		roundTrip(s, codec.Text, "text", themselves("", " ", "NULL", "null", `a"b\c`, "{a,b}", "it's $1", "\t\n", "热词🔥", "\u00a0\ufffd", strings.Repeat("x", 200)))
		roundTrip(s, codec.Text, "varchar(3)", themselves("a  "))
		roundTrip(s, codec.Char, "char(3)", themselves("   ", "a  ", "abc"))
		roundTrip(s, codec.Enum(moods...), "mood", themselves(moods...))
		roundTrip(s, codec.Bytes, "bytea", map[string][]byte{`\x`: {}, `\x00ff5c22`: {0, 0xff, '\\', '"'}})
		raw := func(text string) json.RawMessage { return json.RawMessage(text) }
		roundTrip(s, codec.JSON, "json", parsed(raw, "null", `{"b":1,  "a":"\"\\"}`))
		roundTrip(s, codec.JSON, "jsonb", parsed(raw, "null", `""`, `{"a": [1.50, "é"]}`))
		roundTrip(s, codec.UUID, "uuid", parsed(uuid.MustParse, uuid.Nil.String(), "f47ac10b-58cc-4372-a567-0e02b2c3d479"))
		roundTrip(s, codec.Inet, "inet", parsed(netip.MustParsePrefix, "192.0.2.1/32", "192.0.2.1/24", "::/0", "2001:db8::1/128", "::ffff:192.0.2.1/128", "::ffff:192.0.2.1/100"))
		roundTrip(s, codec.Inet, "cidr", parsed(netip.MustParsePrefix, "0.0.0.0/0", "192.0.2.0/24", "2001:db8::/32"))

		days := map[string]time.Time{
			"0001-01-01 00:00+00": {}, "0001-02-29 00:00+00 BC": day(0, 2, 29), "4713-01-01 00:00+00 BC": day(-4712, 1, 1),
			"1800-03-04 00:00+00": day(1800, 3, 4), "2024-02-29 00:00+00": day(2024, 2, 29), "294246-12-31 00:00+00": day(294246, 12, 31),
		}
		roundTrip(s, codec.Date, "date", days)
		days["1969-12-31 23:59:59.999999+00"] = day(1970, 1, 1).Add(-time.Microsecond)
		roundTrip(s, codec.Timestamp, "timestamp", days)
		roundTrip(s, codec.Timestamptz, "timestamptz", days)
		roundTrip(s, codec.Time, "time", map[string]pgtype.Time{
			"00:00": {Valid: true}, "00:00:01.01": {Microseconds: 1010000, Valid: true}, "24:00": {Microseconds: 24 * 3600e6, Valid: true},
		})
		roundTrip(s, codec.Interval, "interval", map[string]pgtype.Interval{
			"0": interval(0, 0, 0), "-0.5 seconds": interval(0, 0, -5e5), "-14 months +3 days -25 hours": interval(-14, 3, -25*3600e6),
			"2147483647 months -2147483648 days": interval(math.MaxInt32, math.MinInt32, 0), "2000000000 hours": interval(0, 0, 2e9*3600e6),
		})

		roundTrip(s, codec.Opaque, "tsvector", themselves("'a':1 'b'"))
		roundTrip(s, codec.Marshaled[netip.Addr](), "text", parsed(netip.MustParseAddr, "192.0.2.1"))
		roundTrip(s, codec.Scanned[prefs]("json"), "json", map[string]prefs{`{"Theme":"dark"}`: {"dark"}})
		roundTrip(s, codec.Scanned[sql.NullString]("mood"), "mood", map[string]sql.NullString{"ok": {String: "ok", Valid: true}})
	})
}

func TestWhatGoCannotHoldIsAnError(t *testing.T) {
	ints := codec.Array(codec.Int32).Format
	inEachMode(t, func(s session) {
		for _, c := range []struct {
			format             *codec.Format
			pgType, text, want string
		}{
			{codec.Timestamptz.Format, "timestamptz", "infinity", "nfinity"},
			{codec.Timestamp.Format, "timestamp", "-infinity", "nfinity"},
			{codec.Timestamp.Format, "timestamp", "294276-12-31", "294246"},
			{codec.Date.Format, "date", "infinity", "nfinity"},
			{codec.Date.Format, "date", "5874897-12-31", "294246"},
			{codec.Array(codec.Date).Format, "date[]", "{infinity}", "nfinity"},
			{codec.Numeric.Format, "numeric", "NaN", "NaN"},
			{codec.Numeric.Format, "numeric", "-Infinity", "Infinity"},
			{codec.Int16.Format, "int4", "32768", "32768"},
			{ints, "int4[]", "{1,NULL}", "NULL element"},
			{ints, "int4[]", "{{1},{2}}", "dimension"},
			{ints, "int4[]", "[0:1]={1,2}", "index 1"},
		} {
			if field, err := s.field(c.format, selected("'"+c.text+"'", c.pgType)); err == nil || !strings.Contains(err.Error(), c.want) {
				s.Errorf("%s %s reads as %q (%v), want an error about %s", c.pgType, c.text, field, err, c.want)
			}
		}
	})
}

// A setting that changes how values are written may cause an error, and never
// another value.
func TestOtherOutputStyles(t *testing.T) {
	url := testenv.Database(t) + "&default_query_exec_mode=exec"
	for _, c := range []struct {
		format         *codec.Format
		setting, value string
		exprs          []string
	}{
		{codec.Interval.Format, "IntervalStyle", "iso_8601", intervals},
		{codec.Interval.Format, "IntervalStyle", "sql_standard", intervals},
		{codec.Interval.Format, "IntervalStyle", "postgres_verbose", intervals},
		{codec.Date.Format, "DateStyle", "Postgres,DMY", []string{"date '2026-01-02'"}},
		{codec.Timestamptz.Format, "DateStyle", "SQL,DMY", []string{"timestamptz '2026-01-02 03:04+00'"}},
		{codec.Bytes.Format, "bytea_output", "escape", []string{`bytea 'ab'`, `bytea '\x5c783030'`}},
	} {
		plain, styled := connect(t, url), connect(t, url+"&"+c.setting+"="+c.value)
		for _, expr := range c.exprs {
			want, err := plain.field(c.format, "SELECT "+expr)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := styled.field(c.format, "SELECT "+expr); err == nil && got != want {
				t.Errorf("with %s %s, %s reads as %q, want %q", c.setting, c.value, expr, got, want)
			}
		}
	}
}

var intervals = []string{
	"make_interval()", "make_interval(1, 2)", "make_interval(days => 3, hours => 4)", "make_interval(days => -3, hours => -4)",
	"make_interval(hours => -4)", "make_interval(1, 2, 0, -3, 4)", "make_interval(days => 3)",
}

// equalKeys checks that Key agrees with PostgreSQL's equality on each pair of values.
func equalKeys[T any](s session, typ codec.Type[T], pgType string, values ...T) {
	s.Helper()
	var texts, keys []string
	for _, v := range values {
		field, _ := typ.Encode(nil, v)
		text, _ := typ.Text(string(field))
		key, err := typ.Key(string(field))
		if err != nil {
			s.Fatal(err)
		}
		texts, keys = append(texts, text), append(keys, key)
	}
	for i := range values {
		for j := range i {
			var equal bool
			err := s.conn.QueryRow(s.Context(), "SELECT $1::text::"+pgType+" = $2::text::"+pgType, texts[i], texts[j]).Scan(&equal)
			if err != nil || equal != (keys[i] == keys[j]) {
				s.Errorf("%s: %q = %q is %v (%v), with keys %q and %q", pgType, texts[i], texts[j], equal, err, keys[i], keys[j])
			}
		}
	}
}

func TestKeysFollowEquality(t *testing.T) {
	s := connect(t, testenv.Database(t))
	equalKeys(s, codec.Numeric, "numeric", decimal.Decimal{}, decimal.New(0, -2), decimal.New(1, 2), decimal.New(10000, -2), decimal.New(1, 0))
	equalKeys(s, codec.Text, "text", "a", "a ", "A", "é", "e\u0301")
	equalKeys(s, codec.Char, "bpchar", "a", "a ", " a", "a\t")
	equalKeys(s, codec.Bytes, "bytea", []byte{}, []byte{0}, []byte{0, 0})
	late := time.Date(2026, 1, 1, 23, 0, 0, 0, time.FixedZone("", -5*3600))
	times := []time.Time{late, late.UTC(), late.Add(999), late.Add(time.Microsecond), day(2026, 1, 1)}
	equalKeys(s, codec.Timestamptz, "timestamptz", times...)
	equalKeys(s, codec.Timestamp, "timestamp", times...)
	equalKeys(s, codec.Date, "date", times...)

	field, _ := codec.Date.Encode(nil, late)
	if got, _ := codec.Date.Decode(string(field)); got != day(2026, 1, 1) {
		t.Errorf("the date of %v is %v", late, got)
	}
}
