package analyse

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/queryfile"
)

// words are the names, keywords and symbols of some SQL. They tell what its tree no longer does,
// such as whether it has a star. PostgreSQL looks up the names again each time that it plans that SQL.
type words []string

// allWords returns those of the query and of the functions that it calls.
func (a *analysis) allWords(d description) words {
	all := queryfile.Words(d.body)
	for f := range a.called {
		all = append(all, queryfile.Words(f.Source)...)
	}
	return all
}

// at returns the word at an index, or "" if there is none.
func (w words) at(i int) string {
	if i < 0 || i >= len(w) {
		return ""
	}
	return w[i]
}

func (w words) has(word string) bool {
	return slices.ContainsFunc(w, func(own string) bool { return strings.EqualFold(own, word) })
}

// hasUnqualified reports whether name stands anywhere with no table before it.
func (w words) hasUnqualified(name string) bool {
	for i, word := range w {
		if strings.EqualFold(word, name) && w.at(i-1) != "." {
			return true
		}
	}
	return false
}

// hasStar reports whether the SQL selects columns that it does not name.
func (w words) hasStar() bool {
	for i, word := range w {
		beginsItem := slices.Contains([]string{".", ",", "select", "distinct", "all", "returning"}, w.at(i-1))
		endsItem := w.at(i+1) == "," || w.at(i+1) == "from" // as after DISTINCT ON (id)
		if word == "table" || word == "*" && (beginsItem || endsItem) {
			return true
		}
	}
	return false
}

// hasQualifiedStar reports whether the SQL has the likes of t.*.
func (w words) hasQualifiedStar() bool {
	for i, word := range w {
		if word == "*" && w.at(i-1) == "." {
			return true
		}
	}
	return false
}
