package fleet

import (
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// processTerms are what other processes must know of one. They are stored as JSON, and
// read by other builds.
type processTerms struct {
	// Cache is the prefix and the kind of store. The journal serves only one.
	Cache string `json:"cache"`
	// Root is the start of every key.
	Root string `json:"root"`
	// Placement names the server of each stripe.
	Placement []string              `json:"placement"`
	Tables    map[string]tableTerms `json:"tables"`
	// Lease is the longest lease of any of the tables.
	Lease time.Duration `json:"lease"`
}

// termsOf returns the terms of the process whose backend is b.
func termsOf(b *Backend) *processTerms {
	t := &processTerms{Cache: b.Name, Root: b.Root, Placement: b.Placement, Tables: map[string]tableTerms{}}
	for _, table := range b.Tables {
		var terms tableTerms
		c := table.Cache
		if c != nil {
			terms = tableTerms{Rows: table.Rows(), Plan: table.Plan(), Local: c.LocalRows > 0}
			if b.Invalidations != nil {
				terms.Lease = c.Lease
			}
		}
		for _, c := range table.Secrets {
			terms.Secrets = append(terms.Secrets, c.Name)
		}
		t.Tables[table.Name] = terms
		t.Lease = max(t.Lease, terms.Lease)
	}
	return t
}

// tableTerms are the terms for one table.
type tableTerms struct {
	// Rows is a fingerprint of what names a row's cell, or empty if
	// the table is not cached.
	Rows string `json:"rows,omitempty"`
	// Plan is a fingerprint of what its lists and lookups depend on.
	Plan string `json:"plan,omitempty"`
	// Secrets names the columns that it keeps out of the cache.
	Secrets []string `json:"secrets,omitempty"`
	// Local is true if it has a local tier, which must hear of every write.
	Local bool `json:"local,omitempty"`
	// Lease is how long a write must wait between its fence and COMMIT, for that tier to hear of it.
	Lease time.Duration `json:"lease,omitempty"`
}

// Disputed returns the stripes of table in which the writes of a process on the
// other terms would miss the entries of one on t.
func (t *processTerms) Disputed(other *processTerms, table string) cache.StripeSet {
	ours := t.Tables[table]
	theirs, known := other.Tables[table]
	if ours.Rows == "" { // nothing is cached, so nothing can be missed
		return 0
	}
	// A process that does not know the table changes its epoch for any news of it, which is enough.
	keyedApart := known && theirs.Rows != ours.Rows
	if keyedApart || other.Root != t.Root || len(other.Placement) != len(t.Placement) {
		return cache.AllStripes
	}
	var moved cache.StripeSet
	for stripe, server := range t.Placement {
		if other.Placement[stripe] != server {
			moved |= 1 << stripe
		}
	}
	return moved
}

// Threatens reports whether t's writes would miss any entry of a process on the
// other terms.
func (t *processTerms) Threatens(other *processTerms) bool {
	for table := range other.Tables {
		if other.Disputed(t, table) != 0 {
			return true
		}
	}
	return false
}
