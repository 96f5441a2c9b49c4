package analyse

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/queryfile"
)

// A sqlText is what matters of the text that a level is in. A view has no text, since PostgreSQL stores its tree.
type sqlText struct {
	exists     bool
	hasNatural bool
	hasEscapes bool // in a name, as in U&"\0061"
	stars      []star
	parameters []string // the function's parameters that the text names with no qualifier

	inSubqueries  words // those with no qualifier that are in a subquery
	grouped       words // those with no qualifier that come after a GROUP BY
	parenthesized words // those that are alone in their parentheses
}

func textOf(sql string, parameters []string) sqlText {
	w := words(queryfile.Words(sql))
	isUnused := func(name string) bool { return !w.hasUnqualified(name) }
	text := sqlText{
		exists:       sql != "",
		hasNatural:   w.has("natural"),
		stars:        w.stars(),
		parameters:   slices.DeleteFunc(slices.Clone(parameters), isUnused),
		inSubqueries: w.inSubqueries(),
	}
	hasGrouped := false
	for i, word := range w {
		hasGrouped = hasGrouped || word == "group"
		if hasGrouped && w.isUnqualified(i) {
			text.grouped = append(text.grouped, word)
		}
		if w.at(i-1) == "(" && w.at(i+1) == ")" {
			text.parenthesized = append(text.parenthesized, word)
		}
		if w.at(i-2) == "u" && w.at(i-1) == "&" && strings.HasPrefix(word, `"`) {
			text.hasEscapes = true
		}
	}
	return text
}

// inSubqueries returns the words in subqueries that have no qualifier, and are none themselves.
func (w words) inSubqueries() (found words) {
	end := 0 // of the outermost subquery so far
	for i, word := range w {
		if i >= end && word == "(" && w.mayOpenSubquery(i) {
			end = w.closing(i)
		}
		if i < end && w.isUnqualified(i) && w.at(i+1) != "." {
			found = append(found, word)
		}
	}
	return sortedSet(found)
}

func (w words) mayOpenSubquery(i int) bool {
	for w.at(i) == "(" {
		i++
	}
	return w.isAny(i, "select table values with")
}
