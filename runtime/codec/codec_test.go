package codec_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime/codec"
)

func refuses[T any](t *testing.T, typ codec.Type[T], want string, values ...T) {
	t.Helper()
	for i, v := range values {
		if _, err := typ.Encode(nil, v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: value %d gives %v, want an error about %s", typ.Name, i, err, want)
		}
	}
}

func TestWhatPostgreSQLCannotHoldIsAnError(t *testing.T) {
	refuses(t, codec.Text, "UTF-8", "a\x00", "\xff")
	refuses(t, codec.Scanned[string]("text"), "UTF-8", "a\x00")
	refuses(t, codec.Scanned[sql.NullString]("text"), "null", sql.NullString{})
	refuses(t, codec.JSON, "JSON", json.RawMessage{}, json.RawMessage("{"))
	refuses(t, codec.Enum(moods...), "PG-13", "", "OK")
	refuses(t, codec.Numeric, "digits", decimal.New(1, math.MaxInt32), decimal.New(1, math.MinInt32))
	refuses(t, codec.Inet, "address", netip.Prefix{})
	refuses(t, codec.Timestamptz, "between", day(-5000, 1, 1), day(300000, 1, 1), time.Unix(1<<62, 0))
	refuses(t, codec.Time, "Valid", pgtype.Time{})
	refuses(t, codec.Time, "24:00", pgtype.Time{Microseconds: -1, Valid: true})
	refuses(t, codec.Interval, "Valid", pgtype.Interval{})
	refuses(t, codec.Interval, "infinite", interval(math.MaxInt32, math.MaxInt32, math.MaxInt64))
	refuses(t, codec.Array(codec.Bytes), "null element", [][]byte{{1}, nil})
	refuses(t, codec.Array(codec.Text), "UTF-8", []string{"a", "\xff"})
}

func TestFloatsCompareAsInPostgreSQL(t *testing.T) {
	order := []float64{math.Inf(-1), -1, 0, 1, math.Inf(1), math.NaN()}
	for i, a := range order {
		for j, b := range order {
			if got := codec.Float64.Compare(a, b); got != max(-1, min(1, i-j)) {
				t.Errorf("comparing %v with %v gives %d", a, b, got)
			}
		}
	}
}

func FuzzRow(f *testing.F) {
	for _, row := range []string{"", "\x00\x01\x02a", "\x03a", "\x80", strings.Repeat("\xff", 9) + "\x01", strings.Repeat("x", 200)} {
		f.Add(row)
	}
	f.Fuzz(func(t *testing.T, row string) {
		fields, _ := codec.Split(nil, row)
		var again []byte
		for _, field := range fields {
			again = field.Append(again)
		}
		again = codec.Frame(append(again, row...), len(again))
		if got, ok := codec.Split(nil, string(again)); !ok || !slices.Equal(got, append(fields, codec.Field{Data: row})) {
			t.Errorf("%q splits into %v, want %v and then the whole", again, got, fields)
		}
	})
}

// stable checks that a field is refused, or gives a value that encodes to one
// field from then on. Nothing may panic either way.
func stable[T any](t *testing.T, typ codec.Type[T], field string) {
	for _, typ := range []func(string) ([]byte, error){recode(typ), recode(codec.Array(typ))} {
		if once, err := typ(field); err == nil {
			if twice, err := typ(string(once)); err != nil || !bytes.Equal(once, twice) {
				t.Errorf("%q becomes %q and then %q (%v)", field, once, twice, err)
			}
		}
	}
}

func recode[T any](typ codec.Type[T]) func(string) ([]byte, error) {
	return func(field string) ([]byte, error) {
		if _, err := typ.Text(field); err != nil {
			return nil, err
		}
		v, err := typ.Decode(field)
		if err != nil {
			return nil, err
		}
		return typ.Encode(nil, v)
	}
}

func FuzzDecode(f *testing.F) {
	for _, field := range []string{
		"", "t", "1.50", "1e999999999", "\x02\x01\x00", "\x02a\x02b", `{"Theme":"x"}`, "12345678", "123456789", "sixteen bytes...",
		"\xc0\x00\x02\x01\x18", "\xc0\x00\x02\x01\xff", strings.Repeat("\xff", 9) + "\x01",
	} {
		f.Add(field)
	}
	f.Fuzz(func(t *testing.T, field string) {
		stable(t, codec.Bool, field)
		stable(t, codec.Int16, field)
		stable(t, codec.Int64, field)
		stable(t, codec.Float32, field)
		stable(t, codec.Float64, field)
		stable(t, codec.Numeric, field)
		stable(t, codec.Text, field)
		stable(t, codec.Enum(moods...), field)
		stable(t, codec.JSON, field)
		stable(t, codec.Bytes, field)
		stable(t, codec.UUID, field)
		stable(t, codec.Inet, field)
		stable(t, codec.Date, field)
		stable(t, codec.Timestamptz, field)
		stable(t, codec.Time, field)
		stable(t, codec.Interval, field)
		stable(t, codec.Scanned[prefs]("jsonb"), field)
		stable(t, codec.Marshaled[netip.Addr](), field)
	})
}
