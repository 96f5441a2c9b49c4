package engine

import (
	"context"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
)

// into returns the function that decodes a write's row. It runs before COMMIT, so
// that a call which returns an error has not written.
func (t *Table[R, K]) into(row *R) func([]record) error {
	return func(records []record) (err error) {
		if err = records[0].err; err == nil {
			*row, err = t.decode(records[0].row)
		}
		return err
	}
}

func discard([]record) error { return nil }

func (u update) with(options []runtime.RowOption) update {
	var row settings.Row
	for _, option := range options {
		option(&row)
	}
	u.version, u.noWait = row.Version, row.NoWait
	return u
}

// Add inserts a row.
func (t *Table[R, K]) Add(ctx context.Context, s *Session, v Values) (row R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "Add", "", &err)
	err = c.insert(ctx, []Values{v}, t.into(&row))
	return row, err
}

// AddMany inserts all of the rows or none.
func (t *Table[R, K]) AddMany(ctx context.Context, s *Session, adds []Values) (_ []R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "AddMany", "", &err)
	rows := make([]R, len(adds))
	err = c.insert(ctx, adds, func(records []record) error {
		for i := range records {
			if err := t.into(&rows[i])(records[i:]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// Upsert edits the row that has v's values for l, or else adds one.
func (t *Table[R, K]) Upsert(ctx context.Context, s *Session, l *Lookup, v Values) (row R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "UpsertBy", l.Name, &err)
	err = c.upsert(ctx, l, v, t.into(&row))
	return row, err
}

// Edit writes v to a live row.
func (t *Table[R, K]) Edit(ctx context.Context, s *Session, id K, v Values) (row R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "Edit", "", &err)
	err = c.updateOne(ctx, idOf(t.encodeID, id), update{Values: v}, t.into(&row))
	return row, err
}

// Remove deletes a live row, softly if the table has a column for that.
func (t *Table[R, K]) Remove(ctx context.Context, s *Session, id K, options []runtime.RowOption) (err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "Remove", "", &err)
	return c.updateOne(ctx, idOf(t.encodeID, id), c.removal().with(options), discard)
}

// RemoveMany removes the live rows among ids, and returns how many there were.
func (t *Table[R, K]) RemoveMany(ctx context.Context, s *Session, ids []K) (_ int64, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "RemoveMany", "", &err)
	wanted := slices.DeleteFunc(idsOf(t.encodeID, ids...), func(id string) bool { return !c.ByID.admits(id) })
	if len(wanted) == 0 {
		return 0, nil
	}
	u := c.removal()
	u.match = func(p *params) string { return p.matchAny(c.ByID.parts, wanted) }
	var removed []record
	err = c.mutate(ctx, func(w *writer) (err error) {
		removed, err = w.update(ctx, u)
		return err
	})
	if err != nil {
		return 0, err
	}
	return int64(len(removed)), nil
}

// Restore brings back a soft-deleted row.
func (t *Table[R, K]) Restore(ctx context.Context, s *Session, id K) (row R, err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "Restore", "", &err)
	err = c.updateOne(ctx, idOf(t.encodeID, id), update{rows: deletedRows, deletedAt: c.deleted.liveValue()}, t.into(&row))
	return row, err
}

// Purge deletes a row for good, whether or not it is soft-deleted.
func (t *Table[R, K]) Purge(ctx context.Context, s *Session, id K) (err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "Purge", "", &err)
	return c.updateOne(ctx, idOf(t.encodeID, id), update{rows: anyRows, delete: true}, discard)
}

// Flush invalidates all that is cached of the table, as a write to every row would.
func (t *Table[R, K]) Flush(ctx context.Context, s *Session) (err error) {
	c := s.begin(ctx, t.layout)
	defer c.end(ctx, "Flush", "", &err)
	return c.flush(ctx)
}
