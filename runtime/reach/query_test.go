package reach_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// traced returns the seeds of a query that reads the title of the posts whose column has a traced value.
func traced(column string) (reach.Schema, *reach.Query) {
	text := func(name string, traits model.Traits) *model.Column {
		return &model.Column{Name: name, Format: codec.Text.Format, Traits: traits}
	}
	id := text("id", 0)
	post := model.NewTable(model.Spec{
		Name: "post", Cache: new(model.Cache), ByID: &model.Lookup{Parts: []model.Ref{id}},
		Columns: []model.Ref{id, text("author", 0), text("email", model.Hidden), text("title", 0), text("body", 0)},
	})
	by := []model.Confinement{{Any: []model.Match{{Column: column, Trace: 1}}}}
	spec := &model.QuerySpec{Cached: true, Dependencies: []model.Dependency{{Table: "post", Columns: []string{column, "title"}, By: by}}}
	s := reach.New([]*model.Table{post}, spec.Dependencies...)
	return s, s.Query(spec, "")
}

func traceOf(t *testing.T, q *reach.Query, found string) reach.Trace {
	t.Helper()
	trace, err := q.ParseTrace(found)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func drops(s reach.Schema, c reach.Change, seeds []reach.Cell) bool {
	c.Table = "post"
	return slices.ContainsFunc(s.Reach(c), func(reached reach.Cell) bool {
		return reached.Kind == reach.Epoch || slices.ContainsFunc(seeds, func(seed reach.Cell) bool {
			return seed.Kind == reached.Kind && seed.Column == reached.Column && slices.Equal(seed.By, reached.By) && slices.Equal(seed.Values, reached.Values)
		})
	})
}

func TestWhatDropsATracedResult(t *testing.T) {
	s, q := traced("author")
	seeds, widened := q.TracedSeeds(nil, traceOf(t, q, `[["ann", null, "bob", "ann"]]`))
	if len(seeds) != 2 || widened {
		t.Fatalf("got %v, widened: %t", seeds, widened)
	}
	by := func(author string) reach.KeyTexts { return reach.KeyTexts{"id": new("1"), "author": new(author)} }
	for _, test := range []struct {
		what    string
		change  reach.Change
		dropped bool
	}{
		{"a row that comes", reach.Change{New: by("ann")}, true},
		{"a row that goes", reach.Change{Old: by("bob")}, true},
		{"a row that moves in", reach.Change{Old: by("cy"), New: by("bob"), Same: []string{"id", "title"}}, true},
		{"a row that moves out", reach.Change{Old: by("bob"), New: by("cy"), Same: []string{"id", "title"}}, true},
		{"a new title", reach.Change{Old: by("ann"), New: by("ann"), Same: []string{"id", "author"}}, true},
		{"a new body", reach.Change{Old: by("ann"), New: by("ann"), Same: []string{"id", "author", "title"}}, false},
		{"another's row", reach.Change{New: by("cy")}, false},
		{"a change from older triggers, with no author", reach.Change{New: reach.KeyTexts{"id": new("1")}}, true},
	} {
		if drops(s, test.change, seeds) != test.dropped {
			t.Errorf("%s: dropped should be %t", test.what, test.dropped)
		}
	}
}

func TestAHiddenValueIsTracedAsItsHash(t *testing.T) {
	s, q := traced("email")
	trace := traceOf(t, q, `[["ann@example.com"]]`)
	seeds, _ := q.TracedSeeds(nil, trace)
	if strings.Contains(fmt.Sprint(trace, seeds), "ann@") {
		t.Errorf("the value is in %v or %v", trace, seeds)
	}
	row := reach.KeyTexts{"id": new("1"), "#email": new(model.Hash("ann@example.com"))}
	if !drops(s, reach.Change{New: row}, seeds) {
		t.Error("a row with that value does not drop the result")
	}
}

func TestAnIncompleteTraceIsWide(t *testing.T) {
	s, q := traced("author")
	var many []string
	for i := range reach.MaxValues + 1 {
		many = append(many, fmt.Sprint(i))
	}
	tooMany, err := json.Marshal([][]string{many})
	if err != nil {
		t.Fatal(err)
	}
	for _, trace := range []reach.Trace{traceOf(t, q, string(tooMany)), traceOf(t, q, `[null]`), traceOf(t, q, `[]`)} {
		seeds, widened := q.TracedSeeds(nil, trace)
		if !widened || !drops(s, reach.Change{New: reach.KeyTexts{"id": new("1"), "author": new("cy")}}, seeds) {
			t.Errorf("the trace %v has the seeds %v", trace, seeds)
		}
	}
}
