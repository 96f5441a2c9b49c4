package engine

import (
	"strings"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
)

type (
	// A PageRequest asks for one page.
	PageRequest = model.PageRequest
	// A Filter is the conditions that a Where gives.
	Filter = model.Filter
	// An Op is a comparison, as SQL spells it.
	Op = model.Op
)

// The comparisons.
const (
	Eq          = model.Eq
	Ne       Op = "<>"
	Lt       Op = "<"
	Lte      Op = "<="
	Gt       Op = ">"
	Gte      Op = ">="
	Includes    = model.Includes
)

// Order returns order as a [PageRequest] has it.
func Order[O ~string](order []O) []string {
	names := make([]string, len(order))
	for i, o := range order {
		names[i] = string(o)
	}
	return names
}

func (c *Column[T]) require(f *Filter, op Op, operand string) {
	f.Conditions = append(f.Conditions, model.Condition{Column: c.column, Op: op, Operand: operand})
}

// Where compares the column with x, if it is given.
func (c *Column[T]) Where(f *Filter, op Op, x runtime.Opt[T]) {
	value, given := x.Get()
	if !given {
		return
	}
	field, ok := c.encode(&f.Errs, value)
	if ok {
		c.require(f, op, field)
	}
}

// In asks for any of xs, if it is given.
func (c *Column[T]) In(f *Filter, xs runtime.Opt[[]T]) {
	values, ok := xs.Get()
	if !ok {
		return
	}
	var row []byte
	fields := make([]string, len(values))
	for i, x := range values {
		fields[i], ok = c.encode(&f.Errs, x)
		if !ok {
			return
		}
		row = codec.Field{Data: fields[i]}.Append(row)
	}
	if !c.accept(&f.Errs, c.CheckSize(fields...)) {
		return
	}
	c.require(f, model.In, string(row))
}

// Prefix asks for text that begins with text, if it is given.
func (c *Column[T]) Prefix(f *Filter, text runtime.Opt[string]) { c.like(f, "", text) }

// Contains asks for text that contains text, if it is given.
func (c *Column[T]) Contains(f *Filter, text runtime.Opt[string]) { c.like(f, "%", text) }

var escapeLike = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// like asks for the LIKE pattern that is before, then text as itself, and then anything.
func (c *Column[T]) like(f *Filter, before string, text runtime.Opt[string]) {
	value, given := text.Get()
	if !given {
		return
	}
	asText := &Column[string]{column: c.column, typ: codec.Text}
	field, ok := asText.encode(&f.Errs, value)
	if ok {
		c.require(f, model.Like, before+escapeLike.Replace(field)+"%")
	}
}

// IsNull asks for NULL or for anything else, if null is given.
func (c *Column[T]) IsNull(f *Filter, null runtime.Opt[bool]) {
	wantNull, given := null.Get()
	if !given {
		return
	}
	if wantNull {
		c.require(f, model.IsNull, "")
	} else {
		c.require(f, model.NotNull, "")
	}
}
