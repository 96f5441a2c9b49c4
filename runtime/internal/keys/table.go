package keys

import (
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// A Table is what the cache keys of one table depend on.
type Table struct {
	Name   string
	Cached bool
	Plan   string // a fingerprint of Uniques, Scopes, Listed and Deleted

	// Key is empty if equal keys may be spelled differently. Then every change is
	// one to the whole table.
	Key     []Column
	Uniques [][]Column
	Scopes  []Column
	Listed  []string // the columns that some list filters or sorts on
	Deleted string   // the soft-delete column, if there is one

	// The tables without capture that foreign keys change, at any depth, when a
	// row is deleted or a column is updated.
	OnDelete []string
	OnUpdate map[string][]string

	// Reached counts the cells that changes have reached.
	Reached atomic.Uint64

	salt     uint64
	prefixes []string   // by stripe
	seeds    [][]string // by stripe: the epoch and the plan seed
}

// A Column is a column whose value goes into keys.
type Column struct {
	Name   string
	Hidden bool
}

// A Scope is the rows with one value in a scope column. The zero Scope is the
// whole table.
type Scope struct{ suffix string }

// ScopeOf returns the scope of a value, given as in [journal.Values].
func ScopeOf(c Column, value string) Scope { return Scope{":" + escape(c.Name) + "=" + escape(value)} }

func (t *Table) place(s *Space) {
	t.salt = xxhash.Sum64String(t.Name)
	for stripe := range s.stripes {
		prefix := s.prefix(stripe, t.Name)
		t.prefixes = append(t.prefixes, prefix)
		t.seeds = append(t.seeds, []string{prefix + "epoch", prefix + "plan:" + t.Plan})
	}
}

// Stripes returns how many stripes there are.
func (t *Table) Stripes() int { return len(t.prefixes) }

// Epoch returns the seed of every entry in a stripe.
func (t *Table) Epoch(stripe int) string { return t.seeds[stripe][0] }

// PlanSeed returns the seed of a plan's lists and lookups in a stripe.
func (t *Table) PlanSeed(stripe int, plan string) string { return t.prefixes[stripe] + "plan:" + plan }

// A Place is an entry's key and seeds.
type Place struct {
	Stripe int
	Key    string
	Seeds  []string
}

// Row returns the place of the row whose key has the given values.
func (t *Table) Row(values []string) Place {
	name := escape(values[0])
	for _, v := range values[1:] {
		name += ":" + escape(v)
	}
	stripe := t.stripe(name)
	return Place{stripe, t.prefixes[stripe] + "row:" + name, t.seeds[stripe][:1:1]}
}

// Unique returns the place of the entry for the values of a unique key.
func (t *Table) Unique(columns []Column, values []string) Place {
	var name strings.Builder
	for i, c := range columns {
		name.WriteString(ScopeOf(c, values[i]).suffix)
	}
	stripe := t.stripe(name.String())
	return Place{stripe, t.prefixes[stripe] + "by:" + t.Plan + name.String(), t.seeds[stripe]}
}

// List returns the place of the list called name, which holds rows of scope and
// depends on the values of columns.
func (t *Table) List(name string, scope Scope, columns []string) Place {
	stripe := t.stripe(scope.suffix)
	seeds := append(append(make([]string, 0, 3+len(columns)), t.seeds[stripe]...), t.members(scope))
	for _, c := range columns {
		seeds = append(seeds, t.column(scope, c))
	}
	return Place{stripe, t.prefixes[stripe] + "list:" + Hash(t.Plan + name)[:32], seeds}
}

func (t *Table) members(scope Scope) string {
	return t.prefixes[t.stripe(scope.suffix)] + "members" + scope.suffix
}

func (t *Table) column(scope Scope, name string) string {
	return t.prefixes[t.stripe(scope.suffix)] + "column:" + escape(name) + scope.suffix
}
