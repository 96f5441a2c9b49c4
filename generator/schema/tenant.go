package schema

import (
	"cmp"
	"slices"
)

func (c *columnReader) checkTenant() {
	if !c.Tenant || !c.fits("tenant", c.Type.IsInteger() || c.Type.is(KindText, KindUUID), "an integer, text or uuid") {
		return
	}
	switch {
	case c.Nullable:
		c.errorf("tenant", "every row has a tenant, so %s cannot be nullable; remove nullable", c.Name)
	case !slices.Contains([]string{"", "C", "POSIX"}, c.Collate):
		c.errorf("tenant", "tenants are told apart byte by byte; remove the collation of %s", c.Name)
	case c.Generated != "" || c.Auto != "" || c.Counter || c.Secret:
		c.errorf("tenant", "%s is filled by ForTenant and never changes; remove generated, auto, counter or secret", c.Name)
	}
}

// checkPrivacy runs once every table has its keys.
func (r *reader) checkPrivacy(tables []*Table) {
	var first *Column
	for _, t := range tables {
		public := map[string]*Column{}
		r.checkSecrets(tables, t)
		for _, c := range t.Columns {
			if other := public[c.Public()]; other != nil {
				r.errorAt(c.Pos, "columns %s and %s are both %q in JSON; give one of them another `json`", other.Name, c.Name, c.Public())
			}
			public[c.Public()] = c
			if !c.Tenant {
				continue
			}
			at := r.tables[t.Name.key()].columns[c.Name].get("tenant")
			if first = cmp.Or(first, c); c != t.Tenant() {
				r.errorf(at, "table %s has the tenant %s already; remove one", t.Name, t.Tenant().Name)
			} else if c.Type.Kind != first.Type.Kind || c.GoType != first.GoType {
				r.errorf(at, "every tenant column has one type, and that at line %d is %s; give this one the same type and go_type", first.Pos.Line, first.Type.SQL)
			}
		}
		r.checkShared(t)
		if len(t.Columns) > 0 && len(t.RowColumns()) == 0 {
			r.errorAt(t.Pos, "every column of %s is a secret, so its rows would be empty; add a key", t.Name)
		}
	}
}

// checkShared refuses a table that would show one tenant's data to the others, unless that is meant.
func (r *reader) checkShared(t *Table) {
	f := r.tables[t.Name.key()].f
	if t.Tenant() != nil {
		if t.Shared {
			f.errorf("shared", "table %s has the tenant %s, so it cannot be shared; remove one of the two", t.Name, t.Tenant().Name)
		}
		return
	}
	at := slices.IndexFunc(t.ForeignKeys, func(fk *ForeignKey) bool { return fk.Parent.Tenant() != nil })
	if at >= 0 && !t.Shared && !f.misspelled("shared") {
		r.errorAt(t.Pos, "table %s refers to tenants' rows in %s and has no tenant column, so every tenant could reach all of its rows; "+
			"give it a column with `tenant: true`, or write `shared: true` if that is meant", t.Name, t.ForeignKeys[at].Parent.Name)
	}
}

// Confined reports whether the key pairs its own table's tenant with its parent's.
func (fk *ForeignKey) Confined() bool {
	at := slices.IndexFunc(fk.Columns, func(c *Column) bool { return c.Tenant })
	return at >= 0 && fk.References[at].Tenant
}
