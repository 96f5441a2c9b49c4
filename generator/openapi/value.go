package openapi

import (
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A shape is the JSON Schema of one kind of value, as package wire spells it.
type shape struct {
	types           []string
	format, pattern string
}

var (
	word       = []string{"string"}
	notFinite  = "^(NaN|-?Infinity)$"
	floatTypes = []string{"number", "string"}
)

var shapes = map[schema.Kind]shape{
	schema.KindInt16:       {[]string{"integer"}, "int16", ""},
	schema.KindInt32:       {[]string{"integer"}, "int32", ""},
	schema.KindInt64:       {[]string{"integer"}, "int64", ""},
	schema.KindFloat32:     {floatTypes, "float", notFinite},
	schema.KindFloat64:     {floatTypes, "double", notFinite},
	schema.KindNumeric:     {word, "decimal", ""},
	schema.KindBool:        {[]string{"boolean"}, "", ""},
	schema.KindTimestamptz: {word, "date-time", ""},
	schema.KindTimestamp:   {word, "date-time", ""},
	schema.KindDate:        {word, "date", ""},
	schema.KindTime:        {word, "", `^[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$`},
	schema.KindUUID:        {word, "uuid", ""},
	schema.KindBytes:       {word, "byte", ""},
	schema.KindInterval:    {[]string{"object"}, "", ""},
}

// A use is where a value stands.
type use struct {
	input    bool // in a request, where some types have a second spelling
	nullable bool
	ruled    bool // it must keep its column's rules
}

func typed(types ...string) node {
	if len(types) == 1 {
		return mapping().say("type", types[0])
	}
	return mapping().set("type", texts(types...))
}

func (u use) typed(types ...string) node {
	if u.nullable {
		types = append(types[:len(types):len(types)], "null")
	}
	return typed(types...)
}

func array(items node) node { return typed("array").set("items", items) }

// value returns the schema of c's values.
func value(c *schema.Column, u use) node {
	if c.GoType != "" {
		return mapping().say("description", "The JSON of the Go type "+c.GoType+".").inline()
	}
	if !c.Type.Array {
		return scalar(c, u).inline()
	}
	n := u.typed("array").set("items", scalar(c, use{input: u.input}))
	if u.ruled && c.Rules.Required {
		n.set("minItems", integer(1))
	}
	return n.inline()
}

func scalar(c *schema.Column, u use) node {
	kind := c.Type.Kind
	s, ok := shapes[kind]
	switch {
	case kind == schema.KindJSON:
		return mapping().say("description", "Any JSON.")
	case !ok:
		s.types = word
	case u.input && kind == schema.KindNumeric:
		s.types = []string{"string", "number"}
	}
	n := u.typed(s.types...)
	if u.input && s.format == "date-time" {
		n.set("anyOf", sequence(mapping().say("format", s.format), mapping().say("format", "date")))
	} else if s.format != "" {
		n.say("format", s.format)
	}
	if s.pattern != "" {
		n.say("pattern", s.pattern)
	}
	if kind == schema.KindInterval {
		n.set("properties", mapping().set("months", typed("integer")).set("days", typed("integer")).set("microseconds", typed("integer")))
	}
	if choices := choices(c, u); len(choices.Content) > 0 {
		if u.nullable {
			choices.add(literal("null"))
		}
		n.set("enum", choices)
	}
	if u.ruled {
		addRules(n, c.Rules)
	}
	return n
}

// choices returns the only values that c may have, if there are such.
func choices(c *schema.Column, u use) node {
	all := sequence()
	switch {
	case u.ruled && c.Rules.OneOf != nil && c.Type.IsText():
		return texts(c.Rules.OneOf...)
	case u.ruled && c.Rules.OneOf != nil && c.Type.IsInteger():
		for _, number := range c.Rules.OneOf {
			all.add(literal(number))
		}
	case c.Type.Enum != nil:
		for _, v := range c.Type.Enum.Values {
			all.add(text(v.Label))
		}
	}
	return all
}

func addRules(n node, r schema.Rules) {
	if r.Min != "" {
		n.set("minimum", literal(r.Min))
	}
	if r.Max != "" {
		n.set("maximum", literal(r.Max))
	}
	if r.MinLength > 0 || r.Required {
		n.set("minLength", integer(max(1, r.MinLength)))
	}
	if r.MaxLength > 0 {
		n.set("maxLength", integer(r.MaxLength))
	}
	if r.PatternInSQL {
		n.say("pattern", r.Pattern)
	} else if r.Pattern != "" { // it may mean something else to JavaScript
		n.say("description", "It must match the RE2 pattern "+r.Pattern)
	}
}
