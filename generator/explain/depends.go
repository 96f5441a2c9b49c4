package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// dependencies returns a phrase for the rows that q's result is confined to, and one for the
// tables in which it is wide.
func (q *Query) dependencies() (phrases []string) {
	var narrow, wide []model.Dependency
	for _, r := range model.Followed([]*model.QuerySpec{q.Spec}) {
		t := q.runtime[r.Table]
		r.By = t.Usable(r)
		if t.ChangesNameRows() && len(r.By) > 0 {
			narrow = append(narrow, r)
		} else {
			wide = append(wide, r)
		}
	}
	if narrow != nil {
		phrases = append(phrases, q.narrowRows(narrow))
	}
	if wide != nil {
		phrases = append(phrases, q.wideRows(wide))
	}
	return phrases
}

// narrowRows names each table once, with its rows in square brackets.
func (q *Query) narrowRows(reads []model.Dependency) string {
	var tables []string
	rows := map[string][]string{}
	for _, r := range reads {
		tables = appendNew(tables, r.Table)
		rows[r.Table] = appendNew(rows[r.Table], q.confinements(r.By))
	}
	for i, name := range tables {
		tables[i] += "[" + strings.Join(rows[name], "; ") + "]"
	}
	return strings.Join(tables, ", ")
}

// wideRows names each table with the columns that matter in it, and says what would narrow the query.
func (q *Query) wideRows(reads []model.Dependency) string {
	var tables []string
	var equality, other string // narrowing one table often narrows those that are joined to it
	for _, r := range reads {
		t := q.runtime[r.Table]
		changeable := t.Changeable(r, nil)
		switch {
		case !t.ChangesNameRows():
			changeable = nil
			other = "an integer, uuid or text key for " + r.Table
		case len(changeable) == 0 && q.isOnlyJoined(r, reads):
			other = cmp.Or(other, "a LEFT JOIN to "+r.Table)
		default:
			equality = cmp.Or(equality, "an equality on "+suggestion(t))
		}
		tables = appendNew(tables, r.Table+columns(changeable))
	}
	cures := slices.DeleteFunc([]string{equality, other}, func(cure string) bool { return cure == "" })
	return fmt.Sprintf("every row of %s, so it is wide; %s would narrow it", strings.Join(tables, " and "), strings.Join(cures, " or "))
}

// isOnlyJoined reports whether r seems to be wide for no more than an inner join from another wide
// read. Such a join drops the rows that refer to nothing, so any new row of r could add to the result.
func (q *Query) isOnlyJoined(r model.Dependency, wide []model.Dependency) bool {
	isShown := slices.ContainsFunc(q.Spec.Dependencies, func(other model.Dependency) bool { return other.Table == r.Table && len(other.By) > 0 })
	return isShown && slices.ContainsFunc(q.tables, func(child *TableEffects) bool {
		name := child.Described.Name
		isWide := slices.ContainsFunc(wide, func(w model.Dependency) bool { return w.Table == name })
		refers := slices.ContainsFunc(child.ForeignKeys, func(fk *schema.ForeignKey) bool { return fk.Parent.Name.String() == r.Table })
		return isWide && refers && name != r.Table
	})
}

// columns returns the names in brackets, or "" if there are none.
func columns(list []*model.Column) string {
	var names []string
	for _, c := range list {
		names = append(names, c.Name)
	}
	if names == nil {
		return ""
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func appendNew(phrases []string, phrase string) []string {
	if slices.Contains(phrases, phrase) {
		return phrases
	}
	return append(phrases, phrase)
}

// suggestion names a column that a read of t could be confined by.
func suggestion(t *reach.Table) string {
	for _, l := range slices.Backward(t.Lookups()) { // the foreign keys are last
		part := l.On[0]
		if part.Exact() && part.Plain() && part.Column != t.Tenant && !part.Is(model.Secret) {
			return "a column such as " + t.Name + "." + part.Name
		}
	}
	return "a column of " + t.Name
}

// confinements describes the first of by that is not optional, and those before it.
func (q *Query) confinements(by []model.Confinement) string {
	var texts []string
	for _, c := range by {
		var matches []string
		for _, m := range c.Any {
			matches = appendNew(matches, q.match(m))
		}
		texts = append(texts, strings.Join(matches, " or ")+q.proviso(c.Unless))
		if len(c.Unless) == 0 {
			return strings.Join(texts, ", else ")
		}
	}
	return strings.Join(append(texts, "every row"), ", else ")
}

// maxListed is how many constants a phrase spells out.
const maxListed = 4

func (q *Query) match(m model.Match) string {
	switch {
	case m.Trace > 0 && strings.HasPrefix(q.Places[m.Trace-1], "the result's "):
		return m.Column + " in the result"
	case m.Trace > 0:
		return m.Column + " in " + q.Places[m.Trace-1]
	case m.Array > 0:
		return m.Column + " in " + q.param(m.Array)
	case m.Param > 0:
		return m.Column + " = " + q.param(m.Param)
	case len(m.Constants) > maxListed:
		return fmt.Sprintf("%s in %d constants", m.Column, len(m.Constants))
	}
	return m.Column + " = '" + strings.Join(m.Constants, "' or '") + "'"
}

// proviso says when an optional filter applies. A parameter is set unless it is NULL, empty, 0 or false.
func (q *Query) proviso(unless []model.Argument) string {
	var conditions []string
	for _, a := range unless {
		condition := q.param(a.Param) + " is set"
		if !slices.Contains([]string{"", "0", "false"}, a.Is) {
			condition = q.param(a.Param) + " is not '" + a.Is + "'"
		}
		conditions = appendNew(conditions, condition)
	}
	if conditions == nil {
		return ""
	}
	return " if " + strings.Join(conditions, " and ")
}

func (q *Query) param(number int) string { return "@" + q.Params[number-1].Name }
