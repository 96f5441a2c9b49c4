package engine

import (
	"context"
	"errors"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

func (t *Table[R, K]) startWrite(ctx context.Context, s *Session) *repo.Write {
	return repo.StartWrite(ctx, s.inner, s.db.tables[t.index])
}

// decodeInto returns the receiver that decodes as many records as there is room for in rows.
func (t *Table[R, K]) decodeInto(rows []R) repo.Receiver {
	return func(records []repo.Record) (err error) {
		for i := range min(len(rows), len(records)) {
			rows[i], err = t.decodeFound(records[i].Row, records[i].Err)
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func withRowOptions(action statement.Action, options []runtime.RowOption) statement.Update {
	var row settings.RowOptions
	for _, option := range options {
		option(&row)
	}
	return statement.Update{Action: action, Values: Values{Version: row.Version}, NoWait: row.NoWait}
}

// update applies u to the row that has id, and reports that as a call of method. If rows has room,
// it gets the row as the statement returned it.
func (t *Table[R, K]) update(ctx context.Context, s *Session, method string, id K, u statement.Update, rows []R) (err error) {
	c := t.startWrite(ctx, s)
	defer c.End(ctx, method, "", &err)
	encoded, err := idOf(s, t.model, t.encodeID, id)
	if err != nil {
		return err
	}
	return c.Update(ctx, encoded, u, t.decodeInto(rows))
}

// Add inserts a row.
func (t *Table[R, K]) Add(ctx context.Context, s *Session, v Values) (_ R, err error) {
	c := t.startWrite(ctx, s)
	rows := make([]R, 1)
	defer c.End(ctx, "Add", "", &err)
	err = c.Add(ctx, []Values{v}, t.decodeInto(rows))
	return rows[0], err
}

// AddMany inserts all of the rows or none. With [runtime.ErrSkipped], it returns those
// that no trigger skipped.
func (t *Table[R, K]) AddMany(ctx context.Context, s *Session, adds []Values) (_ []R, err error) {
	c := t.startWrite(ctx, s)
	rows := []R{}
	defer c.End(ctx, "AddMany", "", &err)
	err = c.Add(ctx, adds, func(records []repo.Record) error {
		rows = make([]R, len(records))
		return t.decodeInto(rows)(records)
	})
	if err != nil && !errors.Is(err, runtime.ErrSkipped) {
		return nil, err
	}
	return rows, err
}

// Upsert adds a row, or applies edit to the row that has add's values for l.
func (t *Table[R, K]) Upsert(ctx context.Context, s *Session, l *Lookup, add, edit Values) (_ R, err error) {
	c := t.startWrite(ctx, s)
	rows := make([]R, 1)
	defer c.End(ctx, "UpsertBy", l.Name, &err)
	_, err = c.Upsert(ctx, l, add, edit, t.decodeInto(rows))
	return rows[0], err
}

// GetOrAdd returns the row that has add's values for l, and whether it had to add that row.
func (t *Table[R, K]) GetOrAdd(ctx context.Context, s *Session, l *Lookup, add Values) (_ R, added bool, err error) {
	c := t.startWrite(ctx, s)
	defer c.End(ctx, "GetOrAddBy", l.Name, &err)
	rows := make([]R, 1)
	added, err = c.Upsert(ctx, l, add, Values{}, t.decodeInto(rows))
	return rows[0], added, err
}

var errNoTx = errors.New("GetForUpdate needs a transaction, or its lock would end with the call; use db.Tx")

// GetForUpdate returns the live row that has id, and locks it.
func (t *Table[R, K]) GetForUpdate(ctx context.Context, s *Session, id K, options []runtime.RowOption) (R, error) {
	rows := make([]R, 1)
	if s.inner.Tx == nil {
		err := errNoTx
		t.startWrite(ctx, s).End(ctx, "GetForUpdate", "", &err) // observers are told of the refusal too
		return rows[0], err
	}
	lock := withRowOptions(statement.Edit, options) // an edit with no values only locks
	err := t.update(ctx, s, "GetForUpdate", id, lock, rows)
	return rows[0], err
}

// Edit writes v to a live row.
func (t *Table[R, K]) Edit(ctx context.Context, s *Session, id K, v Values) (R, error) {
	rows := make([]R, 1)
	err := t.update(ctx, s, "Edit", id, statement.Update{Action: statement.Edit, Values: v}, rows)
	return rows[0], err
}

// Remove deletes a live row, softly if the table has a column for that.
func (t *Table[R, K]) Remove(ctx context.Context, s *Session, id K, options []runtime.RowOption) error {
	return t.update(ctx, s, "Remove", id, withRowOptions(statement.Remove, options), nil)
}

// RemoveIfExists is Remove, but reports with false, and no error, that no live row has id.
func (t *Table[R, K]) RemoveIfExists(ctx context.Context, s *Session, id K) (removed bool, err error) {
	c := t.startWrite(ctx, s)
	defer c.End(ctx, "RemoveIfExists", "", &err)
	encoded, err := idOf(s, t.model, t.encodeID, id)
	if err == nil {
		err = c.Update(ctx, encoded, statement.Update{Action: statement.Remove}, t.decodeInto(nil))
	}
	if errors.Is(err, runtime.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// RemoveMany removes the live rows among ids, and returns how many there were.
func (t *Table[R, K]) RemoveMany(ctx context.Context, s *Session, ids []K) (_ int64, err error) {
	c := t.startWrite(ctx, s)
	defer c.End(ctx, "RemoveMany", "", &err)
	encoded, err := idsOf(s, t.model, t.encodeID, ids)
	if err != nil {
		return 0, err
	}
	return c.RemoveMany(ctx, encoded)
}

// Restore brings back a soft-deleted row.
func (t *Table[R, K]) Restore(ctx context.Context, s *Session, id K) (R, error) {
	rows := make([]R, 1)
	err := t.update(ctx, s, "Restore", id, statement.Update{Action: statement.Restore}, rows)
	return rows[0], err
}

// Purge deletes a row for good, whether or not it is soft-deleted.
func (t *Table[R, K]) Purge(ctx context.Context, s *Session, id K) error {
	return t.update(ctx, s, "Purge", id, statement.Update{Action: statement.Purge}, nil)
}

// Flush invalidates all that is cached of the table, as a write to every row would.
func (t *Table[R, K]) Flush(ctx context.Context, s *Session) (err error) {
	c := t.startWrite(ctx, s)
	defer c.End(ctx, "Flush", "", &err)
	return c.Flush(ctx)
}
