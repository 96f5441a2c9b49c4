package reach

import "github.com/hotrepo/hotrepo/runtime/model"

// A Change is one row's insert, update or delete, as far as the cache cares. The
// triggers report it, and the journal holds it. With neither Old nor New,
// any row of the table may have changed.
//
// Journal rows outlive builds, so a reader takes a column that it needs and does
// not find to mean that anything may have changed.
type Change struct {
	Table string   `json:"relation"`
	Old   KeyTexts `json:"old,omitempty"`
	New   KeyTexts `json:"new,omitempty"`
	// Same names the columns that an update is known to have left alone.
	Same []string `json:"same,omitempty"`
}

// KeyTexts holds the key text of each keyed column under its [Label], with nil for NULL.
type KeyTexts map[string]*string

// Label returns c's name in [KeyTexts]. It marks a value that is given as a hash.
func Label(c *model.Column) string {
	if c.Is(model.Secret) {
		return "##" + c.Name
	} else if c.Is(model.Hidden) {
		return "#" + c.Name
	}
	return c.Name
}

// MaxRows is how many changes to one table are followed row by row. Past it, one
// change of the table's epoch is cheaper. The triggers stop counting there too.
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
			kept = append(kept, Change{Table: c.Table})
			counts[c.Table] = 0
		} else if counts[c.Table] > 0 {
			kept = append(kept, c)
		}
	}
	return kept
}
