// Package write runs the statements of writes and transactions, and records what
// they change for package commit to invalidate.
package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/call"
	"github.com/hotrepo/hotrepo/runtime/internal/commit"
	"github.com/hotrepo/hotrepo/runtime/internal/side"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A Call is a call that writes, in the caller's transaction or in one of its own.
type Call struct {
	call.Call
	in call.Tx // PG is nil until a transaction of its own has begun
}

// Begin starts a call.
func Begin(ctx context.Context, s call.Session, t *reach.Table) *Call {
	c := new(Call)
	c.Begin(ctx, s, t)
	return c
}

// A Receiver is given the rows that a write returns. It runs before COMMIT, so that
// a call which returns its error has not written.
type Receiver func([]call.Record) error

// mutate runs f, and commits unless the caller has a transaction.
func (c *Call) mutate(ctx context.Context, f func() error) error {
	c.Went(runtime.SourceDatabase)
	if c.Tx != nil {
		return c.mutateWithin(ctx, f)
	}
	return c.Retry(func() error { return c.mutateAlone(ctx, f) })
}

func (c *Call) mutateAlone(ctx context.Context, f func() error) error {
	c.in = call.Tx{Write: &commit.Write{}}
	defer func() { rollBack(ctx, c.in.PG) }()
	err := f()
	if err == nil {
		c.Reached, err = c.DB.Commit(ctx, c.in.PG, c.in.Write)
	} else if hasCode(err, "25006") && c.in.PG != nil && call.OnStandby(c.in.PG.Conn()) {
		return fmt.Errorf("%w: %w", side.ErrStandby, err)
	}
	return err
}

func (c *Call) mutateWithin(ctx context.Context, f func() error) error {
	c.in = *c.Tx
	before := len(c.in.Write.Changes)
	err := f()
	if !c.in.Write.Joined {
		return err
	}
	// The rows are written, so the journal must follow whatever becomes of ctx.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if owed := commit.Journal(ctx, c.in.PG, c.in.Write.Changes[before:]); err == nil {
		return owed
	}
	return err
}

// run sends statements in one round trip, and returns the records of each.
func (c *Call) run(ctx context.Context, statements ...statement.Statement) ([][]call.Record, error) {
	b := &pgx.Batch{}
	if c.in.PG == nil {
		// Only this level lets a statement see the row that the one before it locked.
		b.BeginTx(pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	}
	results := make([][]call.Record, len(statements))
	for i, s := range statements {
		if s.Err != nil {
			return nil, s.Err
		}
		b.Queue(s.SQL, s.Args...).Query(func(rows pgx.Rows) (err error) {
			results[i], err = records(rows, s)
			return err
		})
	}
	if c.Tx == nil {
		c.DB.Prepare(b, c.in.Write)
	}
	c.Queries.Add(1)
	var sent pgx.BatchResults
	if c.in.PG == nil {
		sent = c.DB.Pool.SendBatch(ctx, b)
		c.in.PG = sent.Tx()
	} else {
		sent = c.in.PG.SendBatch(ctx, b)
	}
	err := sent.Close()
	if _, refused := errors.AsType[*pgconn.PgError](err); err != nil && !refused {
		c.changedAll() // the statements may have run, and the caller's transaction may go on
	}
	return results, err
}

// records reads to the end of the rows that s returned.
func records(rows pgx.Rows, s statement.Statement) (all []call.Record, err error) {
	for scratch := []byte(nil); rows.Next(); {
		all = append(all, call.Scan(rows, s.Columns, &scratch))
	}
	return all, rows.Err()
}

func hasCode(err error, codes ...string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, pgErr.Code)
}

func (c *Call) changedAll() { c.changed(call.Record{}, call.Record{}) }

// changed records a row's change. before is zero for an insert, and after for a delete.
func (c *Call) changed(before, after call.Record) {
	if before.Err != nil || after.Err != nil {
		before, after = call.Record{}, call.Record{}
	}
	if c.Table.Followed() {
		c.in.Write.Changes = append(c.in.Write.Changes, c.Table.Change(before.Row, after.Row))
	}
}

// updated records the changes of an update, given the rows that were locked for it.
func (c *Call) updated(locked, written []call.Record) {
	if len(locked) == 1 && len(written) == 1 {
		c.changed(locked[0], written[0])
		return
	}
	unreadable := func(r call.Record) bool { return r.Err != nil }
	if len(written) > reach.MaxRows || slices.ContainsFunc(slices.Concat(locked, written), unreadable) {
		c.changedAll()
		return
	}
	before := make(map[string]call.Record, len(locked))
	for _, r := range locked {
		before[string(model.Project(nil, r.Row, c.Table.Key))] = r
	}
	for _, r := range written {
		if old, ok := before[string(model.Project(nil, r.Row, c.Table.Key))]; ok {
			c.changed(old, r)
		} else {
			c.changedAll() // it was inserted between the two statements
		}
	}
}

// Flush invalidates all that is cached of the table.
func (c *Call) Flush(ctx context.Context) error {
	return c.mutate(ctx, func() error {
		c.changedAll()
		_, err := c.run(ctx)
		return err
	})
}
