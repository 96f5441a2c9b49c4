package analyse

import (
	"fmt"
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/generator/queryfile"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A tenantProof proves that a query reads only the rows of @tenant. A scan does so if it can be
// narrowed to that tenant's rows: by the parameter, or by a foreign key to or from such a scan,
// since no write lets a key cross between tenants.
//
// What a query stores needs no proof, because triggers check each row that a tenant writes.
type tenantProof struct {
	*analysis
	param    int            // the number of @tenant, or 0 if there is none
	confined map[*scan]bool // the scans that are proven
	unread   map[*scan]bool // the targets of inserts that read no existing row of another tenant
}

// proveTenants records in Unconfined each way in which the query could read another tenant's rows.
func (a *analysis) proveTenants() {
	if a.schema.Tenant() == nil {
		return
	}
	isTenant := func(param queryfile.Param) bool { return param.Name == "tenant" }
	p := tenantProof{
		analysis: a,
		param:    1 + slices.IndexFunc(a.source.Params, isTenant),
		confined: map[*scan]bool{},
		unread:   map[*scan]bool{},
	}
	p.proveScans()
	for _, l := range a.writers {
		p.checkTarget(l)
	}
	for _, s := range a.scans {
		tenant := a.owner(s.relation, map[*relation]bool{})
		if tenant != nil && !p.confined[s] && !p.unread[s] {
			p.leak("can reach rows of %s without `%s = @tenant`", s.name, tenant.Name)
		}
	}
	for _, s := range a.views {
		number := s.relation.tenant()
		if number > 0 && !p.isTenant(s.inner.outputOrigin(number)) {
			p.leak("can reach rows of %s without `%s = @tenant`", s.relation.name, s.relation.column(number).Name)
		}
	}
	a.Unconfined = append(a.Unconfined, a.unseen...)
}

// proveScans marks the scans that are compared with @tenant, and then those that are joined to them.
func (p tenantProof) proveScans() {
	for _, s := range p.scans {
		p.confined[s] = p.param > 0 && s.tenant() > 0 && s.pins[s.tenant()] == p.param
	}
	for progress := true; progress; {
		progress = false
		for _, e := range p.equalities {
			if e.param != 0 || p.confined[e.scan] || !p.confined[e.other.scan] {
				continue
			}
			if p.carriesTenant(e) {
				p.confined[e.scan] = true
				progress = true
			}
		}
	}
}

// isTenant reports whether o is @tenant in each row that matters.
func (p tenantProof) isTenant(o origin) bool {
	if o.scan == nil || p.param == 0 {
		return false
	}
	isProvenColumn := p.confined[o.scan] && o.number == o.scan.tenant()
	return isProvenColumn || o.scan.pins[o.number] == p.param
}

func (p tenantProof) leak(format string, args ...any) {
	p.Unconfined = append(p.Unconfined, fmt.Sprintf(format, args...))
}

// tenant returns the number of the relation's tenant column, or 0.
func (r *relation) tenant() int {
	if r.declared == nil || r.declared.Tenant() == nil {
		return 0
	}
	return r.number(r.declared.Tenant())
}

func (r *relation) number(c *schema.Column) int {
	return 1 + slices.IndexFunc(r.Columns, func(has column) bool { return has.Name == c.Name })
}

func (r *relation) numbers(columns []*schema.Column) (numbers []int) {
	for _, c := range columns {
		numbers = append(numbers, r.number(c))
	}
	return numbers
}

// owner returns the tenant column of the rows that r shows, or nil. They may be a partition's,
// or have been copied into a materialized view.
func (a *analysis) owner(r *relation, seen map[*relation]bool) *schema.Column {
	if seen[r] {
		return nil
	}
	seen[r] = true
	for _, oid := range r.Family {
		table := a.declared[oid]
		if table != nil && table.Tenant() != nil {
			a.uses[a.relation(oid)] = true
			return table.Tenant()
		}
	}
	for _, source := range a.relationsBehind(r) {
		tenant := a.owner(source, seen)
		if tenant != nil {
			return tenant
		}
	}
	return nil
}

// relationsBehind returns the relations that a view names, and those that fill a materialized
// view through functions.
func (a *analysis) relationsBehind(r *relation) (behind []*relation) {
	if !r.isView() {
		return nil
	}
	for _, n := range descendants(a.parse(r.Definition)) {
		oid := n.Get("relid").OID()
		if oid != 0 {
			behind = append(behind, a.relation(oid))
		}
	}
	if r.Kind != materializedViewKind {
		return behind
	}
	filler := a.fillingQuery(r)
	for _, s := range filler.scans {
		behind = append(behind, s.relation)
	}
	for _, s := range filler.views {
		behind = append(behind, s.relation)
	}
	return behind
}

// descendants returns n and every node below it.
func descendants(n *pgtree.Node) []*pgtree.Node {
	all := []*pgtree.Node{n}
	for _, item := range n.Items() {
		all = append(all, descendants(item)...)
	}
	return all
}

// carriesTenant reports whether e makes its scan's rows those of the other scan's tenant.
func (p tenantProof) carriesTenant(e equality) bool {
	own := e.scan
	other := e.other.scan
	if own.tenant() == 0 {
		return false
	}
	if e.number == own.tenant() && e.other.number == other.tenant() {
		return true
	}
	ownIsParent := func(k foreignKey) bool { return p.equalIn(e, k.References, k.Columns) }
	ownIsChild := func(k foreignKey) bool { return p.equalIn(e, k.Columns, k.References) }
	return p.follow(other, own, ownIsParent) || p.follow(own, other, ownIsChild)
}

// follow reports whether two scans are joined by a foreign key, and records that key. The schema
// must declare it, or no trigger keeps it within a tenant. PostgreSQL must enforce it, or another
// tenant could add the parent that a row lacks.
func (p tenantProof) follow(child, parent *scan, joins func(foreignKey) bool) bool {
	if child.Shared || parent.Shared {
		return false
	}
	for _, k := range child.Keys {
		isSame := func(fk *schema.ForeignKey) bool {
			return fk.Parent == parent.declared &&
				slices.Equal(child.numbers(fk.Columns), k.Columns) &&
				slices.Equal(parent.numbers(fk.References), k.References)
		}
		if k.Parent == parent.OID && slices.ContainsFunc(child.declared.ForeignKeys, isSame) && joins(k) {
			p.followed = append(p.followed, reference{child.relation, k})
			return true
		}
	}
	return false
}

// A reference is a foreign key of a table.
type reference struct {
	child *relation
	foreignKey
}
