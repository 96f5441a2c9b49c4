package analyse

import (
	"maps"
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// PostgreSQL takes a name with no qualifier for the nearest column that has it. So a new column can
// capture a name that meant something further away. This file records the columns that must not appear.

// capturable holds the names that a new column could capture.
type capturable struct {
	anywhere map[string]bool // by a column of any of the query's tables and row types
	// keys are what rows are grouped or sorted by. Their capture changes a result, but not whose rows it has.
	keys       map[string]bool
	parameters map[*relation][]string // those of the functions that have the table or row type
	rowTypes   map[*relation]bool     // their fields are columns too, as in FROM f()
}

func newCapturable() capturable {
	return capturable{
		anywhere:   map[string]bool{},
		keys:       map[string]bool{},
		parameters: map[*relation][]string{},
		rowTypes:   map[*relation]bool{},
	}
}

// noteOuter notes the names by which l may mean a column of s, which is in a level around it. Number 0 is the whole row.
func (l *level) noteOuter(at *level, s *source, number int) {
	names := []string{s.alias()}
	if number > 0 {
		names = at.namesOf(s, number)
	}
	for _, name := range names {
		if mayHave(l.text.inSubqueries, name) {
			l.capturable.anywhere[name] = true
		}
	}
	for _, row := range at.sources {
		if mayHave(l.text.parenthesized, row.alias()) { // the tree has (t).id as it has t.id
			l.capturable.anywhere[row.alias()] = true
		}
	}
}

// namesOf returns each name that a column of s has in l, where a join's alias can give it another.
func (l *level) namesOf(s *source, number int) (names []string) {
	own := l.columnsBehind(s, number)
	for _, v := range own {
		names = append(names, v.source.columnName(v.number))
	}
	isOwn := func(v variable) bool { return slices.Contains(own, v) }
	for _, join := range l.sources {
		if join.kind() != joinEntry || join.node.Get("alias") == nil {
			continue
		}
		for n := 1; n <= join.width(); n++ {
			if slices.ContainsFunc(l.columnsBehind(join, n), isOwn) {
				names = append(names, join.columnName(n))
			}
		}
	}
	return names
}

// columnsBehind returns a column of s, or those that it is made from if s is a join or the groups.
func (l *level) columnsBehind(s *source, number int) (columns []variable) {
	if s.kind() != joinEntry && s.kind() != groupEntry {
		return []variable{{l, s, number}}
	}
	for _, n := range descendants(s.standsFor(number)) {
		if n.Kind() == "VAR" && n.Int("varlevelsup") == 0 && n.Int("varattno") > 0 {
			columns = append(columns, l.columnsBehind(l.entry(n.Int("varno")), n.Int("varattno"))...)
		}
	}
	return columns
}

// noteNaturalJoins notes every name in l if it may have such a join, which would merge a new column with its namesake.
func (l *level) noteNaturalJoins() {
	hasJoin := slices.ContainsFunc(l.sources, func(s *source) bool { return s.kind() == joinEntry })
	if !l.text.hasNatural || !hasJoin {
		return
	}
	for _, s := range l.sources {
		for _, name := range s.liveNames() {
			l.capturable.anywhere[name] = true
		}
	}
}

// noteKeyNames notes the names in the GROUP BY and ORDER BY of l that could come to mean another column.
// GROUP BY prefers a table's column to an output, and ORDER BY prefers an output, which a star could add.
func (l *level) noteKeyNames() {
	for _, target := range l.targets() {
		if !isKey(target) {
			continue
		}
		column := l.nameOfColumn(target.Get("expr"))
		output := target.Text("resname")
		switch {
		case target.Bool("resjunk") && column != "" && l.text.stars != nil:
			l.capturable.keys[column] = true
		case !target.Bool("resjunk") && output != column && l.node.Get("groupClause") != nil && mayHave(l.text.grouped, output):
			l.capturable.keys[output] = true
		}
	}
}

// nameOfColumn returns the name of the column that n is, or "".
func (l *level) nameOfColumn(n *pgtree.Node) string {
	v := l.variable(n)
	if v.source == nil {
		return ""
	}
	return v.source.columnName(v.number)
}

// noteRowTypes notes the type of each row in l and its subqueries.
func (l *level) noteRowTypes() {
	for _, n := range descendants(l.node) {
		fields := l.base(typeOf(n)).Fields
		if fields != 0 {
			l.capturable.rowTypes[l.relation(fields)] = true
			l.noteParameters(l.relation(fields))
		}
	}
}

// noteParameters notes that a new column of r could capture a parameter of the function that l is in.
func (l *level) noteParameters(r *relation) {
	l.capturable.parameters[r] = append(l.capturable.parameters[r], l.text.parameters...)
}

// by returns the names that a column of r could capture, apart from the keys.
func (c capturable) by(r *relation) []string {
	return sortedSet(slices.AppendSeq(slices.Clone(c.parameters[r]), maps.Keys(c.anywhere)))
}

// absentColumns returns the assumption that r gains no column that could capture a name, if any could.
func (a *analysis) absentColumns(r *relation) []model.Assumption {
	isPresent := func(name string) bool { return slices.Contains(r.namesInOrder(), name) }
	absent := r.assumption(model.AssumedAbsent)
	absent.Only = slices.DeleteFunc(a.capturable.by(r), isPresent)
	if len(absent.Only) == 0 {
		return nil
	}
	return []model.Assumption{absent}
}

// absentFields is [analysis.absentColumns] for the row types whose tables the query does not read.
func (a *analysis) absentFields() (absent []model.Assumption) {
	for r := range a.capturable.rowTypes {
		if !a.uses[r] {
			absent = append(absent, a.absentColumns(r)...)
		}
	}
	return absent
}
