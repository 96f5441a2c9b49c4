package engine

import (
	"cmp"
	"context"
	"iter"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/internal/store"
)

func (t *Table[R, K]) startRead(ctx context.Context, s *Session) *repo.Read {
	return s.db.tables[t.index].StartRead(ctx, s.inner)
}

// GetByID returns the live row that has id. It looks in the local tier before it begins a call,
// so that a hit there allocates nothing.
func (t *Table[R, K]) GetByID(ctx context.Context, s *Session, id K) (none R, _ error) {
	k := takeKey(s)
	t.encodeID(k, id)
	var found *store.Copy
	if k.complete() {
		found = s.db.tables[t.index].LocalCopy(ctx, s.inner, k.data)
	}
	if found == nil {
		return t.getByID(ctx, s, k)
	}
	spareKeys.Put(k)
	if !s.inner.Owns(t.model, found.Value) {
		return none, runtime.ErrNotFound
	}
	return t.fromCopy(found)
}

// fromCopy decodes a copy only once, if the table's rows can be cloned.
func (t *Table[R, K]) fromCopy(c *store.Copy) (R, error) {
	if kept, ok := c.Decoded.Load().(*R); ok {
		return t.clone(kept), nil
	}
	row, err := t.decodeFound(c.Value, nil)
	if err != nil || t.clone == nil {
		return row, err
	}
	kept := new(row)
	c.Decoded.Store(kept)
	return t.clone(kept), nil
}

// getByID is GetByID by the path that all reads share. It gives k back to spareKeys.
func (t *Table[R, K]) getByID(ctx context.Context, s *Session, k *Key) (none R, err error) {
	c := t.startRead(ctx, s)
	defer c.End(ctx, "GetBy", "ID", &err)
	id, err := k.id(t.model)
	spareKeys.Put(k)
	if err != nil {
		return none, err
	}
	return t.decodeFound(c.Row(ctx, id))
}

// decodeFound decodes the result of a call for one row. Empty data means that there is no such row.
func (t *Table[R, K]) decodeFound(data string, err error) (row R, _ error) {
	if err != nil || data == "" {
		return row, cmp.Or(err, runtime.ErrNotFound)
	}
	return t.decode(data)
}

// GetByIDs returns the live rows that have ids, in that order.
func (t *Table[R, K]) GetByIDs(ctx context.Context, s *Session, ids []K) (_ []R, err error) {
	c := t.startRead(ctx, s)
	defer c.End(ctx, "GetBy", "IDs", &err)
	encoded, err := idsOf(s, t.model, t.encodeID, ids)
	if err != nil {
		return nil, err
	}
	found, err := c.Find(ctx, t.model.ByID, encoded)
	if err != nil {
		return nil, err
	}
	rows := make([]string, 0, len(found))
	for _, list := range found {
		rows = append(rows, list.Rows...)
	}
	return t.decodeAll(rows)
}

// GetBy returns the live row that has the values of a unique key.
func (t *Table[R, K]) GetBy(ctx context.Context, s *Session, l *Lookup, k Key) (none R, err error) {
	c := t.startRead(ctx, s)
	defer c.End(ctx, "GetBy", l.Name, &err)
	id, err := k.id(t.model)
	if err != nil {
		return none, err
	}
	found, err := c.Find(ctx, l, []string{id})
	if err != nil {
		return none, err
	}
	if len(found[0].Rows) == 0 {
		return none, runtime.ErrNotFound
	}
	return t.decode(found[0].Rows[0])
}

// List returns one page.
func (t *Table[R, K]) List(ctx context.Context, s *Session, q PageRequest) (out runtime.Page[R], err error) {
	c := t.startRead(ctx, s)
	defer c.End(ctx, "List", "", &err)
	c.RestrictToTenant(t.model, &q.Filter)
	p, err := t.model.NewPage(q)
	if err != nil {
		return out, err
	}
	list, err := c.Page(ctx, p)
	if err != nil {
		return out, err
	}
	rows, err := t.decodeAll(list.Rows)
	if err != nil {
		return out, err
	}
	out = runtime.Page[R]{Rows: rows, Page: p.Number, PageSize: p.Size, TotalCount: -1, TotalPages: -1}
	if p.Counted {
		out.TotalCount = list.Count
		out.TotalPages = (list.Count + int64(p.Size) - 1) / int64(p.Size)
	}
	if list.More && t.model.Key != nil {
		out.Next = p.Cursor(t.model, p.Position(list.Rows[len(rows)-1]))
	}
	return out, nil
}

// Count returns how many live rows match f.
func (t *Table[R, K]) Count(ctx context.Context, s *Session, f Filter) (_ int64, err error) {
	c := t.startRead(ctx, s)
	defer c.End(ctx, "Count", "", &err)
	return c.Count(ctx, &f)
}

// All yields every live row that matches f, in the order of the key, and then any error.
func (t *Table[R, K]) All(ctx context.Context, s *Session, f Filter) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		c := t.startRead(ctx, s)
		var decodeErr error
		err := c.All(ctx, f, func(data string) bool {
			var row R
			row, decodeErr = t.decode(data)
			return decodeErr == nil && yield(row, nil)
		})
		err = cmp.Or(decodeErr, err)
		c.End(ctx, "All", "", &err)
		if err != nil {
			yield(*new(R), err)
		}
	}
}
