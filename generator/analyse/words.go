package analyse

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/queryfile"
)

// words are the names, keywords and symbols of some SQL. They tell what its tree no longer does,
// such as whether it has a star. PostgreSQL looks up the names again each time that it plans that SQL.
type words []string

// A sqlText is what matters of the text that a level is in. A view has no text, since PostgreSQL stores its tree.
type sqlText struct {
	exists     bool
	hasNatural bool
	stars      []star
	ordinals   []int
	parameters []string // the function's parameters that the text names with no qualifier
}

func textOf(sql string, parameters []string) sqlText {
	w := words(queryfile.Words(sql))
	isUnused := func(name string) bool { return !w.hasUnqualified(name) }
	return sqlText{
		exists:     sql != "",
		hasNatural: w.has("natural"),
		stars:      w.stars(),
		ordinals:   w.ordinals(),
		parameters: slices.DeleteFunc(slices.Clone(parameters), isUnused),
	}
}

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

// longestName is the size in bytes to which PostgreSQL cuts a word.
const longestName = 63

// mayName reports whether a word may stand for the name.
func mayName(word, name string) bool {
	word = strings.TrimPrefix(word, `"`)
	return strings.EqualFold(word, name) || len(word) > longestName
}

// hasUnqualified reports whether name stands anywhere that it could mean a column, with no table before it.
func (w words) hasUnqualified(name string) bool {
	for i, word := range w {
		isType := w.at(i-1) == ":" && w.at(i-2) == ":"
		if mayName(word, name) && !w.isAny(i-1, ". as") && !isType {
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
