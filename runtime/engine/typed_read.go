package engine

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/local"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// GetByID returns the live row that has id.
func (t *Table[R, K]) GetByID(ctx context.Context, s *Session, id K) (R, error) {
	k := takeKey()
	t.encodeID(k, id)
	if found := s.localRow(ctx, t.layout, k); found != nil {
		spareKeys.Put(k)
		return t.fromCopy(found)
	}
	encoded := k.id()
	spareKeys.Put(k)
	return t.getByID(ctx, s, encoded)
}

// localRow is the way to a local hit that allocates nothing. It leaves any call
// that must be reported or audited to the usual way.
func (s *Session) localRow(ctx context.Context, l *layout, k *Key) *local.Copy {
	t := s.db.tables[l.index]
	if t.tier == nil || s.tx != nil || k.void {
		return nil
	}
	now := task.Now()
	if said := settings.CallOf[runtime.Event](ctx); said.Bypass || s.db.observed(said) || s.db.auditShare > 0 || !t.nearby(s.db.keeper.View(now)) {
		return nil
	}
	found := t.tier.Get(k.data, now)
	if found != nil {
		if t.rows.localHits.Add(1); found.Value == "" {
			t.rows.nullHits.Add(1)
		}
	}
	return found
}

// fromCopy decodes a copy only once, if the table's rows can be cloned.
func (t *Table[R, K]) fromCopy(c *local.Copy) (R, error) {
	if kept, ok := c.Decoded.Load().(*R); ok {
		return t.clone(kept), nil
	}
	row, err := t.one(c.Value)
	if err != nil || t.clone == nil {
		return row, err
	}
	kept := new(row)
	c.Decoded.Store(kept)
	return t.clone(kept), nil
}

func (t *Table[R, K]) getByID(ctx context.Context, s *Session, id string) (row R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "GetBy", "ID", &err)
	if !c.ByID.admits(id) {
		if c.cached {
			c.rows.filtered.Add(1)
		}
		return row, runtime.ErrNotFound
	}
	entries := []cell.Entry{{Name: id}}
	if c.cached {
		entries[0] = c.rowEntry(id)
	}
	if err := c.getRows(ctx, entries); err != nil {
		return row, err
	}
	return t.one(entries[0].Value)
}

func (t *Table[R, K]) one(data string) (row R, err error) {
	if data == "" {
		return row, runtime.ErrNotFound
	}
	return t.decode(data)
}

// GetByIDs returns the live rows that have ids, in that order.
func (t *Table[R, K]) GetByIDs(ctx context.Context, s *Session, ids []K) (_ []R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "GetBy", "IDs", &err)
	groups, err := c.find(ctx, c.ByID, idsOf(t.encodeID, ids...))
	if err != nil {
		return nil, err
	}
	rows := make([]string, 0, len(groups))
	for _, g := range groups {
		rows = append(rows, g.rows...)
	}
	return t.decodeAll(rows)
}

// GetBy returns the live row that has the values of a unique key.
func (t *Table[R, K]) GetBy(ctx context.Context, s *Session, l *Lookup, k Key) (row R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "GetBy", l.Name, &err)
	groups, err := c.find(ctx, l, []string{k.id()})
	if err != nil {
		return row, err
	}
	if len(groups[0].rows) == 0 {
		return row, runtime.ErrNotFound
	}
	return t.decode(groups[0].rows[0])
}

var errNoTx = errors.New("GetForUpdate needs a transaction, or its lock would end with the call; use db.Tx")

// GetForUpdate returns the live row that has id, and locks it.
func (t *Table[R, K]) GetForUpdate(ctx context.Context, s *Session, id K, options []runtime.RowOption) (row R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "GetForUpdate", "", &err)
	if c.tx == nil {
		return row, errNoTx
	}
	err = c.updateOne(ctx, idOf(t.encodeID, id), update{}.with(options), t.into(&row))
	return row, err
}

// List returns one page.
func (t *Table[R, K]) List(ctx context.Context, s *Session, q Query) (out runtime.Page[R], err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "List", "", &err)
	p, err := c.newPage(q)
	if err != nil {
		return out, err
	}
	g, err := c.getPage(ctx, p)
	if err != nil {
		return out, err
	}
	rows, err := t.decodeAll(g.rows)
	if err != nil {
		return out, err
	}
	out = runtime.Page[R]{Rows: rows, Page: p.number, PageSize: p.size, TotalCount: -1, TotalPages: -1}
	if p.counted {
		out.TotalCount, out.TotalPages = g.count, (g.count+int64(p.size)-1)/int64(p.size)
	}
	if g.more && c.key != nil {
		out.Next = c.cursor(p.order, p.position(g.rows[len(g.rows)-1]))
	}
	return out, nil
}

// Count returns how many live rows match f.
func (t *Table[R, K]) Count(ctx context.Context, s *Session, f Filter) (_ int64, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "Count", "", &err)
	if err := invalid(c.Name, f.errs...); err != nil {
		return 0, err
	}
	return c.getCount(ctx, &f)
}

// All yields every live row that matches f, in the order of the key, and then any
// error. It leaves the cache alone, which one pass over a table would only churn.
func (t *Table[R, K]) All(ctx context.Context, s *Session, f Filter) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		c := s.begin(ctx, t.layout)
		c.cached = false
		var stopped bool
		var failed error
		err := c.each(ctx, f, func(data string) bool {
			var row R
			row, failed = t.decode(data)
			stopped = failed != nil || !yield(row, nil)
			return !stopped
		})
		if failed != nil {
			err = failed
		}
		if c.end(ctx, "All", "", &err); err != nil && (failed != nil || !stopped) {
			yield(*new(R), err)
		}
	}
}

// each holds no connection while yield runs, unless the table has no key to resume from.
func (c *call) each(ctx context.Context, f Filter, yield func(row string) bool) error {
	if err := invalid(c.Name, f.errs...); err != nil {
		return err
	}
	p := &page{filter: f, size: runtime.MaxPageSize, used: slices.Clip(c.key)}
	if c.key == nil {
		return c.stream(ctx, p, yield)
	}
	for _, column := range c.key {
		p.order = append(p.order, sort{column, false})
	}
	for {
		g, err := c.getPage(ctx, p)
		if err != nil || slices.ContainsFunc(g.rows, func(row string) bool { return !yield(row) }) || !g.more {
			return err
		}
		p.after = p.position(g.rows[len(g.rows)-1])
	}
}

func (c *call) stream(ctx context.Context, p *page, yield func(row string) bool) error {
	c.went(runtime.SourceDatabase)
	var s statement
	s.sql = c.listSQL(p, p.filter.sql(&s.params), &s.params)
	rows, err := c.send(ctx, s)
	if err != nil {
		return err
	}
	defer rows.Close()
	var buf []byte
	for rows.Next() {
		if r := scan(rows, c.columns, &buf); r.err != nil || !yield(r.row) {
			return r.err
		}
	}
	return rows.Err()
}
