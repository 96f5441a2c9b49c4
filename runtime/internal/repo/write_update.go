package repo

import (
	"context"
	"errors"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// Update applies u to the row that has id.
func (c *Write) Update(ctx context.Context, id string, u statement.Update, receive Receiver) error {
	if err := c.Table.Invalid(u.Errs...); err != nil {
		return err
	}
	if !c.Table.ByID.Admits(id, c.DB.Catalog.Enforced()) {
		return runtime.ErrNotFound
	}
	group, ok := c.combinable(id, u)
	if ok { // concurrent increments of one row share an UPDATE
		return c.increment(ctx, group, id, u, receive)
	}
	return c.updateByID(ctx, id, u, receive)
}

var errUnwritten = errors.New("the statement wrote no row")

// updateByID applies u to the row that has id. It first tries a single UPDATE or DELETE, which is
// nearly always enough. If that writes nothing it does not say why, so it is rolled back, with
// whatever its triggers did, and lockAndUpdate finds out. The caller's transaction cannot be
// rolled back, so there lockAndUpdate goes first.
func (c *Write) updateByID(ctx context.Context, id string, u statement.Update, receive Receiver) error {
	u.Selector = statement.ByID(c.Table.Model(), id)
	if c.Tx == nil && u.Writes() && !u.NoWait {
		err := c.transact(ctx, func() error {
			written, err := c.update(ctx, u)
			if err != nil {
				return err
			}
			if len(written) == 0 {
				return errUnwritten
			}
			return receive(written)
		})
		if !errors.Is(err, errUnwritten) {
			return err
		}
	}
	// A trigger of the user's may skip the row.
	return c.transactOrSkip(ctx, func() error { return c.lockAndUpdate(ctx, u, receive) })
}

// update applies u, and returns the rows that it wrote.
func (c *Write) update(ctx context.Context, u statement.Update) ([]Record, error) {
	u.Tenant = c.tenant
	results, err := c.run(ctx, u.Statement(c.Table.Model(), c.Options.Actor))
	if err != nil {
		return nil, err
	}
	c.wrote(results[0], u.Deletes(c.Table.Model()))
	return results[0], nil
}

// lockAndUpdate applies u, which matches one row at most, or says why it could not.
func (c *Write) lockAndUpdate(ctx context.Context, u statement.Update, receive Receiver) error {
	u.Tenant = c.tenant
	t := c.Table.Model()
	lock, preconditions := u.Lock(t)
	statements := []statement.Statement{lock}
	if u.Writes() {
		statements = append(statements, u.Statement(t, c.Options.Actor))
	}
	results, err := c.run(ctx, statements...)
	if err != nil {
		return err
	}
	locked := results[0]
	written := results[len(results)-1] // the locked row again, if u only locks
	if u.Writes() {
		c.wrote(written, u.Deletes(t))
	}
	err = c.checkPreconditions(locked, preconditions)
	switch {
	case err != nil:
		return err
	case len(written) > 0:
		return receive(written)
	case len(locked) > 0:
		return c.skipped(ctx, u, locked[0], receive)
	}
	return runtime.ErrNotFound
}

// RemoveMany removes the live rows among ids, and returns how many there were.
func (c *Write) RemoveMany(ctx context.Context, ids []string) (int64, error) {
	ids = slices.DeleteFunc(ids, func(id string) bool { return !c.Table.ByID.Admits(id, c.DB.Catalog.Enforced()) })
	if len(ids) == 0 {
		return 0, nil
	}
	var removed []Record
	err := c.transact(ctx, func() (err error) {
		removed, err = c.update(ctx, statement.Update{Action: statement.Remove, Selector: statement.ByIDs(c.Table.Model(), ids)})
		return err
	})
	if err != nil {
		return 0, err
	}
	return int64(len(removed)), nil
}

// checkPreconditions returns the error for the preconditions that a locked row fails, such as
// its version or a counter's limit. Each record says which of them hold.
func (c *Write) checkPreconditions(locked []Record, preconditions []statement.Precondition) error {
	var errs []runtime.FieldError
	for _, r := range locked {
		for i, p := range preconditions {
			holds := r.Extras[i] != 0
			if holds {
				continue
			}
			if p.Field.Rule == "" { // the precondition on the version
				return runtime.ErrVersionMismatch
			}
			errs = append(errs, p.Field)
		}
	}
	// A sum that breaks a rule is often out of range too, which adds nothing.
	return c.Table.Invalid(slices.CompactFunc(errs, func(a, b runtime.FieldError) bool { return a.Field == b.Field })...)
}
