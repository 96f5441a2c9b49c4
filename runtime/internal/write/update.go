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

// Update applies u to the row that has id.
func (c *Call) Update(ctx context.Context, id string, u statement.Update, got Receiver) error {
	if err := c.Table.Invalid(u.Errs...); err != nil {
		return err
	}
	if !c.Table.ByID.Admits(id) {
		return runtime.ErrNotFound
	}
	if kind, ok := c.combinable(id, u); ok {
		return c.increment(ctx, kind, id, u, got)
	}
	return c.updateByID(ctx, id, u, got)
}

// updateByID tries one statement. Where that writes nothing, two can say why.
func (c *Call) updateByID(ctx context.Context, id string, u statement.Update, got Receiver) error {
	return c.mutateOrSkip(ctx, func() error {
		if c.habits.Quiet && u.Writes() && !u.NoWait {
			if written, err := c.swap(ctx, id, &u); err != nil {
				return err
			} else if len(written) > 0 {
				return got(written)
			}
		}
		u.Match = statement.ByID(c.Table.Table, id)
		return c.updateOne(ctx, u, got)
	})
}

// confine gives u the session's tenant, and refuses what a foreign key would carry to the others.
func (c *Call) confine(u *statement.Update) error {
	c.deletes, u.Tenant = u.Deletes(c.Table.Table), c.tenant
	if c.Tenant == nil || c.Table.Tenant != nil {
		return nil
	}
	var changed []string
	if c.deletes {
		changed = append(changed, "")
	}
	for _, v := range u.Set {
		changed = append(changed, v.Name)
	}
	if c.Table.TenantCascade(changed) != nil {
		return errors.New("all tenants share the row, and this would cascade to any tenant's; call it outside ForTenant")
	}
	return nil
}

// swap applies u with one statement, and returns the row if it wrote one.
func (c *Call) swap(ctx context.Context, id string, u *statement.Update) ([]call.Record, error) {
	if err := c.confine(u); err != nil {
		return nil, err
	}
	s := c.t.swapper.Statement(&statement.Swap{Update: *u, ID: id, Actor: c.Said.Actor, Alone: c.Tx == nil, Generates: len(c.habits.Sources) > 0})
	results, err := c.run(ctx, s)
	if err != nil || len(results[0]) == 0 {
		return nil, err
	}
	written, old := results[0][0], results[0][len(results[0])-1]
	switch {
	case c.deletes:
		c.changed(written, call.Record{})
	case written.Err != nil || old.Err != nil:
		c.changedAll()
	default:
		c.changed(call.Record{Row: model.Overlay(written.Row, s.Old, old.Row)}, written)
	}
	c.left(written, u.Action == statement.Remove || c.deletes)
	return results[0][:1], nil
}

// updateOne applies u, which matches one row at most.
func (c *Call) updateOne(ctx context.Context, u statement.Update, got Receiver) error {
	locked, written, err := c.update(ctx, u)
	switch {
	case err != nil:
		return err
	case len(written) > 0:
		c.left(written[0], u.Action == statement.Remove || c.deletes)
		return got(written)
	case len(locked) > 0:
		return c.skipped(ctx, u, locked[0], got)
	}
	return runtime.ErrNotFound
}

// RemoveMany removes the live rows among ids, and returns how many there were.
func (c *Call) RemoveMany(ctx context.Context, ids []string) (int64, error) {
	if ids = slices.DeleteFunc(ids, func(id string) bool { return !c.Table.ByID.Admits(id) }); len(ids) == 0 {
		return 0, nil
	}
	var removed int
	err := c.mutate(ctx, func() error {
		locked, written, err := c.update(ctx, statement.Update{Action: statement.Remove, Match: statement.ByIDs(c.Table.Table, ids)})
		if removed = len(written); removed < len(locked) {
			c.changedAll() // a trigger may have removed them in its own way
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return int64(removed), nil
}

// update applies u, and returns the rows as it locked them and as it wrote them.
func (c *Call) update(ctx context.Context, u statement.Update) (locked, written []call.Record, err error) {
	if err := c.confine(&u); err != nil {
		return nil, nil, err
	}
	statements, guards := u.Statements(c.Table.Table, c.Said.Actor)
	results, err := c.run(ctx, statements...)
	if err != nil {
		return nil, nil, err
	}
	locked, written = results[0], results[len(results)-1]
	if c.deletes {
		for _, r := range written {
			c.changed(r, call.Record{})
		}
	} else if len(results) > 1 {
		c.updated(locked, written)
	}
	return locked, written, c.checkGuards(locked, guards)
}

func (c *Call) checkGuards(locked []call.Record, guards []statement.Guard) error {
	var errs []runtime.FieldError
	for _, r := range locked {
		for i, g := range guards {
			if r.Extras[i] == 0 && g.Field.Rule == "" {
				return runtime.ErrVersionMismatch
			} else if r.Extras[i] == 0 {
				errs = append(errs, g.Field)
			}
		}
	}
	// A sum that breaks a rule is often out of range too, which adds nothing.
	return c.Table.Invalid(slices.CompactFunc(errs, func(a, b runtime.FieldError) bool { return a.Field == b.Field })...)
}
