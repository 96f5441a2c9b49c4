// Package reach says which cells of the cache a read depends on, and which a
// change reaches. The cache is right as long as the second includes one of the
// first whenever the change could alter the read's answer.
//
// It does no I/O. The runtime, the capture triggers, explain and the generated
// comments all ask it. It is not a stable API.
package reach

import (
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// A Schema holds tables by name.
type Schema map[string]*Table

// A Table is what the cache must know of a table.
type Table struct {
	*model.Table
	Scopes  []*model.Column // a list that gives one a value has that value's seeds
	Keyed   []*model.Column // a [Change] must have their values
	Watched []*model.Column // a [Change] must say which of them it left alone
	Traced  bool            // a query has seeds here that are known only after it has run

	listed             []*model.Column
	listScopes, scopes [][]*model.Column    // the columns of each scope of lists, and of queries too
	queried            map[seedPattern]bool // the seeds that only queries depend on
	bundles            []bundle
	uniques            []*model.Lookup // those with cells of their own
}

// Model returns the table as package model has it.
func (t *Table) Model() *model.Table { return t.Table }

// New returns the schema of tables. dependencies are those of the queries that writes invalidate.
func New(tables []*model.Table, dependencies ...model.Dependency) Schema {
	s := Schema{}
	for _, t := range tables {
		s[t.Name] = &Table{Table: t, queried: map[seedPattern]bool{}}
		s[t.Name].chooseColumns()
	}
	for _, r := range dependencies {
		s[r.Table].watch(r)
	}
	return s
}

func (t *Table) chooseColumns() {
	if t.Key == nil { // only queries are cached, and a change must say if it soft-deletes a row
		t.Watched = t.Having(func(c *model.Column) bool { return c == t.Deleted })
		return
	}
	if t.Cache != nil {
		t.Scopes = t.Having(func(c *model.Column) bool { return c.Is(model.Scope) && c.Exact() && c != t.Tenant })
		var within []*model.Column
		if t.Tenant != nil {
			within = []*model.Column{t.Tenant}
			t.listScopes = append(t.listScopes, within)
		}
		for _, c := range t.Scopes {
			t.listScopes = append(t.listScopes, append(slices.Clip(within), c))
		}
		t.scopes = slices.Clone(t.listScopes)
		t.listed = t.Having(func(c *model.Column) bool { return c.Is(model.Listed) })
		t.uniques = slices.DeleteFunc(slices.Clone(t.Unique), func(l *model.Lookup) bool { return !l.Exact })
		t.Keyed = t.Having(func(c *model.Column) bool {
			names := func(l *model.Lookup) bool { return l.Exact && slices.Contains(l.Used, c) }
			return c == t.Tenant || slices.Contains(t.Scopes, c) || names(t.ByID) || slices.ContainsFunc(t.uniques, names)
		})
	}
	t.Watched = t.Having(func(c *model.Column) bool {
		return c.Is(model.Listed|model.DeletedAt) || slices.Contains(t.Keyed, c)
	})
}

// ChangesNameRows reports whether a change to t can say which rows it is of. It cannot if equal
// values of the primary key may be spelled differently.
func (t *Table) ChangesNameRows() bool { return t.ByID == nil || t.ByID.Exact }
