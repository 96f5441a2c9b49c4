package repo

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// Transact runs f in a transaction, which it commits if f returns nil.
func Transact(ctx context.Context, s Session, options runtime.TxOptions, f func(*Tx) error) error {
	err := checkTenantTriggers(s)
	if err != nil {
		return err
	}
	err = StartWrite(ctx, s, nil).AvoidPoolDeadlock(ctx)
	if err != nil {
		return err
	}
	for attempt := 0; ; attempt++ {
		err := transactOnce(ctx, s, options.Isolation, f)
		outdated := statementOutdated(err)
		if outdated {
			s.DB.Pool.Reset() // the other connections have the same statement
		}
		retryable := outdated || hasCode(err, codeSerializationFailure, codeDeadlock)
		if !retryable || attempt >= options.Retries {
			return err
		}
		backoff := rand.N(time.Millisecond << min(attempt, 7))
		if !task.Sleep(ctx, backoff) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

func transactOnce(ctx context.Context, s Session, isolation pgx.TxIsoLevel, f func(*Tx) error) error {
	b := &pgx.Batch{}
	b.BeginTx(pgx.TxOptions{IsoLevel: isolation})
	queueSettings(b, s)
	sent := s.DB.Pool.SendBatch(ctx, b)
	pg := sent.Tx()
	defer RollBack(ctx, pg)
	err := sent.Close()
	if err != nil {
		return err
	}
	s.Tx = &Tx{PG: pg, Changeset: &fleet.Changeset{}, BegunByTenant: s.Tenant != nil}
	err = s.DB.holdingConn(func() error { return f(s.Tx) })
	if err != nil {
		return err
	}
	return Commit(ctx, s)
}

// Savepoint runs f under a savepoint in tx, which it rolls back to unless f returns
// nil.
func Savepoint(ctx context.Context, tx *Tx, f func(*Tx) error) (err error) {
	pg, err := tx.PG.Begin(ctx)
	if err != nil {
		return err
	}
	defer RollBack(ctx, pg)
	written := tx.Changeset.Written
	defer func() {
		if err != nil {
			tx.Changeset.Written = written // the rest was rolled back, so the triggers will not report it
		}
	}()
	if err := f(&Tx{PG: pg, Changeset: tx.Changeset, BegunByTenant: tx.BegunByTenant}); err != nil {
		return err
	}
	// pgx would not roll back to a savepoint that it had failed to release.
	if err := ctx.Err(); err != nil {
		return err
	}
	if pg.Conn().PgConn().TxStatus() == 'E' {
		return pgx.ErrTxCommitRollback // a statement failed, and its error was passed over
	}
	return pg.Commit(ctx)
}

// Commit commits the transaction of s, and rolls it back if that fails.
func Commit(ctx context.Context, s Session) (err error) {
	c := StartWrite(ctx, s, nil)
	defer c.End(ctx, "Commit", "", &err)
	defer RollBack(ctx, s.Tx.PG)
	c.noteSource(runtime.SourceDatabase)
	b := &pgx.Batch{}
	if !s.Tx.Changeset.Joined || fleet.TopLevel(s.Tx.PG) { // a savepoint must leave its owner's constraints as they are
		fleet.QueueDeferredTriggers(b)
	}
	s.Tx.Changeset.QueueTakeNews(b)
	err = s.Tx.PG.SendBatch(ctx, b).Close()
	if TxHasFailed(err) {
		return pgx.ErrTxCommitRollback // an earlier statement failed, and its error was passed over
	}
	if err != nil {
		return err
	}
	c.outcome, err = s.DB.Process.Committer.Commit(ctx, s.Tx.PG, s.Tx.Changeset)
	return err
}

// RollBack ends pg, if it is running. If that fails, pgx closes the connection.
func RollBack(ctx context.Context, pg pgx.Tx) {
	if pg == nil {
		return
	}
	if ctx.Err() != nil { // the connection is worth keeping, and a savepoint's parent may go on
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	_ = pg.Rollback(ctx)
}
