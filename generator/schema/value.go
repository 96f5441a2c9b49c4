package schema

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
)

// parseValue returns text as PostgreSQL is to read it for a value of t, which
// is no array. An error continues a sentence whose subject is the value.
func parseValue(text string, t Type) (string, error) {
	trimmed := strings.TrimSpace(text)
	switch {
	case t.IsNumber():
		return number(trimmed, t)
	case t.is(KindBool):
		return boolean(trimmed)
	case t.is(KindTimestamptz, KindTimestamp, KindDate):
		return moment(trimmed, t.Kind)
	case t.is(KindUUID):
		id, err := uuid.Parse(trimmed)
		if err != nil {
			return "", errors.New("is not a UUID; write its 32 hex digits")
		}
		return id.String(), nil
	case t.is(KindBytes):
		return bytea(text)
	case t.is(KindInet):
		return address(trimmed)
	case t.is(KindJSON) && !json.Valid([]byte(text)):
		return "", fmt.Errorf("is not JSON; a JSON string is written '%q'", text)
	case t.is(KindEnum) && !slices.ContainsFunc(t.Enum.Values, func(v *EnumValue) bool { return v.Label == text }):
		return "", fmt.Errorf("is not a label of %s; use one of those at line %d", t.Enum.Name, t.Enum.Pos.Line)
	}
	return text, nil
}

// The exponent is short so that a few bytes cannot stand for a huge number.
var numberSyntax = regexp.MustCompile(`^[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?$`)

func parseNumber(text string) (decimal.Decimal, bool) {
	if len(text) > 2*maxDigits || !numberSyntax.MatchString(text) {
		return decimal.Zero, false
	}
	d, err := decimal.NewFromString(strings.ReplaceAll(text, "_", ""))
	return d, err == nil
}

var largestInteger = map[Kind]int64{KindInt16: math.MaxInt16, KindInt32: math.MaxInt32, KindInt64: math.MaxInt64}

// number returns text as a plain decimal number that t can hold.
func number(text string, t Type) (string, error) {
	d, ok := parseNumber(text)
	if !ok {
		return "", errors.New("is not a number; write digits with no separators, such as 1000 or 0.5")
	}
	switch {
	case t.IsInteger():
		most := largestInteger[t.Kind]
		if !d.IsInteger() || d.GreaterThan(decimal.NewFromInt(most)) || d.LessThan(decimal.NewFromInt(-most-1)) {
			return "", fmt.Errorf("does not fit %s; write a whole number from %d to %d", t.SQL, -most-1, most)
		}
	case t.Kind != KindNumeric:
		bits := 64
		if t.Kind == KindFloat32 {
			bits = 32
		}
		if f, err := strconv.ParseFloat(d.String(), bits); err != nil || f == 0 && !d.IsZero() {
			return "", fmt.Errorf("is out of the range of %s; use numeric", t.SQL)
		}
	case t.Precision > 0:
		scaled := d.Shift(int32(t.Scale))
		if !scaled.IsInteger() || len(scaled.Abs().String()) > t.Precision {
			return "", fmt.Errorf("does not fit %s; use fewer digits, or widen the type", t.SQL)
		}
	}
	// An unconstrained numeric keeps its trailing zeros.
	if t.Kind == KindNumeric && d.Exponent() < 0 {
		return d.StringFixed(-d.Exponent()), nil
	}
	return d.String(), nil
}

func boolean(text string) (string, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		return "true", nil
	case "false", "f", "no", "n", "off", "0":
		return "false", nil
	}
	return "", errors.New("is not a boolean; write true or false")
}

var momentLayouts = []string{
	time.DateOnly, "2006-01-02 15:04", time.DateTime,
	time.DateTime + "Z07:00", time.DateTime + "Z07", time.DateTime + " Z07:00",
}

// moment returns a date or a timestamp that no session setting can change.
func moment(text string, kind Kind) (string, error) {
	for _, layout := range momentLayouts {
		t, err := time.Parse(layout, strings.Replace(text, "T", " ", 1))
		switch {
		case err != nil || t.UTC().Year() < 1:
		case kind == KindDate:
			return t.Format(time.DateOnly), nil
		case kind == KindTimestamp:
			return t.UTC().Format(time.DateTime + ".999999"), nil
		default:
			return t.UTC().Format(time.DateTime + ".999999-07"), nil
		}
	}
	return "", errors.New("is not a date or a time; write 2026-01-31 or 2026-01-31T08:00:00Z, or use default_sql")
}

func bytea(text string) (string, error) {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex && text != "" {
		return `\x` + hex.EncodeToString([]byte(text)), nil
	}
	if _, err := hex.DecodeString(digits); err != nil {
		return "", errors.New(`is not hex; write pairs of digits after \x`)
	}
	return text, nil
}

func address(text string) (string, error) {
	if _, err := netip.ParsePrefix(text); err == nil {
		return text, nil
	}
	if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
		return text, nil
	}
	return "", errors.New("is not an IP address; write 192.0.2.1 or 192.0.2.0/24")
}
