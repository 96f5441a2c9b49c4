package gocode

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// models writes the exported structs. Every field has a comment, which also keeps
// gofmt from realigning its neighbours when one is added.
func (f *tableFile) models() {
	t := f.t
	f.structType("", fmt.Sprintf("is a row of %s.", shown(t.Name.String())), each(t.Columns, f.rowField))
	if len(t.Key) > 1 {
		f.structType(outline.KeyType, "is the id of a row.", each(t.Key, f.rowField))
	}
	if !t.View {
		f.structType(outline.AddType, "is a row to add.", f.addFields())
	}
	if t.Writable() {
		f.structType(outline.EditType, "is a change to a row. Only the fields that are given are written.", f.editFields())
	}
	f.structType(outline.WhereType, "selects the rows that meet every condition that is given.", f.whereFields())
	f.orderBy()
	f.structType(outline.QueryType, "asks for one page of a list.", []jen.Code{
		jen.Id("Where").Id(t.Model + outline.WhereType),
		doc("OrderBy replaces the table's default order. The key always breaks ties.").Id("OrderBy").Index().Id(t.Model + outline.OrderByType),
		doc("Page counts from 1. PageSize is 20 unless given, and at most 1000.").Id("Page, PageSize").Int(),
		doc("After is the Next of the page before, in place of Page.").Id("After").String(),
		doc("SkipCount leaves out the totals, which are the slow part of a cold page.").Id("SkipCount").Bool(),
	})
}

func (f *tableFile) structType(suffix, comment string, fields []jen.Code) {
	name := f.t.Model + suffix
	f.Add(doc("%s %s", name, comment)).Type().Id(name).Struct(fields...).Line()
}

func jsonTag(name, options string) map[string]string {
	if name == "-" && options == "" {
		options = ","
	}
	return map[string]string{"json": name + options}
}

func (f *tableFile) rowField(c *schema.Column) jen.Code {
	tag := jsonTag(outline.JSONName(c), "")
	if c.Hidden {
		tag["json"] = "-"
	}
	return doc("%s is %s, of type %s%s.", c.Field, shown(c.Name), shown(c.Type.SQL), filledWith(c)).Id(c.Field).Add(f.types.field(c)).Tag(tag)
}

func filledWith(c *schema.Column) string {
	switch {
	case c.Identity:
		return ", which PostgreSQL assigns"
	case c.Generated != "":
		return ", which PostgreSQL computes"
	}
	return map[schema.Auto]string{
		schema.CreatedAt: ": when the row was added",
		schema.UpdatedAt: ": when the row was last written",
		schema.DeletedAt: ": when the row was removed",
		schema.CreatedBy: ": the actor who added the row",
		schema.UpdatedBy: ": the actor who last wrote the row",
		schema.Version:   ", which each write increases",
	}[c.Auto]
}

// limits returns the end of a sentence about c's rules.
func limits(c *schema.Column) string {
	var all []string
	add := func(when bool, format string, args ...any) {
		if when {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	r := c.Rules
	add(r.Required, "not empty")
	add(r.Min != "", "at least %s", r.Min)
	add(r.Max != "", "at most %s", r.Max)
	add(r.MinLength > 0, "at least %d characters", r.MinLength)
	add(r.MaxLength > 0, "at most %d characters", r.MaxLength)
	add(r.Pattern != "", "matching %s", shown(r.Pattern))
	add(r.OneOf != nil, "one of %q", r.OneOf)
	if all == nil {
		return "."
	}
	return " (" + strings.Join(all, ", ") + ")."
}

func (f *tableFile) addFields() (fields []jen.Code) {
	for _, c := range f.t.Columns {
		comment, goType, options := "is required", f.types.field(c), ""
		switch {
		case !outline.Settable(c):
			continue
		case c.DefaultSQL != "":
			comment, goType, options = "defaults to "+shown(c.DefaultSQL), opt(goType), ",omitzero"
		case c.Nullable:
			comment = "is NULL if nil"
		}
		fields = append(fields, doc("%s %s%s", c.Field, comment, limits(c)).Id(c.Field).Add(goType).Tag(jsonTag(outline.JSONName(c), options)))
	}
	return fields
}

func (f *tableFile) editFields() (fields []jen.Code) {
	field := func(name, key string, goType jen.Code, comment string) {
		fields = append(fields, doc("%s %s", name, comment).Id(name).Add(opt(goType)).Tag(jsonTag(key, ",omitzero")))
	}
	for _, c := range f.t.Columns {
		if f.t.Editable(c) {
			field(c.Field, outline.JSONName(c), f.types.field(c), "sets "+shown(c.Name)+limits(c))
		}
		if c.Counter {
			field(c.Field+"By", outline.JSONName(c)+"_by", f.types.value(c), "adds to "+shown(c.Name)+" atomically. The sum must keep its rules.")
		}
		if c.Auto == schema.Version {
			field("IfVersion", "if_version", jen.Id(builtins[c.Type.Kind].name), "fails the edit with ErrVersionMismatch unless "+shown(c.Name)+" has this value.")
		}
	}
	return fields
}

var filterWords = map[schema.Filter]string{
	schema.Eq: "equals it", schema.Ne: "is neither it nor NULL", schema.In: "is one of these",
	schema.Lt: "is less than it", schema.Lte: "is at most it", schema.Gt: "is more than it", schema.Gte: "is at least it",
	schema.Prefix: "begins with it", schema.Contains: "contains it", schema.IsNull: "is NULL, or if false is not",
}

func (f *tableFile) whereFields() (fields []jen.Code) {
	for _, c := range f.t.Columns {
		for _, filter := range c.Filters {
			goType := f.types.value(c)
			switch {
			case filter == schema.In:
				goType = jen.Index().Add(goType)
			case filter == schema.IsNull:
				goType = jen.Bool()
			case filter == schema.Prefix, filter == schema.Contains && !c.Type.Array:
				goType = jen.String()
			}
			name := outline.FilterField(c, filter)
			fields = append(fields, doc("%s selects rows whose %s %s.", name, shown(c.Name), filterWords[filter]).Id(name).Add(opt(goType)))
		}
	}
	return fields
}

func (f *tableFile) orderBy() {
	name := f.t.Model + outline.OrderByType
	f.Add(doc("%s is a column to sort by, and a direction.", name)).Type().Id(name).String().Line()
	for _, c := range f.t.Columns {
		if c.Sort {
			f.Add(doc("The orders by %s.", shown(c.Name))).Const().Defs(each([]bool{false, true}, func(desc bool) jen.Code {
				return jen.Id(f.t.OrderConst(c, desc)).Id(name).Op("=").Lit(outline.OrderText(schema.Sort{Column: c, Desc: desc}))
			})...).Line()
		}
	}
}
