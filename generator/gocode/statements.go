package gocode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A statement is SQL around the list of the table's columns, if it has two parts.
type statement struct {
	name  string
	parts []string
}

// escaped returns users' text as part of a format for package fmt.
func escaped(text string) string { return strings.ReplaceAll(text, "%", "%%") }

func columnSQL(c *schema.Column) string { return "t." + escaped(schema.Quote(c.Name)) }

// castOf returns the type that values are given before they are compared with c.
// A foreign key's value may be too large for the narrower integer at its other end.
func castOf(c *schema.Column) string {
	if c.Type.IsInteger() {
		return "bigint"
	}
	return c.Type.Bare
}

func (f *tableFile) live() []string {
	switch c := f.t.Auto(schema.DeletedAt); {
	case c == nil:
		return nil
	case c.Nullable:
		return []string{columnSQL(c) + " IS NULL"}
	default:
		return []string{columnSQL(c) + " = 0"}
	}
}

// general returns the statements of engine.SQL that the table has, by field.
func (f *tableFile) general() []statement {
	table := escaped(f.t.Name.SQL()) + " AS t"
	where := " WHERE " + strings.Join(append(f.live(), "%s"), " AND ")
	all := []statement{
		{"List", []string{"SELECT", "FROM " + table + where}},
		{"Count", []string{"SELECT count(*) FROM " + table + where}},
	}
	if !f.t.View {
		all = append(all, statement{"Insert", []string{"INSERT INTO " + table + " (%s) VALUES %s%s RETURNING", ""}})
	}
	if f.t.Writable() {
		all = append(all,
			statement{"Lock", []string{"SELECT", "%s FROM " + table + " WHERE %s FOR NO KEY UPDATE"}},
			statement{"Update", []string{"UPDATE " + table + " SET %s WHERE %s RETURNING", ""}},
			statement{"Delete", []string{"DELETE FROM " + table + " WHERE %s RETURNING", ""}})
	}
	return all
}

func (f *tableFile) lookupSQL(l *outline.Lookup, order []schema.Sort) []string {
	var arrays, names, conditions, sorts []string
	for i, p := range l.Parts {
		name := fmt.Sprint("v", i+1)
		left, right := columnSQL(p.Column), "k."+name+"::"+escaped(castOf(p.Column))
		if p.Lower {
			left, right = "lower("+left+")", "lower("+right+")"
		} else if t := p.Column.Type; t.Enum != nil || t.Array {
			left += "::" + escaped(t.Bare) // their = does not see through a domain
		}
		arrays, names, conditions = append(arrays, fmt.Sprintf("$%d::text[]", i+1)), append(names, name), append(conditions, left+" = "+right)
	}
	sql := fmt.Sprintf(", k.n\nFROM unnest(%s) WITH ORDINALITY AS k (%s, n)\nJOIN %s AS t ON %s", strings.Join(arrays, ", "),
		strings.Join(names, ", "), escaped(f.t.Name.SQL()), strings.Join(append(conditions, f.live()...), " AND "))
	for _, s := range order {
		if sorts = append(sorts, columnSQL(s.Column)); s.Desc {
			sorts[len(sorts)-1] += " DESC"
		}
	}
	if sorts != nil {
		sql += "\nORDER BY " + strings.Join(sorts, ", ")
	}
	return []string{"SELECT", sql}
}

// statements writes the SQL constants.
func (f *tableFile) statements() {
	t := f.t
	// With the comma first, a new last column changes no other line.
	selected := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		if selected[i] = columnSQL(c); f.types.of(c).asText {
			selected[i] += "::text"
		}
	}
	f.Const().Id(t.Var("ColumnsSQL")).Op("=").Add(text("\n\t  " + strings.Join(selected, "\n\t, ") + "\n")).Line()

	for _, l := range t.Unique() {
		f.Const().Add(f.constant(t.LookupVar(l), f.lookupSQL(l, nil))).Line()
	}
	order := slices.Clone(t.Order)
	for _, c := range t.Key {
		order = append(order, schema.Sort{Column: c})
	}
	for _, r := range t.Relations {
		f.Const().Add(f.constant(t.ChildrenVar(r), f.lookupSQL(r.Children, order))).Line()
	}
	f.Add(doc("Each %%s takes the columns, values or conditions that a call gives.")).Const().Defs(each(f.general(), func(s statement) jen.Code {
		return f.constant(t.Var(s.name), s.parts)
	})...).Line()
}

func (f *tableFile) constant(name string, parts []string) *jen.Statement {
	s := jen.Id(name + "SQL").Op("=").Add(text(parts[0]))
	if len(parts) > 1 {
		s.Op("+").Id(f.t.Var("ColumnsSQL"))
	}
	if len(parts) > 1 && parts[1] != "" {
		s.Op("+").Add(text(parts[1]))
	}
	return s
}

// text returns a raw string literal, if one can hold s.
func text(s string) *jen.Statement {
	if strconv.CanBackquote(strings.ReplaceAll(s, "\n", "")) {
		return jen.Id("`" + s + "`")
	}
	return jen.Lit(s)
}
