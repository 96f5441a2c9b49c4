package schema

// A Type is a column's PostgreSQL type.
type Type struct {
	Kind  Kind // of the elements, if Array
	Array bool
	Enum  *Enum // set if Kind is KindEnum

	// SQL is the type as DDL spells it, such as varchar(100)[].
	SQL string
	// Bare is SQL with no length or precision, such as varchar[] or bpchar:
	// a cast to it never cuts or rounds a value.
	Bare string
}

// A Kind is a family of types that share one Go type and one idea of equality.
type Kind int

// The kinds of type.
const (
	KindOther Kind = iota // held in Go as PostgreSQL's text form
	KindInt16
	KindInt32
	KindInt64
	KindFloat32
	KindFloat64
	KindBool
	KindText // text and varchar
	KindChar
	KindCitext
	KindTimestamptz
	KindTimestamp
	KindDate
	KindNumeric
	KindUUID
	KindBytes
	KindJSON // json and jsonb
	KindEnum
	KindInet // inet and cidr
	KindInterval
	KindTime
)

// IsInteger reports whether t is smallint, integer or bigint.
func (t Type) IsInteger() bool {
	return !t.Array && (t.Kind == KindInt16 || t.Kind == KindInt32 || t.Kind == KindInt64)
}

// IsText reports whether t is text, varchar, char or citext.
func (t Type) IsText() bool {
	return !t.Array && (t.Kind == KindText || t.Kind == KindChar || t.Kind == KindCitext)
}
