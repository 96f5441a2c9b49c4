package keys

import (
	"slices"

	"github.com/hotrepo/hotrepo/runtime/internal/journal"
)

// Reach returns the cells that changes make outdated. otherPlans gives the
// plans of other builds that use a table: we cannot tell which of their
// lists a change reaches, so it reaches them all.
func (s *Space) Reach(changes []journal.Change, otherPlans func(table string) []string) (all []string) {
	r := reach{s, map[string][]string{}, map[string]bool{}}
	for _, c := range journal.Condense(changes) {
		r.change(c)
	}
	for name, cells := range r.cells {
		t := s.Table(name)
		for _, plan := range otherPlans(name) {
			for stripe := range t.Stripes() {
				cells = append(cells, t.PlanSeed(stripe, plan))
			}
		}
		slices.Sort(cells)
		cells = slices.Compact(cells)
		t.Reached.Add(uint64(len(cells)))
		all = append(all, cells...)
	}
	return all
}

// Epochs returns the cells that every entry of t depends on.
func (t *Table) Epochs() []string {
	epochs := make([]string, t.Stripes())
	for stripe := range epochs {
		epochs[stripe] = t.Epoch(stripe)
	}
	return epochs
}

type reach struct {
	space *Space
	cells map[string][]string
	whole map[string]bool
}

func (r *reach) change(c journal.Change) {
	t := r.space.tables[c.Table]
	if t == nil {
		r.wholeTables(c.Table) // another build's
		return
	}
	if c.New == nil {
		r.wholeTables(t.OnDelete...)
	}
	for column, tables := range t.OnUpdate {
		if c.Whole() || c.Old != nil && c.New != nil && !slices.Contains(c.Same, column) {
			r.wholeTables(tables...)
		}
	}
	if !t.Cached || r.whole[t.Name] {
		return
	}
	if cells, ok := t.reach(c); ok {
		r.cells[t.Name] = append(r.cells[t.Name], cells...)
	} else {
		r.wholeTables(t.Name)
	}
}

func (r *reach) wholeTables(names ...string) {
	for _, name := range names {
		if !r.whole[name] {
			r.whole[name], r.cells[name] = true, r.space.Table(name).Epochs()
		}
	}
}

// reach returns the cells of t that c reaches, or false if c does not tell.
func (t *Table) reach(c journal.Change) (cells []string, ok bool) {
	if c.Whole() || len(t.Key) == 0 {
		return nil, false
	}
	changed := func(name string) bool { return !slices.Contains(c.Same, name) }
	anyChanged := func(columns ...Column) bool {
		return slices.ContainsFunc(columns, func(c Column) bool { return changed(c.Name) })
	}
	// A row that comes or goes changes every list that it could be in.
	moved := c.Old == nil || c.New == nil || anyChanged(t.Key...) || t.Deleted != "" && changed(t.Deleted)

	// inScope adds the seeds of one scope that the row is in, before or after.
	inScope := func(scope Scope, crossed bool) {
		if crossed {
			cells = append(cells, t.members(scope))
			return
		}
		for _, name := range t.Listed {
			if changed(name) {
				cells = append(cells, t.column(scope, name))
			}
		}
	}
	inScope(Scope{}, moved)

	for _, row := range []journal.Values{c.Old, c.New} {
		if row == nil {
			continue
		}
		if !has(row, t.Key) || !has(row, t.Scopes) || slices.ContainsFunc(t.Uniques, func(u []Column) bool { return !has(row, u) }) {
			return nil, false
		}
		if values := valuesOf(row, t.Key...); values != nil {
			cells = append(cells, t.Row(values).Key)
		}
		for _, unique := range t.Uniques {
			if values := valuesOf(row, unique...); values != nil && (moved || anyChanged(unique...)) {
				cells = append(cells, t.Unique(unique, values).Key)
			}
		}
		for _, column := range t.Scopes {
			if values := valuesOf(row, column); values != nil {
				inScope(ScopeOf(column, values[0]), moved || changed(column.Name))
			}
		}
	}
	return cells, true
}

// JournalName returns c's name in [journal.Values].
func (c Column) JournalName() string {
	if c.Hidden {
		return journal.Hashed + c.Name
	}
	return c.Name
}

func has(row journal.Values, columns []Column) bool {
	return !slices.ContainsFunc(columns, func(c Column) bool {
		_, ok := row[c.JournalName()]
		return !ok
	})
}

// valuesOf returns nil if any of the values is NULL, which no lookup can ask for.
func valuesOf(row journal.Values, columns ...Column) []string {
	values := make([]string, len(columns))
	for i, c := range columns {
		v := row[c.JournalName()]
		if v == nil {
			return nil
		}
		values[i] = *v
	}
	return values
}
