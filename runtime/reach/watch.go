package reach

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// A seedPattern is a [Cell] of any value, less its table.
type seedPattern struct {
	kind   Kind
	by     [2]*model.Column
	column *model.Column
}

func seedOf(c Cell) seedPattern {
	s := seedPattern{kind: c.Kind, column: c.Column}
	copy(s.by[:], c.By)
	return s
}

// A bundle is one seed in place of a scope's members and several of its columns. A traced dependency has
// its seeds for each of many values, so this spares a hit many checks. Its Column is made up, to name it.
type bundle struct {
	Cell
	columns []*model.Column
}

// maxBundles bounds what bundles add to a write, since an insert reaches all of its table's.
const maxBundles = 8

// Usable returns those of r's confinements whose columns can have seeds.
func (t *Table) Usable(r model.Dependency) []model.Confinement {
	unfit := func(m model.Match) bool {
		c := t.Column(m.Column)
		if c == nil || !c.Exact() {
			return true
		}
		isArgument := m.Param > 0 || m.Array > 0
		return c.Is(model.Secret) && !isArgument
	}
	return slices.DeleteFunc(slices.Clone(r.By), func(c model.Confinement) bool { return slices.ContainsFunc(c.Any, unfit) })
}

// Changeable returns the columns of r that can change while a row stays among those that have one
// value of by, which is nil for the whole table. A change to any other is a row's coming or going.
func (t *Table) Changeable(r model.Dependency, by *model.Column) []*model.Column {
	return t.Having(func(c *model.Column) bool {
		return c != by && c != t.Deleted && !slices.Contains(t.Key, c) && slices.Contains(r.Columns, c.Name)
	})
}

// scopeSeeds returns, with no values, the seeds that r has for a value of by, or its wide seeds if by is nil.
func (t *Table) scopeSeeds(r model.Dependency, by *model.Column) []Cell {
	scope := Cell{Kind: Members, Table: t.Name}
	if by != nil {
		scope.By = []*model.Column{by}
	}
	cells := []Cell{scope}
	for _, c := range t.Changeable(r, by) {
		cells = append(cells, Cell{Kind: Column, Table: t.Name, Column: c, By: scope.By})
	}
	return cells
}

// matchSeeds returns, with no values, the seeds that r has for each value of m.
func (t *Table) matchSeeds(r model.Dependency, m model.Match) []Cell {
	by := t.Column(m.Column)
	columns := t.Changeable(r, by)
	for _, b := range t.bundles {
		if m.Trace > 0 && b.By[0] == by && slices.Equal(b.columns, columns) {
			return []Cell{b.Cell}
		}
	}
	return t.scopeSeeds(r, by)
}

// possibleSeeds returns, with no values, each seed that r has in some call.
func (t *Table) possibleSeeds(r model.Dependency) (cells []Cell) {
	for _, c := range t.Usable(r) {
		for _, m := range c.Any {
			cells = append(cells, t.matchSeeds(r, m)...)
		}
		if c.Certain() {
			return cells
		}
	}
	return append(cells, t.scopeSeeds(r, nil)...)
}

// watch makes changes reach the seeds of r.
func (t *Table) watch(r model.Dependency) {
	for _, c := range t.Usable(r) {
		t.Traced = t.Traced || c.Traced()
		for _, m := range c.Any {
			t.watchMatch(r, m)
		}
	}
	t.Watched = t.including(t.Watched, t.Changeable(r, nil)...)
	for _, c := range t.possibleSeeds(r) {
		if t.isBundle(c) || t.ForLists(c) {
			continue
		}
		t.queried[seedOf(c)] = true
		if !hasScope(t.scopes, c.By) {
			t.scopes = append(t.scopes, c.By)
		}
	}
}

// watchMatch makes changes give the values of m's column, and adds a bundle for it if that pays.
func (t *Table) watchMatch(r model.Dependency, m model.Match) {
	by := t.Column(m.Column)
	t.Keyed = t.including(t.Keyed, by)
	t.Watched = t.including(t.Watched, by)
	if m.Trace == 0 || len(t.bundles) == maxBundles || len(t.matchSeeds(r, m)) == 1 {
		return
	}
	columns := t.Changeable(r, by)
	names := each(columns, func(c *model.Column) string { return c.Name })
	cell := Cell{Kind: Column, Table: t.Name, Column: &model.Column{Name: strings.Join(names, ",")}, By: []*model.Column{by}}
	t.bundles = append(t.bundles, bundle{cell, columns})
}

func (t *Table) isBundle(c Cell) bool {
	return slices.ContainsFunc(t.bundles, func(b bundle) bool { return b.Column == c.Column })
}

// including returns columns and more, in the table's order.
func (t *Table) including(columns []*model.Column, more ...*model.Column) []*model.Column {
	return t.Having(func(c *model.Column) bool { return slices.Contains(columns, c) || slices.Contains(more, c) })
}

func hasScope(scopes [][]*model.Column, by []*model.Column) bool {
	return by == nil || slices.ContainsFunc(scopes, func(scope []*model.Column) bool { return slices.Equal(scope, by) })
}

// Reaches reports whether c is a seed that r depends on, in some call.
func (t *Table) Reaches(c Cell, r model.Dependency) bool {
	if c.Table != t.Name {
		return false
	}
	return c.Kind == Epoch || slices.ContainsFunc(t.possibleSeeds(r), func(own Cell) bool { return seedOf(own) == seedOf(c) })
}

// ForLists reports whether the seed c is one that t has without any query.
func (t *Table) ForLists(c Cell) bool {
	isListed := c.Column == nil || c.Column.Is(model.Listed)
	return t.Key != nil && isListed && hasScope(t.listScopes, c.By)
}

// has reports whether any list or query can depend on the seed c.
func (t *Table) has(c Cell) bool { return t.ForLists(c) || t.queried[seedOf(c)] }

// queriedPlan returns what queries add to the text of t's plan.
func (t *Table) queriedPlan() string {
	var seeds []string
	for s := range t.queried {
		text := " seed"
		if s.by[0] != nil {
			text += " in " + named(s.by[0])
		}
		if s.column != nil {
			text += " of " + named(s.column)
		}
		seeds = append(seeds, text)
	}
	for _, b := range t.bundles {
		seeds = append(seeds, " bundle in "+named(b.By[0])+" of "+describe(b.columns))
	}
	if t.Traced {
		seeds = append(seeds, " traced, with a release log")
	}
	slices.Sort(seeds)
	return strings.Join(seeds, "")
}
