package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A list of names, as in `FROM member m (id, org)`, goes to columns by their positions. So do a
// comparison of rows, a union and ORDER BY 2. Once a column has been dropped, or in a database that has
// them in another order, the same SQL means other columns. This file records the orders that a query depends on.

// unionOrders returns the order of each table that a star may put into a union. A condition on a
// union's column can say what the result depends on, but keeps no table to a tenant, so these are no premises.
func (a *analysis) unionOrders(sql words) (orders []model.Assumption) {
	if !sql.has("union") && !sql.has("intersect") && !sql.has("except") {
		return nil
	}
	stars := sql.stars()
	for _, s := range a.scans {
		if slices.ContainsFunc(stars, func(star star) bool { return star.isSelected && star.covers(s.alias) }) {
			orders = append(orders, s.order(len(s.namesInOrder())))
		}
	}
	return orders
}

// noteOrdinals notes the orders behind the likes of SELECT * FROM t ORDER BY 2.
func (l *level) noteOrdinals() {
	isReferred := func(target *pgtree.Node) bool { return target.Int("ressortgroupref") != 0 }
	for _, s := range l.text.stars {
		if s.ordinal > 0 && s.ordinal <= len(l.outputs()) && isReferred(l.targets()[s.ordinal-1]) {
			l.noteStarred(l.outputs(), s.ordinal, s.coversVariable)
		}
	}
}

// noteColumnList notes the order of the columns to which the alias of s gives names.
func (l *level) noteColumnList(s *source) {
	count := 0
	for _, name := range s.node.Get("alias").List("colnames") {
		if name.String() != "" { // which stands for a dropped column
			count++
		}
	}
	if count > 0 && l.text.isKept {
		l.noteLeading(s, count)
	}
}

// noteLeading notes the orders that decide which are the first count columns of s.
// If s has fewer, the rest come after it, and a column that it gained would move them.
func (l *level) noteLeading(s *source, count int) {
	switch {
	case s.scan != nil:
		l.orders = append(l.orders, s.relation.order(count))
	case s.kind() == joinEntry:
		l.noteStarred(s.node.List("joinaliasvars"), count, func(variable) bool { return true })
	case s.inner != nil && !s.node.Bool("self_reference"):
		s.inner.noteLeadingOutputs(count)
	}
	for _, call := range s.node.List("functions") {
		l.noteLeadingFields(call.Get("funcexpr"), count)
	}
}

// noteLeadingFields is [level.noteLeading] for the value of n, if that is a row.
func (l *level) noteLeadingFields(n *pgtree.Node, count int) {
	fields := l.base(typeOf(n)).Fields
	if fields != 0 {
		l.orders = append(l.orders, l.relation(fields).order(count))
	}
}

// noteLeadingOutputs is [level.noteLeading] for the columns that l returns.
func (l *level) noteLeadingOutputs(count int) {
	count = min(count, len(l.outputs())+1)
	if count <= l.leadingNoted {
		return
	}
	l.leadingNoted = count
	if !l.isUnion() {
		l.noteStarred(l.outputs(), count, l.isSelectedByStar)
		return
	}
	for _, part := range l.parts() {
		part.noteLeadingOutputs(count)
	}
}

// isSelectedByStar reports whether a star in l's text may have made v an output.
func (l *level) isSelectedByStar(v variable) bool {
	return slices.ContainsFunc(l.text.stars, func(s star) bool { return s.isSelected && s.coversVariable(v) })
}

// noteComparedRows notes the orders behind the likes of ROW(t.*) = ROW(1, 2), which PostgreSQL stores as an AND of comparisons.
func (l *level) noteComparedRows(comparisons []*pgtree.Node) {
	isInRow := func(v variable) bool {
		return slices.ContainsFunc(l.text.stars, func(s star) bool { return s.isInRow && s.coversVariable(v) })
	}
	for side := range 2 {
		var fields []*pgtree.Node
		for _, comparison := range comparisons {
			fields = append(fields, uncast(comparison.Get("args").Item(side)))
		}
		l.noteStarred(fields, 0, isInRow)
	}
}

// noteStarred notes the orders that decide which are the first count of the expressions, or all of a row's if count is 0.
// The tree does not show stars, so it goes by the sources whose columns are all there, and for which hasStar is true.
func (l *level) noteStarred(expressions []*pgtree.Node, count int, hasStar func(variable) bool) {
	var sources []*source
	first := map[*source]int{}
	columns := map[*source][]int{}
	for i, n := range expressions {
		if n.Kind() == "FIELDSELECT" && slices.ContainsFunc(l.text.stars, star.ofExpression) {
			l.noteLeadingFields(n.Get("arg"), len(expressions)+1)
		}
		v := l.variable(n)
		if v.source == nil || !hasStar(v) || slices.Contains(columns[v.source], v.number) {
			continue
		}
		if columns[v.source] == nil {
			sources = append(sources, v.source)
			first[v.source] = i
		}
		columns[v.source] = append(columns[v.source], v.number)
	}
	if sources == nil {
		return
	}
	if l.hasNaturalJoin() { // a new column that it merged would go first
		count = len(expressions) + 1
	}
	merged := l.mergedColumns()
	for _, s := range sources {
		switch {
		case len(columns[s])+merged < s.liveWidth():
		case count == 0:
			l.noteLeading(s, s.liveWidth())
		case count > first[s]:
			l.noteLeading(s, count-first[s]+merged)
		}
	}
}

func (l *level) hasNaturalJoin() bool {
	return slices.ContainsFunc(descendants(l.node.Get("jointree")), func(n *pgtree.Node) bool { return n.Bool("isNatural") })
}

// mergedColumns returns how many columns the joins of l have from both sides, and give only once.
func (l *level) mergedColumns() (count int) {
	for _, s := range l.sources {
		count += s.node.Int("joinmergedcols")
	}
	return count
}

// liveWidth is [source.width] without the columns that have been dropped.
func (s *source) liveWidth() (count int) {
	for number := 1; number <= s.width(); number++ {
		if s.columnName(number) != "" {
			count++
		}
	}
	return count
}

// order returns the assumption that the first count columns of r stay as they are. If it has fewer, it may not gain any.
func (r *relation) order(count int) model.Assumption {
	about := r.assumption(model.AssumedOrder)
	names := r.namesInOrder()
	if count <= len(names) {
		about.Only = names[:count]
	}
	return about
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
