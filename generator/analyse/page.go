package analyse

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/generator/pgtree"
)

// A page tells what selects a query's rows from what only decorates them.
//
// While all that selects them stays the same, the rows that were returned are still a right
// answer. So the rest matters for those rows alone: a subquery in the select list, a LEFT JOIN
// that nothing filters or sorts by, and the columns that are only shown.
type page struct {
	top *level
	// counted is true if it matters how many rows a join gives, even among those that are not returned.
	counted bool

	decorations []*decoration
	subqueries  map[*level]*decoration // those that decorate; the value is nil for one in the select list
	selecting   []mention              // all that the rest of the top level mentions
	// selects has the scans whose other columns are only shown, each with those that select.
	selects map[*scan]map[int]bool
}

// newPage returns nil unless each row of top's result comes from its own rows, or group, and more can be selected beside it.
func newPage(top *level) *page {
	n := top.node
	isOneGroup := !top.isGrouped() && (n.Bool("hasAggs") || n.Get("havingQual") != nil)
	hasList := top.source.Verb == "select" && len(top.source.Lists[0]) > 0 && !top.isUnion()
	if !hasList || isOneGroup || n.Get("groupingSets") != nil || n.Bool("hasTargetSRFs") {
		return nil
	}
	p := &page{top: top, subqueries: map[*level]*decoration{}, selects: map[*scan]map[int]bool{}}
	shown := slices.DeleteFunc(slices.Clone(top.targets()), p.helpsToSelect)
	p.counted = n.Get("limitOffset") != nil || n.Bool("hasWindowFuncs")
	if top.isGrouped() {
		// The groups are the same whatever a decoration adds to them, but their aggregates are not.
		selectsByAggregate := slices.ContainsFunc(top.partsBut(shown), func(part *pgtree.Node) bool { return hasAggregate(part, 0) })
		p.counted = n.Bool("hasWindowFuncs") || selectsByAggregate
	}
	p.findDecorations(n.Get("jointree"))
	p.keepDecorations(shown)
	for _, target := range shown {
		p.addSubqueries(target, nil)
	}
	for _, d := range p.decorations {
		for _, part := range d.parts {
			p.addSubqueries(part, d)
		}
	}
	for _, s := range top.sources {
		d := p.decorationOf(s)
		if d == nil {
			p.findSelecting(s, p.selecting)
		} else if s.kind() == subqueryEntry {
			p.subqueries[s.inner] = d
		}
	}
	return p
}

// helpsToSelect reports whether an item of the select list bears on which rows are returned, or on their order.
func (p *page) helpsToSelect(target *pgtree.Node) bool {
	if target.Bool("resjunk") || contains(target, "WINDOWFUNC") {
		return true
	}
	if !p.top.isDistinct() {
		return isKey(target)
	}
	// DISTINCT compares every item, but a subquery tells no rows apart that its arguments do not.
	sorts := slices.Contains(p.top.columnsOf(p.top.node.List("sortClause")), target.Int("resno"))
	isUnlisted := func(m mention) bool { return !p.canAdd(variable{p.top, m.source, m.number}) }
	usesMore := slices.ContainsFunc(p.top.mentions([]*pgtree.Node{target}), isUnlisted)
	return sorts || usesMore || !contains(target, "SUBLINK") || p.top.isGrouped()
}

// canAdd reports whether the query has the same rows with v in its select list.
// Under DISTINCT it must be there already, and of a type whose equal values are identical.
func (p *page) canAdd(v variable) bool {
	return !p.top.isDistinct() || slices.ContainsFunc(p.top.outputs(), func(n *pgtree.Node) bool {
		family := p.top.family(typeOf(n))
		isExact := family != 0 && family != pgtype.BPCharOID && !p.top.collation(n.Get("varcollid").OID()).Nondeterministic
		return p.top.variable(n) == v && isExact
	})
}

func (l *level) isDistinct() bool {
	return l.node.Get("distinctClause") != nil && !l.node.Bool("hasDistinctOn")
}

func (l *level) isGrouped() bool { return l.node.Get("groupClause") != nil }

func (p *page) isLimited() bool { return p.top.node.Get("limitCount") != nil }

func (p *page) addSubqueries(n *pgtree.Node, d *decoration) {
	inner := p.top.sublinks[n]
	if inner != nil {
		p.subqueries[inner] = d
		return
	}
	for _, item := range n.Items() {
		p.addSubqueries(item, d)
	}
}

// findSelecting records which columns of the scans in s select rows, given all that does so around s.
func (p *page) findSelecting(s *source, around []mention) {
	selects := func(number int) bool {
		return slices.Contains(around, mention{s, number}) || slices.Contains(around, mention{s, 0})
	}
	if s.scan != nil {
		p.selects[s.scan] = map[int]bool{}
		for number := range s.scan.read {
			p.selects[s.scan][number] = selects(number)
		}
	}
	if s.inner == nil || s.shared || s.inner.isUnion() {
		return
	}
	var passed []*pgtree.Node
	for i, target := range s.inner.targets() {
		isColumn := target.Get("expr").Kind() == "VAR" && target.Get("expr").Int("varattno") > 0
		if isColumn && !isKey(target) && !selects(i+1) {
			passed = append(passed, target)
		}
	}
	inside := s.inner.mentions(s.inner.partsBut(passed))
	for _, inner := range s.inner.sources {
		p.findSelecting(inner, inside)
	}
}

// decorationAround returns the decoration that t is in, which is nil in the select list. It reports
// false if t helps to select the rows.
func (p *page) decorationAround(t *term) (*decoration, bool) {
	for l := t.at; l != nil; l = l.parent {
		d, decorates := p.subqueries[l]
		if decorates {
			return d, true
		}
	}
	for _, d := range p.decorations {
		if t.at == p.top && t.join.Get("quals") != nil && slices.Contains(d.parts, t.join.Get("quals")) {
			return d, true
		}
	}
	return nil, false
}

// gives reports whether only those of t's values matter which the returned rows have.
func (p *page) gives(t *term) bool {
	d, decorates := p.decorationAround(t)
	v := t.values.variable
	// A value from within the decoration may match nothing, and then no returned row has it.
	isFromWithin := d != nil && slices.Contains(d.sources, v.source)
	return decorates && v.at == p.top && !isFromWithin
}

// onlyLooksUp reports whether s, which is confined by t, has no part in selecting rows but to drop
// those that refer to no row of it. Then the rows that are not returned can only come to matter
// if they refer to none, and one is added.
func (p *page) onlyLooksUp(s *scan, t *term) bool {
	isRequired := t.at == p.top && t.direct && slices.Contains(p.top.certainTerms(), t)
	if p.counted || p.top.isGrouped() || !isRequired || !slices.Equal(s.key(), []int{t.column.number}) {
		return false
	}
	own := t.column.path[0]
	uses := slices.DeleteFunc(slices.Clone(p.selecting), func(m mention) bool { return m.source != own })
	_, decorates := p.decorationAround(t)
	return len(t.column.path) == 1 && !own.optional && !decorates && len(uses) == 1
}
