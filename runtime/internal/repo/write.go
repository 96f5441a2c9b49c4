package repo

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Write is a call that writes, in the caller's transaction or in one of its own.
type Write struct {
	Call
	t         *Table         // Call.Table with its keys and its cache, or nil
	tenant    *model.Value   // nil unless the table has tenants
	isolation pgx.TxIsoLevel // for a transaction of its own

	// running is the transaction that its statements run in. If that is its own, PG is nil until
	// the first round trip has begun it.
	running    Tx
	ownChanges fleet.Changeset // what a transaction of its own has changed
	outcome    fleet.Outcome   // of its COMMIT
}

// StartWrite starts a call. t is nil for a commit or a query.
func StartWrite(ctx context.Context, s Session, t *Table) *Write {
	// Only READ COMMITTED lets a statement see the row that the one before it has locked.
	c := &Write{t: t, isolation: pgx.ReadCommitted}
	c.initCall(ctx, s, nil)
	if t != nil {
		c.Table = t.Table
		c.tenant = s.TenantFor(t.Model())
	}
	return c
}

// End waits until no process can serve what the call has replaced, and then does as [Call.End].
func (c *Write) End(ctx context.Context, verb, noun string, err *error) {
	c.outcome.Wait(ctx)
	c.Reached = c.outcome.Keys
	c.Call.End(ctx, verb, noun, err)
}

// A Receiver is given the rows that a write returns. It runs before COMMIT, so that
// a call which returns its error has not written.
type Receiver func([]Record) error

// transact runs f, which sends the call's statements, in the caller's transaction. If there is none,
// it runs f in a transaction of its own and commits that.
func (c *Write) transact(ctx context.Context, f func() error) error {
	c.noteSource(runtime.SourceDatabase)
	err := checkTenantTriggers(c.Session)
	if err != nil {
		return err
	}
	if c.Tx != nil {
		c.running = *c.Tx
		return f()
	}
	err = c.AvoidPoolDeadlock(ctx)
	if err != nil {
		return err
	}
	return c.retry(func() error { return c.transactOwn(ctx, f) })
}

// transactOwn is one attempt at a transaction of the call's own. The first round trip of f begins it.
func (c *Write) transactOwn(ctx context.Context, f func() error) error {
	c.ownChanges = fleet.Changeset{}
	c.running = Tx{Changeset: &c.ownChanges}
	defer func() { RollBack(ctx, c.running.PG) }() // f sets PG; after COMMIT this does nothing
	err := f()
	if err == nil {
		c.outcome, err = c.DB.Process.Committer.Commit(ctx, c.running.PG, c.running.Changeset)
		return err
	}
	if hasCode(err, codeReadOnlyTransaction) && c.running.PG != nil && onStandby(c.running.PG.Conn()) {
		return fmt.Errorf("%w: %w", fleet.ErrStandby, err)
	}
	return err
}

// wrote notes the rows that a statement has written, or deleted. If there is exactly one, and
// the transaction is the call's own, it is offered to the cache.
func (c *Write) wrote(rows []Record, deleted bool) {
	if c.Table.Cache == nil || len(rows) == 0 {
		return
	}
	c.running.Changeset.Wrote(c.Table.Name)
	if c.Tx != nil || c.Table.Key == nil || len(rows) > 1 || rows[0].Err != nil {
		return
	}
	value := rows[0].Row
	id := model.Project(make([]byte, 0, 64), value, c.Table.Key)
	if deleted || !c.Table.Live(value) {
		value = ""
	}
	c.ownChanges.Deleted = deleted
	c.ownChanges.Entry = c.t.rowEntry(string(id), value)
}

// Flush invalidates all that is cached of the table.
func (c *Write) Flush(ctx context.Context) error {
	if c.Table.Cache == nil {
		return nil
	}
	whole := reach.Change{Table: c.Table.Name}
	return c.transact(ctx, func() error {
		if c.running.Changeset.Joined {
			return fleet.AppendJournal(ctx, c.running.PG, []reach.Change{whole})
		}
		c.running.Changeset.Changes = append(c.running.Changeset.Changes, whole)
		_, err := c.run(ctx)
		return err
	})
}
