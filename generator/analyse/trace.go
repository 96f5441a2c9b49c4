package analyse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A tracer writes the statement that returns a query's rows and then its trace:
//
//	WITH hotrepo_rows (c1, c2, r1) AS (the query, with more columns)
//	SELECT c1, c2, NULL FROM hotrepo_rows
//	UNION ALL
//	SELECT NULL, NULL, json_build_array(the arrays)::text FROM one step, LATERAL the next
//
// A step gathers the values of some rows into arrays. It finds a scan's confined rows by their
// equalities alone, which gives at least those that the query read.
type tracer struct {
	*chooser
	width      int // of the query's own rows
	paramTypes []uint32

	steps    []*step // each after those that it uses
	returned []variable
	arrays   []traceArray
}

// A traceArray is one element of the trace. It has the values that confine some scan, and the
// lock refers to it by its position, counting from 1.
type traceArray struct {
	supply
	sql string
}

// A step reads the returned rows, the confined rows of a scan, the values that a scan has no row for,
// or those that a recursion meets.
type step struct {
	of   supply // with no column
	name string
	from string // its FROM and WHERE, which call the rows t

	columns []string // of t, which it uses
	arrays  []string // the aggregates, each called v and its number
	// complete has the conditions under which neither it nor an earlier step that it uses left out any rows.
	complete []string
}

// maxStepRows bounds what a trace can add to the work of a query.
const maxStepRows = 1000

func newTracer(c *chooser, d description) *tracer {
	return &tracer{chooser: c, width: len(d.Fields), paramTypes: d.ParamOIDs}
}

// arrayNumber returns the number of the array in the trace that has the key texts of some values. They
// are spelled for the type of to, which is the column that they confine.
func (t *tracer) arrayNumber(values supply, to column) int {
	i := slices.IndexFunc(t.arrays, func(p traceArray) bool { return p.supply == values })
	if i >= 0 {
		return i + 1
	}
	s, value := t.value(values)
	kind, _ := schema.ParseType(t.spelling(to.Type), t.schema.Enums) // an enum that the schema lacks is spelled as any other
	texts := s.array(outline.KeyTextSQL(value, kind.Kind))
	sql := fmt.Sprintf("CASE WHEN %s THEN coalesce(%s, '{}') END", strings.Join(s.complete, " AND "), texts)
	t.arrays = append(t.arrays, traceArray{values, sql})
	return len(t.arrays)
}

// value returns the step that reads some values, and the expression for one of them in it.
func (t *tracer) value(values supply) (*step, string) {
	var s *step
	var name string
	switch {
	case values.absentFrom != nil:
		s = t.step(values, t.beginAbsent)
		name = "value"
	case values.recursive:
		s = t.step(values, t.beginRecursion)
		name = "value"
	case values.scan != nil:
		s = t.step(supply{scan: values.scan}, t.beginScan)
		name = identifier(values.scan.column(values.column).Name)
	default:
		s = t.step(supply{}, func(s *step) { s.from = "hotrepo_rows AS t" })
		name = fmt.Sprint("r", include(&t.returned, values.returned))
	}
	include(&s.columns, "t."+name)
	return s, "t." + name
}

// include adds item to a list that lacks it, and returns its position there, counting from 1.
func include[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item) + 1
}

// array returns how later steps name the array of an expression's values in the rows of s.
func (s *step) array(expression string) string {
	return fmt.Sprintf("%s.v%d", s.name, include(&s.arrays, expression))
}

// step returns the one for some rows. If it is new, begin says how to find them.
func (t *tracer) step(of supply, begin func(*step)) *step {
	for _, s := range t.steps {
		if s.of == of {
			return s
		}
	}
	s := &step{of: of}
	begin(s)
	s.name = fmt.Sprint("s", len(t.steps)+1)
	s.complete = append(s.complete, fmt.Sprintf("%s.n <= %d", s.name, maxStepRows))
	t.steps = append(t.steps, s)
	return s
}

// use returns the SQL for an array of some values, which s is to compare with the column to.
func (t *tracer) use(s *step, values supply, to column) string {
	earlier, value := t.value(values)
	for _, condition := range earlier.complete {
		include(&s.complete, condition)
	}
	return earlier.array(t.withDefaultCollation(value, to))
}

// withDefaultCollation gives a text value the default collation, which gives way to that of the
// column that it is compared with.
func (t *tracer) withDefaultCollation(value string, to column) string {
	family := t.family(to.Type)
	if family == pgtype.TextOID || family == pgtype.BPCharOID {
		return value + ` COLLATE "default"`
	}
	return value
}

// beginScan finds the confined rows of a scan.
func (t *tracer) beginScan(s *step) {
	scan := s.of.scan
	by, _ := t.tracedBy(scan)
	conditions := []string{t.condition(s, by)}
	for _, o := range t.settled[scan] {
		if !o.isTraced() && !o.isOptional() {
			include(&conditions, t.condition(s, o))
		}
	}
	s.from = scan.declared.Name.SQL() + " AS t WHERE " + strings.Join(slices.Concat(s.complete, conditions), " AND ")
}

// beginRecursion follows a scan's rows from each to the next, until it meets no new value.
func (t *tracer) beginRecursion(s *step) {
	scan := s.of.scan
	i := slices.IndexFunc(t.settled[scan], func(o option) bool {
		return slices.ContainsFunc(o.matches, func(m match) bool { return m.supply == s.of })
	})
	first, next := t.settled[scan][i].split()
	start := t.condition(s, first)
	value := scan.column(s.of.column)
	rows := "SELECT " + t.withDefaultCollation("t."+identifier(value.Name), value) + " FROM " + scan.declared.Name.SQL() + " AS t"
	firstRound := rows + " WHERE " + strings.Join(append(slices.Clip(s.complete), start), " AND ")
	nextRound := rows + " JOIN hotrepo_met ON t." + identifier(scan.column(next[0].number).Name) + " = hotrepo_met.value"
	s.from = "(WITH RECURSIVE hotrepo_met (value) AS (" + firstRound + "\n    UNION " + nextRound + ") TABLE hotrepo_met) AS t"
}

// beginAbsent finds the values that are the key of no row.
func (t *tracer) beginAbsent(s *step) {
	parent := s.of.absentFrom
	key := parent.column(parent.key()[0])
	values := t.use(s, supply{scan: s.of.scan, column: s.of.column}, key)
	absent := fmt.Sprintf("NOT EXISTS (SELECT FROM %s AS p WHERE p.%s = t.value)", parent.declared.Name.SQL(), identifier(key.Name))
	s.from = "unnest(" + values + ") AS t (value) WHERE " + strings.Join(append(slices.Clip(s.complete), absent), " AND ")
}

// condition returns the SQL for an option of the scan that s reads.
func (t *tracer) condition(s *step, o option) string {
	var alternatives []string
	for _, m := range o.matches {
		if m.inexact != "" {
			alternatives = append(alternatives, m.inexact)
			continue
		}
		c := s.of.scan.column(m.number)
		var test string
		switch {
		case m.param > 0:
			test = fmt.Sprintf("= $%d", m.param)
		case m.array > 0:
			test = fmt.Sprintf("= ANY ($%d)", m.array)
		case m.constant != nil && t.family(c.Type) == pgtype.Int8OID:
			test = "= " + *m.constant
		case m.constant != nil:
			test = "= " + schema.Literal(*m.constant)
		case len(o.matches) > 1 || m.count < 2 || s.of.scan.rowsPerValue(m.number) == 1:
			test = "= ANY (" + t.use(s, m.supply, c) + ")"
		default: // the column may have no index, and then a join can hash the values
			test = "IN (SELECT unnest(" + t.use(s, m.supply, c) + "))"
		}
		alternatives = append(alternatives, "t."+identifier(c.Name)+" "+test)
	}
	if len(alternatives) == 1 {
		return alternatives[0]
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}

// trace returns the statement for the arrays that have been asked for.
func (t *tracer) trace() (trace lock.Trace) {
	var expiry string
	expiry, trace.Timed = t.expiry()
	if t.arrays == nil && expiry == "" {
		return trace
	}
	var own, names, arrays, steps []string
	for i := range t.width {
		own = append(own, fmt.Sprint("c", i+1))
	}
	for i, v := range t.returned {
		names = append(names, fmt.Sprint("r", i+1))
		trace.Beside = append(trace.Beside, v.sql())
	}
	for _, p := range t.arrays {
		arrays = append(arrays, p.sql)
		trace.Places = append(trace.Places, t.describe(p.supply))
	}
	if expiry != "" {
		arrays = append(arrays, expiry)
	}
	for _, s := range t.steps {
		steps = append(steps, s.sql())
	}
	trace.Before = "WITH hotrepo_rows (" + strings.Join(slices.Concat(own, names), ", ") + ") AS ("
	trace.After = ") SELECT " + strings.Join(own, ", ") + ", NULL FROM hotrepo_rows\n" +
		"UNION ALL SELECT " + strings.Repeat("NULL, ", t.width) + "json_build_array(\n  " + strings.Join(arrays, ",\n  ") + ")::text"
	if steps != nil {
		trace.After += "\nFROM " + strings.Join(steps, ",\nLATERAL ")
	}
	return trace
}

func (s *step) sql() string {
	outputs := []string{"count(*) AS n"}
	for i, expression := range s.arrays {
		outputs = append(outputs, fmt.Sprintf("array_agg(%s) AS v%d", expression, i+1))
	}
	return fmt.Sprintf("(SELECT %s\n  FROM (SELECT %s FROM %s LIMIT %d) AS t) AS %s",
		strings.Join(outputs, ", "), strings.Join(s.columns, ", "), s.from, maxStepRows+1, s.name)
}

// describe says where some values are from, for a reader. A table that is read twice goes by its alias.
func (t *tracer) describe(values supply) string {
	s := values.scan
	if s == nil {
		return "the result's " + values.returned.source.alias() + "." + values.returned.name()
	}
	table := s.name
	if slices.ContainsFunc(t.scans, func(other *scan) bool { return other != s && other.relation == s.relation }) {
		table = s.alias
	}
	name := table + "." + s.column(values.column).Name
	if values.absentFrom != nil {
		return "unmatched " + name
	}
	return name
}

func (v variable) name() string { return v.source.columnName(v.number) }

func (v variable) sql() string { return schema.Quote(v.source.alias()) + "." + identifier(v.name()) }

// identifier returns a name as it can follow a dot.
func identifier(name string) string {
	if bareName.MatchString(name) {
		return name
	}
	return schema.Quote(name)
}
