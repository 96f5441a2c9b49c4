package engine

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/call"
	"github.com/hotrepo/hotrepo/runtime/internal/commit"
	"github.com/hotrepo/hotrepo/runtime/internal/write"
)

// A Tx is a transaction, or a savepoint in one.
type Tx struct {
	Session
	scoped bool // a function's return ends it
}

func (s Session) within(tx *call.Tx, scoped bool) *Tx {
	s.in.Tx = tx
	return &Tx{s, scoped}
}

// Join wraps a transaction that was begun elsewhere.
func (db *DB) Join(pg pgx.Tx) *Tx {
	return db.within(&call.Tx{PG: pg, Write: &commit.Write{Joined: true}}, false)
}

// Tx runs f in a transaction, which it commits if f returns nil.
func (db *DB) Tx(ctx context.Context, options runtime.TxOptions, f func(*Tx) error) error {
	return write.Transact(ctx, db.in.DB, options, func(tx *call.Tx) error { return f(db.within(tx, true)) })
}

// Tx runs f under a savepoint, which it rolls back to unless f returns nil.
func (tx *Tx) Tx(ctx context.Context, f func(*Tx) error) error {
	return write.Savepoint(ctx, tx.in.Tx, func(inner *call.Tx) error { return f(tx.within(inner, true)) })
}

// Conn returns the transaction, without the means to end it.
func (tx *Tx) Conn() runtime.DBTX { return struct{ runtime.DBTX }{tx.in.Tx.PG} }

var errScoped = errors.New("hotrepo: Commit and Rollback are for a transaction from Join; this one ends when its function returns")

// Commit commits a joined transaction, and rolls it back if that fails.
func (tx *Tx) Commit(ctx context.Context) error {
	if tx.scoped {
		return errScoped
	}
	return write.Commit(ctx, tx.in)
}

// Rollback rolls back a joined transaction.
func (tx *Tx) Rollback(ctx context.Context) error {
	if tx.scoped {
		return errScoped
	}
	return tx.in.Tx.PG.Rollback(ctx)
}
