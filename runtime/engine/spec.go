package engine

import (
	"time"

	"github.com/hotrepo/hotrepo/internal/cascade"
)

// A Spec describes one table.
type Spec struct {
	Name     string
	View     bool
	Columns  []Ref
	ByID     *Lookup   // nil if there is no key
	Unique   []*Lookup // the other unique keys
	Children []*Lookup // the foreign keys
	Order    []string  // the default order, as in [Query]
	Cascades []Cascade
	Cache    *Cache // nil if it is not cached
	SQL      SQL
}

// SQL holds a table's statements, which call it t. They are formats for package
// fmt, and return every column unless it says otherwise here.
type SQL struct {
	List   string // takes a condition
	Count  string // takes a condition
	Lock   string // takes more columns and a condition
	Insert string // takes columns, rows and ON CONFLICT
	Update string // takes assignments and a condition
	Delete string // takes a condition
}

// A Lookup finds rows by the values of some columns.
type Lookup struct {
	Name  string // follows GetBy, UpsertBy or ListBy in the name of a method
	Parts []Ref
	// SQL is given an array for each part. It returns the live rows that match, each
	// followed by the position of its values in the arrays, from 1.
	SQL string

	parts  []part
	unique bool
	exact  bool      // it has entries of its own, rather than lists
	used   []*column // what its entries depend on
	prefix string    // of the names of its entries
}

// A Cascade is a foreign key of the table that has an action.
type Cascade struct {
	Parent             string
	References         []string
	Columns            []string
	OnDelete, OnUpdate cascade.Effect
}

// What a [Cascade] does to the table's rows.
const (
	Deletes = cascade.Deletes
	Updates = cascade.Updates
)

// Cache holds a table's cache settings, as the schema names them.
type Cache struct {
	RowTTL, ListTTL, NullTTL time.Duration
	Jitter                   float64
	LockTTL, LockWait        time.Duration
	RefreshAhead             time.Duration
	RefreshShare             float64
	Capture                  bool

	ExpireAt   time.Duration // since midnight in ExpireZone
	ExpireZone string        // empty without expire_at

	LocalRows int // 0 without the local tier
	MaxStale  time.Duration
}
