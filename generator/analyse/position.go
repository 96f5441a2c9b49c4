package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A list of names, as in `FROM member m (id, org)`, goes to columns by their positions, and so does a
// comparison of rows. Once a column has been dropped, or in a database that has them in another order,
// the same SQL means other columns. This file records the orders on which a query depends.
//
// A union needs none: it counts as reading all of its columns, and no condition on it confines a table.

// noteListedColumns notes the order of the columns to which the alias of s gives names.
func (l *level) noteListedColumns(s *source) {
	isDropped := func(name *pgtree.Node) bool { return name.String() == "" }
	listed := slices.DeleteFunc(slices.Clone(s.node.Get("alias").List("colnames")), isDropped)
	switch {
	case len(listed) == 0 || l.words == nil:
	case s.scan != nil:
		l.assumeOrder(s.relation, s.relation.namesInOrder()[:len(listed)])
	case s.kind() == joinEntry:
		l.notePositions(s.node.List("joinaliasvars"), false)
	case s.inner != nil:
		s.inner.noteOutputPositions(false)
	}
}

// noteOutputPositions notes the orders that decide which of l's outputs is where.
// followed is true if other columns come after those.
func (l *level) noteOutputPositions(followed bool) {
	if l.words.hasStar() && !l.isUnion() {
		l.notePositions(l.outputs(), followed)
	}
}

// noteComparedRows notes the orders behind a comparison of rows, which PostgreSQL stores as an AND of their fields'.
func (l *level) noteComparedRows(comparisons []*pgtree.Node) {
	if !l.words.hasQualifiedStar() {
		return
	}
	for side := range 2 {
		var fields []*pgtree.Node
		for _, comparison := range comparisons {
			fields = append(fields, l.unconverted(comparison.Get("args").Item(side)))
		}
		l.notePositions(fields, false)
	}
}

// notePositions notes the order of each source that a star may have put among the expressions.
// The tree does not show stars, so that is each source whose columns are all there.
func (l *level) notePositions(expressions []*pgtree.Node, followed bool) {
	seen := map[variable]bool{}
	counts := map[*source]int{}
	var last *source
	for _, n := range expressions {
		v := l.variable(n)
		last = v.source
		if v.source != nil && !seen[v] {
			seen[v] = true
			counts[v.source]++
		}
	}
	for s, count := range counts {
		if count+l.mergedColumns() >= s.liveWidth() {
			l.noteStarred(s, followed || s != last)
		}
	}
}

// noteStarred notes the order of all the columns of s. If others follow them, a new one would move those.
func (l *level) noteStarred(s *source, followed bool) {
	switch {
	case s.inner != nil:
		s.inner.noteOutputPositions(followed)
	case s.scan == nil:
	case followed:
		l.assumeOrder(s.relation, nil)
	default:
		l.assumeOrder(s.relation, s.relation.namesInOrder())
	}
}

// mergedColumns returns how many columns the joins of l have from both sides, and give only once.
func (l *level) mergedColumns() (count int) {
	for _, s := range l.sources {
		count += s.node.Int("joinmergedcols")
	}
	return count
}

// liveWidth is [source.width] without the columns that have been dropped.
func (s *source) liveWidth() int {
	if s.relation == nil {
		return s.width()
	}
	return len(s.relation.namesInOrder())
}

// assumeOrder records that r begins with the leading columns, or that it has just those that it has now if leading is nil.
func (a *analysis) assumeOrder(r *relation, leading []string) {
	about := r.assumption(model.AssumedOrder)
	about.Only = leading
	a.orders = append(a.orders, about)
}

// namesInOrder returns the names of r's columns.
func (r *relation) namesInOrder() (names []string) {
	for _, c := range r.Columns {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	return names
}
