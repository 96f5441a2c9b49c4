package engine

import (
	"errors"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// fuzzed returns a table with a composite key, and one of its rows.
func fuzzed(f *testing.F) (*table, string) {
	id, name := NewColumn("id", "bigint", codec.Int32, 0), NewColumn("name", "text", codec.Text, 0)
	at := NewColumn("at", "timestamptz", codec.Timestamptz, Nullable|Sortable)
	price := NewColumn("price", "numeric", codec.Numeric, Nullable|Sortable)
	t, err := newTable(nil, newLayout(Spec{
		Name:    "item",
		Columns: []Ref{id, name, at, price},
		ByID:    &Lookup{Parts: []Ref{id, name}},
		Cache:   &Cache{},
	}), links{})
	if err != nil {
		f.Fatal(err)
	}
	keys.NewSpace("test", 1, []*keys.Table{t.keys})

	var row Key
	id.Key(&row, 7)
	name.Key(&row, "'; --")
	at.Key(&row, time.Unix(1e9, 0))
	price.Key(&row, decimal.New(150, -2))
	return t, row.id()
}

// A cursor comes from a client, who can also compute its checksum.
func FuzzCursor(f *testing.F) {
	items, row := fuzzed(f)
	order := []string{"-at", "price"}
	first, err := items.newPage(Query{Order: order})
	if err != nil {
		f.Fatal(err)
	}
	position := first.position(row)
	genuine := items.cursor(first.order, position)
	for _, seed := range []string{"", position, position[1:], position + "\x00", "\x00\x00" + project(row, items.key), genuine} {
		f.Add(seed)
	}
	ownWords := regexp.MustCompile(`^(t\."(id|name|at|price)"|\$\d::(bigint|text|timestamptz|numeric)|[<>]=?|AND|OR|IS|NOT|NULL|true|false|[ ()])+$`)

	f.Fuzz(func(t *testing.T, text string) {
		for _, cursor := range []string{text, items.cursor(first.order, text)} {
			p, err := items.newPage(Query{Order: order, After: cursor})
			if invalid, ok := errors.AsType[*runtime.ValidationError](err); ok && invalid.Fields[0].Field == "after" && cursor != genuine || cursor == "" {
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			var args params
			if sql := following(p.order, p.after, &args); args.err != nil || !ownWords.MatchString(sql) {
				t.Errorf("the cursor %q gives %s (%v)", cursor, sql, args.err)
			}
			if _, err := items.newPage(Query{Order: []string{"at", "price"}, After: cursor}); err == nil {
				t.Errorf("the cursor %q serves another order too", cursor)
			}
		}
	})
}

// A list's value comes from Redis, where anything may have been stored.
func FuzzListValue(f *testing.F) {
	items, row := fuzzed(f)
	want := group{rows: []string{row, row}, count: 9, more: true}
	value := items.encodeList(want, items.columns)
	for _, seed := range []string{"", string(tooLong), value, value[:len(value)-1], value[:9], value + "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		h := items.parseList(text, keys.Place{})
		if text == value && (h == nil || len(h.members) != len(want.rows) || h.count != want.count || !h.more) {
			t.Fatalf("a whole list reads as %+v", h)
		}
		if h == nil {
			return
		}
		var args params
		for _, m := range h.members {
			if args.arrays(items.ByID.parts, []string{m.id}); args.err != nil {
				t.Errorf("the member %q cannot be asked for: %v", m.id, args.err)
			}
		}
	})
}

// Two filters that share a name would share their cached lists.
func FuzzFilterName(f *testing.F) {
	f.Add("a", "b", "ab", "")
	f.Add("", "", "\x05name", "%")
	f.Add("a", "b", "a", "b")
	name := NewColumn("name", "text", codec.Text, 0)
	filters := func(a, b string) []Filter {
		all := make([]Filter, 4)
		name.In(&all[0], runtime.Some([]string{a, b}))
		name.Where(&all[1], Eq, runtime.Some(a))
		name.Where(&all[1], Ne, runtime.Some(b))
		name.Prefix(&all[2], runtime.Some(a))
		name.Contains(&all[3], runtime.Some(b))
		return all
	}
	f.Fuzz(func(t *testing.T, a, b, c, d string) {
		for _, x := range filters(a, b) {
			for _, y := range filters(c, d) {
				var xArgs, yArgs params
				sameQuery := x.sql(&xArgs) == y.sql(&yArgs) && slices.Equal(xArgs.args, yArgs.args)
				if sameName := x.countName() == y.countName(); sameName != sameQuery {
					t.Errorf("%q with %q, and %q with %q", x.countName(), xArgs.args, y.countName(), yArgs.args)
				}
			}
		}
	})
}
