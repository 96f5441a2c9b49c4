package engine

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hotrepo/hotrepo/runtime/codec"
)

// params are a statement's parameters. Each is text or nil, and each method
// returns the placeholder of the one that it adds.
type params struct {
	args []any
	err  error
}

func (p *params) add(arg any) string {
	p.args = append(p.args, arg)
	return "$" + strconv.Itoa(len(p.args))
}

// fail keeps the first error.
func (p *params) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *params) text(text string) string { return p.add(text) }

func (p *params) textOf(c *column, field string) string {
	text, err := c.format.Text(field)
	if err != nil {
		p.fail(err)
	}
	return text
}

// value adds what is to be stored. It has no cast, so PostgreSQL refuses a value
// that the column cannot hold.
func (p *params) value(v value) string {
	if v.Null {
		return p.add(nil)
	}
	return p.text(p.textOf(v.column, v.Data))
}

// operand adds what c is to be compared with.
func (p *params) operand(c *column, field string) string {
	return p.text(p.textOf(c, field)) + "::" + c.cast
}

func (p *params) array(c *column, fields []codec.Field) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i] = p.textOf(c, f.Data)
	}
	return p.text(codec.ArrayLiteral(texts))
}

// arrays adds, for each part, the array of its values in ids.
func (p *params) arrays(parts []part, ids []string) (placeholders []string) {
	byPart := make([][]codec.Field, len(parts))
	for _, id := range ids {
		for i, f := range split(nil, id) {
			byPart[i] = append(byPart[i], f)
		}
	}
	for i, part := range parts {
		placeholders = append(placeholders, p.array(part.column, byPart[i]))
	}
	return placeholders
}

func and(conditions ...string) string {
	if len(conditions) == 0 {
		return "true"
	}
	return strings.Join(conditions, " AND ")
}

// match returns the condition that a row has the values of id.
func (p *params) match(parts []part, id string) string {
	conditions := make([]string, len(parts))
	for i, f := range split(nil, id) {
		conditions[i] = parts[i].equals(p.operand(parts[i].column, f.Data))
	}
	return and(conditions...)
}

// matchAny returns the condition that a row has the values of one of ids.
func (p *params) matchAny(parts []part, ids []string) string {
	var left, right []string
	for i, array := range p.arrays(parts, ids) {
		left, right = append(left, parts[i].sql()), append(right, "unnest("+array+"::text[])::"+parts[i].cast)
	}
	return "(" + strings.Join(left, ", ") + ") IN (SELECT " + strings.Join(right, ", ") + ")"
}
