package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// A layout is a Spec with its references resolved.
type layout struct {
	Spec
	index   int // in its Schema
	columns []*column
	key     []*column
	orders  map[string]sort
	order   []sort

	deleted, version *column // nil if there is none
	auto             []*column
}

// A sort is one term of an order.
type sort struct {
	*column
	desc bool
}

func newLayout(spec Spec) *layout {
	l := &layout{Spec: spec, orders: map[string]sort{}}
	for i, ref := range spec.Columns {
		c := ref.part().column
		c.index, l.columns = i, append(l.columns, c)
		// A name that begins like a direction is always given one.
		l.orders["+"+c.name], l.orders["-"+c.name] = sort{c, false}, sort{c, true}
		if strings.IndexAny(c.name, "+-") != 0 {
			l.orders[c.name] = sort{c, false}
		}
		if c.is(CreatedAt | UpdatedAt | DeletedAt | CreatedBy | UpdatedBy | RowVersion) {
			l.auto = append(l.auto, c)
		}
		if c.is(DeletedAt) {
			l.deleted = c
		} else if c.is(RowVersion) {
			l.version = c
		}
	}
	for _, name := range spec.Order {
		l.order = append(l.order, l.orders[name])
	}
	if spec.ByID != nil {
		spec.ByID.resolve(true, nil)
		l.key = spec.ByID.used
	}
	for _, lookup := range spec.Unique {
		lookup.resolve(true, nil)
	}
	for _, lookup := range spec.Children {
		lookup.resolve(false, l.order)
	}
	return l
}

func (l *Lookup) resolve(unique bool, order []sort) {
	l.unique, l.exact, l.SQL = unique, unique, strings.ReplaceAll(l.SQL, "%%", "%")
	for _, ref := range l.Parts {
		p := ref.part()
		l.parts, l.used = append(l.parts, p), append(l.used, p.column)
		l.exact = l.exact && p.exact() && !p.lower
	}
	for _, s := range order {
		l.used = append(l.used, s.column)
	}
	l.prefix = fmt.Sprintf("\x00%x ", xxhash.Sum64String(l.SQL))
}

// admits reports whether a row could have the values of id.
func (l *Lookup) admits(id string) bool {
	if id == "" {
		return false
	}
	for _, p := range l.parts {
		var f codec.Field
		if f, id, _ = codec.Cut(id); !p.admits(f.Data) {
			return false
		}
	}
	return true
}

func (c *column) keyColumn() keys.Column { return keys.Column{Name: c.name, Hidden: c.is(Hidden)} }

func keyColumns(columns []*column) []keys.Column {
	out := make([]keys.Column, len(columns))
	for i, c := range columns {
		out[i] = c.keyColumn()
	}
	return out
}

// keyText returns the form in which a field appears in cache keys and the journal.
func (c *column) keyText(field string) string {
	text := c.format.Key
	if text == nil {
		text = c.format.Text // each spelling gets a key, and a change reaches them all
	}
	key, _ := text(field) // the field is one that the format wrote
	if c.is(Hidden) {
		return keys.Hash(key)
	}
	return key
}

// keyTexts appends to texts those of a row of columns.
func keyTexts(texts []string, columns []*column, id string) []string {
	for _, c := range columns {
		var f codec.Field
		f, id, _ = codec.Cut(id)
		texts = append(texts, c.keyText(f.Data))
	}
	return texts
}

func (l *layout) having(keep func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(l.columns), func(c *column) bool { return !keep(c) })
}

func namesOf(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// describe returns all about columns that their fields and key texts depend on.
func describe(columns []*column) string {
	var text []byte
	for _, c := range columns {
		text = fmt.Appendf(text, "%q %s %s %d;", c.name, c.cast, c.format.Name, c.traits&(Nullable|Hidden|DeletedAt))
	}
	return string(text)
}
