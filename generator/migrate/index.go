package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/schema"
)

func (p *planner) addIndexes(table *schema.Table, t *catalog.Table) {
	for _, want := range table.Indexes {
		if p.Served[want] != nil {
			continue
		}
		tighter := want.Unique && p.Indexes[want] == nil
		why := p.cannotIndex(table, t, want, tighter)
		if why != "" {
			p.manualf("%s: %s", why, ddl.Index(table, want, t.Kind != catalog.Partitioned))
			continue
		}
		s := step{sql: ddl.Index(table, p.build(table, want), true), concurrent: true}
		if tighter && !slices.ContainsFunc(p.newColumns(table, indexed(want)...), p.neverClashes) {
			s.note = tightens
			p.guardUnique(table, t, want)
		}
		p.expand.indexes = append(p.expand.indexes, s)
	}
}

// cannotIndex returns why an index is left to a person, or "".
func (p *planner) cannotIndex(table *schema.Table, t *catalog.Table, want *schema.Index, tighter bool) string {
	if t.Kind == catalog.Partitioned {
		return fmt.Sprintf("table %s is partitioned, so PostgreSQL cannot do this concurrently", table.Name)
	}
	if c := p.unsettledIn(table, strings.Join(indexed(want), " ")+" "+ddl.Predicate(table, want)); c != nil {
		return fmt.Sprintf("this waits for the new type of %s.%s", table.Name, c.Name)
	}
	differs := func(part schema.IndexPart) bool {
		c := part.Column
		return c == nil || t.Column(c.Name) != nil || c.Generated != "" || p.neverClashes(c)
	}
	if tighter && !slices.ContainsFunc(want.Parts, differs) {
		return "this key is on new columns, so every row that the running build adds would have the same default"
	}
	return ""
}

// neverClashes reports whether a unique key takes any number of rows that leave a new column out.
func (p *planner) neverClashes(c *schema.Column) bool { return startsNull(c) || p.varies(c) }

// indexed returns the SQL of what an index holds.
func indexed(x *schema.Index) (parts []string) {
	for _, part := range x.Parts {
		parts = append(parts, ddl.Indexed(part))
	}
	return parts
}

// build returns an index as the expand part creates it. If its name is taken, it has another until the contract part.
func (p *planner) build(table *schema.Table, want *schema.Index) *schema.Index {
	index := *want
	if want.Name != "" && p.holder(table, want.Name) != "" {
		index.Name = p.borrow(table, want.Name, "new")
	}
	p.building[want] = index.Name
	return &index
}

// inSchemaOf returns the full name of an index of the table.
func (p *planner) inSchemaOf(table *schema.Table, index string) schema.Name {
	t := p.Tables[table]
	if t != nil {
		return schema.Name{Schema: t.Name.Schema, Name: index}
	}
	return p.qualified(schema.Name{Schema: table.Name.Schema, Name: index})
}

// holder describes what has a name that an index of the table could have, or returns "".
func (p *planner) holder(table *schema.Table, index string) string {
	name := p.inSchemaOf(table, index)
	if slices.ContainsFunc(p.tables, func(other *schema.Table) bool { return p.inSchemaOf(other, other.Name.Name) == name }) {
		return "table " + index
	}
	return p.Database.Relations[name]
}

// borrow returns a name that nothing beside the table has, or will have.
func (p *planner) borrow(table *schema.Table, stem, suffix string) string {
	name := freeName(stem, suffix, func(name string) bool {
		wanted := slices.ContainsFunc(p.tables, func(other *schema.Table) bool {
			return slices.ContainsFunc(other.Indexes, func(x *schema.Index) bool { return x.Name == name })
		})
		return wanted || p.holder(table, name) != "" || p.borrowed[p.inSchemaOf(table, name)]
	})
	p.borrowed[p.inSchemaOf(table, name)] = true
	return name
}

// nameIndexes gives each index the name that the schema has for it. It first moves every
// index that is in the way, since two may be swapping their names.
func (p *planner) nameIndexes() {
	type renaming struct {
		table    *schema.Table
		from, to string
	}
	var due []renaming
	moved := map[schema.Name]string{}
	for _, table := range p.tables {
		for _, want := range table.Indexes {
			current := p.building[want]
			if x := p.Served[want]; x != nil {
				current = x.Name
			}
			if want.Name == "" || current == "" || current == want.Name {
				continue
			}
			name := p.inSchemaOf(table, want.Name)
			holder := p.holder(table, want.Name)
			switch x := p.indexNamed(name); {
			case holder == "" || p.dropped[x]:
			case x == nil:
				p.manualf("index %s of %s is named %s, because %s has its name; rename or drop that", want.Name, table.Name, current, holder)
				continue
			default:
				moved[name] = p.borrow(table, want.Name, "old")
				p.rename(table, want.Name, moved[name])
			}
			due = append(due, renaming{table, current, want.Name})
		}
	}
	for _, r := range due {
		p.rename(r.table, cmp.Or(moved[p.inSchemaOf(r.table, r.from)], r.from), r.to)
	}
}

// indexNamed looks for an index among those of the tables that hotrepo may alter.
func (p *planner) indexNamed(name schema.Name) *catalog.Index {
	for _, table := range p.tables {
		t := p.Tables[table]
		if t == nil || t.Name.Schema != name.Schema {
			continue
		}
		at := slices.IndexFunc(t.Indexes, func(x *catalog.Index) bool { return x.Name == name.Name })
		if at >= 0 {
			return t.Indexes[at]
		}
	}
	return nil
}

func (p *planner) rename(table *schema.Table, from, to string) {
	place := table.Name
	t := p.Tables[table]
	if t != nil {
		place = t.ShortName()
	}
	p.contract.indexes = append(p.contract.indexes, step{sql: "ALTER INDEX " + beside(place, from) + " RENAME TO " + schema.Quote(to)})
}

// beside returns the SQL for an index of the table.
func beside(table schema.Name, index string) string {
	return schema.Name{Schema: table.Schema, Name: index}.SQL()
}

// freeName joins stem and suffix into a name that PostgreSQL will not cut, and that is not taken.
func freeName(stem, suffix string, taken func(string) bool) string {
	for n := 0; ; n++ {
		end := "_" + suffix
		if n > 0 {
			end += fmt.Sprint(n)
		}
		name := strings.ToValidUTF8(stem[:min(len(stem), schema.MaxNameLength-len(end))], "") + end
		if !taken(name) {
			return name
		}
	}
}
