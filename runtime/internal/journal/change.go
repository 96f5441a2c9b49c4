// Package journal reads and writes the table of invalidations that are owed.
package journal

// A Change is one row's insert, update or delete, as far as the cache cares. The
// capture triggers write the same form. With neither Old nor New, any row of the
// table may have changed.
//
// Journal rows outlive builds, so a reader takes a column that it needs and does
// not find to mean that anything may have changed.
type Change struct {
	Table string `json:"relation"`
	Old   Values `json:"old,omitempty"`
	New   Values `json:"new,omitempty"`
	// Same names the columns that an update is known to have left alone.
	Same []string `json:"same,omitempty"`
}

// Values holds the key text of the columns that cache keys are made of, with nil
// for NULL. A hidden column's name begins with [Hashed], and its value is the
// SHA-256 of the text, in hex.
type Values map[string]*string

// Hashed marks the name of a column whose value is given as a hash.
const Hashed = "#"

// MaxRows is how many changes to one table are followed row by row. Past it, one
// change of the table's epoch is cheaper.
const MaxRows = 1000

// Whole reports whether any row of the table may have changed.
func (c Change) Whole() bool { return c.Old == nil && c.New == nil }

// Condense replaces the changes to each table that has more than MaxRows of them
// with one to the whole table.
func Condense(changes []Change) []Change {
	if len(changes) <= MaxRows {
		return changes
	}
	counts := map[string]int{}
	for _, c := range changes {
		counts[c.Table]++
	}
	var kept []Change
	for _, c := range changes {
		if counts[c.Table] > MaxRows {
			kept, counts[c.Table] = append(kept, Change{Table: c.Table}), 0
		} else if counts[c.Table] > 0 {
			kept = append(kept, c)
		}
	}
	return kept
}
