package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/keeper"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A Tx is a transaction, or a savepoint in one.
type Tx struct {
	Session
	pg pgx.Tx
	// write is shared with savepoints. What one of them rolls back is still
	// invalidated, which costs a miss.
	write  *keeper.Write
	scoped bool // a function's return ends it
}

func (db *DB) newTx(pg pgx.Tx, write *keeper.Write, scoped bool) *Tx {
	tx := &Tx{pg: pg, write: write, scoped: scoped}
	tx.Session = Session{db, tx}
	return tx
}

// Join wraps a transaction that was begun elsewhere.
func (db *DB) Join(pg pgx.Tx) *Tx { return db.newTx(pg, &keeper.Write{Joined: true}, false) }

// Tx runs f in a transaction, which it commits if f returns nil.
func (db *DB) Tx(ctx context.Context, options runtime.TxOptions, f func(*Tx) error) error {
	for attempt := 0; ; attempt++ {
		err := db.attempt(ctx, options.Isolation, f)
		pgErr, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || pgErr.Code != "40001" && pgErr.Code != "40P01" || attempt >= options.Retries {
			return err
		}
		if !task.Sleep(ctx, rand.N(time.Millisecond<<min(attempt, 7))) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

func (db *DB) attempt(ctx context.Context, isolation pgx.TxIsoLevel, f func(*Tx) error) error {
	pg, err := db.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: isolation})
	if err != nil {
		return err
	}
	defer rollBack(ctx, pg)
	tx := db.newTx(pg, &keeper.Write{}, true)
	if err := f(tx); err != nil {
		return err
	}
	return tx.commit(ctx)
}

// rollBack ends pg unless it has ended. If that fails, pgx closes the connection.
func rollBack(ctx context.Context, pg pgx.Tx) {
	if ctx.Err() != nil { // the connection is worth keeping, and a savepoint's parent may go on
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	_ = pg.Rollback(ctx)
}

// Tx runs f under a savepoint, which it rolls back to unless f returns nil.
func (tx *Tx) Tx(ctx context.Context, f func(*Tx) error) error {
	pg, err := tx.pg.Begin(ctx)
	if err != nil {
		return err
	}
	defer rollBack(ctx, pg)
	if err := f(tx.db.newTx(pg, tx.write, true)); err != nil {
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

// Conn returns the transaction, without the means to end it.
func (tx *Tx) Conn() runtime.DBTX { return struct{ runtime.DBTX }{tx.pg} }

var errScoped = errors.New("hotrepo: Commit and Rollback are for a transaction from Join; this one ends when its function returns")

// Commit commits a joined transaction, and rolls it back if that fails.
func (tx *Tx) Commit(ctx context.Context) error {
	if tx.scoped {
		return errScoped
	}
	defer rollBack(ctx, tx.pg)
	return tx.commit(ctx)
}

// Rollback rolls back a joined transaction.
func (tx *Tx) Rollback(ctx context.Context) error {
	if tx.scoped {
		return errScoped
	}
	return tx.pg.Rollback(ctx)
}

func (tx *Tx) commit(ctx context.Context) error {
	began := task.Now()
	b := &pgx.Batch{}
	tx.db.keeper.Prepare(b, tx.write)
	var reached []string
	err := tx.pg.SendBatch(ctx, b).Close()
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == "25P02" {
		err = pgx.ErrTxCommitRollback // an earlier statement failed, and its error was passed over
	} else if err == nil {
		reached, err = tx.db.keeper.Commit(ctx, tx.pg, tx.write)
	}
	if err != nil {
		err = translate("", nil, err)
	}
	if said := settings.CallOf[runtime.Event](ctx); tx.db.observed(said) {
		tx.db.report(ctx, said, runtime.Event{Method: "Commit", Err: err, Source: runtime.SourceDatabase}, began, reached)
	}
	return err
}
