package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// A group is the rows of one list at one moment.
type group struct {
	rows  []string
	count int64 // of all the rows that match, if it was asked for
	more  bool  // there are rows after these
}

// A source is a family of lists: a page, or the values of a lookup.
type source interface {
	place(t *table, name string) keys.Place
	// columns returns those that decide a list's members and their order.
	columns() []*column
	fetch(ctx context.Context, c *call, query querier, names []string) ([]group, error)
	// load is fetch for lists that are about to be stored.
	load(ctx context.Context, c *call, query querier, names []string) ([]group, error)
}

// getLists returns the lists called names. The cache holds their ids, and their
// rows apart. Each id bears a digest of the columns that made it a member, so a
// row that has since left the list is noticed, in whatever order the two were read.
func (c *call) getLists(ctx context.Context, k *kind, from source, names []string) ([]group, error) {
	hints, entries := c.readLists(ctx, k, from, names)
	lists, ahead := entries[:len(names)], entries[len(names):]
	if err := c.settle(ctx, k, lists, fetchLists(k, from)); err != nil {
		return nil, err
	}
	rows := c.members(lists, hints, ahead)
	if err := c.getRows(ctx, rows); err != nil {
		return nil, err
	}

	groups := make([]group, len(names))
	var failed []int
	for i, h := range hints {
		ok := h != nil
		if ok {
			groups[i], ok = h.assemble(rows[:len(h.members)], from.columns())
			rows = rows[len(h.members):]
		}
		if !ok {
			failed = append(failed, i)
		}
	}
	return groups, c.refetch(ctx, k, from, names, groups, failed)
}

// readLists reads the lists and, in the same round trip, the rows that they had
// last time. It returns the hints for those, and the entries of lists and rows.
func (c *call) readLists(ctx context.Context, k *kind, from source, names []string) ([]*hint, []cell.Entry) {
	hints, size := make([]*hint, len(names)), len(names)
	for i, name := range names {
		if h, ok := c.hints.GetIfPresent(name); ok {
			hints[i], size = h, size+len(h.members)
		} else {
			hints[i] = &hint{place: from.place(c.table, name)}
		}
	}
	entries := make([]cell.Entry, len(names), size)
	for i, h := range hints {
		if !c.fromLocal(&entries[i], names[i]) {
			entries[i] = c.entry(k, names[i], h.place)
		}
		entries = c.appendRows(entries, h)
	}
	c.db.keeper.Cache.Read(ctx, entries)
	return hints, entries
}

func (c *call) appendRows(entries []cell.Entry, h *hint) []cell.Entry {
	for i := range h.members {
		m := &h.members[i]
		entries = append(entries, cell.Entry{})
		if e := &entries[len(entries)-1]; !c.fromLocal(e, m.id) {
			*e = c.entry(&c.rows, m.id, m.place)
		}
	}
	return entries
}

// members brings hints up to date with lists, making nil those that the cache
// cannot give, and returns the entries of their rows. ahead has the entries for
// the hints as they were.
func (c *call) members(lists []cell.Entry, hints []*hint, ahead []cell.Entry) (rows []cell.Entry) {
	for i, h := range hints {
		list, read := &lists[i], ahead[:len(h.members):len(h.members)]
		ahead = ahead[len(read):]
		switch {
		case !list.Found():
			hints[i] = nil
		case list.Value == h.value && rows == nil:
			rows = read
		case list.Value == h.value:
			rows = append(rows, read...)
		default:
			if hints[i] = c.parseList(list.Value, h.place); hints[i] != nil {
				c.hints.Set(list.Name, hints[i])
				rows = c.appendRows(rows, hints[i])
			}
		}
	}
	return rows
}

// refetch gets the groups at the failed positions from PostgreSQL.
func (c *call) refetch(ctx context.Context, k *kind, from source, names []string, groups []group, failed []int) error {
	if failed == nil {
		return nil
	}
	again := make([]string, len(failed))
	for i, at := range failed {
		again[i] = names[at]
	}
	fresh, err := from.fetch(ctx, c, c.direct(k), again)
	for i, g := range fresh {
		groups[failed[i]] = g
	}
	return err
}

func fetchLists(k *kind, from source) fetcher {
	return func(ctx context.Context, c *call, query querier, names []string) ([]string, error) {
		groups, err := from.load(ctx, c, query, names)
		values := make([]string, len(groups))
		for i, g := range groups {
			// A unique value that no row has is a null marker, with its short life.
			if len(g.rows) > 0 || k != &c.uniques {
				values[i] = c.encodeList(g, from.columns())
			}
		}
		return values, err
	}
}

func (l *Lookup) columns() []*column { return l.used }

func (l *Lookup) place(t *table, name string) keys.Place {
	id := strings.TrimPrefix(name, l.prefix)
	if l.exact {
		return t.keys.Unique(keyColumns(l.used), keyTexts(nil, l.used, id))
	}
	var terms []term
	for i, f := range split(make([]codec.Field, 0, len(l.parts)), id) {
		if !l.parts[i].lower {
			terms = append(terms, term{l.parts[i].column, Eq, f.Data})
		}
	}
	return t.listPlace(name, terms, l.used)
}

func (l *Lookup) fetch(ctx context.Context, c *call, query querier, names []string) ([]group, error) {
	ids := slices.Clone(names)
	for i := range ids {
		ids[i] = strings.TrimPrefix(ids[i], l.prefix)
	}
	return c.fetchGroups(ctx, query, l, ids)
}

func (l *Lookup) load(ctx context.Context, c *call, query querier, names []string) ([]group, error) {
	return l.fetch(ctx, c, query, names)
}
