package analyse

import (
	"cmp"
	"slices"

	"github.com/hotrepo/hotrepo/generator/outline"
)

// A chooser decides which rows of each scan a result depends on.
//
// It settles one scan after another, the narrowest first. A scan is only confined by the values of
// one that is settled, whose own seeds vouch for those values, so no row vouches for itself.
type chooser struct {
	*analysis
	page   *page // nil if nothing is to be traced from the returned rows
	traces bool  // false if nothing is to be traced at all

	settled    map[*scan][]option // the narrowest first
	selectable map[variable]bool  // whether PostgreSQL lets it be added to the select list
}

// settleAll finds the options of each scan that has any.
func (c *chooser) settleAll() {
	c.settled = map[*scan][]option{}
	for {
		next, options := c.narrowest(false)
		if next == nil { // those that decorate come last, when the most is known of the rest
			next, options = c.narrowest(true)
		}
		if next == nil {
			return
		}
		if c.needsOnlyAbsentKeys(next, options[0]) {
			options[0].matches[0].absentFrom = next
		}
		c.settled[next] = options
	}
}

// narrowest returns, of the scans that are not settled, the one that can be confined to the fewest rows.
func (c *chooser) narrowest(decorating bool) (best *scan, options []option) {
	for _, s := range c.scans {
		if s.declared == nil || c.settled[s] != nil || c.decorates(s) != decorating {
			continue
		}
		found := c.optionsOf(s)
		if len(found) == 0 {
			continue
		}
		if best == nil {
			best = s
			options = found
			continue
		}
		// One with optional filters waits for the rest, since each of those may give it another.
		atWorst := cmp.Compare(rowsAtWorst(s, found), rowsAtWorst(best, options))
		atBest := cmp.Compare(found[0].rows(s), options[0].rows(best))
		if cmp.Or(atWorst, atBest) < 0 {
			best = s
			options = found
		}
	}
	return best, options
}

// rowsAtWorst guesses how many rows of s the options leave in a call that turns every optional filter off.
func rowsAtWorst(s *scan, options []option) float64 {
	for _, o := range options {
		if !o.isOptional() {
			return min(o.rows(s), outline.RowsPerTenant)
		}
	}
	return outline.RowsPerTenant
}

// decorates reports whether s is in a part of the query that has no bearing on which rows are returned.
func (c *chooser) decorates(s *scan) bool {
	return c.page != nil && slices.ContainsFunc(c.certainTerms(), func(t *term) bool {
		_, decorates := c.page.decorationAround(t)
		return decorates && t.column.scan == s
	})
}

// needsOnlyAbsentKeys reports whether s is joined by its key only to drop the rows that refer to none
// of its own, as with a page of articles joined to their authors. The result then depends on the rows of s
// that were returned, and on those of o's values that are the key of no row, since an insert could supply one.
func (c *chooser) needsOnlyAbsentKeys(s *scan, o option) bool {
	if c.page == nil || !c.page.isLimited() || o.term == nil {
		return false
	}
	if o.matches[0].scan == nil || o.matches[0].count < 2 { // there are not many values to spare
		return false
	}
	return c.page.onlyLooksUp(s, o.term) && len(c.returnedKey(s).matches) > 0
}

// optionsOf returns the ways in which s can be confined by what is settled, the narrowest first.
func (c *chooser) optionsOf(s *scan) []option {
	options := search{chooser: c, scan: s, accepts: s.canBeConfinedBy}.options(condition{all: c.conditions})
	options = slices.DeleteFunc(options, func(o option) bool {
		untraceable := o.isRecursive() && !o.canRecur(s)
		return len(o.matches) == 0 || untraceable
	})
	// An optional filter adds nothing to one that always holds.
	certain := slices.DeleteFunc(slices.Clone(options), option.isOptional)
	options = slices.DeleteFunc(options, func(o option) bool {
		return o.isOptional() && slices.ContainsFunc(certain, func(same option) bool { return slices.Equal(same.matches, o.matches) })
	})
	slices.SortStableFunc(options, s.narrowestFirst)
	return options
}

// isSecret reports whether the values of a column must stay out of a trace: it is a secret, or the schema lacks it.
func (s *scan) isSecret(number int) bool {
	return s.declared == nil || s.inRow(s.column(number).Name) == nil
}

// returnedRows guesses how many rows the query returns.
func (c *chooser) returnedRows() float64 {
	if c.page != nil && c.page.isLimited() {
		return rowsPerPage
	}
	return rowsPerResult
}

// tracedBy returns the option by which PostgreSQL is to find the confined rows of s again, for their values.
// It reports false if s is not settled, or is likely to have too many.
func (c *chooser) tracedBy(s *scan) (option, bool) {
	options := c.settled[s]
	if !c.traces || options == nil || options[0].matches[0].absentFrom != nil {
		return option{}, false
	}
	options = slices.DeleteFunc(slices.Clone(options), func(o option) bool { return o.isOfLabel(s) })
	if len(options) == 0 {
		return option{}, false
	}
	// One that always holds serves every call.
	first := max(0, slices.IndexFunc(options, func(o option) bool { return !o.isOptional() }))
	return options[first], true
}
