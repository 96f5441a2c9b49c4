package analyse

import (
	"slices"
	"strconv"
	"strings"
)

// A star stands for columns that some SQL does not name. TABLE t has one too.
type star struct {
	qualifier  string // the word before its dot, if it has one
	statement  words  // within the nearest parentheses around it, apart from any subqueries
	isSelected bool   // its columns are outputs, of a statement other than that of an EXISTS
	isInRow    bool   // its columns are fields, as in ROW(t.*)
	// ordinal is the highest number by which its statement refers to a column, as in ORDER BY 2.
	ordinal int
}

func (w words) stars() (stars []star) {
	byOpening := map[int]star{} // since a long union has many stars in one pair of parentheses
	for i := range w {
		if !w.isStar(i) {
			continue
		}
		opening := w.opening(i)
		s, isKnown := byOpening[opening]
		if !isKnown {
			s = w.starWithin(opening)
			byOpening[opening] = s
		}
		if w.at(i-1) == "." {
			s.qualifier = w.at(i - 2)
		}
		stars = append(stars, s)
	}
	return stars
}

func (w words) isStar(i int) bool {
	switch w[i] {
	case "*":
		beginsItem := w.isAny(i-1, ". , select distinct all returning")
		endsItem := w.isAny(i+1, ", from") // as after DISTINCT ON (id)
		return beginsItem || endsItem
	case "table":
		return !w.isAny(i-1, ". as")
	default:
		return false
	}
}

// starWithin returns any star that has no qualifier, and whose nearest ( is at an index.
func (w words) starWithin(opening int) star {
	closing := w.closing(opening)
	around := w[opening+1 : closing]
	outermost := around.without(func(words, int) bool { return true })
	isStatement := outermost.has("select") || outermost.has("returning") || outermost.has("table")
	s := star{
		statement:  around.without(opensSubquery),
		isSelected: isStatement && w.at(opening-1) != "exists",
		isInRow:    !isStatement && (w.at(opening-1) == "row" || outermost.has(",")),
		ordinal:    around.highestOrdinal(),
	}
	if w.at(closing+1) == "order" { // as in (SELECT * FROM t) ORDER BY 2
		s.ordinal = max(s.ordinal, w[closing+1:w.closing(closing)].highestOrdinal())
	}
	return s
}

func opensSubquery(w words, opening int) bool {
	return w.isAny(opening+1, "select table with insert update delete merge")
}

// highestOrdinal returns that of a statement's own ORDER BY, GROUP BY and DISTINCT ON, or 0.
func (w words) highestOrdinal() (highest int) {
	own := w.without(func(w words, opening int) bool {
		return opensSubquery(w, opening) || !w.isAny(opening-1, "by on , ( rollup cube sets")
	})
	end := 0 // of the list of such a clause, or beyond
	for i, word := range own {
		if word == "by" {
			end = len(own)
		} else if word == "on" && own.at(i-1) == "distinct" {
			end = own.closing(i + 1)
		}
		number, err := strconv.Atoi(word)
		if err == nil && i < end && own.isAny(i-1, "by , (") {
			highest = max(highest, number)
		}
	}
	return highest
}

// covers reports whether s may stand for the columns of the source that has the alias.
func (s star) covers(alias string) bool {
	if s.qualifier == "" {
		return s.statement.has(alias)
	}
	return s.ofExpression() || strings.EqualFold(s.qualifier, alias)
}

// ofExpression reports whether s stands for the fields of an expression, as in (f(x)).*, which may be any source's row.
func (s star) ofExpression() bool { return s.qualifier == ")" }

// coversVariable reports whether v may be one of the columns of s.
func (s star) coversVariable(v variable) bool {
	isCoveredJoin := func(join *source) bool { return join.kind() == joinEntry && s.covers(join.alias()) }
	hasNoName := v.source.kind() == subqueryEntry && v.source.node.Get("alias") == nil
	return s.covers(v.source.alias()) || slices.ContainsFunc(v.at.sources, isCoveredJoin) || hasNoName && s.qualifier == ""
}
