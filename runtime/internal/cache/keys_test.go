package cache

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// pairs returns a table whose key is two texts, of which the first is a scope.
func pairs() *reach.Table {
	a := &model.Column{Name: "a", Format: codec.Text.Format, Traits: model.Scope | model.Listed}
	b := &model.Column{Name: "b", Format: codec.Text.Format}
	return reach.New([]*model.Table{model.NewTable(model.Spec{
		Name: "pair", Columns: []model.Ref{a, b}, ByID: &model.Lookup{Parts: []model.Ref{a, b}}, Cache: &model.Cache{},
	})})["pair"]
}

func row(a, b string) string {
	return string(codec.Field{Data: b}.Append(codec.Field{Data: a}.Append(nil)))
}

func added(a, b string) reach.Change {
	return reach.Change{Table: "pair", New: reach.KeyTexts{"a": &a, "b": &b}}
}

func TestTextIsNeverPunctuation(t *testing.T) {
	table, seen := pairs(), map[string]bool{}
	keys := NewKeySpace("root", StripeCount, []*reach.Table{table}).Table("pair")
	long := strings.Repeat("x", maxPlain)
	texts := []string{"", ":", "a", "a:", ":a", "%3A", "{01}", "}", "\n", "+", " ", long, long + "y", long + "z", "#" + model.Hash(long+"y")}
	for _, a := range texts {
		for _, b := range texts {
			at := keys.PlaceByValue(reach.Row, table.Key, row(a, b))
			if seen[at.Key] || StripesOf([]string{at.Key}) != at.Stripes || StripesOf(at.Seeds) != at.Stripes || strings.ContainsAny(ShortKey(at.Key), "{}\n") {
				t.Errorf("(%q, %q) is at %+v", a, b, at)
			}
			seen[at.Key] = true
		}
	}
}

func TestAChangeReachesThePlacesOfItsReads(t *testing.T) {
	table := pairs()
	space := NewKeySpace("root", StripeCount, []*reach.Table{table})
	keys, change := space.Table("pair"), added("mine", "b")
	reached := space.Reach([]reach.Change{change, change}, nil)
	hit := func(at Place) bool {
		return slices.ContainsFunc(append(at.Seeds, at.Key), func(key string) bool { return slices.Contains(reached, key) })
	}
	list := func(scope string) Place {
		return keys.PlaceOfList(scope, table.Seeds([]model.Condition{{Column: table.Key[0], Op: model.Eq, Operand: scope}}, nil))
	}
	if !hit(keys.PlaceByValue(reach.Row, table.Key, row("mine", "b"))) || !hit(list("mine")) {
		t.Errorf("%q misses the row or its list", reached)
	}
	if hit(keys.PlaceByValue(reach.Row, table.Key, row("mine", "c"))) || hit(list("theirs")) || len(reached) != 3 {
		t.Errorf("%q is more than the row, its scope and the whole table's lists", reached)
	}
	if reached = space.Reach([]reach.Change{change, {Table: "pair"}, change}, nil); !slices.Equal(reached, keys.Epochs()) {
		t.Errorf("a flush reaches %q", reached)
	}
	reached = space.Reach([]reach.Change{change}, map[string][]string{"pair": {"other"}})
	if seeds := keys.PlanSeeds("other"); len(reached) != 3+StripeCount || !slices.Contains(reached, seeds[StripeCount-1]) {
		t.Errorf("beside another plan, it reaches %q", reached)
	}
}

func TestAWriteIsBoundedInCells(t *testing.T) {
	table := pairs()
	space := NewKeySpace("root", 1, []*reach.Table{table})
	keys := space.Table("pair")
	plan := keys.PlanSeeds(table.Plan())[0]
	reached := func(rows int) []string {
		var changes []reach.Change
		for i := range rows {
			changes = append(changes, added(strconv.Itoa(i), "b"))
		}
		return space.Reach(changes, nil)
	}
	// Each row has a scope of its own, and they share the seed of the whole table's lists.
	if got := reached(maxSeeds - 1); len(got) != 2*maxSeeds-1 || slices.Contains(got, plan) {
		t.Errorf("within the bound, %d cells are reached", len(got))
	}
	if got := reached(maxSeeds); len(got) != maxSeeds+1 || !slices.Contains(got, plan) {
		t.Errorf("past the bound, %d cells are reached, and not the rows and the plan's seed", len(got))
	}
	if got := reached(reach.MaxRows + 1); !slices.Equal(got, keys.Epochs()) {
		t.Errorf("past the bound on rows, %d cells are reached", len(got))
	}
}

func TestSet(t *testing.T) {
	keys := []string{"r:{00}:a", "r:{63}:b", "r:{07}:c"}
	if got := StripesOf(keys[:2]).Keep(keys); !slices.Equal(got, keys[:2]) || len(keys) != 3 || keys[2] == "" {
		t.Errorf("kept %q of %q", got, keys)
	}
}

// A query that goes from account.email to pair.a names the seeds of pair by the accounts' emails.
func TestKeysThatMayHoldAnotherTablesValues(t *testing.T) {
	table := pairs()
	space := NewKeySpace("root", 1, []*reach.Table{table})
	keyOf := func(c reach.Cell) string {
		_, key := space.Table("pair").locate(c)
		return key
	}
	by, email := table.Scopes, []string{"ann@example.com"}
	for key, want := range map[string]bool{
		keyOf(reach.Cell{Kind: reach.Members, By: by, Values: email}):                        true,
		keyOf(reach.Cell{Kind: reach.Column, Column: table.Key[1], By: by, Values: email}):   true,
		space.PlaceOfResult("q", nil, []string{"pair"}).Key:                                  true,
		space.Table("account").Epochs()[0]:                                                   true,
		keyOf(reach.Cell{Kind: reach.Members}):                                               false,
		keyOf(reach.Cell{Kind: reach.Column, Column: table.Key[1]}):                          false,
		keyOf(reach.Cell{Kind: reach.Row, By: table.Key, Values: []string{"members=", "b"}}): false,
		space.Table("pair").Epochs()[0]:                                                      false,
	} {
		if MayHold(key, "account") != want {
			t.Errorf("MayHold(%q) is %t", key, !want)
		}
	}
}
