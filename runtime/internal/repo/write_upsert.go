package repo

import (
	"context"
	"errors"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// Upsert adds a row, or applies edit to the row that it would conflict with on l. It
// reports whether it added the row, which to restore a soft-deleted one counts as.
func (c *Write) Upsert(ctx context.Context, l *model.Lookup, add, edit model.Values, receive Receiver) (added bool, err error) {
	if add.Errs != nil {
		return false, c.Table.Invalid(add.Errs...)
	}
	if edit.Errs != nil {
		return false, c.Table.Invalid(edit.Errs...)
	}
	write := func() (err error) {
		added, err = c.upsert(ctx, l, add, edit, receive)
		return err
	}
	err = c.transactOrSkip(ctx, write)
	// A rival's insert of the same row may be met in another unique index first.
	// The rival has committed by then, so a second try finds its row.
	if hasCode(err, codeUniqueViolation) && c.Tx == nil {
		err = c.transactOrSkip(ctx, write)
	}
	return added && err == nil, err
}

func (c *Write) upsert(ctx context.Context, l *model.Lookup, add, edit model.Values, receive Receiver) (added bool, err error) {
	t := c.Table.Model()
	key := add
	if t.Tenant != nil {
		key.Set = append(slices.Clip(add.Set), model.Value{Column: t.Tenant, Field: c.tenant.Field})
	}
	// Looking first spares the table's sequence, which even a refused insert draws on.
	u := statement.Update{Selector: statement.ByValues(l, key), Values: edit}
	if u.Selector != nil {
		restored, err := c.editExisting(ctx, l, u, add, receive)
		if !errors.Is(err, runtime.ErrNotFound) {
			return restored, err
		}
	}

	results, err := c.run(ctx, statement.InsertOrLock(t, add, c.Options.Actor, c.tenant, l)...)
	if err != nil {
		return false, err
	}
	blocked := results[2][0].Extras[0] != 0
	if !blocked {
		return true, c.added(results[1], 1, receive)
	}
	// The row has the key as it would be stored, which may not be as it was given.
	repeatsKey := func(v model.Value) bool {
		return v.Exact() && slices.Contains(l.On, model.Part{Column: v.Column}) && slices.Contains(add.Set, v)
	}
	u.Selector = statement.InTheWay
	u.Set = slices.DeleteFunc(slices.Clone(u.Set), repeatsKey)
	restored, err := c.editExisting(ctx, l, u, add, receive)
	if !errors.Is(err, runtime.ErrNotFound) {
		return restored, err
	}
	// It is soft-deleted or another tenant's, or a policy hides it. PostgreSQL will name the conflict.
	return true, c.insert(ctx, []model.Values{add}, receive)
}

// editExisting applies an upsert's edit. A soft-deleted row counts as absent, so one that
// has the primary key is restored with the values of add instead.
func (c *Write) editExisting(ctx context.Context, l *model.Lookup, u statement.Update, add model.Values, receive Receiver) (restored bool, err error) {
	err = c.lockAndUpdate(ctx, u, receive)
	if !errors.Is(err, runtime.ErrNotFound) || l != c.Table.ByID || c.Table.Deleted == nil {
		return false, err
	}
	restore := statement.Update{Action: statement.Restore, Selector: u.Selector}
	restore.Set = slices.DeleteFunc(slices.Clone(add.Set), func(v model.Value) bool { return slices.Contains(c.Table.Key, v.Column) })
	return true, c.lockAndUpdate(ctx, restore, receive)
}
