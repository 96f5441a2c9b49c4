package engine

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/codec"
)

// Traits are what the schema says of a column, beside its type and rules.
type Traits uint

// The traits. Those from CreatedAt on are the values of auto.
const (
	Nullable Traits = 1 << iota
	Hidden
	Listed // some list filters or sorts on it
	Sortable
	Scope
	CreatedAt
	UpdatedAt
	DeletedAt
	CreatedBy
	UpdatedBy
	RowVersion
)

// A Column describes one column, whose values are T in Go.
type Column[T any] struct {
	*column
	typ codec.Type[T]
}

// column is a Column without its Go type.
type column struct {
	name   string
	quoted string
	cast   string // its SQL type, with no length or precision
	format *codec.Format
	traits Traits
	rules  []rule
	index  int // in its table

	defaultSQL string // empty unless an upsert needs it

	// encodeActor reports false if the actor is not of the column's Go type.
	encodeActor func(actor any) ([]byte, bool, error)
}

// NewColumn describes the column called name, whose SQL type is cast.
func NewColumn[T any](name, cast string, typ codec.Type[T], traits Traits) *Column[T] {
	return As(&Column[T]{column: &column{name: name, quoted: pgx.Identifier{name}.Sanitize(), cast: cast, traits: traits}}, typ)
}

// As gives c a go_type.
func As[T, B any](c *Column[B], typ codec.Type[T]) *Column[T] {
	c.format = typ.Format
	c.encodeActor = func(actor any) ([]byte, bool, error) {
		v, ok := actor.(T)
		if !ok {
			return nil, false, nil
		}
		field, err := typ.Encode(nil, v)
		return field, true, err
	}
	return &Column[T]{c.column, typ}
}

// Default gives the SQL of the value by which an upsert that leaves out the column
// finds its row.
func (c *Column[T]) Default(sql string) *Column[T] {
	c.defaultSQL = sql
	return c
}

func (c *column) is(traits Traits) bool { return c.traits&traits != 0 }

// exact reports whether values that PostgreSQL calls equal have one key text.
func (c *column) exact() bool { return c.format.Key != nil }

// sql returns the column as the generated statements name it. The operators of
// enums and arrays do not see through a domain, so a column of an array or of the
// user's own type, whose name is quoted, is cast. Indexes still serve it.
func (c *column) sql() string {
	if strings.HasSuffix(c.cast, `"`) || strings.HasSuffix(c.cast, "[]") {
		return "t." + c.quoted + "::" + c.cast
	}
	return "t." + c.quoted
}

// A Ref is a [*Column] of any type, or the result of its Lower.
type Ref interface{ part() part }

// A part is a column, or lower(column).
type part struct {
	*column
	lower bool
}

func (c *column) part() part { return part{c, false} }
func (p part) part() part    { return p }

func (p part) equals(operand string) string {
	if p.lower {
		return "lower(" + p.sql() + ") = lower(" + operand + ")"
	}
	return p.sql() + " = " + operand
}

// Lower returns the part of a unique key that ignores letter case.
func (c *Column[T]) Lower() Ref { return part{c.column, true} }
