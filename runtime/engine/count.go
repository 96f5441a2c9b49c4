package engine

import (
	"context"
	"fmt"
	"strconv"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
)

func (f *Filter) countName() string { return string(f.appendName([]byte{0, 'c'})) }

// countEntry returns the unread entry that every page and order of f shares.
func (c *call) countEntry(f *Filter, name string) cell.Entry {
	used := make([]*column, len(f.terms))
	for i, t := range f.terms {
		used[i] = t.column
	}
	return c.entry(&c.counts, name, c.listPlace(name, f.terms, used))
}

func (f *Filter) fetchCount(ctx context.Context, c *call, query querier, _ []string) ([]string, error) {
	var s statement
	s.sql = fmt.Sprintf(c.SQL.Count, f.sql(&s.params))
	res, err := query(ctx, s)
	if err != nil {
		return nil, err
	}
	return []string{strconv.FormatInt(res.records[0].extras[0], 10)}, nil
}

func (c *call) getCount(ctx context.Context, f *Filter) (int64, error) {
	if c.cached {
		entries := make([]cell.Entry, 1)
		if name := f.countName(); !c.fromLocal(&entries[0], name) {
			entries[0] = c.countEntry(f, name)
		}
		c.db.keeper.Cache.Read(ctx, entries)
		if err := c.settle(ctx, &c.counts, entries, f.fetchCount); err != nil {
			return 0, err
		}
		if n, ok := countOf(&entries[0]); ok {
			return n, nil
		}
	}
	values, err := f.fetchCount(ctx, c, c.direct(&c.counts), nil)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(values[0], 10, 64)
}

func countOf(e *cell.Entry) (int64, bool) {
	n, err := strconv.ParseInt(e.Value, 10, 64)
	return n, e.Found() && err == nil
}

// load takes the page's count from the cache if it can, since counting is the
// slow part, and otherwise leaves the count there for the other pages.
func (p *page) load(ctx context.Context, c *call, query querier, names []string) ([]group, error) {
	if !p.counted {
		return p.fetch(ctx, c, query, names)
	}
	cache := c.db.keeper.Cache
	total := []cell.Entry{c.countEntry(&p.filter, p.filter.countName())}
	cache.Read(ctx, total)
	if !total[0].Found() {
		both := make(chan group, 1)
		err := cache.Resolve(ctx, total, func(ctx context.Context, _ []string) ([]string, error) {
			g, err := p.query(ctx, c, query, true)
			both <- g
			return []string{strconv.FormatInt(g.count, 10)}, err
		})
		if err != nil || len(both) > 0 && total[0].Found() {
			return collectOne(both, err)
		}
	}
	if n, ok := countOf(&total[0]); ok {
		g, err := p.query(ctx, c, query, false)
		// The count is of the page's moment if no write has removed it meanwhile.
		token := total[0].Token()
		total[0].State = cell.Unread
		if cache.Read(ctx, total); err != nil || total[0].State == cell.Hit && total[0].Token() == token {
			g.count = n
			return []group{g}, err
		}
	}
	return p.fetch(ctx, c, query, names)
}

func collectOne(loaded <-chan group, err error) ([]group, error) {
	if err != nil {
		return nil, err
	}
	return []group{<-loaded}, nil
}
