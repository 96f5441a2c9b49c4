package model

import "time"

// A QuerySpec describes one query of a schema's query files.
type QuerySpec struct {
	Name         string
	SQL          string
	One          bool // only its first row is wanted
	ResultFields []ResultField
	Secret       bool // its arguments and errors may have a secret

	// Dependencies has all that the result depends on, if Cached is true. With MaxStale, it
	// only names those of its tables that the schema has.
	Dependencies []Dependency
	// TracedSQL is set if a dependency is traced. It is SQL with one more column and one more row.
	// That column is NULL in the other rows, and that row has only the trace: a JSON array
	// whose elements are arrays of key texts, or null where there are too many.
	TracedSQL string
	// Expires is true if it compares columns with the time. It then has a TracedSQL whose trace ends with
	// one more array. That has the first moment at which the result can change, in Unix milliseconds, or null.
	Expires bool

	Cached   bool
	Uncached string        // why it is never cached; it follows "it"
	MaxStale time.Duration // if set, a result is kept for so long, whatever is written
	Assumes  []Assumption
	// Localized is true if the result can follow the session's time zone or formats.
	Localized bool
	// Unprepared is true if a prepared statement would keep what each call must work out: a constant
	// such as 'now', or the plan for optional filters or a chosen order.
	Unprepared bool

	Writes bool // it needs a transaction
}

// A ResultField is one field of a query's rows: a column, or a whole row of a table.
type ResultField struct {
	Column Ref // nil for a row

	Table string
	// Order names the row's columns as the SQL selects them, unless that is as the
	// table declares them. Those that it does not declare are dropped.
	Order    []string
	Optional bool // an outer join can leave the row out
	// Checked is set if the row is cached as its key. It names the columns that
	// select, join, group or order the row.
	Checked []string
}

// Followed returns the dependencies of those queries whose results a write must invalidate.
func Followed(queries []*QuerySpec) (dependencies []Dependency) {
	for _, q := range queries {
		if q.Cached && q.MaxStale == 0 {
			dependencies = append(dependencies, q.Dependencies...)
		}
	}
	return dependencies
}

// Column returns the column called name, or nil.
func (t *Table) Column(name string) *Column { return t.named[name] }

// ColumnOf returns the column that r is, or is a part of.
func ColumnOf(r Ref) *Column { return r.part().Column }
