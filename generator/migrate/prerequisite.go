package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// prerequisites creates what the new tables, columns and indexes are made of.
func (p *planner) prerequisites(s *schema.Schema) {
	var enums []*schema.Enum
	for _, want := range s.Enums {
		if p.Enums[want] == nil {
			enums = append(enums, want)
			p.needName("enum", want.Name, p.Database.Types)
		}
	}
	var tables, additions []*schema.Table
	for _, want := range p.tables {
		additions = append(additions, p.additions(want))
		if p.Tables[want] == nil {
			tables = append(tables, want)
			p.needName("table", want.Name, p.Database.Relations)
			p.needName("table", want.Name, p.Database.Types)
		}
	}
	extensions := slices.DeleteFunc(ddl.Extensions(additions), func(name string) bool { return slices.Contains(p.Database.Extensions, name) })
	sql := ddl.Prerequisites(enums, tables, extensions)
	if sql != "" {
		p.expand.first = append(p.expand.first, script(sql))
	}
	for _, want := range s.Enums {
		e := p.Enums[want]
		if e != nil {
			p.labels(want, e)
		}
	}
	if len(extensions) > 0 {
		return // one of them may bring whatever is missing
	}
	for i, table := range p.tables {
		p.needObjects(table, additions[i], enums)
	}
}

// additions returns the columns and indexes of a table whose SQL the database has not seen.
func (p *planner) additions(table *schema.Table) *schema.Table {
	t := p.Tables[table]
	if t == nil {
		return table
	}
	known := func(c *schema.Column) bool {
		got := t.Column(c.Name)
		return got != nil && p.HasDefault(c, got)
	}
	return &schema.Table{
		Columns: slices.DeleteFunc(slices.Clone(table.Columns), known),
		Indexes: slices.DeleteFunc(slices.Clone(table.Indexes), func(x *schema.Index) bool { return p.Indexes[x] != nil }),
	}
}

func (p *planner) needName(kind string, name schema.Name, holders map[schema.Name]string) {
	holder := holders[p.qualified(name)]
	if holder != "" {
		p.obstaclef("%s %s cannot be created while %s has that name; rename one of them", kind, name, holder)
	}
}

// qualified returns the name under which something new is created.
func (p *planner) qualified(name schema.Name) schema.Name {
	return schema.Name{Schema: cmp.Or(name.Schema, p.Database.Home), Name: name.Name}
}

// needObjects looks for the functions, types, collations and sequences that the additions name.
func (p *planner) needObjects(table, additions *schema.Table, newEnums []*schema.Enum) {
	var expressions, standIns []string
	for _, c := range table.Columns {
		if !slices.Contains(newEnums, c.Type.Enum) {
			standIns = append(standIns, typed("NULL", c)+" AS "+schema.Quote(c.Name))
		}
	}
	for _, c := range additions.Columns {
		expressions = append(expressions, cmp.Or(c.Generated, c.DefaultSQL, "NULL"))
	}
	for _, x := range additions.Indexes {
		expressions = append(expressions, indexed(x)...)
		expressions = append(expressions, cmp.Or(x.Where, "NULL"))
	}
	slices.Sort(expressions)
	for _, expression := range slices.Compact(expressions) {
		if slices.ContainsFunc(newEnums, func(e *schema.Enum) bool { return schema.Mentions(expression, e.Name.Name) }) {
			continue
		}
		query := "SELECT (" + expression + ") FROM (SELECT " + strings.Join(standIns, ", ") + ") AS " + schema.Quote(table.Name.Name)
		complaint, err := catalog.Undefined(p.ctx, p.conn, query)
		p.record(err)
		if complaint != "" {
			p.obstaclef("table %s needs what hotrepo does not create: %s", table.Name, complaint)
		}
	}
}

func (p *planner) labels(want *schema.Enum, e *catalog.Enum) {
	labels := want.Labels()
	for i, label := range labels {
		if slices.Contains(e.Labels, label) {
			continue
		}
		sql := "ALTER TYPE " + want.Name.SQL() + " ADD VALUE " + schema.Literal(label)
		if i > 0 {
			sql += " AFTER " + schema.Literal(labels[i-1])
		} else if len(e.Labels) > 0 {
			sql += " BEFORE " + schema.Literal(e.Labels[0])
		}
		p.expand.first = append(p.expand.first, step{sql: sql})
	}
}
