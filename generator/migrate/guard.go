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

// A guard stops a part before it has changed any table. The command reads no rows, so it cannot tell
// beforehand. A constraint that failed later would stay, and refuse the running build's edits of such rows.
type guard struct {
	problem string
	rows    string // what follows FROM in a query that must find nothing
}

func guardSteps(guards []guard) (steps []step) {
	for _, g := range guards {
		code := fmt.Sprintf("IF EXISTS (SELECT FROM %s)\n    THEN RAISE USING MESSAGE = %s; END IF;", g.rows, schema.Literal(g.problem))
		steps = append(steps, step{sql: block(code)})
	}
	if steps != nil {
		steps[0].note = "If the rest would fail, it stops here, before any table has changed."
	}
	return steps
}

// block returns PL/pgSQL as one statement.
func block(code string) string {
	quote := "$$"
	for strings.Contains(code, quote) {
		quote = quote[:len(quote)-1] + "_$"
	}
	begin := " BEGIN "
	if schema.Mentions(code, "found") { // PL/pgSQL has a variable of that name
		begin = " #variable_conflict use_column" + begin
	}
	return "DO " + quote + begin + code + " END " + quote
}

func (p *planner) guardCheck(in *part, table *schema.Table, c *schema.Column, k ddl.Check) {
	rows := table.Name.SQL()
	if in == &p.expand {
		rows = p.rows(table, rows, k.Condition)
	}
	in.guards = append(in.guards, guard{
		problem: fmt.Sprintf("a row of %s breaks %s on %s", table.Name, k.Rule, c.Name),
		rows:    rows + " WHERE NOT (" + k.Condition + ")",
	})
}

func (p *planner) guardUnique(table *schema.Table, t *catalog.Table, x *schema.Index) {
	parts := indexed(x)
	var conditions []string
	for _, part := range parts {
		conditions = append(conditions, part+" IS NOT NULL")
	}
	if where := ddl.Predicate(table, x); where != "" {
		conditions = append(conditions, "("+where+")")
	}
	where := strings.Join(conditions, " AND ")
	key := strings.Join(parts, ", ")
	p.expand.guards = append(p.expand.guards, guard{
		problem: fmt.Sprintf("two rows of %s have the same %s", table.Name, key),
		rows:    p.rows(table, only(table, t), where) + " WHERE " + where + " GROUP BY " + key + " HAVING count(*) > 1",
	})
}

func (p *planner) guardReference(table *schema.Table, k *schema.ForeignKey) {
	var columns, present, equal []string
	for i, c := range k.Columns {
		name := schema.Quote(c.Name)
		target := k.References[i]
		columns = append(columns, name)
		present = append(present, name+" IS NOT NULL")
		// A foreign key compares as its parent does.
		value := "child." + name
		if c.Type.IsText() && c.Type.Bare != target.Type.Bare {
			value += "::" + target.Type.Bare
		}
		if c.Collate != target.Collate {
			value += " COLLATE " + schema.Quote(cmp.Or(target.Collate, "default"))
		}
		equal = append(equal, "parent."+schema.Quote(target.Name)+" = "+value)
	}
	key := strings.Join(columns, ", ")
	children := fmt.Sprintf("(SELECT %s FROM %s WHERE %s) AS child", key, p.rows(table, only(table, p.Tables[table]), key), strings.Join(present, " AND "))
	parents := only(k.Parent, p.Tables[k.Parent]) + " AS parent WHERE " + strings.Join(equal, " AND ")
	p.expand.guards = append(p.expand.guards, guard{
		problem: fmt.Sprintf("a row of %s refers by %s to no row of %s", table.Name, key, k.Parent.Name),
		rows:    children + " WHERE NOT EXISTS (SELECT FROM " + parents + ")",
	})
}

// only names the rows that a key covers, which are not those of the tables that inherit.
func only(table *schema.Table, t *catalog.Table) string {
	if t.Inherited() {
		return "ONLY " + table.Name.SQL()
	}
	return table.Name.SQL()
}

// rows returns the rows of from as the expand part will leave them, as far as sql can tell.
func (p *planner) rows(table *schema.Table, from, sql string) string {
	if p.newColumns(table, sql) == nil {
		return from
	}
	t := p.Tables[table]
	var stored, generated []string
	for _, c := range p.newColumns(table, sql) {
		if c.Generated != "" {
			generated = append(generated, typed(c.Generated, c)+" AS "+schema.Quote(c.Name))
			sql += " " + c.Generated
		}
	}
	for _, c := range table.Columns {
		name := schema.Quote(c.Name)
		got := t.Column(c.Name)
		switch {
		case !schema.Mentions(sql, c.Name) || got == nil && c.Generated != "":
		case got != nil && (got.HasType(c.Type) || p.unsettled[c]):
			stored = append(stored, name)
		case got != nil:
			stored = append(stored, typed(name, c)+" AS "+name)
		case c.Identity:
			stored = append(stored, fmt.Sprintf("row_number() OVER () + %d AS %s", ddl.Start(c)-1, name))
		default:
			stored = append(stored, typed(cmp.Or(ddl.Default(c), "NULL"), c)+" AS "+name)
		}
	}
	alias := ") AS " + schema.Quote(table.Name.Name)
	from = "(SELECT " + strings.Join(stored, ", ") + " FROM " + from + alias
	if generated == nil {
		return from
	}
	return "(SELECT *, " + strings.Join(generated, ", ") + " FROM " + from + alias
}

// newColumns returns the columns that the SQL names, and that the database lacks.
func (p *planner) newColumns(table *schema.Table, sql ...string) (columns []*schema.Column) {
	for _, c := range table.Columns {
		named := slices.ContainsFunc(sql, func(text string) bool { return schema.Mentions(text, c.Name) })
		if named && p.Tables[table].Column(c.Name) == nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// typed returns an expression as a value of the column.
func typed(expression string, c *schema.Column) string {
	sql := "CAST(" + expression + " AS " + c.Type.SQL + ")"
	if c.Collate != "" {
		sql += " COLLATE " + schema.Quote(c.Collate)
	}
	return sql
}
