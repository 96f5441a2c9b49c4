package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A list of names, as in `FROM member m (id, org)`, goes to columns by their positions. So do a
// comparison of rows, a union and ORDER BY 2. Once a column has been dropped, or in a database that has
// them in another order, the same SQL means other columns. This file records the orders that a query depends on.

// unionOrders returns the order of each table that a star may put into a union. They matter only to
// caching, since the proof about tenants does not follow a condition into a union.
func (a *analysis) unionOrders(sql words) (orders []model.Assumption) {
	if !sql.hasSetOperation() {
		return nil
	}
	stars := sql.stars()
	for _, table := range a.scans {
		if slices.ContainsFunc(stars, func(s star) bool { return s.covers(table.alias) }) {
			orders = append(orders, table.order(len(table.namesInOrder())))
		}
	}
	return orders
}

// noteOrdinals notes the orders behind the likes of SELECT * FROM t ORDER BY 2.
func (l *level) noteOrdinals() {
	if !slices.ContainsFunc(l.targets(), isKey) {
		return
	}
	for _, s := range l.text.stars {
		for _, number := range s.ordinals {
			if number <= len(l.outputs()) && isKey(l.targets()[number-1]) && l.mayReturn(s) {
				l.noteLeadingOutputs(number)
			}
		}
	}
}

// mayReturn reports whether s may stand for any of the columns that l returns.
func (l *level) mayReturn(s star) bool {
	for _, leaf := range l.leaves() {
		for _, output := range leaf.outputs() {
			v := leaf.variable(output)
			if s.ofExpression() || v.source != nil && s.coversVariable(v) {
				return true
			}
		}
	}
	return false
}

// noteColumnList notes the order of the columns to which the alias of s gives names.
func (l *level) noteColumnList(s *source) {
	count := len(liveNamesIn(s.node.Get("alias")))
	if count > 0 && l.text.exists {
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
		l.noteStarred(l.outputs(), count, l.isStarred)
		return
	}
	for _, part := range l.parts() {
		part.noteLeadingOutputs(count)
	}
}

// isStarred reports whether a star in l's text may stand for v.
func (l *level) isStarred(v variable) bool {
	return slices.ContainsFunc(l.text.stars, func(s star) bool { return s.coversVariable(v) })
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
		l.noteStarred(fields, len(fields), isInRow)
	}
}

// noteValues notes the orders behind the likes of VALUES (t.*).
func (l *level) noteValues(s *source) {
	for _, row := range s.node.List("values_lists") {
		var values []*pgtree.Node
		for _, value := range row.Items() {
			values = append(values, uncast(value))
		}
		l.noteStarred(values, len(values), l.isStarred)
	}
}

// noteStarred notes the orders that decide which are the first count of the expressions.
func (l *level) noteStarred(expressions []*pgtree.Node, count int, hasStar func(variable) bool) {
	l.noteStarredFields(expressions)
	if l.text.hasNatural { // a new column that such a join merged would go first
		count = len(expressions) + 1
	}
	for _, e := range l.expansions(expressions, hasStar) {
		if count > e.start {
			l.noteLeading(e.source, count-e.start+e.at.mergedColumns())
		}
	}
}

// noteStarredFields notes the whole order of each row that the likes of (f(x)).* may have put among the expressions.
func (l *level) noteStarredFields(expressions []*pgtree.Node) {
	for _, n := range expressions {
		if n.Kind() == "FIELDSELECT" && slices.ContainsFunc(l.text.stars, star.ofExpression) {
			l.noteLeadingFields(n.Get("arg"), len(expressions)+1)
		}
	}
}

// An expansion is what a star may have become in a list of expressions.
type expansion struct {
	at      *level
	source  *source
	start   int // the index of its first expression
	columns map[int]bool
}

// expansions returns one for each source whose columns are all among the expressions, and for which hasStar is true.
func (l *level) expansions(expressions []*pgtree.Node, hasStar func(variable) bool) (found []expansion) {
	for i, n := range expressions {
		v := l.variable(n)
		if v.source == nil || !hasStar(v) {
			continue
		}
		known := slices.IndexFunc(found, func(e expansion) bool { return e.source == v.source })
		if known < 0 {
			known = len(found)
			found = append(found, expansion{at: v.at, source: v.source, start: i, columns: map[int]bool{}})
		}
		found[known].columns[v.number] = true
	}
	// A source is in none of the expressions if a join has merged all its columns with others.
	for at := l; at != nil; at = at.parent {
		for _, s := range at.sources {
			isFound := slices.ContainsFunc(found, func(e expansion) bool { return e.source == s })
			if !isFound && s.kind() != joinEntry && len(s.liveNames()) <= at.mergedColumns() && hasStar(variable{at, s, 1}) {
				found = append(found, expansion{at: at, source: s})
			}
		}
	}
	lacksColumn := func(e expansion) bool { return len(e.columns)+e.at.mergedColumns() < len(e.source.liveNames()) }
	return slices.DeleteFunc(found, lacksColumn)
}

// mergedColumns returns how many columns the joins of l have from both sides, and give only once.
func (l *level) mergedColumns() (count int) {
	for _, s := range l.sources {
		count += s.node.Int("joinmergedcols")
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
