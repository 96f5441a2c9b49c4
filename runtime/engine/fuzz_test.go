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
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A cursor comes from a client, who can also compute its checksum.
func FuzzCursor(f *testing.F) {
	id, name := NewColumn("id", "bigint", codec.Int32, Ordinary), NewColumn("name", "text", codec.Text, Ordinary)
	at := NewColumn("at", "timestamptz", codec.Timestamptz, Nullable|Sortable)
	price := NewColumn("price", "numeric", codec.Numeric, Nullable|Sortable)
	items := model.NewTable(Spec{Name: "item", From: "item", Select: " * ", Columns: []Ref{id, name, at, price}, ByID: &Lookup{Parts: []Ref{id, name}}})
	var row Key
	id.Key(&row, 7)
	name.Key(&row, "'; --")
	key := string(row.data)
	at.Key(&row, time.Unix(1e9, 0))
	price.Key(&row, decimal.New(150, -2))

	order := []string{"-at", "price"}
	first, err := items.NewPage(PageRequest{Order: order})
	if err != nil {
		f.Fatal(err)
	}
	position := first.Position(string(row.data))
	genuine := first.Cursor(items, position)
	for _, seed := range []string{"", position, position[1:], position + "\x00", "\x00\x00" + key, genuine} {
		f.Add(seed)
	}
	ownWords := regexp.MustCompile(`^SELECT \* FROM item AS t WHERE ` +
		`(t\."(id|name|at|price)"|\$\d::(bigint|text|timestamptz|numeric)|[<>]=?|AND|OR|IS|NOT|NULL|true|false|[ ()])+` +
		`ORDER BY t."at" DESC, t."price", t."id", t."name"$`)

	f.Fuzz(func(t *testing.T, text string) {
		for _, cursor := range []string{text, first.Cursor(items, text)} {
			p, err := items.NewPage(PageRequest{Order: order, After: cursor})
			if invalid, ok := errors.AsType[*runtime.ValidationError](err); ok && invalid.Fields[0].Field == "after" && cursor != genuine || cursor == "" {
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			if s := statement.All(items, p); s.Err != nil || !ownWords.MatchString(s.SQL) {
				t.Errorf("the cursor %q gives %s (%v)", cursor, s.SQL, s.Err)
			}
			if _, err := items.NewPage(PageRequest{Order: []string{"at", "price"}, After: cursor}); err == nil {
				t.Errorf("the cursor %q serves another order too", cursor)
			}
		}
	})
}

// Two filters that share a name would share their cached lists.
func FuzzFilterName(f *testing.F) {
	f.Add("a", "b", "ab", "")
	f.Add("", "", "\x05name", "%")
	f.Add("a", "b", "a", "b")
	name := NewColumn("name", "text", codec.Text, Ordinary)
	items := model.NewTable(Spec{Name: "item", From: "item", Columns: []Ref{name}})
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
				first, second := statement.Count(items, &x), statement.Count(items, &y)
				sameQuery := first.SQL == second.SQL && slices.Equal(first.Args, second.Args)
				if sameName := slices.Equal(x.AppendName(nil), y.AppendName(nil)); sameName != sameQuery {
					t.Errorf("%q with %q, and %q with %q", x.AppendName(nil), first.Args, y.AppendName(nil), second.Args)
				}
			}
		}
	})
}
