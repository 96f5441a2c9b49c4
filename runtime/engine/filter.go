package engine

import (
	"strings"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
)

// A Filter is the conditions that a Where gives.
type Filter struct {
	terms []term
	errs  []runtime.FieldError
}

// An Op is a comparison, as SQL spells it.
type Op string

// The comparisons.
const (
	Eq       Op = "="
	Ne       Op = "<>"
	Lt       Op = "<"
	Lte      Op = "<="
	Gt       Op = ">"
	Gte      Op = ">="
	Includes Op = "@>"

	in      Op = "= ANY"
	like    Op = "LIKE"
	isNull  Op = "IS NULL"
	notNull Op = "IS NOT NULL"
)

type term struct {
	*column
	op Op
	// operand is a field; for in, a row of them; and for like, a pattern.
	operand string
}

// Where compares the column with x, if it is given.
func (c *Column[T]) Where(f *Filter, op Op, x runtime.Opt[T]) {
	if x, ok := x.Get(); ok {
		if field, ok := c.encode(&f.errs, x); ok {
			f.terms = append(f.terms, term{c.column, op, field})
		}
	}
}

// In asks for any of xs, if it is given.
func (c *Column[T]) In(f *Filter, xs runtime.Opt[[]T]) {
	values, ok := xs.Get()
	if !ok {
		return
	}
	var row []byte
	for _, x := range values {
		field, ok := c.encode(&f.errs, x)
		if !ok {
			return
		}
		row = codec.Field{Data: field}.Append(row)
	}
	f.terms = append(f.terms, term{c.column, in, string(row)})
}

// Prefix asks for text that begins with text, if it is given.
func (c *Column[T]) Prefix(f *Filter, text runtime.Opt[string]) { c.like(f, "", text) }

// Contains asks for text that contains text, if it is given.
func (c *Column[T]) Contains(f *Filter, text runtime.Opt[string]) { c.like(f, "%", text) }

var escapeLike = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (c *column) like(f *Filter, before string, text runtime.Opt[string]) {
	if text, ok := text.Get(); ok {
		if text, ok := (&Column[string]{c, codec.Text}).encode(&f.errs, text); ok {
			f.terms = append(f.terms, term{c, like, before + escapeLike.Replace(text) + "%"})
		}
	}
}

// IsNull asks for NULL or for anything else, if null is given.
func (c *Column[T]) IsNull(f *Filter, null runtime.Opt[bool]) {
	if null, ok := null.Get(); ok && null {
		f.terms = append(f.terms, term{c.column, isNull, ""})
	} else if ok {
		f.terms = append(f.terms, term{c.column, notNull, ""})
	}
}

// appendName appends what tells f from every other filter.
func (f *Filter) appendName(name []byte) []byte {
	for _, t := range f.terms {
		name = appendWords(name, t.name, string(t.op), t.operand)
	}
	return append(name, 0)
}

func appendWords(name []byte, words ...string) []byte {
	for _, word := range words {
		name = codec.Field{Data: word}.Append(name)
	}
	return name
}

func (f *Filter) sql(p *params) string {
	conditions := make([]string, len(f.terms))
	for i, t := range f.terms {
		conditions[i] = t.sql() + " " + string(t.op)
		switch t.op {
		case isNull, notNull:
		case like:
			conditions[i] += " " + p.text(t.operand)
		case in:
			conditions[i] += " (" + p.array(t.column, split(nil, t.operand)) + "::" + t.cast + "[])"
		default:
			conditions[i] += " " + p.operand(t.column, t.operand)
		}
	}
	return and(conditions...)
}
