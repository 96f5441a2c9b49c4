package catalog

import (
	"strings"

	"github.com/hotrepo/hotrepo/generator/schema"
)

// SchemaType returns the column's type as a schema file would have it. For an
// enum, its Enum is nil. If the format cannot name the type, it is of
// [schema.KindOther], with SQL as PostgreSQL spells it.
func (c *Column) SchemaType() schema.Type {
	if c.Enum != nil {
		name := c.Enum.ShortName().SQL()
		if c.Array {
			name += "[]"
		}
		return schema.Type{Kind: schema.KindEnum, Array: c.Array, SQL: name, Bare: name}
	}
	if types := c.spellings(); len(types) > 0 {
		return types[0]
	}
	return schema.Type{Array: c.Array, SQL: c.Type, Bare: c.Type}
}

// spellings returns the types that a schema could give the column, best first.
func (c *Column) spellings() []schema.Type {
	names := []string{c.Type}
	if c.typeSchema != "" {
		names = append(names, c.typeSchema+"."+c.Type)
		end := strings.IndexAny(c.Type+"[", "([")
		names = append(names, schema.Quote(c.Type[:end])+c.Type[end:])
	}
	var types []schema.Type
	for _, name := range names {
		if t, err := schema.ParseType(name, nil); err == nil {
			types = append(types, t)
		}
	}
	return types
}

// HasType reports whether the column is of type t, or of a domain over it.
func (c *Column) HasType(t schema.Type) bool {
	if t.Enum != nil {
		return c.Enum != nil && c.Enum.Is(t.Enum.Name) && c.Array == t.Array
	}
	for _, own := range c.spellings() {
		if own.SQL == t.SQL {
			return true
		}
	}
	return false
}
