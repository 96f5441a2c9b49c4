package statement

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// Lookup returns the SQL of l, which is fixed. It is given an array for each part,
// and returns the live rows that match, each followed by the position of its
// values in the arrays, from 1.
func Lookup(t *model.Table, l *model.Lookup) string {
	// A join is planned for ten keys, so it would go on reading the whole of a table
	// that was small when it was analysed. A subquery with a limit is planned for one.
	// It needs an index, which a foreign key or a view may not have.
	if slices.Contains(t.Children, l) || t.View {
		return Join(t, l)
	}
	// The planner cannot count the keys in a subquery. If it could, it would make a new
	// plan for each call that has few, which takes longer than to run it.
	keys, matches := lookupParts(t, l, "(SELECT $%d::text[])")
	return fmt.Sprintf("SELECT t.*, k.n\nFROM %s,\nLATERAL (SELECT%sFROM %s AS t WHERE %s LIMIT 1) AS t", keys, t.Select, t.From, matches)
}

func lookupParts(t *model.Table, l *model.Lookup, array string) (keys, matches string) {
	arrays := make([]string, len(l.On))
	for i := range arrays {
		arrays[i] = fmt.Sprintf(array, i+1)
	}
	keys, conditions := unnest(l.On, arrays)
	for i, p := range l.On {
		conditions[i] = equals(p, conditions[i])
	}
	return keys, and(append(conditions, live(t)...)...)
}

// Join returns what [Lookup] means, with no regard to its plan.
func Join(t *model.Table, l *model.Lookup) string {
	keys, matches := lookupParts(t, l, "$%d::text[]")
	sql := fmt.Sprintf("SELECT%s, k.n\nFROM %s\nJOIN %s AS t ON %s", t.Select, keys, t.From, matches)
	if slices.Contains(t.Children, l) {
		order := slices.Clone(t.Order)
		for _, c := range t.Key {
			order = append(order, model.Sort{Column: c})
		}
		sql += orderBy("\n", order)
	}
	return sql
}

// Find returns l's statement for ids.
func Find(t *model.Table, l *model.Lookup, ids []string) Statement {
	s := Statement{SQL: l.SQL, Columns: t.Columns, extras: 1}
	s.arrays(l.On, ids...)
	return s
}

// Count returns the statement that counts the live rows that match f.
func Count(t *model.Table, f *model.Filter) (s Statement) {
	s.SQL = "SELECT count(*) " + s.matching(t, f)
	return s
}

// All returns the statement for p's rows and all that follow them.
func All(t *model.Table, p *model.Page) Statement {
	s := Statement{Columns: t.Columns}
	s.SQL = s.list(t, p, s.matching(t, &p.Filter))
	return s
}

// withCount gives a page and its count one snapshot. Each row is followed by a 1
// and the count. An empty page leaves one row, which has NULL for the 1.
const withCount = `SELECT page.*, total.* FROM (SELECT count(*) %s) AS total LEFT JOIN (SELECT *, 1 FROM (%s) AS rows) AS page ON true`

// Page returns the statement for p's rows and one more, with or without their count.
func Page(t *model.Table, p *model.Page, counted bool) Statement {
	s := Statement{Columns: t.Columns}
	matching := s.matching(t, &p.Filter)
	// The limit is in the text so that a prepared statement's plan can count on it.
	s.SQL = s.list(t, p, matching) + " LIMIT " + strconv.Itoa(p.Size+1)
	if p.Skipped() > 0 {
		s.SQL += " OFFSET " + s.arg(strconv.FormatInt(p.Skipped(), 10)) + "::bigint"
	}
	if counted {
		s.SQL = fmt.Sprintf(withCount, matching, s.SQL)
		s.extras = 2
	}
	return s
}

// matching returns the FROM and WHERE of the live rows that match f.
func (s *Statement) matching(t *model.Table, f *model.Filter) string {
	conditions := live(t)
	for _, c := range f.Conditions {
		sql := column(c.Column) + " " + operator(c)
		switch c.Op {
		case model.IsNull, model.NotNull:
		case model.Like:
			sql += " " + s.arg(c.Operand)
		case model.In:
			sql += " (" + s.arrays([]model.Part{{Column: c.Column}}, c.Operand)[0] + "::" + c.Cast + "[])"
		default:
			sql += " " + s.operand(c.Column, c.Operand)
		}
		conditions = append(conditions, sql)
	}
	return "FROM " + t.From + " AS t WHERE " + and(conditions...)
}

// operator spells c's comparison. The extension intarray has a @> of its own for integer[], which
// its indexes need, and which makes the bare one ambiguous for smallint[].
func operator(c model.Condition) string {
	if c.Op == model.Includes && c.Cast == "smallint[]" {
		return "OPERATOR(pg_catalog.@>)"
	}
	return string(c.Op)
}

func (s *Statement) list(t *model.Table, p *model.Page, matching string) string {
	if p.After != "" {
		matching = and(matching, s.following(p))
	}
	if t.Key == nil && !t.View {
		return "SELECT" + t.Select + matching + orderBy(" ", p.Order, "t.tableoid", "t.ctid") // so that pages do not overlap
	}
	return "SELECT" + t.Select + matching + orderBy(" ", p.Order)
}

func orderBy(space string, order []model.Sort, last ...string) string {
	var sorts []string
	for _, s := range order {
		sorts = append(sorts, column(s.Column)+s.Direction())
	}
	sorts = append(sorts, last...)
	if sorts == nil {
		return ""
	}
	return space + "ORDER BY " + commas(sorts)
}

// following returns the condition that a row comes after p.After. NULL is last
// in an ascending order and first in a descending one. Each column's condition
// begins with a bound, from which an index can start.
func (s *Statement) following(p *model.Page) string {
	fields := model.Split(nil, p.After)
	rest := "false"
	for i, sort := range slices.Backward(p.Order) {
		name := column(sort.Column)
		var notBefore, after string
		switch {
		case fields[i].Null && sort.Desc:
			notBefore = "true"
			after = name + " IS NOT NULL"
		case fields[i].Null:
			notBefore = name + " IS NULL"
			after = "false"
		case sort.Desc:
			value := s.operand(sort.Column, fields[i].Data)
			notBefore = name + " <= " + value
			after = name + " < " + value
		default:
			value := s.operand(sort.Column, fields[i].Data)
			notBefore = name + " >= " + value
			after = name + " > " + value
			if sort.Is(model.Nullable) {
				notBefore = "(" + notBefore + " OR " + name + " IS NULL)"
				after += " OR " + name + " IS NULL"
			}
		}
		rest = notBefore + " AND (" + after + " OR " + rest + ")"
	}
	return rest
}
