package lock

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// resolve returns r, which is of t, as the runtime will see it.
func (r Read) resolve(t *schema.Table, params []Value) model.Dependency {
	read := r.Dependency
	read.Table = t.Name.String()
	pinned := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Pins)), func(name string) bool { return !outline.CanConfine(t, t.Column(name)) })
	slices.SortStableFunc(pinned, func(a, b string) int {
		return cmp.Compare(outline.RowsPerValue(t, t.Column(a)), outline.RowsPerValue(t, t.Column(b)))
	})
	for _, name := range pinned {
		number := r.Pins[name]
		if number < 1 || number > len(params) || !strings.HasSuffix(params[number-1].Type, "[]") {
			read.By = append(read.By, model.Confinement{Any: []model.Match{{Column: name, Param: number}}})
			break
		}
		read.By = append(read.By, model.Confinement{Any: []model.Match{{Column: name, Array: number}}})
	}
	return read
}

// fits reports whether each of read's confinements names values that q has.
func (q *Query) fits(read model.Dependency) bool {
	isParam := func(number int) bool { return number >= 1 && number <= len(q.Params) }
	isValid := func(m model.Match) bool {
		switch {
		case m.Trace != 0:
			return m.Param == 0 && m.Array == 0 && m.Constants == nil && m.Trace > 0 && m.Trace <= len(q.Trace.Places)
		case m.Constants != nil:
			return m.Param == 0 && m.Array == 0 && len(m.Constants) > 0
		case m.Array != 0:
			return m.Param == 0 && isParam(m.Array)
		}
		return isParam(m.Param)
	}
	for _, c := range read.By {
		badMatch := slices.ContainsFunc(c.Any, func(m model.Match) bool { return !isValid(m) })
		badArgument := slices.ContainsFunc(c.Unless, func(a model.Argument) bool { return !isParam(a.Param) })
		if len(c.Any) == 0 || badMatch || badArgument {
			return false
		}
	}
	return true
}
