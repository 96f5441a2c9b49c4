package store_test

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// query returns rows as pgx alone reads them. rest follows the table's name.
func (tb *table) query(t *testing.T, rest string, args ...any) (all []reflect.Value) {
	t.Helper()
	var columns []string
	for _, c := range tb.Columns {
		column := "t." + schema.Quote(c.Name)
		if c.Type.Array && slices.Contains([]schema.Kind{schema.KindOther, schema.KindEnum, schema.KindCitext}, c.Type.Kind) {
			column += "::text[]"
		} else if tb.live.Column(c.Name).Domain != "" {
			column += "::" + c.Type.Bare
		}
		columns = append(columns, column)
	}
	rows, _ := tb.sql.Query(t.Context(), fmt.Sprintf("SELECT %s FROM %s t %s", strings.Join(columns, ", "), tb.Name.SQL(), rest), args...)
	for rows.Next() {
		row := reflect.New(tb.row).Elem()
		targets := make([]any, len(tb.Columns))
		for i, c := range tb.Columns {
			field := row.FieldByName(c.Field)
			if targets[i] = field.Addr().Interface(); c.Type.Kind == schema.KindJSON && !c.Type.Array {
				targets[i] = field.Addr().Convert(reflect.TypeFor[*[]byte]()).Interface()
			}
		}
		if err := rows.Scan(targets...); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", rest, err)
	}
	return all
}

// names returns the columns of the table called as, in SQL.
func names(as string, columns ...*schema.Column) string {
	var list []string
	for _, c := range columns {
		list = append(list, as+"."+schema.Quote(c.Name))
	}
	return strings.Join(list, ", ")
}

// inOrder returns an ORDER BY in which the key breaks ties.
func (tb *table) inOrder() string {
	if tb.Key == nil {
		return ""
	}
	var terms []string
	for _, s := range tb.Order {
		if terms = append(terms, names("t", s.Column)); s.Desc {
			terms[len(terms)-1] += " DESC"
		}
	}
	return " ORDER BY " + strings.Join(append(terms, names("t", tb.Key...)), ", ")
}

var exactly = cmpopts.EquateComparable(netip.Prefix{})

// same compares rows, in order if the table has one.
func (tb *table) same(t *testing.T, what string, want, got []reflect.Value) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, but SQL has %d", what, len(got), len(want))
	}
	if tb.Key == nil {
		want, got = sorted(want), sorted(got)
	}
	for i := range want {
		if !cmp.Equal(want[i].Interface(), got[i].Interface(), exactly) {
			t.Fatalf("%s: row %d (-SQL +got):\n%s", what, i, cmp.Diff(want[i].Interface(), got[i].Interface(), exactly))
		}
	}
}

func sorted(rows []reflect.Value) []reflect.Value {
	texts := map[reflect.Value]string{}
	for _, row := range rows {
		for _, field := range row.Fields() {
			if field = reflect.Indirect(field); field.IsValid() {
				texts[row] += fmt.Sprint(field)
			}
			texts[row] += "\x00"
		}
	}
	return slices.SortedFunc(slices.Values(rows), func(a, b reflect.Value) int { return strings.Compare(texts[a], texts[b]) })
}

func items(slice reflect.Value) (all []reflect.Value) {
	for _, item := range slice.Seq2() {
		all = append(all, item)
	}
	return all
}
