package reach

import (
	"fmt"
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// MaxValues is how many values a dependency may have seeds for, since every use of a result checks
// them all. Past it, the dependency takes its next confinement, or else its wide seeds.
const MaxValues = 500

// A Query gives the seeds of a query's results. Each result depends on its known seeds, on its
// traced ones, and on the epochs of their tables.
type Query struct {
	dependencies []dependency
	identity     string
	key          string       // for the hashes of secrets
	shown        map[int]bool // the arrays of the trace whose values are in some key as themselves
}

type dependency struct {
	wide []Cell
	by   []confinement
}

type confinement struct {
	unless  []model.Argument
	matches []match
	traced  bool
}

type match struct {
	model.Match
	column *model.Column
	seeds  []Cell // with no values
}

// Query returns the seeds of spec, whose followed dependencies were given to [New].
// The hashes of secrets are keyed with key.
func (s Schema) Query(spec *model.QuerySpec, key string) *Query {
	q := &Query{key: key, shown: map[int]bool{}}
	description := spec.TracedSQL
	for _, r := range model.Followed([]*model.QuerySpec{spec}) {
		t := s[r.Table]
		prepared := dependency{wide: t.scopeSeeds(r, nil)}
		for _, c := range t.Usable(r) {
			prepared.by = append(prepared.by, q.prepare(t, r, c))
		}
		q.dependencies = append(q.dependencies, prepared)
		// This has the names of types and fields too, so results start cold if one is renamed.
		description += fmt.Sprintf(" %#v %s", r, t.Plan())
	}
	q.identity = model.Hash(description)[:16]
	return q
}

func (q *Query) prepare(t *Table, r model.Dependency, c model.Confinement) confinement {
	prepared := confinement{unless: c.Unless, traced: c.Traced()}
	for _, m := range c.Any {
		column := t.Column(m.Column)
		prepared.matches = append(prepared.matches, match{m, column, t.matchSeeds(r, m)})
		if !column.Is(model.Hidden) {
			q.shown[m.Trace] = true
		}
	}
	return prepared
}

// Identity returns a text that differs between builds which give one result different seeds.
func (q *Query) Identity() string { return q.identity }

// ArgumentSeeds returns the seeds that follow from the arguments alone. It may repeat one.
func (q *Query) ArgumentSeeds(args []model.Value) (seeds []Cell) {
	for _, r := range q.dependencies {
		if !r.isTraced(args) {
			seeds, _ = q.appendSeeds(seeds, r, args, nil)
		}
	}
	return seeds
}

// IsTraced reports whether a result has other seeds than its known ones.
func (q *Query) IsTraced(args []model.Value) bool {
	return slices.ContainsFunc(q.dependencies, func(r dependency) bool { return r.isTraced(args) })
}

// TracedTables returns the names of the tables in which a result has traced seeds.
func (q *Query) TracedTables(args []model.Value) (names []string) {
	for _, r := range q.dependencies {
		name := r.wide[0].Table
		if r.isTraced(args) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// TracedSeeds returns the seeds that follow from a result's trace, and may repeat one. It reports whether
// some dependency had too many values.
func (q *Query) TracedSeeds(args []model.Value, trace Trace) (seeds []Cell, widened bool) {
	for _, r := range q.dependencies {
		if !r.isTraced(args) {
			continue
		}
		var overflowed bool
		seeds, overflowed = q.appendSeeds(seeds, r, args, trace)
		widened = widened || overflowed
	}
	return seeds, widened
}

// isTraced reports whether r comes to a traced confinement before one that holds.
func (r dependency) isTraced(args []model.Value) bool {
	for _, c := range r.by {
		if c.isOff(args) {
			continue
		}
		if c.traced {
			return true
		}
		if c.count(args, nil) <= MaxValues {
			return false
		}
	}
	return false
}

// appendSeeds appends those of r, and reports whether it passed over a confinement for its many values.
func (q *Query) appendSeeds(seeds []Cell, r dependency, args []model.Value, trace Trace) (_ []Cell, overflowed bool) {
	for _, c := range r.by {
		if c.isOff(args) {
			continue
		}
		if c.count(args, trace) > MaxValues {
			overflowed = true
			continue
		}
		for _, m := range c.matches {
			seeds = m.appendSeeds(seeds, q.keyTexts(m, args, trace))
		}
		return seeds, overflowed
	}
	return append(seeds, r.wide...), overflowed
}

func (m match) appendSeeds(seeds []Cell, texts []string) []Cell {
	for i := range texts {
		for _, cell := range m.seeds {
			cell.Values = texts[i : i+1 : i+1]
			seeds = append(seeds, cell)
		}
	}
	return seeds
}

// isOff reports whether the arguments turn an optional filter off.
func (c confinement) isOff(args []model.Value) bool {
	return slices.ContainsFunc(c.unless, func(off model.Argument) bool {
		arg := args[off.Param-1]
		if off.Null || arg.Null {
			return off.Null && arg.Null
		}
		if off.Empty {
			return len(model.Split(nil, arg.Data)) == 0
		}
		if !arg.Exact() {
			return true // it may be that value
		}
		text, err := arg.Format.Key(arg.Data)
		return err != nil || text == off.Is
	})
}

// count returns how many values c has, or more than MaxValues if the trace lacks some.
func (c confinement) count(args []model.Value, trace Trace) (n int) {
	for _, m := range c.matches {
		switch {
		case m.Array > 0:
			n += len(model.Split(nil, args[m.Array-1].Data))
		case m.Trace == 0:
			n++
		case m.Trace > len(trace) || trace[m.Trace-1].unknown:
			return MaxValues + 1
		default:
			n += len(trace[m.Trace-1].texts)
		}
	}
	return n
}

// keyTexts returns the values of m as the triggers give them.
func (q *Query) keyTexts(m match, args []model.Value, trace Trace) (texts []string) {
	switch {
	case m.Trace > 0 && q.shown[m.Trace]:
		return m.concealed(trace[m.Trace-1].texts)
	case m.Trace > 0:
		return trace[m.Trace-1].texts
	case m.Constants != nil:
		return m.concealed(m.Constants)
	case m.Array > 0:
		for _, element := range model.Split(nil, args[m.Array-1].Data) {
			if !element.Null {
				texts = append(texts, q.keyText(m.column, element.Data))
			}
		}
	case !args[m.Param-1].Null:
		texts = append(texts, q.keyText(m.column, args[m.Param-1].Data))
	}
	if texts == nil {
		return []string{""} // no row matches, but only a seed brings the table's epoch with it
	}
	return texts
}

// keyText returns an argument as the triggers give the values of c.
func (q *Query) keyText(c *model.Column, field string) string {
	if c.Is(model.Secret) {
		return c.Digest(q.key, field)
	}
	return c.KeyText(field)
}

// concealed returns texts, or their hashes if m's column is hidden.
func (m match) concealed(texts []string) []string {
	if m.column.Is(model.Hidden) {
		return each(texts, model.Hash)
	}
	return texts
}
