package analyse

import (
	"maps"
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// PostgreSQL takes a name with no qualifier for the nearest column that has it. So a new column can
// capture a name that meant something further away. This file records the columns that must not appear.

// noteRowTypes records the type of each row in l, since in FROM f() its fields are columns too.
func (l *level) noteRowTypes() {
	for _, n := range descendants(l.node) {
		fields := l.base(typeOf(n)).Fields
		if fields != 0 {
			r := l.relation(fields)
			l.parameters[r] = append(l.parameters[r], l.text.parameters...)
		}
	}
}

// absentColumns returns the assumption that r gains no column with a name that is [analysis.capturable], if any is.
func (a *analysis) absentColumns(r *relation, d description) []model.Assumption {
	absent := r.assumption(model.AssumedAbsent)
	absent.Only = a.capturable(r, a.allWords(d))
	if absent.Only == nil {
		return nil
	}
	return []model.Assumption{absent}
}

// absentFields is [analysis.absentColumns] for the row types whose tables the query does not read.
func (a *analysis) absentFields(d description) (absent []model.Assumption) {
	for r := range a.parameters {
		if !a.uses[r] {
			absent = append(absent, a.absentColumns(r, d)...)
		}
	}
	return absent
}

// capturable returns the names that r lacks, and by which a subquery may mean a column of the
// query around it. If r gained such a column, the subquery could mean that one instead.
// So could a function that reads r, and has a parameter of that name.
func (a *analysis) capturable(r *relation, sql words) (names []string) {
	for _, name := range slices.AppendSeq(slices.Clone(a.parameters[r]), maps.Keys(a.outer)) {
		if !slices.Contains(r.namesInOrder(), name) && sql.hasUnqualified(name) {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}
