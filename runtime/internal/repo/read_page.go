package repo

import (
	"context"
	"strconv"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

var pageKind = entryKind{needsPlan: true, statsIn: func(s *runtime.TableStats) *runtime.ReadStats { return &s.Lists }}

// A pageSource is the [entrySource] of one list.
type pageSource struct{ *model.Page }

func (pageSource) kind() *entryKind { return &pageKind }

func (p pageSource) place(t *Table, name string) cache.Place {
	return t.keys.PlaceOfList(name, t.Seeds(p.Conditions, p.Used))
}

func (p pageSource) columns() []*model.Column { return p.Used }

func (p pageSource) fetch(ctx context.Context, c *Read, run runner, _ []string) ([]List, error) {
	list, err := p.query(ctx, c, run, p.Counted)
	return []List{list}, err
}

func (p pageSource) query(ctx context.Context, c *Read, run runner, counted bool) (list List, err error) {
	records, err := run(ctx, statement.Page(c.t.Model(), p.Page, counted))
	for _, r := range records {
		if counted {
			list.Count = r.Extras[1]
			if r.Extras[0] == 0 { // the record of an empty page has only the count
				break
			}
		}
		list.Rows = append(list.Rows, r.Row)
	}
	list.More = len(list.Rows) > p.Size
	if list.More {
		list.Rows = list.Rows[:p.Size]
	}
	return list, err
}

func (p pageSource) load(ctx context.Context, c *Read, run runner, _ []string) ([]cache.LoadedValue, error) {
	run = c.narrowed(run, p.Used)
	list, ok, err := p.shareCount(ctx, c, run)
	if err == nil && !ok {
		list, err = p.query(ctx, c, run, p.Counted)
	}
	return []cache.LoadedValue{{Value: list.encode(c.t.Key, p.Used)}}, err
}

// shareCount returns the page with its count from the cache, since counting is the
// slow part, or else leaves the count there for the other pages. It reports false
// if it could do neither.
func (p pageSource) shareCount(ctx context.Context, c *Read, run runner) (list List, ok bool, err error) {
	if !p.Counted {
		return list, false, nil
	}
	counts := c.readerOf(countSource{&p.Filter})
	entries := []cache.Entry{{Name: countSource{&p.Filter}.name()}}
	count := &entries[0]
	counts.locate(count, nil, "")
	counts.claimFirstReads(entries)
	c.DB.Backend.Cache.ReadEntries(ctx, entries)

	loaded := make(chan List, 1) // gets the page, if this call loads the count
	if !count.Found() {
		err = c.DB.Backend.Cache.Resolve(cache.WhileWanted(ctx), entries, func(ctx context.Context, _ []string) ([]cache.LoadedValue, error) {
			list, err := p.query(ctx, c, run, true)
			loaded <- list
			return loadedCount(list.Count), err
		})
	}
	if err != nil || !count.Found() {
		return list, false, err
	}
	counts.noteInHistory(count)
	if len(loaded) > 0 {
		return <-loaded, true, nil
	}

	list, err = p.query(ctx, c, run, false)
	if err != nil {
		return list, false, err
	}
	list.Count, err = strconv.ParseInt(count.Value, 10, 64)
	if err != nil {
		return list, false, err
	}
	// The count is of the page's moment if no write has removed it meanwhile.
	return list, c.DB.Backend.Cache.Holds(ctx, *count), nil
}

// Page returns the rows of p.
func (c *Read) Page(ctx context.Context, p *model.Page) (List, error) {
	r := c.readerOf(pageSource{p})
	name := p.Name()
	r.skipUnlessPaying(name)
	defer r.settleCredit()
	found, err := c.lists(ctx, pageSource{p}, []string{name})
	if err != nil {
		return List{}, err
	}
	return found[0], nil
}

// All yields every live row that matches f, in the order of the key. It leaves the
// cache alone, which one pass over a table would only churn. It holds no connection
// while yield runs, unless the table has no key to resume from.
func (c *Read) All(ctx context.Context, f model.Filter, yield func(row string) bool) error {
	if err := c.t.Invalid(f.Errs...); err != nil {
		return err
	}
	c.noteMiss(&wholeTable)
	c.RestrictToTenant(c.t.Model(), &f)
	p := pageSource{&model.Page{Filter: f, Size: runtime.MaxPageSize, Used: c.t.Key}}
	if c.t.Key == nil {
		return c.Stream(ctx, statement.All(c.t.Model(), p.Page), func(r Record) (more bool) {
			_ = c.DB.holdingConn(func() error { // it returns only this function's error
				more = yield(r.Row)
				return nil
			})
			return more
		})
	}
	for _, column := range c.t.Key {
		p.Order = append(p.Order, model.Sort{Column: column})
	}
	for {
		list, err := p.query(ctx, c, c.Query, false)
		if err != nil {
			return err
		}
		for _, row := range list.Rows {
			if !yield(row) {
				return nil
			}
		}
		if !list.More {
			return nil
		}
		p.After = p.Position(list.Rows[len(list.Rows)-1])
	}
}
