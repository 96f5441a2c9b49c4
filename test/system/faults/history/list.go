package history

import (
	"cmp"
	"slices"
)

func byRank(a, b Row) int { return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.ID, b.ID)) }

// A choice is, for each row, the versions that an answer may rest on.
type choice struct {
	id       int64
	versions timeline
}

// checkList reports whether the committed history allows the answer to r, a page,
// count or lookup, and whether it was held to the strict promise.
func (c *checker) checkList(r *Read) (holds, strict bool) {
	for i, row := range r.Rows {
		if i >= r.Size || !r.Filter.matches(row) || i > 0 && byRank(r.Rows[i-1], row) >= 0 {
			return false, true
		}
	}
	choices, strict := c.choices[:0], true
	if c.dues[r.Process] == nil {
		c.dues[r.Process] = map[int64][]Time{}
		for id, line := range c.lines {
			c.dues[r.Process][id] = c.deadlines(line, r.Process)
		}
	}
	for id, line := range c.lines {
		versions, s := c.allowedInList(line, c.dues[r.Process][id], r)
		choices, strict = append(choices, choice{id, versions}), strict && s
	}
	c.choices = choices
	if strict {
		return oneMoment(r, choices), true
	}
	// While a write need not be seen yet, the page may see it and the count not.
	page, count := *r, *r
	page.Counted, count.Size, count.Rows = false, 0, nil
	return explains(choices, &page) && explains(choices, &count), false
}

// oneMoment reports whether the database can have held r's answer at one moment
// during the call. What it can have held grows only when a commit begins.
func oneMoment(r *Read, choices []choice) bool {
	moments := []Time{r.Call}
	for _, c := range choices {
		for i := range c.versions {
			if from := c.versions[i].From; from > r.Call {
				moments = append(moments, from)
			}
		}
	}
	then := make([]choice, len(choices))
	return slices.ContainsFunc(moments, func(t Time) bool {
		for i, c := range choices {
			then[i] = choice{c.id, c.versions.at(t)}
		}
		return explains(then, r)
	})
}

// explains reports whether some pick of one version of each row gives r's answer.
func explains(choices []choice, r *Read) bool {
	var least, most int64 // that the count can be
	for _, c := range choices {
		at := slices.IndexFunc(r.Rows, func(row Row) bool { return row.ID == c.id })
		var inside, outside bool // it can be in the filter, or out of it
		for i := range c.versions {
			switch row := c.versions[i].Row; {
			case !r.Filter.matches(row):
				outside = outside || at < 0
			case at >= 0:
				inside = inside || row.Rank == r.Rows[at].Rank
			case len(r.Rows) == r.Size: // it can lie past the end of a full page
				inside = inside || r.Size == 0 || byRank(r.Rows[r.Size-1], row) < 0
			}
		}
		if !inside && !outside {
			return false
		}
		if inside {
			most++
		}
		if !outside {
			least++
		}
	}
	return !r.Counted || least <= r.Count && r.Count <= most
}
