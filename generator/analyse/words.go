package analyse

import (
	"slices"
	"strconv"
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

// hasUnqualified reports whether name stands anywhere that it could mean a column, with no table before it.
func (w words) hasUnqualified(name string) bool {
	for i, word := range w {
		isType := w.at(i-1) == ":" && w.at(i-2) == ":"
		if strings.EqualFold(word, name) && w.at(i-1) != "." && w.at(i-1) != "as" && !isType {
			return true
		}
	}
	return false
}

// hasOrdinal reports whether a number may stand for a column, as in ORDER BY 2 or DISTINCT ON (2).
func (w words) hasOrdinal() bool {
	sorts := false
	for i, word := range w {
		sorts = sorts || word == "by" || word == "on" && w.at(i-1) == "distinct"
		_, err := strconv.Atoi(word)
		if sorts && err == nil && slices.Contains([]string{"by", "(", ","}, w.at(i-1)) {
			return true
		}
	}
	return false
}

// A star stands for columns that the SQL does not name. TABLE t has one too.
type star struct {
	qualifier  string // the word before its dot, if it has one
	statement  words  // within the nearest parentheses around it
	isSelected bool   // it is in a statement, and not in a row or among a function's arguments
}

var statementVerbs = []string{"select", "table", "with", "insert", "update", "delete", "merge"}

func (w words) stars() (stars []star) {
	for i, word := range w {
		beginsItem := slices.Contains([]string{".", ",", "select", "distinct", "all", "returning"}, w.at(i-1))
		endsItem := w.at(i+1) == "," || w.at(i+1) == "from" // as after DISTINCT ON (id)
		isStar := word == "table" || word == "*" && (beginsItem || endsItem)
		if !isStar {
			continue
		}
		found := star{statement: w.around(i)}
		found.isSelected = slices.Contains(statementVerbs, found.statement.at(0))
		if w.at(i-1) == "." {
			found.qualifier = w.at(i - 2)
		}
		stars = append(stars, found)
	}
	return stars
}

// around returns the words within the nearest parentheses around an index, or all of them.
func (w words) around(i int) words {
	change := map[string]int{"(": 1, ")": -1}
	start := i
	for depth := 0; start > 0 && depth+change[w[start-1]] <= 0; start-- {
		depth += change[w[start-1]]
	}
	end := i
	for depth := 0; end < len(w) && depth+change[w[end]] >= 0; end++ {
		depth += change[w[end]]
	}
	return w[start:end]
}

// anyCovers reports whether any of the stars covers the source that has the alias.
func anyCovers(stars []star, alias string) bool {
	return slices.ContainsFunc(stars, func(s star) bool { return s.covers(alias) })
}

// ofExpression reports whether s stands for the fields of an expression, as in (f(x)).*, which may be any source's row.
func (s star) ofExpression() bool { return s.qualifier == ")" }

// covers reports whether s may stand for the columns of the source that has the alias.
func (s star) covers(alias string) bool {
	if s.qualifier == "" {
		return s.statement.has(alias)
	}
	return s.ofExpression() || strings.EqualFold(s.qualifier, alias)
}
