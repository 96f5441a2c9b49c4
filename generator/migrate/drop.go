package migrate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/schema"
)

func (p *planner) dropIndexes(table *schema.Table, t *catalog.Table) {
	for _, x := range t.Indexes {
		if x.Valid && !slices.Contains(p.Uniques[table], x) && !p.superseded(table, x) {
			continue
		}
		users := p.referrers(t, func(columns []string) bool { return x.Unique && x.Valid && x.Where == "" && x.IsOn(columns) })
		if x.Attached {
			users = append(users, "an index of the table that "+table.Name.String()+" is a partition of")
		}
		if users != nil {
			p.manualf("index %s cannot be dropped while it is used by %s", x.Name, strings.Join(users, ", and "))
			continue
		}
		s := step{sql: "DROP INDEX CONCURRENTLY " + beside(t.ShortName(), x.Name), concurrent: true}
		if x.Constraint {
			s = step{sql: alter(table, dropConstraint(x.Name))}
		} else if t.Kind == catalog.Partitioned {
			s = step{sql: "DROP INDEX " + beside(t.ShortName(), x.Name)}
		}
		p.dropped[x] = true
		p.contract.indexes = append(p.contract.indexes, s)
	}
}

// superseded reports whether x stands for nothing in the schema, and another index takes its place or its name.
func (p *planner) superseded(table *schema.Table, x *catalog.Index) bool {
	if x.Primary || x.Exclusion || x == p.Keys[table] {
		return false
	}
	replaced := false
	for _, want := range table.Indexes {
		if p.Served[want] == x {
			return false
		}
		_, building := p.building[want]
		narrowed := want.Unique && p.CoversDeleted[x] && slices.Contains(p.Indexes[want], x)
		if (building || p.Served[want] != nil) && (narrowed || want.Name == x.Name) {
			replaced = true
		}
	}
	return replaced
}

// referrers describes the foreign keys to those columns of t that match, and that the contract part leaves.
func (p *planner) referrers(t *catalog.Table, match func(columns []string) bool) (keys []string) {
	for _, other := range p.Database.Tables {
		for _, k := range slices.Concat(other.ForeignKeys, other.Unenforced) {
			if k.Parent == t && !p.dropping[k] && match(k.References) {
				keys = append(keys, "the foreign key "+k.Name+" of "+other.ShortName().String())
			}
		}
	}
	return keys
}

func (p *planner) dropColumns(table *schema.Table, t *catalog.Table) {
	for _, generated := range []bool{true, false} { // a generated column goes before its sources
		for _, got := range t.Columns {
			if (got.Generated != "") == generated && !declares(table, got) && !p.Reviving[got] {
				p.drop(table, t, got)
			}
		}
	}
}

func declares(table *schema.Table, c *catalog.Column) bool {
	return slices.Contains(catalog.Names(table.Columns), c.Name)
}

func (p *planner) drop(table *schema.Table, t *catalog.Table, got *catalog.Column) {
	release := alterColumn(table, got.Name, "DROP NOT NULL")
	switch {
	case got.Optional() || t.InPrimaryKey(got):
	case p.Bridged[got]:
		p.expand.columns = append(p.expand.columns, step{sql: release})
	default:
		p.manualf("column %s.%s is going, but is NOT NULL with no default, so the new build cannot add a row; "+
			"set a default that the running build can read, or if the two never overlap, run: %s", table.Name, got.Name, release)
	}
	users := p.holders(table, t, got)
	if users != nil {
		p.manualf("column %s.%s cannot be dropped while it is used by %s", table.Name, got.Name, strings.Join(users, ", and "))
		return
	}
	p.guardTriggers(table, t, got)
	s := step{sql: alter(table, "DROP COLUMN "+schema.Quote(got.Name))}
	if slices.ContainsFunc(table.Columns, func(c *schema.Column) bool { return t.Column(c.Name) == nil }) {
		s.note = "If this column was renamed, its values have NOT been copied to the new one."
	}
	p.contract.columns = append(p.contract.columns, s)
}

// holders describes what would make DROP COLUMN fail, or would go with the column though the schema needs it.
func (p *planner) holders(table *schema.Table, t *catalog.Table, c *catalog.Column) []string {
	users := p.users(t, c, true)
	users = append(users, p.referrers(t, func(columns []string) bool { return slices.Contains(columns, c.Name) })...)
	if t.InPrimaryKey(c) {
		users = append(users, "the primary key")
	}
	for _, other := range t.Columns {
		if schema.Mentions(other.Generated, c.Name) && (declares(table, other) || p.holders(table, t, other) != nil) {
			users = append(users, "the generated column "+other.Name)
		}
	}
	return users
}

// guardTriggers keeps a column while a trigger names it. PostgreSQL would drop it, and then fail each write.
func (p *planner) guardTriggers(table *schema.Table, t *catalog.Table, c *catalog.Column) {
	field := regexp.MustCompile(`(?i)\b(new|old)\.` + schema.NamePattern(c.Name))
	for _, g := range t.Triggers {
		named := field.MatchString(p.Database.Functions[g.Function]) || slices.Contains(strings.Fields(g.Args), c.Name)
		if !named || catalog.IsSupport(g.Name) {
			continue
		}
		problem := "trigger " + g.Name + " uses column " + table.Name.String() + "." + c.Name
		p.manualf("%s, so drop or change it when the contract part is due", problem)
		p.contract.guards = append(p.contract.guards, guard{
			problem: problem + "; drop the trigger, or change it and run check --sql again",
			rows:    "pg_trigger WHERE tgrelid = " + schema.Literal(table.Name.SQL()) + "::regclass AND tgname = " + schema.Literal(g.Name),
		})
	}
}
