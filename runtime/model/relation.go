package model

import (
	"fmt"
	"strings"

	"github.com/hotrepo/hotrepo/runtime/codec"
)

// ParentID returns the id, for the lookup parent, that a child's values refer to.
func ParentID(id string, children, parent *Lookup) (string, error) {
	var out []byte
	for i, f := range Split(make([]codec.Field, 0, 4), id) {
		field, err := parent.On[i].recode(f.Data, children.On[i].Column)
		if err != nil {
			return "", err
		}
		out = codec.Field{Data: field}.Append(out)
	}
	return string(out), nil
}

// ChildrenID returns the id, for the lookup children, of the rows that refer to a
// parent's values. It is empty if none can, as no integer is 9.5.
func ChildrenID(id string, parent, children *Lookup) (string, error) {
	var out []byte
	for i, f := range Split(make([]codec.Field, 0, 4), id) {
		from, to := parent.On[i].Column, children.On[i].Operand()
		field, err := to.recode(f.Data, from)
		if err != nil || !sameValue(from, f.Data, to, field) {
			return "", err
		}
		out = codec.Field{Data: field}.Append(out)
	}
	return string(out), nil
}

// recode returns c's field for a value of from.
func (c *Column) recode(field string, from *Column) (string, error) {
	if from.Cast == "bpchar" && c.Cast != "bpchar" {
		field = strings.TrimRight(field, " ") // as the cast does
	}
	field, err := c.Format.Recode(field, from.Format)
	if err != nil {
		return "", fmt.Errorf("column %s cannot be asked for a value of column %s: %w", c.Name, from.Name, err)
	}
	return field, nil
}

// sameValue reports whether two fields are equal, as far as Go can tell.
func sameValue(a *Column, x string, b *Column, y string) bool {
	if a.Format.Name == b.Format.Name || !a.Exact() || !b.Exact() {
		return true
	}
	x, _ = a.Format.Key(x) // the formats wrote them
	y, _ = b.Format.Key(y)
	return x == y
}
