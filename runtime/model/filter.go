package model

import "github.com/hotrepo/hotrepo/runtime"

// A Filter is the conditions that a Where gives.
type Filter struct {
	Conditions []Condition
	Errs       []runtime.FieldError
}

// A Condition compares a column with an operand.
type Condition struct {
	*Column
	Op Op
	// Operand is a field; for In, a row of them; and for Like, a pattern.
	Operand string
}

// An Op is a comparison, as SQL spells it.
type Op string

// The comparisons that are more than an operator.
const (
	Eq       Op = "="
	In       Op = "= ANY"
	Like     Op = "LIKE"
	Includes Op = "@>"
	IsNull   Op = "IS NULL"
	NotNull  Op = "IS NOT NULL"
)

// AppendName appends what tells f from every other filter.
func (f *Filter) AppendName(name []byte) []byte {
	for _, c := range f.Conditions {
		name = appendWords(name, c.Name, string(c.Op), c.Operand)
	}
	return append(name, 0)
}
