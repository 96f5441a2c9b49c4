package support

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

var (
	//go:embed capture.sql
	captureSQL      string
	captureTemplate = template.Must(template.New("capture").Parse("\n" + captureSQL))
)

// capture makes a table's trigger function, and gives capture.sql its expressions.
//
// The function reports one change. It appends to the setting hotrepo.news while the
// transaction has that open, and otherwise to the journal.
type capture struct {
	table     *schema.Table
	described *reach.Table
}

func (c capture) function() Function {
	writers := "own"
	if c.table.Cache.Capture {
		writers = "all"
	}
	f := tableFunction("capture", c.table, writers)
	f.Body = execute(captureTemplate, c)
	if slices.ContainsFunc(c.compared(), mayHoldFloats) {
		f.signature += " SET extra_float_digits = 3"
	}
	return f
}

// Relation returns the table's name as a change has it.
func (c capture) Relation() string { return schema.Literal(c.described.Name) }

// Tally returns the name of the setting that counts a transaction's changes to the table.
func (c capture) Tally() string {
	return "'hotrepo.rows_" + suffix("capture", c.table) + "'"
}

// MaxRows returns how many of those changes are reported one by one.
func (capture) MaxRows() int { return reach.MaxRows }

// Exact reports whether a change can say which row it is of.
func (c capture) Exact() bool { return c.described.ChangesNameRows() }

// keyTypes names the types whose values [outline.KeySQL] spells alike, as [reach.Covered] does.
var keyTypes = map[schema.Kind]string{
	schema.KindInt16: "int", schema.KindInt32: "int", schema.KindInt64: "int", schema.KindNumeric: "numeric", schema.KindBool: "bool",
	schema.KindText: "text", schema.KindChar: "bpchar", schema.KindEnum: "enum", schema.KindUUID: "uuid", schema.KindBytes: "bytea",
	schema.KindTimestamptz: "timestamptz", schema.KindTimestamp: "timestamp", schema.KindDate: "date",
}

// Coverage returns what the function reports, which the runtime reads from its text.
func (c capture) Coverage() (coverage reach.Coverage) {
	for _, column := range c.described.Watched {
		covered := reach.Covered{Column: column.Name}
		if slices.Contains(c.described.Keyed, column) {
			covered.Label = reach.Label(column)
			covered.Type = keyTypes[c.table.Columns[column.Index].Type.Kind]
		}
		for _, source := range c.sources(c.table.Columns[column.Index]) {
			covered.Sources = append(covered.Sources, source.Name)
		}
		coverage = append(coverage, covered)
	}
	return coverage
}

// Values returns the object of a row's values that go into cache keys.
func (c capture) Values(row string) string {
	return "jsonb_object(" + array(c.described.Keyed, func(column *model.Column) string {
		return schema.Literal(reach.Label(column)) + ", " + outline.KeySQL(row, c.table.Columns[column.Index])
	}) + ")"
}

// Same returns the array that has the name of each watched column which an update left
// alone, and NULL for each of the rest.
func (c capture) Same() string {
	return array(c.described.Watched, func(watched *model.Column) string {
		column := c.table.Columns[watched.Index]
		condition := unchanged(column)
		// To a trigger, a virtual column is always NULL.
		for _, source := range c.sources(column) {
			condition += fmt.Sprintf(" AND (NEW.%s IS NOT NULL OR %s)", schema.Quote(column.Name), unchanged(source))
		}
		return fmt.Sprintf("CASE WHEN %s THEN %s END", condition, schema.Literal(column.Name))
	})
}

// sources returns the columns that a generated one may be computed from: all whose
// names its expression contains.
func (c capture) sources(generated *schema.Column) []*schema.Column {
	expression := strings.ToLower(generated.Generated)
	return slices.DeleteFunc(slices.Clone(c.table.Columns), func(column *schema.Column) bool {
		name := strings.ToLower(strings.ReplaceAll(column.Name, `"`, `""`))
		return column.Generated != "" || !strings.Contains(expression, name)
	})
}

// compared returns the columns whose old and new values the function compares.
func (c capture) compared() (columns []*schema.Column) {
	for _, watched := range c.described.Watched {
		column := c.table.Columns[watched.Index]
		columns = append(columns, column)
		columns = append(columns, c.sources(column)...)
	}
	return columns
}

// unchanged returns the condition that the old and the new row spell a column alike.
func unchanged(column *schema.Column) string {
	name := schema.Quote(column.Name)
	if hasOneSpelling(column) {
		return fmt.Sprintf("OLD.%s IS NOT DISTINCT FROM NEW.%[1]s", name)
	}
	return fmt.Sprintf(`OLD.%s::text COLLATE "C" IS NOT DISTINCT FROM NEW.%[1]s::text`, name)
}

// hasOneSpelling reports whether equal values of a column are identical.
func hasOneSpelling(column *schema.Column) bool {
	switch column.Type.Kind {
	case schema.KindInt16, schema.KindInt32, schema.KindInt64, schema.KindBool, schema.KindUUID,
		schema.KindBytes, schema.KindTimestamptz, schema.KindTimestamp, schema.KindDate:
		return !column.Type.Array
	default:
		return false
	}
}

// mayHoldFloats reports whether a session's extra_float_digits could make two values of
// a column look the same.
func mayHoldFloats(column *schema.Column) bool {
	return !outline.Exact(column) && !column.Type.IsText()
}

// array puts each element on a line of its own, comma first, so that a new
// column only adds lines.
func array(columns []*model.Column, element func(*model.Column) string) string {
	if len(columns) == 0 {
		return "ARRAY[]::text[]"
	}
	const indent = "\n                "
	elements := make([]string, len(columns))
	for i, column := range columns {
		elements[i] = element(column)
	}
	return "ARRAY[" + indent + "  " + strings.Join(elements, indent+", ") + "\n            ]"
}
