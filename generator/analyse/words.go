package analyse

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/queryfile"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// words are the names, keywords and symbols of some SQL. They tell what its tree no longer does,
// such as whether it has a star. PostgreSQL looks up the names again each time that it plans that SQL.
type words []string

// allWords returns those of the query and of each function that it calls, which parentheses keep apart.
func (a *analysis) allWords(d description) words {
	all := queryfile.Words("(" + d.body + "\n)")
	for f := range a.called {
		all = append(all, queryfile.Words("("+f.Source+"\n)")...)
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

// isAny reports whether the word at an index is one of those that spaces separate in options.
func (w words) isAny(i int, options string) bool {
	return slices.Contains(strings.Fields(options), w.at(i))
}

func (w words) has(keyword string) bool { return slices.Contains(w, keyword) }

func (w words) hasSetOperation() bool { return w.has("union") || w.has("intersect") || w.has("except") }

// mayName reports whether a word may stand for the name. PostgreSQL cuts a long word short.
func mayName(word, name string) bool {
	word = strings.TrimPrefix(word, `"`)
	return strings.EqualFold(word, name) || len(word) > schema.MaxNameLength
}

// mayHave reports whether any of the words may stand for the name.
func mayHave(w words, name string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return mayName(word, name) })
}

// isUnqualified reports whether the word at an index could mean a column, and has no table before it.
func (w words) isUnqualified(i int) bool {
	isType := w.at(i-1) == ":" && w.at(i-2) == ":"
	return w.at(i-1) != "." && w.at(i-1) != "as" && !isType
}

// hasUnqualified reports whether any word that [words.isUnqualified] may stand for the name.
func (w words) hasUnqualified(name string) bool {
	for i, word := range w {
		if mayName(word, name) && w.isUnqualified(i) {
			return true
		}
	}
	return false
}

// opening returns the index of the nearest ( that is open at an index, or -1.
func (w words) opening(i int) int {
	for depth := 0; depth >= 0 && i >= 0; {
		i--
		depth -= nesting(w.at(i))
	}
	return i
}

// closing returns the index of the nearest ) that closes around an index, or the number of words.
func (w words) closing(i int) int {
	for depth := 0; depth >= 0 && i < len(w); {
		i++
		depth += nesting(w.at(i))
	}
	return i
}

// nesting returns by how much a word changes the depth of parentheses.
func nesting(word string) int {
	switch word {
	case "(":
		return 1
	case ")":
		return -1
	default:
		return 0
	}
}

// withoutSubqueries returns w with nothing between the parentheses of its subqueries.
func (w words) withoutSubqueries() (kept words) {
	for i := 0; i < len(w); i++ {
		kept = append(kept, w[i])
		if w[i] == "(" && w.isAny(i+1, "select table with") {
			i = w.closing(i) - 1
		}
	}
	return kept
}
