package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A list of names, as in `FROM member m (id, org)`, goes to columns by their positions. So do a
// comparison of rows, a union and ORDER BY 2. Once a column has been dropped, or in a database that has
// them in another order, the same SQL means other columns. This file records the orders that a query depends on.

// orderPremises returns the orders that decide which rows the query reads.
func (a *analysis) orderPremises(sql words) []model.Assumption {
	if slices.ContainsFunc(sql.stars(), func(s star) bool { return s.statement.hasOrdinal() }) {
		return slices.Concat(a.orders, a.starredOrders(sql))
	}
	return a.orders
}

// cacheOrders adds to those the orders behind a union. A condition on its column can say
// what the result depends on, but keeps no table to a tenant.
func (a *analysis) cacheOrders(sql words) []model.Assumption {
	if sql.has("union") || sql.has("intersect") || sql.has("except") {
		return slices.Concat(a.orders, a.starredOrders(sql))
	}
	return a.orderPremises(sql)
}

// starredOrders returns the order of each table that a star may stand for.
func (a *analysis) starredOrders(sql words) (orders []model.Assumption) {
	stars := sql.stars()
	for _, s := range a.scans {
		if anyCovers(stars, s.alias) {
			orders = append(orders, s.order(len(s.namesInOrder())))
		}
	}
	return orders
}

// noteColumnList notes the order of the columns to which the alias of s gives names.
func (l *level) noteColumnList(s *source) {
	count := 0
	for _, name := range s.node.Get("alias").List("colnames") {
		if name.String() != "" { // which stands for a dropped column
			count++
		}
	}
	if count > 0 && l.isText {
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
		l.noteStarred(l.outputs(), count, l.mayBeStarred)
		return
	}
	for _, part := range l.parts() {
		part.noteLeadingOutputs(count)
	}
}

// mayBeStarred reports whether l's SQL has a star for the source of v, or for a join beside it.
func (l *level) mayBeStarred(v variable) bool {
	isStarredJoin := func(s *source) bool { return s.kind() == joinEntry && anyCovers(l.stars, s.alias()) }
	hasNoName := v.source.kind() == subqueryEntry && v.source.node.Get("alias") == nil
	return anyCovers(l.stars, v.source.alias()) || slices.ContainsFunc(v.at.sources, isStarredJoin) || hasNoName && l.stars != nil
}

// noteComparedRows notes the orders behind the likes of ROW(t.*) = ROW(1, 2), which PostgreSQL stores as an AND of comparisons.
func (l *level) noteComparedRows(comparisons []*pgtree.Node) {
	inRows := slices.DeleteFunc(slices.Clone(l.stars), func(s star) bool { return s.isSelected })
	if len(inRows) == 0 {
		return
	}
	isInRow := func(v variable) bool { return anyCovers(inRows, v.source.alias()) }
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
		if n.Kind() == "FIELDSELECT" && slices.ContainsFunc(l.stars, star.ofExpression) {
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
