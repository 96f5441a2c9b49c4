package explain

import (
	"cmp"
	"slices"

	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// row returns any row of t.
func (t *TableEffects) row() string {
	var row []byte
	for range t.Columns {
		row = codec.Field{Data: "any"}.Append(row)
	}
	return string(row)
}

// change returns the change from one row of t to another, whose values differ in the
// changed columns.
func (t *TableEffects) change(changed ...*schema.Column) reach.Change {
	c := reach.Change{Table: t.Described.Name, Old: reach.KeyTexts{}, New: reach.KeyTexts{}}
	for i, column := range t.Described.Columns {
		c.Old[reach.Label(column)] = new("old")
		c.New[reach.Label(column)] = new("new")
		if !slices.Contains(changed, t.Columns[i]) {
			c.New[reach.Label(column)] = new("old")
			c.Same = append(c.Same, column.Name)
		}
	}
	return c
}

// invalidated returns a phrase for each kind of cell that change reaches.
func (t *TableEffects) invalidated(change reach.Change) (phrases []string) {
	cells := t.runtime.Reach(change)
	slices.SortStableFunc(cells, func(a, b reach.Cell) int { return cmp.Compare(a.Kind, b.Kind) })
	for _, c := range cells {
		onlyForQueries := c.Kind >= reach.Members && !t.Described.ForLists(c)
		if !onlyForQueries && !slices.Contains(phrases, t.phrase(c)) {
			phrases = append(phrases, t.phrase(c))
		}
	}
	for _, q := range t.queries {
		phrase := q.reached(t, cells)
		if phrase != "" && t.Described.ChangesNameRows() {
			phrases = append(phrases, phrase)
		}
	}
	for _, cascaded := range t.cascaded(change) {
		name := cascaded.Name.String()
		child := t.runtime[name]
		switch {
		case child.Cache == nil:
		case child.ChangesNameRows():
			phrases = append(phrases, "the rows of "+name+" that cascade")
		case name != change.Table:
			phrases = append(phrases, "all of "+name+", by cascade")
		}
	}
	return phrases
}

// cascaded returns the tables that foreign keys may change because of change.
func (t *TableEffects) cascaded(change reach.Change) []*schema.Table {
	switch {
	case change.Old == nil:
		return nil
	case change.New == nil:
		return t.cascades.From(t.Table, nil)
	}
	changed := slices.DeleteFunc(slices.Clone(t.Columns), func(c *schema.Column) bool { return slices.Contains(change.Same, c.Name) })
	return t.cascades.From(t.Table, changed...)
}

// phrase names a cell of t, whatever its values.
func (t *TableEffects) phrase(c reach.Cell) string {
	switch c.Kind {
	case reach.Epoch:
		return "the whole table"
	case reach.Row:
		return "the row"
	case reach.Unique:
		i := slices.IndexFunc(t.Described.Unique, func(l *model.Lookup) bool { return l.Exact && slices.Equal(l.Used, c.By) })
		if t.Lookups[i].Inner {
			return "the row"
		}
		return "GetBy" + t.Lookups[i].Name + " of its values"
	}
	lists := "all lists"
	switch {
	case c.By != nil:
		lists = "lists of its " + c.By[len(c.By)-1].Name
	case t.Tenant() != nil:
		lists = "lists of AllTenants"
	case len(t.Described.Scopes) > 0:
		lists = "unscoped lists"
	}
	if c.Kind == reach.Column {
		return lists + " that use " + c.Column.Name
	}
	return lists
}
