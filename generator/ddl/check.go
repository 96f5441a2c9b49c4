package ddl

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/hotrepo/hotrepo/generator/schema"
)

// Rules are the keys of the rules that can become constraints.
var Rules = []string{"required", "min", "max", "min_length", "max_length", "pattern", "one_of"}

// Filled takes the place of a rule in the name of the constraint by which a migration proves that a column has no NULL.
const Filled = "filled"

// CheckName returns the name of the CHECK constraint for a rule, given by its
// key in the schema file: <table>_<column>_<rule>. If PostgreSQL would cut that,
// a checksum stands for the end of <table>_<column>.
func CheckName(t *schema.Table, c *schema.Column, rule string) string {
	stem, suffix := t.Name.Name+"_"+c.Name, "_"+rule
	if len(stem)+len(suffix) > schema.MaxNameLength {
		suffix = fmt.Sprintf("_%08x%s", crc32.ChecksumIEEE([]byte(stem)), suffix)
		stem = strings.ToValidUTF8(stem[:schema.MaxNameLength-len(suffix)], "")
	}
	return stem + suffix
}

// A Check is the constraint for one rule.
type Check struct{ Rule, Name, Condition string }

// SQL returns the constraint's definition.
func (k Check) SQL() string {
	return "CONSTRAINT " + schema.Quote(k.Name) + " CHECK (" + k.Condition + ")"
}

// Checks returns a constraint for each rule that the column's type does not enforce.
func Checks(t *schema.Table, c *schema.Column) (constraints []Check) {
	add := func(rule string, wanted bool, condition string) {
		if wanted {
			constraints = append(constraints, Check{rule, CheckName(t, c, rule), condition})
		}
	}
	name, rules := quoted(c), c.Rules
	// Rules heed letter case and padding, which citext and char do not.
	exact := name
	if c.Type.Kind == schema.KindCitext || c.Type.Kind == schema.KindChar {
		exact += "::text"
	}
	literal := func(value string) string { return constant(c.Type, value) }
	add("required", rules.Required, notEmpty(c))
	add("min", rules.Min != "", name+" >= "+literal(rules.Min))
	add("max", rules.Max != "", name+" <= "+literal(rules.Max))
	add("min_length", rules.MinLength > 0, "char_length("+name+") >= "+strconv.Itoa(rules.MinLength))
	add("max_length", rules.MaxLength > 0 && rules.MaxLength != c.Type.Length, "char_length("+name+") <= "+strconv.Itoa(rules.MaxLength))
	add("pattern", rules.PatternInSQL, exact+" ~ "+schema.Literal(rules.Pattern))
	add("one_of", len(rules.OneOf) > 0, exact+" IN "+list(rules.OneOf, literal))
	return constraints
}

func notEmpty(c *schema.Column) string {
	switch {
	case c.Type.Array:
		return "cardinality(" + quoted(c) + ") > 0"
	case c.Type.Kind == schema.KindBytes:
		return "octet_length(" + quoted(c) + ") > 0"
	}
	return quoted(c) + " <> ''"
}

func constant(t schema.Type, value string) string {
	switch {
	case t.Kind == schema.KindFloat32:
		return schema.Literal(value) + "::real" // the real 0.1 is more than the number 0.1
	case t.IsNumber():
		return value
	}
	return schema.Literal(value)
}
