package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A list of names, as in `FROM member m (id, org)`, goes to columns by their positions. Once a column
// has been dropped, or in a database that has them in another order, the same SQL means other columns.

// columnOrders returns an assumption for each table whose columns the query takes by position.
func (a *analysis) columnOrders(d description) (assumed []model.Assumption) {
	nodes := a.textNodes(d)
	var whole []*relation
	for _, n := range nodes {
		listed := listedNames(n)
		table := n.Get("relid").OID()
		switch {
		case listed > 0 && table != 0:
			assumed = append(assumed, a.relation(table).leadingColumns(listed))
		case listed > 0 && n.Int("rtekind") == joinEntry:
			whole = append(whole, a.relationsIn(nodes)...)
		case takesOutputsByPosition(n) && hasStar.MatchString(a.texts(d)):
			whole = append(whole, a.mayBeStarred(n, nodes)...)
		}
	}
	for _, r := range whole {
		assumed = append(assumed, r.assumption(model.AssumedOrder))
	}
	return assumed
}

// listedNames returns how many names the alias of an entry gives to columns.
func listedNames(entry *pgtree.Node) int {
	isDropped := func(name *pgtree.Node) bool { return name.String() == "" }
	return len(slices.DeleteFunc(slices.Clone(entry.Get("alias").List("colnames")), isDropped))
}

// leadingColumns returns the assumption that r begins with the count columns that it does now.
func (r *relation) leadingColumns(count int) model.Assumption {
	about := r.assumption(model.AssumedOrder)
	about.Only = r.namesInOrder()[:count]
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

// takesOutputsByPosition reports whether n names the columns of a subquery, or compares them with a row.
func takesOutputsByPosition(n *pgtree.Node) bool {
	isSubquery := n.Get("subquery") != nil || n.Get("ctename") != nil
	hasList := listedNames(n) > 0 || n.List("aliascolnames") != nil
	comparesRows := n.Get("testexpr") != nil && len(n.Get("subselect").List("targetList")) > 1
	return isSubquery && hasList || comparesRows
}

// mayBeStarred returns the tables that a SELECT below n has enough columns to select whole.
// If n uses a WITH clause, that may be any SELECT among all.
func (a *analysis) mayBeStarred(n *pgtree.Node, all []*pgtree.Node) (tables []*relation) {
	below := descendants(n)
	if slices.ContainsFunc(below, func(entry *pgtree.Node) bool { return entry.Int("rtekind") == cteEntry }) {
		below = all
	}
	for _, query := range below {
		width := len(query.List("targetList")) + len(query.List("returningList"))
		for _, r := range a.relationsIn(query.List("rtable")) {
			if width >= len(r.namesInOrder()) {
				tables = append(tables, r)
			}
		}
	}
	return tables
}

// relationsIn returns the tables and views that the entries among nodes name.
func (db *database) relationsIn(nodes []*pgtree.Node) (named []*relation) {
	for _, n := range nodes {
		oid := n.Get("relid").OID()
		if oid != 0 {
			named = append(named, db.relation(oid))
		}
	}
	return named
}
