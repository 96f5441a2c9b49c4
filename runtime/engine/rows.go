package engine

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
)

// rowEntry returns the entry of a row, from the local tier or unread.
func (c *call) rowEntry(id string) (e cell.Entry) {
	if c.fromLocal(&e, id) {
		return e
	}
	return c.entry(&c.rows, id, c.rowPlace(id))
}

// getRows gives each of entries, whose names are ids, its row as a value: empty
// if there is no such row.
func (c *call) getRows(ctx context.Context, entries []cell.Entry) error {
	if c.cached {
		c.db.keeper.Cache.Read(ctx, entries)
		if err := c.settle(ctx, &c.rows, entries, fetchRows); err != nil {
			return err
		}
	}
	var ids []string
	for i := range entries {
		if !entries[i].Found() {
			ids = append(ids, entries[i].Name)
		}
	}
	if ids == nil {
		return nil
	}
	rows, err := fetchRows(ctx, c, c.direct(&c.rows), ids)
	if err != nil {
		return err
	}
	for i := range entries {
		if e := &entries[i]; !e.Found() {
			e.Value, rows = rows[0], rows[1:]
		}
	}
	return nil
}

func fetchRows(ctx context.Context, c *call, query querier, ids []string) ([]string, error) {
	groups, err := c.fetchGroups(ctx, query, c.ByID, ids)
	rows := make([]string, len(groups))
	for i, g := range groups {
		if len(g.rows) > 0 {
			rows[i] = g.rows[0]
		}
	}
	return rows, err
}

// fetchGroups returns the rows that l finds for each of ids.
func (c *call) fetchGroups(ctx context.Context, query querier, l *Lookup, ids []string) ([]group, error) {
	s := statement{sql: l.SQL, columns: c.columns}
	s.arrays(l.parts, ids)
	res, err := query(ctx, s)
	if err != nil {
		return nil, err
	}
	groups := make([]group, len(ids))
	for _, r := range res.records {
		g := &groups[r.extras[0]-1]
		g.rows = append(g.rows, r.row)
	}
	return groups, nil
}

// find returns the rows that l finds for each of ids, which may repeat.
func (c *call) find(ctx context.Context, l *Lookup, ids []string) ([]group, error) {
	k := c.kindOf(l)
	var wanted []string
	position := make(map[string]int, len(ids)) // in wanted, from 1
	for _, id := range ids {
		if _, seen := position[id]; seen {
			continue
		}
		if position[id] = 0; l.admits(id) {
			wanted = append(wanted, id)
			position[id] = len(wanted)
		} else if c.cached {
			k.filtered.Add(1)
		}
	}
	found, err := c.findDistinct(ctx, l, wanted)
	if err != nil || len(found) == len(ids) {
		return found, err
	}
	groups := make([]group, len(ids))
	for i, id := range ids {
		if at := position[id]; at > 0 {
			groups[i] = found[at-1]
		}
	}
	return groups, nil
}

func (t *table) kindOf(l *Lookup) *kind {
	switch {
	case l == t.ByID:
		return &t.rows
	case l.exact:
		return &t.uniques
	}
	return &t.groups
}

func (c *call) findDistinct(ctx context.Context, l *Lookup, ids []string) ([]group, error) {
	switch {
	case len(ids) == 0:
		return nil, nil
	case !c.cached:
		return c.fetchGroups(ctx, c.direct(nil), l, ids)
	case l != c.ByID:
		names := make([]string, len(ids))
		for i, id := range ids {
			names[i] = l.prefix + id
		}
		return c.getLists(ctx, c.kindOf(l), l, names)
	}
	entries := make([]cell.Entry, len(ids))
	for i, id := range ids {
		entries[i] = c.rowEntry(id)
	}
	err := c.getRows(ctx, entries)
	groups, rows := make([]group, len(ids)), make([]string, len(ids))
	for i := range entries {
		if rows[i] = entries[i].Value; rows[i] != "" {
			groups[i].rows = rows[i : i+1]
		}
	}
	return groups, err
}
