package model

import "slices"

// A Dependency says that a query's result depends on some columns of some rows of a table.
// The tags give its form in hotrepo.lock.
type Dependency struct {
	Table   string   `yaml:"table"`
	Columns []string `yaml:"columns,omitempty"`
	// By has the ways to tell which rows those are, the narrowest first. A call takes the first
	// that holds for it. If none does, the dependency is wide: it depends on every row.
	By []Confinement `yaml:"by,omitempty"`
}

// A Confinement says that only the rows matter which have any of some matches.
type Confinement struct {
	Any []Match `yaml:"any"`
	// Unless has the arguments that turn an optional filter off.
	Unless []Argument `yaml:"unless,omitempty"`
}

// A Match is the rows in which a column has one of some values. Just one of the fields that
// give the values is set, and the numbers count from 1.
type Match struct {
	Column string `yaml:"column"`

	Param     int      `yaml:"param,omitempty"`
	Array     int      `yaml:"array,omitempty"`     // a parameter, whose elements they are
	Trace     int      `yaml:"trace,omitempty"`     // which array of the trace
	Constants []string `yaml:"constants,omitempty"` // key texts, never hashed
}

// An Argument is one value of a parameter.
type Argument struct {
	Param int    `yaml:"param"`
	Null  bool   `yaml:"is_null,omitempty"`
	Empty bool   `yaml:"is_empty,omitempty"` // it is an array with no elements
	Is    string `yaml:"is,omitempty"`       // its key text, if it is neither of those
}

// Traced reports whether some of c's values are known only once the query has run.
func (c Confinement) Traced() bool {
	return slices.ContainsFunc(c.Any, func(m Match) bool { return m.Trace > 0 })
}

// Certain reports whether c holds in every call: it is not optional, and cannot have too many values.
func (c Confinement) Certain() bool {
	return len(c.Unless) == 0 && !slices.ContainsFunc(c.Any, func(m Match) bool { return m.Trace > 0 || m.Array > 0 })
}
