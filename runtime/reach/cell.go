package reach

import (
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// A Cell is an entry or a seed, in words. Package cache gives it its key.
type Cell struct {
	Kind   Kind
	Table  string
	Column *model.Column // for the kind Column
	// By has the columns of a row's key, of a unique key or of a scope, and Values
	// their key texts. The seeds of the whole table have neither.
	By     []*model.Column
	Values []string
}

// A Kind is what a [Cell] is for.
type Kind int

// The kinds of cell.
const (
	Epoch   Kind = iota // the seed of every entry of the table
	Row                 // a row, or its absence
	Unique              // which row has a unique value
	Members             // the seed of every list and count in a scope, such as the rows of one author
	Column              // the seed of those of them that use a column
)

// Seeds returns the cells, beside the epoch, that a list or a count depends on,
// given its conditions and any other columns that select or order its rows.
func (t *Table) Seeds(conditions []model.Condition, used []*model.Column) []Cell {
	scope := Cell{Kind: Members, Table: t.Name}
	narrow := func(by func(*model.Column) bool) bool {
		i := slices.IndexFunc(conditions, func(c model.Condition) bool { return c.Op == model.Eq && by(c.Column) })
		if i >= 0 {
			scope.By = append(scope.By, conditions[i].Column)
			scope.Values = append(scope.Values, conditions[i].KeyText(conditions[i].Operand))
		}
		return i >= 0
	}
	// A scope of a table with tenants is within one tenant.
	mayHaveScope := true
	if t.Tenant != nil {
		mayHaveScope = narrow(func(c *model.Column) bool { return c == t.Tenant })
	}
	if mayHaveScope {
		narrow(func(c *model.Column) bool { return slices.Contains(t.Scopes, c) })
	}
	// A row whose scope changes leaves the scope, which the seed of its members covers.
	return t.appendColumns([]Cell{scope}, scope, func(c *model.Column) bool {
		selects := slices.ContainsFunc(conditions, func(on model.Condition) bool { return on.Column == c })
		return (selects || slices.Contains(used, c)) && !slices.Contains(scope.By, c)
	})
}

// appendColumns appends the seeds that the wanted columns have in scope.
func (t *Table) appendColumns(cells []Cell, scope Cell, wanted func(*model.Column) bool) []Cell {
	for _, c := range t.Watched {
		scope.Kind = Column
		scope.Column = c
		if wanted(c) && t.has(scope) {
			cells = append(cells, scope)
		}
	}
	return cells
}

// Reach returns the cells that c makes outdated, some of them twice.
func (s Schema) Reach(c Change) []Cell {
	t := s[c.Table]
	switch {
	case t == nil: // another build's
		return []Cell{{Kind: Epoch, Table: c.Table}}
	case t.Cache == nil:
		return nil
	case c.Whole() || !t.ChangesNameRows() || !t.understands(c.Old) || !t.understands(c.New):
		return []Cell{{Kind: Epoch, Table: t.Name}}
	default:
		return t.reach(c)
	}
}

// understands reports whether row, unless it is nil, has a value for each column that t needs.
// One that older triggers reported may not.
func (t *Table) understands(row KeyTexts) bool {
	return row == nil || !slices.ContainsFunc(t.Keyed, func(c *model.Column) bool {
		_, ok := row[Label(c)]
		return !ok
	})
}

func (t *Table) reach(c Change) []Cell {
	cells := make([]Cell, 0, 4)
	changed := func(column *model.Column) bool { return !slices.Contains(c.Same, column.Name) }
	// A row that comes or goes changes every list that it could be in.
	deletedOrRestored := t.Deleted != nil && changed(t.Deleted)
	moved := c.Old == nil || c.New == nil || deletedOrRestored || slices.ContainsFunc(t.Key, changed)
	addSeeds := func(scope Cell) {
		if !moved && !slices.ContainsFunc(scope.By, changed) {
			cells = t.appendColumns(cells, scope, changed)
			return
		}
		if t.has(scope) {
			cells = append(cells, scope)
		}
	}

	addSeeds(Cell{Kind: Members, Table: t.Name})
	rows := []KeyTexts{c.Old, c.New}
	if !moved && !slices.ContainsFunc(t.Keyed, changed) {
		rows = rows[:1] // both have the same cells
	}
	for _, row := range rows {
		if cell, ok := t.cell(Row, t.Key, row); ok && t.Key != nil {
			cells = append(cells, cell)
		}
		for _, l := range t.uniques {
			if !moved && !slices.ContainsFunc(l.Used, changed) {
				continue
			}
			if cell, ok := t.cell(Unique, l.Used, row); ok {
				cells = append(cells, cell)
			}
		}
		for _, by := range t.scopes {
			if scope, ok := t.cell(Members, by, row); ok {
				addSeeds(scope)
			}
		}
		for _, b := range t.bundles {
			if !moved && !changed(b.By[0]) && !slices.ContainsFunc(b.columns, changed) {
				continue
			}
			if cell, ok := t.cell(Column, b.By, row); ok {
				cell.Column = b.Column
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

// cell reports false if there is no row, or a value is NULL, which no read can ask for.
func (t *Table) cell(kind Kind, by []*model.Column, row KeyTexts) (Cell, bool) {
	cell := Cell{Kind: kind, Table: t.Name, By: by, Values: make([]string, len(by))}
	for i, c := range by {
		text := row[Label(c)]
		if text == nil {
			return cell, false
		}
		cell.Values[i] = *text
	}
	return cell, true
}
