package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// A Query asks for one page.
type Query struct {
	Filter Filter
	// Order has columns' names, each after a minus sign if it is descending.
	Order          []string
	Page, PageSize int
	After          string
	SkipCount      bool
}

// Order returns order as a [Query] has it.
func Order[O ~string](order []O) []string {
	names := make([]string, len(order))
	for i, o := range order {
		names[i] = string(o)
	}
	return names
}

// A page is a Query that has been checked.
type page struct {
	filter       Filter
	order        []sort // ends with the key
	number, size int    // number is 0 after a cursor
	after        string // the order's columns of the row before the page, if any
	counted      bool
	used         []*column
}

func (l *layout) newPage(q Query) (*page, error) {
	p := &page{filter: q.Filter, number: cmp.Or(q.Page, 1), size: cmp.Or(q.PageSize, runtime.DefaultPageSize), counted: !q.SkipCount}
	errs := q.Filter.errs
	fail := func(field, rule, message string) {
		errs = append(errs, runtime.FieldError{Field: field, Rule: rule, Message: message})
	}
	if p.size < 1 {
		fail("page_size", "min", "must be at least 1")
	} else if p.size > runtime.MaxPageSize {
		fail("page_size", "max", fmt.Sprint("must be at most ", runtime.MaxPageSize))
	}
	if p.number < 1 {
		fail("page", "min", "must be at least 1")
	} else if p.number > math.MaxInt32 {
		fail("page", "max", fmt.Sprint("must be at most ", math.MaxInt32))
	}
	if unknown, ok := p.sortBy(l, q.Order); !ok {
		fail("order", "one_of", fmt.Sprintf("cannot be %q, which is no sort of this table", unknown))
	} else if q.After != "" && q.Page != 0 {
		fail("after", "type", "cannot be given together with page")
	} else if q.After != "" {
		p.number = 0
		if p.after, ok = l.parseCursor(q.After, p.order); !ok {
			fail("after", "type", "is not the next of a page of this table in this order")
		}
	}
	p.used = make([]*column, 0, len(p.order)+len(p.filter.terms))
	for _, s := range p.order {
		p.used = append(p.used, s.column)
	}
	for _, t := range p.filter.terms {
		p.used = append(p.used, t.column)
	}
	return p, invalid(l.Name, errs...)
}

func (p *page) sortBy(l *layout, names []string) (unknown string, ok bool) {
	p.order = make([]sort, 0, max(len(names), len(l.order))+len(l.key))
	add := func(s sort) {
		if !slices.ContainsFunc(p.order, func(earlier sort) bool { return earlier.column == s.column }) {
			p.order = append(p.order, s)
		}
	}
	for _, name := range names {
		s, ok := l.orders[name]
		if !ok || !s.is(Sortable) && !slices.Contains(l.order, s) {
			return name, false
		}
		add(s)
	}
	if len(names) == 0 {
		p.order = append(p.order, l.order...)
	}
	for _, c := range l.key {
		add(sort{c, false})
	}
	return "", true
}

func (p *page) name() string {
	var stack [128]byte
	name := appendOrder(p.filter.appendName(append(stack[:0], 0, 'p')), p.order)
	name = binary.AppendUvarint(binary.AppendUvarint(name, uint64(p.number)), uint64(p.size))
	return string(append(strconv.AppendBool(name, p.counted), p.after...))
}

func appendOrder(name []byte, order []sort) []byte {
	for _, s := range order {
		name = appendWords(name, s.name, s.direction())
	}
	return append(name, 0)
}

func (s sort) direction() string {
	if s.desc {
		return " DESC"
	}
	return ""
}

func (c *call) getPage(ctx context.Context, p *page) (g group, err error) {
	var groups []group
	if c.cached {
		groups, err = c.getLists(ctx, &c.lists, p, []string{p.name()})
	} else {
		groups, err = p.fetch(ctx, c, c.direct(nil), nil)
	}
	if err != nil {
		return group{}, err
	}
	return groups[0], nil
}

func (p *page) columns() []*column { return p.used }

func (p *page) place(t *table, name string) keys.Place {
	return t.listPlace(name, p.filter.terms, p.used)
}

func (p *page) fetch(ctx context.Context, c *call, query querier, _ []string) ([]group, error) {
	g, err := p.query(ctx, c, query, p.counted)
	return []group{g}, err
}

// withCountSQL gives a page and its count one snapshot. An empty page leaves one
// row, whose marker is NULL.
const withCountSQL = `SELECT page.*, total.* FROM (%s) AS total LEFT JOIN (SELECT *, 1 FROM (%s) AS rows) AS page ON true`

func (p *page) query(ctx context.Context, c *call, query querier, counted bool) (g group, err error) {
	s := statement{columns: c.columns}
	filter := p.filter.sql(&s.params)
	// The limit is in the text so that a prepared statement's plan can count on it.
	s.sql = c.listSQL(p, filter, &s.params) + " LIMIT " + strconv.Itoa(p.size+1)
	if p.number > 1 {
		s.sql += " OFFSET " + s.text(strconv.FormatInt(int64(p.number-1)*int64(p.size), 10)) + "::bigint"
	}
	if counted {
		s.sql = fmt.Sprintf(withCountSQL, fmt.Sprintf(c.SQL.Count, filter), s.sql)
	}
	res, err := query(ctx, s)
	if err != nil {
		return g, err
	}
	for _, r := range res.records {
		if counted {
			if g.count = r.extras[1]; r.extras[0] == 0 {
				break
			}
		}
		g.rows = append(g.rows, r.row)
	}
	if g.more = len(g.rows) > p.size; g.more {
		g.rows = g.rows[:p.size]
	}
	return g, nil
}

// listSQL returns the query for p's rows and all that follow them.
func (l *layout) listSQL(p *page, filter string, args *params) string {
	if p.after != "" {
		filter = and(filter, following(p.order, p.after, args))
	}
	var order []string
	for _, s := range p.order {
		order = append(order, s.sql()+s.direction())
	}
	if l.key == nil && !l.View {
		order = append(order, "t.tableoid", "t.ctid") // so that pages do not overlap
	}
	if order == nil {
		return fmt.Sprintf(l.SQL.List, filter)
	}
	return fmt.Sprintf(l.SQL.List, filter) + " ORDER BY " + strings.Join(order, ", ")
}
