package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/ddl"
	"github.com/hotrepo/hotrepo/generator/drift"
	"github.com/hotrepo/hotrepo/generator/schema"
)

const (
	rewrites = "This rewrites the table, and blocks its reads and writes meanwhile."
	tightens = "The new build relies on this. From here on, a write of the running build that breaks it fails."
)

func (p *planner) columns(table *schema.Table, t *catalog.Table) {
	for _, want := range table.Columns {
		got := t.Column(want.Name)
		if got != nil {
			p.change(table, t, want, got)
		}
	}
	for _, generated := range []bool{false, true} { // a generated column comes after its sources
		for _, want := range table.Columns {
			if t.Column(want.Name) == nil && (want.Generated != "") == generated {
				p.add(table, t, want)
			}
		}
	}
}

func (p *planner) add(table *schema.Table, t *catalog.Table, want *schema.Column) {
	if t.Partition {
		p.obstaclef("column %s.%s has to be added to the table that %[1]s is a partition of", table.Name, want.Name)
	}
	source := p.unsettledIn(table, want.Generated)
	if source != nil {
		p.obstaclef("column %s.%s is generated from %s, whose type has to change first", table.Name, want.Name, source.Name)
	}
	column := *want
	switch {
	case want.Nullable:
	case startsNull(want):
		column.Nullable = true
		p.manualf("column %s.%s is new and NOT NULL, but has no default; give it one, or fill it before the deploy", table.Name, want.Name)
		p.notNull(&p.contract, table, t, want)
	case want.Generated != "":
		p.guardCheck(&p.expand, table, want, filled(table, want))
	}
	s := step{sql: alter(table, "ADD COLUMN "+ddl.Column(&column))}
	if p.varies(want) || want.Generated != "" {
		s.note = rewrites
	}
	p.expand.columns = append(p.expand.columns, s)
	for _, k := range ddl.Checks(table, want) {
		if want.Generated != "" { // its values come from what the running build writes
			p.tighten(table, t, want, k, nil)
			continue
		}
		p.needCheckName(table, t, want, k)
		p.expand.columns = append(p.expand.columns, constrain(table, "", k.Name, k.SQL())...)
	}
}

// startsNull reports whether a column is NULL in the rows of a build that does not know it.
func startsNull(c *schema.Column) bool {
	return !c.Identity && c.Generated == "" && ddl.Default(c) == ""
}

// varies reports whether a new column may get another value in each row, whatever else the row holds.
func (p *planner) varies(c *schema.Column) bool {
	if c.DefaultSQL == "" {
		return c.Identity
	}
	volatile, err := catalog.Volatile(p.ctx, p.conn, c.DefaultSQL)
	p.record(err)
	return volatile
}

// unsettledIn returns a column that sql names and whose type has to be changed by hand, or nil.
func (p *planner) unsettledIn(table *schema.Table, sql string) *schema.Column {
	for _, c := range table.Columns {
		if p.unsettled[c] && schema.Mentions(sql, c.Name) {
			return c
		}
	}
	return nil
}

// change brings a column up to date. What allows more comes first, so that the old
// and the new default are each allowed for as long as they apply.
func (p *planner) change(table *schema.Table, t *catalog.Table, want *schema.Column, got *catalog.Column) {
	retyped := !got.HasType(want.Type)
	if retyped && !p.canWiden(table, t, want, got) {
		p.unsettled[want] = true
		return
	}
	rules := compareRules(table, t, want, got, retyped)
	p.relax(table, t, want, got, rules)
	p.setDefault(table, want, got)
	p.advance(want)
	for _, k := range rules.tightened {
		p.tighten(table, t, want, k, rules.dropped)
	}
	for _, name := range rules.spare {
		p.contract.columns = append(p.contract.columns, step{sql: alter(table, dropConstraint(name))})
	}
	p.nullability(table, t, want, got)
}

func (p *planner) setDefault(table *schema.Table, want *schema.Column, got *catalog.Column) {
	set := step{sql: alterColumn(table, want.Name, "SET DEFAULT "+ddl.Default(want))}
	switch {
	case p.HasDefault(want, got):
	case ddl.Default(want) == "" && got.Domain != "": // DROP DEFAULT would leave the domain's
		p.contract.columns = append(p.contract.columns, step{sql: alterColumn(table, want.Name, "SET DEFAULT NULL")})
	case ddl.Default(want) == "":
		p.contract.columns = append(p.contract.columns, step{sql: alterColumn(table, want.Name, "DROP DEFAULT")})
	case p.Bridged[got] && got.Default == "":
		// The trigger of a rename would take the default for a value, and copy it over what the running build wrote.
		p.contract.first = append(p.contract.first, set)
	default:
		p.expand.columns = append(p.expand.columns, set)
	}
}

// advance makes an identity count from its min. The first statement locks the sequence, so none of its numbers is given twice.
func (p *planner) advance(want *schema.Column) {
	sequence := p.Behind[want]
	if sequence == "" {
		return
	}
	const code = "ALTER SEQUENCE %s START WITH %d; IF (SELECT last_value FROM %[1]s) < %[2]d\n    THEN ALTER SEQUENCE %[1]s RESTART; END IF;"
	p.expand.columns = append(p.expand.columns, step{sql: block(fmt.Sprintf(code, sequence, ddl.Start(want)))})
}

func (p *planner) nullability(table *schema.Table, t *catalog.Table, want *schema.Column, got *catalog.Column) {
	if !want.Nullable && !got.NotNull {
		// The catalog does not say whether the running build knows the column at all.
		if got.Default == "" && startsNull(want) && !p.Bridged[got] {
			p.manualf("column %s.%s becomes NOT NULL in the contract part, as it has no default and the running build may leave it out; "+
				"the new build cannot read NULL there, so fill it before the deploy", table.Name, want.Name)
			p.notNull(&p.contract, table, t, want)
		} else {
			p.notNull(&p.expand, table, t, want)
		}
		return
	}
	if want.Nullable && got.NotNull && drift.CanBeNullable(t, got) {
		p.expand.columns = append(p.expand.columns, step{
			note: "The running build cannot read NULL here, so write none until it has gone.",
			sql:  alterColumn(table, want.Name, "DROP NOT NULL"),
		})
	}
	proof := filled(table, want)
	if t.Check(proof.Name) != nil { // of a migration that was cut short
		p.expand.columns = append(p.expand.columns, step{sql: alter(table, dropConstraint(proof.Name))})
	}
}

func filled(table *schema.Table, c *schema.Column) ddl.Check {
	return ddl.Check{Rule: "NOT NULL", Name: ddl.CheckName(table, c, ddl.Filled), Condition: schema.Quote(c.Name) + " IS NOT NULL"}
}

// notNull proves the column full with a CHECK, so that SET NOT NULL need not read the table under its lock.
func (p *planner) notNull(in *part, table *schema.Table, t *catalog.Table, c *schema.Column) {
	proof := filled(table, c)
	p.addCheck(in, table, t, c, proof, nil)
	in.columns = append(in.columns,
		step{sql: alterColumn(table, c.Name, "SET NOT NULL")},
		step{sql: alter(table, dropConstraint(proof.Name))})
}

// canWiden reports whether there is SQL for a column's new type. If not, the list by hand has a line for it.
func (p *planner) canWiden(table *schema.Table, t *catalog.Table, want *schema.Column, got *catalog.Column) bool {
	if got.Domain != "" || !got.SchemaType().Within(want.Type) {
		return false // drift has reported it
	}
	users := p.users(t, got, false)
	if users != nil {
		p.manualf("column %s.%s cannot become %s while it is used by %s", table.Name, want.Name, want.Type.SQL, strings.Join(users, ", and "))
	}
	return users == nil
}

// users describes what keeps a column from changing its type, or else from going.
func (p *planner) users(t *catalog.Table, c *catalog.Column, going bool) (users []string) {
	if c.Inherited {
		users = append(users, "the table that it is inherited from")
	}
	for _, member := range descendants(t) {
		if member.Column(c.Name).PartitionKey {
			users = append(users, "the partition key of "+member.ShortName().String())
		}
		dependents, err := catalog.Dependents(p.ctx, p.conn, member, c, going)
		p.record(err)
		users = append(users, dependents...)
	}
	return users
}

// descendants returns the table, and all that share its columns by partitioning or inheritance.
func descendants(t *catalog.Table) []*catalog.Table {
	all := []*catalog.Table{t}
	for _, child := range t.Children {
		all = append(all, descendants(child)...)
	}
	return all
}

// retype returns the action that widens a column, and what it costs.
func retype(t *catalog.Table, want *schema.Column, got *catalog.Column, dropped []string) (action, note string) {
	action = "ALTER " + schema.Quote(want.Name) + " TYPE " + want.Type.SQL
	if got.CollationSQL != "" { // it would be lost otherwise
		action += " COLLATE " + got.CollationSQL
	}
	have := got.SchemaType()
	if have.Array || have.Kind != want.Type.Kind || want.Type.Precision > 0 && have.Scale != want.Type.Scale {
		return action, rewrites
	}
	var work []string
	for _, member := range descendants(t) {
		for _, k := range member.Checks {
			if k.Valid && slices.Contains(k.Reads, got.Name) && !slices.Contains(dropped, k.Name) {
				work = appendNew(work, "checks constraint "+k.Name)
			}
		}
		for _, x := range member.Indexes {
			kept := x.Valid && x.Where == "" && x.Columns() != nil && member.Kind != catalog.Partitioned
			if !kept && !x.Attached && slices.Contains(x.Reads, got.Name) {
				work = append(work, "rebuilds index "+x.Name)
			}
		}
	}
	if work == nil {
		return action, ""
	}
	return action, "This " + strings.Join(work, ", ") + ", and blocks the table's reads and writes meanwhile."
}

// widenSequence lets a serial column use its new room. An identity's sequence follows by itself.
func widenSequence(want *schema.Column, got *catalog.Column) []step {
	literal, ok := strings.CutPrefix(got.Default, "nextval('")
	if !ok || !got.Serial() || !want.Type.IsInteger() {
		return nil
	}
	sequence := strings.ReplaceAll(strings.TrimSuffix(literal, "'::regclass)"), "''", "'")
	return []step{{sql: "ALTER SEQUENCE " + sequence + " AS bigint"}}
}
