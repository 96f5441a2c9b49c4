package analyse

import (
	"slices"
	"strconv"
)

// A query's tree has columns in place of its stars, and in place of numbers such as that in ORDER BY 2.
// This file finds both in its words. It may find too many, which at worst pins an order needlessly.

// A star stands for columns that some SQL does not name. TABLE t has one too.
type star struct {
	qualifier string // the word before its dot, if it has one
	statement words  // with no qualifier, the words in its parentheses, apart from any subqueries
	isInRow   bool   // its columns may be the fields of a row, as in ROW(t.*)
	ordinals  []int  // the numbers that may refer to its statement's columns, as in ORDER BY 2
}

// stars returns those of w, except in a plain EXISTS (SELECT * …), which does not look at the columns.
func (w words) stars() (stars []star) {
	// A long union has many stars in one pair of parentheses, so these are kept by the index of the (.
	ordinals := map[int][]int{}
	hasBareStar := map[int]bool{}
	for i := range w {
		if !w.isStar(i) || w.isWholeRow(i) {
			continue
		}
		opening := w.opening(i)
		if _, isKnown := ordinals[opening]; !isKnown {
			ordinals[opening] = w.ordinalsAround(opening)
		}
		if w.at(i-1) == "." {
			stars = append(stars, star{qualifier: w.at(i - 2), isInRow: !w.opensStatement(opening), ordinals: ordinals[opening]})
			continue
		}
		if hasBareStar[opening] {
			continue
		}
		hasBareStar[opening] = true
		statement := w[opening+1 : w.closing(opening)].withoutSubqueries()
		comparesColumns := statement.hasSetOperation() || statement.has("by") || statement.has("distinct")
		if w.at(opening-1) != "exists" || comparesColumns {
			stars = append(stars, star{statement: statement, ordinals: ordinals[opening]})
		}
	}
	return stars
}

func (w words) isStar(i int) bool {
	switch w[i] {
	case "*":
		beginsItem := w.isAny(i-1, ". , select distinct all returning")
		endsItem := w.at(i-1) == ")" && w.isAny(i+1, ", from into ) ;") // as after DISTINCT ON (id)
		return beginsItem || endsItem
	case "table":
		return !w.isAny(i-1, ". as")
	default:
		return false
	}
}

// isWholeRow reports whether the star at an index is one value, as in json_agg(t.*).
// As an item of a list it is expanded, even in parentheses, as in SELECT (t.*).
func (w words) isWholeRow(i int) bool {
	isAloneInParentheses := w.at(i-3) == "(" && w.at(i-1) == "." && w.at(i+1) == ")"
	mayBeItem := w.isAny(i-4, "select distinct all returning values row , ( )") // the ) is that of DISTINCT ON (id)
	return isAloneInParentheses && !mayBeItem
}

// opensStatement reports whether the ( at an index surely has a statement in it. The whole text opens at -1.
func (w words) opensStatement(i int) bool {
	return i < 0 || w.isAny(i+1, "select with") || w.isAny(i-1, "as materialized")
}

// ordinalsAround returns the [words.ordinals] of the statement that the ( at an index opens or is in.
// They can be outside its parentheses, as in (SELECT * FROM t) ORDER BY 2.
func (w words) ordinalsAround(opening int) []int {
	closing := w.closing(opening)
	own := w[opening+1 : closing].withoutSubqueries().ordinals()
	goesOn := !w.opensStatement(opening) || w.isAny(closing+1, ") order union intersect except")
	if opening < 0 || !goesOn {
		return own
	}
	return sortedSet(append(own, w.ordinalsAround(w.opening(opening))...))
}

// ordinals returns the numbers that may stand for a column, in any ORDER BY, GROUP BY or DISTINCT ON.
func (w words) ordinals() (numbers []int) {
	inClause := []bool{false} // for the outside of all parentheses, and then for each that is open
	for i, word := range w {
		last := len(inClause) - 1
		switch {
		case word == "by":
			inClause[last] = true
		case word == "(":
			opensClause := w.at(i-2) == "distinct" && w.at(i-1) == "on"
			inClause = append(inClause, opensClause || inClause[last] && w.beginsKey(i))
		case word == ")" && last > 0:
			inClause = inClause[:last]
		case inClause[last] && w.beginsKey(i) && !w.isAny(i+1, "+ - * /"):
			number, err := strconv.Atoi(word)
			if err == nil && number > 0 {
				numbers = append(numbers, number)
			}
		}
	}
	return sortedSet(numbers)
}

// beginsKey reports whether what rows are sorted or grouped by may begin at an index in such a clause.
func (w words) beginsKey(i int) bool {
	return w.isAny(i-1, "by distinct all , ( rollup cube sets")
}

// covers reports whether s may stand for the columns of the source that has the alias.
func (s star) covers(alias string) bool {
	if s.qualifier == "" {
		return mayHave(s.statement, alias)
	}
	return s.ofExpression() || mayName(s.qualifier, alias)
}

// ofExpression reports whether s stands for the fields of an expression, as in (f(x)).*, which may be any source's row.
func (s star) ofExpression() bool { return s.qualifier == ")" }

// coversVariable reports whether v may be one of the columns of s.
func (s star) coversVariable(v variable) bool {
	isCoveredJoin := func(join *source) bool { return join.kind() == joinEntry && s.covers(join.alias()) }
	hasNoName := v.source.kind() == subqueryEntry && v.source.node.Get("alias") == nil
	mayBeReturned := v.at.writes() && s.qualifier != "" // as by RETURNING old.*
	return s.covers(v.source.alias()) || slices.ContainsFunc(v.at.sources, isCoveredJoin) || hasNoName && s.qualifier == "" || mayBeReturned
}
