package store_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime"
)

// coldAndWarm repeats a read until it needs no query, if the table is cached.
// That is the second time, unless the machine is too busy to trust the cache.
func (tb *table) coldAndWarm(t *testing.T, what string, want []reflect.Value, read func(context.Context) []reflect.Value) {
	t.Helper()
	cold := read(t.Context())
	tb.same(t, what+", cold", want, cold)
	if tb.Cache == nil {
		return
	}
	eventually(t, what+" is warm", func() bool {
		calls, queries := 0, 0
		warm := read(runtime.Observe(t.Context(), func(_ context.Context, e runtime.Event) { calls, queries = calls+1, queries+e.Queries }))
		if !slices.EqualFunc(cold, warm, func(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }) {
			tb.same(t, what+", warm", want, warm)
			t.Fatalf("%s: the warm rows are not deeply equal to the cold ones", what)
		}
		return calls > 0 && queries == 0
	})
}

func TestReads(t *testing.T) {
	for _, tb := range open(t).tables {
		t.Run(tb.Model, func(t *testing.T) {
			all := tb.query(t, tb.inOrder())
			if len(all) == 0 {
				t.Fatal("the table has no rows to compare")
			}
			if tb.Key != nil {
				tb.byKey(t, all)
				tb.byUniqueKeys(t, all[0])
			}
			tb.lists(t, all)
			tb.sorts(t)
		})
	}
}

func (tb *table) byKey(t *testing.T, all []reflect.Value) {
	for _, row := range all[:min(len(all), 3)] {
		tb.coldAndWarm(t, "GetByID", []reflect.Value{row}, func(ctx context.Context) []reflect.Value {
			return []reflect.Value{tb.call(ctx, t, "GetByID", tb.key(row))}
		})
	}
	for rows := range slices.Chunk(all, 1000) {
		keys := tb.arg("GetByIDs")
		for _, row := range rows {
			keys = reflect.Append(keys, tb.key(row))
		}
		tb.coldAndWarm(t, "GetByIDs", rows, func(ctx context.Context) []reflect.Value { return items(tb.call(ctx, t, "GetByIDs", keys)) })
	}
}

func (tb *table) byUniqueKeys(t *testing.T, row reflect.Value) {
	for _, l := range tb.lookups {
		var values []reflect.Value
		for _, c := range l.Columns() {
			if field := row.FieldByName(c.Field); !isNull(field) {
				values = append(values, reflect.Indirect(field))
			}
		}
		if method := "GetBy" + l.Name; len(values) == len(l.Parts) {
			tb.coldAndWarm(t, method, []reflect.Value{row}, func(ctx context.Context) []reflect.Value {
				return []reflect.Value{tb.call(ctx, t, method, values...)}
			})
		}
	}
}

func isNull(v reflect.Value) bool {
	return (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice) && v.IsNil()
}

// list returns every page of a query, whose totals and count must be total.
func (tb *table) list(ctx context.Context, t *testing.T, query reflect.Value, size, total int) (rows []reflect.Value) {
	t.Helper()
	q := tb.arg("List")
	q.Set(query)
	q.FieldByName("PageSize").SetInt(int64(size))
	if n := tb.call(ctx, t, "Count", q.FieldByName("Where")).Int(); n != int64(total) {
		t.Fatalf("Count%+v is %d, but SQL's is %d", q.FieldByName("Where"), n, total)
	}
	for number := int64(2); ; number++ {
		page := tb.call(ctx, t, "List", q)
		if n := page.FieldByName("TotalCount").Int(); n != int64(total) {
			t.Fatalf("the total of List%+v is %d, but SQL's is %d", q, n, total)
		}
		if rows = append(rows, items(page.FieldByName("Rows"))...); len(rows) >= total {
			return rows
		}
		if next := page.FieldByName("Next"); next.String() != "" {
			q.FieldByName("After").Set(next)
		} else if tb.Key == nil && page.FieldByName("Rows").Len() > 0 {
			q.FieldByName("Page").SetInt(number)
		} else {
			return rows
		}
	}
}

// lists reads the whole table, and then tries each filter with a value that the table holds.
func (tb *table) lists(t *testing.T, all []reflect.Value) {
	compare := func(what string, q reflect.Value, want []reflect.Value) {
		size := min(max(1, len(want)/2), runtime.MaxPageSize)
		tb.coldAndWarm(t, what, want, func(ctx context.Context) []reflect.Value { return tb.list(ctx, t, q, size, len(want)) })
	}
	compare("List", tb.arg("List"), all)
	for _, c := range tb.Columns {
		// The value is the least, or else the greatest, so that few rows match.
		for _, f := range c.Filters {
			form := filters[f]
			if c.Type.Array && f == schema.Contains {
				form.operator = "%s @> %s"
			}
			column := names("t", c) + "::" + c.Type.Bare
			extreme := "WHERE " + column + " IS DISTINCT FROM NULL ORDER BY " + column + form.direction + " LIMIT 1"
			holders := tb.query(t, extreme)
			if len(holders) == 0 {
				continue
			}
			value, q := reflect.Indirect(holders[0].FieldByName(c.Field)), tb.arg("List")
			if f == schema.In {
				value = reflect.Append(reflect.Zero(reflect.SliceOf(value.Type())), value)
			}
			give(q.FieldByName("Where").FieldByName(c.Field+form.suffix), value)
			condition := fmt.Sprintf(form.operator, column, "(SELECT "+column+" FROM "+tb.Name.SQL()+" t "+extreme+")")
			compare("List by "+c.Field+form.suffix, q, tb.query(t, "WHERE "+condition+tb.inOrder()))
		}
	}
}

var filters = map[schema.Filter]struct{ suffix, operator, direction string }{
	schema.Eq:       {"", "%s = %s", ""},
	schema.In:       {"In", "%s = %s", " DESC"},
	schema.Gte:      {"Gte", "%s >= %s", " DESC"},
	schema.Lt:       {"Lt", "%s < %s", ""},
	schema.Prefix:   {"Prefix", "starts_with(%s, %s)", ""},
	schema.Contains: {"Contains", "strpos(%s, %s) > 0", ""},
}

// sorts compares the first page of each order.
func (tb *table) sorts(t *testing.T) {
	for _, c := range tb.Columns {
		for _, direction := range []string{"Asc", "Desc"} {
			order, ok := orders[tb.Model+"By"+c.Field+direction]
			if !ok {
				continue
			}
			q, by := tb.arg("List"), "ORDER BY "+names("t", c)+" "+direction
			q.FieldByName("OrderBy").Set(reflect.Append(q.FieldByName("OrderBy"), valueOf(order)))
			if tb.Key != nil {
				by += ", " + names("t", tb.Key...)
			}
			tb.coldAndWarm(t, by, tb.query(t, by+" LIMIT 20"), func(ctx context.Context) []reflect.Value {
				return items(tb.call(ctx, t, "List", q).FieldByName("Rows"))
			})
		}
	}
}
