package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
)

func (p *planner) foreignKeys(table *schema.Table) {
	t := cmp.Or(p.Tables[table], &catalog.Table{})
	names := constraintNames(t)
	for _, want := range table.ForeignKeys {
		found := p.ForeignKeys[want]
		onDelete, onUpdate := catalog.Actions(found)
		if found != nil && onDelete == want.OnDelete && onUpdate == want.OnUpdate {
			p.validateForeignKey(table, t, want)
			continue
		}
		if want.Parent.View && found == nil {
			continue // schema_gen.sql leaves it out too
		}
		why := p.cannotRefer(table, t, want)
		if why != "" {
			p.manualf("%s: %s", why, alter(table, "ADD "+ddl.ForeignKey(want)))
			continue
		}
		var replaced []string
		for _, k := range slices.Concat(found, p.Unenforced[want]) {
			replaced = append(replaced, k.Name)
		}
		stem := table.Name.Name + "_" + strings.Join(catalog.Names(want.Columns), "_")
		name := freeName(stem, "fkey", func(name string) bool { return slices.Contains(names, name) && !slices.Contains(replaced, name) })
		names = append(names, name)
		p.refer(table, want, name, replaced)
	}
	for _, k := range p.References[table] {
		if !slices.Contains(t.ForeignKeys, k) {
			p.manualf("the foreign key %s is on a partition of %s, and is not in the schema", k.Name, table.Name)
			continue
		}
		p.dropping[k] = true
		p.contract.references = append(p.contract.references, step{sql: alter(table, dropConstraint(k.Name))})
	}
}

func constraintNames(t *catalog.Table) (names []string) {
	for _, k := range slices.Concat(t.ForeignKeys, t.Unenforced) {
		names = append(names, k.Name)
	}
	for _, k := range t.Checks {
		names = append(names, k.Name)
	}
	for _, x := range t.Indexes {
		names = append(names, x.Name)
	}
	return names
}

func (p *planner) validateForeignKey(table *schema.Table, t *catalog.Table, want *schema.ForeignKey) {
	for _, k := range p.ForeignKeys[want] {
		switch {
		case k.Valid:
		case !slices.Contains(t.ForeignKeys, k):
			p.manualf("the foreign key %s is on a partition of %s, and is NOT VALID", k.Name, table.Name)
		default:
			p.guardReference(table, want)
			p.expand.references = append(p.expand.references, validate(table, k.Name))
		}
	}
}

// cannotRefer returns why a foreign key is left to a person, or "".
func (p *planner) cannotRefer(table *schema.Table, t *catalog.Table, want *schema.ForeignKey) string {
	parent := p.Tables[want.Parent]
	isNew := func(c *schema.Column) bool { return parent == nil || parent.Column(c.Name) == nil }
	switch {
	case !slices.Contains(p.tables, want.Parent):
		return fmt.Sprintf("%s is a view, so PostgreSQL may not be able to enforce this", want.Parent.Name)
	case t.Kind == catalog.Partitioned:
		return fmt.Sprintf("table %s is partitioned, so PostgreSQL cannot add this as NOT VALID", table.Name)
	case slices.ContainsFunc(slices.Concat(want.Columns, want.References), func(c *schema.Column) bool { return p.unsettled[c] }):
		return "this waits for the new type of a column at one end"
	case !p.willBeUnique(want.Parent, want.References):
		return fmt.Sprintf("this waits for the key of %s that it refers to", want.Parent.Name)
	case p.refersAlready(table, want) && slices.ContainsFunc(want.References, isNew):
		return fmt.Sprintf("what this refers to is new, so fill %s first", want.Parent.Name)
	case slices.ContainsFunc(want.Columns, func(c *schema.Column) bool { return t.Column(c.Name) == nil && p.varies(c) }) && p.refersAlready(table, want):
		return "a new column of this gets values that refer to nothing"
	}
	return ""
}

// willBeUnique reports whether a foreign key can refer to the columns once the expand part has built its indexes.
func (p *planner) willBeUnique(table *schema.Table, columns []*schema.Column) bool {
	t := p.Tables[table]
	if t == nil {
		return true
	}
	names := catalog.Names(columns)
	exists := slices.ContainsFunc(t.Indexes, func(x *catalog.Index) bool {
		return x.Unique && x.Valid && !x.Deferrable && x.Where == "" && x.IsOn(names)
	})
	return exists || slices.ContainsFunc(table.Indexes, func(x *schema.Index) bool {
		_, building := p.building[x]
		other := func(part schema.IndexPart) bool { return part.Lower || !slices.Contains(columns, part.Column) }
		return building && x.Unique && ddl.Predicate(table, x) == "" && len(x.Parts) == len(columns) && !slices.ContainsFunc(x.Parts, other)
	})
}

// refersAlready reports whether a row that the running build has written can have a value in each column of k.
func (p *planner) refersAlready(table *schema.Table, k *schema.ForeignKey) bool {
	t := p.Tables[table]
	return t != nil && !slices.ContainsFunc(k.Columns, func(c *schema.Column) bool { return t.Column(c.Name) == nil && startsNull(c) })
}

func (p *planner) refer(table *schema.Table, want *schema.ForeignKey, name string, replaced []string) {
	if !p.refersAlready(table, want) {
		p.expand.references = append(p.expand.references, addForeignKey(table, want, "", name)...)
		return
	}
	found := p.ForeignKeys[want]
	if !slices.ContainsFunc(found, isValid) {
		p.guardReference(table, want)
	}
	onDelete, onUpdate := catalog.Actions(found)
	if gives(onDelete, want.OnDelete) || gives(onUpdate, want.OnUpdate) {
		p.manualf("the running build may count on what %s does now, so its new action is in the contract part; "+
			"if the new build needs that sooner, move it to the expand part", name)
		p.contract.references = append(p.contract.references, p.replaceForeignKey(table, want, "", name, replaced)...)
		return
	}
	note := ""
	if found == nil {
		note = tightens
	}
	p.expand.references = append(p.expand.references, p.replaceForeignKey(table, want, note, name, replaced)...)
}

func isValid(k *catalog.ForeignKey) bool { return k.Valid }

// replaceForeignKey returns the steps that put want in the place of the keys named in replaced. Tenants'
// queries may rest on one of those, so want has a name that they accept until it has been validated.
func (p *planner) replaceForeignKey(table *schema.Table, want *schema.ForeignKey, note, name string, replaced []string) []step {
	found := p.ForeignKeys[want]
	if want.Parent.Tenant() == nil || !slices.ContainsFunc(found, isValid) {
		return addForeignKey(table, want, note, name, replaced...)
	}
	taken := constraintNames(p.Tables[table])
	interim := freeName(model.SuccessorPrefix+name, "key", func(name string) bool { return slices.Contains(taken, name) })
	rename := step{sql: alter(table, "RENAME CONSTRAINT "+schema.Quote(interim)+" TO "+schema.Quote(name))}
	return append(addForeignKey(table, want, note, interim, replaced...), rename)
}

func addForeignKey(table *schema.Table, want *schema.ForeignKey, note, name string, replaced ...string) []step {
	definition := "CONSTRAINT " + schema.Quote(name) + " " + ddl.ForeignKey(want)
	return constrain(table, note, name, definition, replaced...)
}

// gives reports whether an action changes rows in a way that the other does not.
func gives(action, other schema.Action) bool { return catalog.Changes(action) && action != other }
