package write

import (
	"context"
	"errors"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/call"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// maxParams keeps a statement within the protocol's 65,535 parameters, and quick to parse.
const maxParams = 10_000

var errSkipped = errors.New("a trigger or a policy kept a row from being written")

// Add inserts all of the rows or none.
func (c *Call) Add(ctx context.Context, adds []model.Values, got Receiver) error {
	var errs []runtime.FieldError
	for i, v := range adds {
		for _, e := range v.Errs {
			e.Row = i
			errs = append(errs, e)
		}
	}
	if errs != nil || len(adds) == 0 {
		return c.Table.Invalid(errs...)
	}
	return c.mutate(ctx, func() error { return c.addAll(ctx, adds, got) })
}

func (c *Call) addAll(ctx context.Context, adds []model.Values, got Receiver) error {
	added, err := c.insert(ctx, adds, nil)
	switch {
	case err != nil:
		return err
	case len(added) != len(adds):
		c.changedAll() // the trigger may have put them in a child table
		return errSkipped
	}
	return got(added)
}

// insert passes over a row whose values for unless are taken, if that is not nil.
func (c *Call) insert(ctx context.Context, adds []model.Values, unless *model.Lookup) ([]call.Record, error) {
	var statements []statement.Statement
	for chunk := range slices.Chunk(adds, max(1, maxParams/len(c.Table.Columns))) {
		statements = append(statements, statement.Insert(c.Table.Table, chunk, c.Said.Actor, unless))
	}
	results, err := c.run(ctx, statements...)
	if err != nil {
		return nil, err
	}
	added := slices.Concat(results...)
	for _, r := range added {
		c.changed(call.Record{}, r)
	}
	return added, nil
}

// upsertAttempts is reached only if the column rounds the value, so that the row
// in the way is never the one looked for, or if that row keeps being deleted.
const upsertAttempts = 20

// Upsert edits the row that has v's values for l, or else adds one. ON CONFLICT DO
// UPDATE would not say what the row had been.
func (c *Call) Upsert(ctx context.Context, l *model.Lookup, v model.Values, got Receiver) error {
	t, adds := c.Table, []model.Values{v}
	for _, p := range l.On {
		if f, given := v.Get(p.Column); f.Null || !given && p.DefaultSQL == "" {
			return c.Add(ctx, adds, got) // it can match no row
		}
	}
	if err := t.Invalid(v.Errs...); err != nil {
		return err
	}
	edit := statement.Update{Match: statement.ByValues(l, v)}
	edit.Set = slices.DeleteFunc(slices.Clone(v.Set), func(x model.Value) bool { return slices.Contains(t.Key, x.Column) })
	if l == t.ByID && t.Deleted != nil {
		edit.Action = statement.Revive
	}
	write := func() error {
		for range upsertAttempts {
			rows, err := c.update(ctx, edit)
			if err == nil && len(rows) == 0 {
				rows, err = c.insert(ctx, adds, l)
			}
			if err != nil {
				return err
			} else if len(rows) > 0 {
				return got(rows)
			}
		}
		return c.addAll(ctx, adds, got)
	}
	err := c.mutate(ctx, write)
	// A rival's insert of the same row may be met in another unique index first.
	// The rival has committed by then, so a second try finds its row.
	if hasCode(err, "23505") && c.Tx == nil {
		return c.mutate(ctx, write)
	}
	return err
}
