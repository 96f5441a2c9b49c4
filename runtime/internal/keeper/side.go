package keeper

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const sideTimeout = time.Second

// Whatever a crash loses of these transactions is done again by a later beat, so
// they need not wait for the disk. The journal is mostly dead rows, which only
// its index skips, whatever the planner last heard of its size.
const sideSettingsSQL = `SELECT set_config('synchronous_commit', 'off', true),
	set_config('lock_timeout', '500ms', true), set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// send runs the statements that fill queues, as one transaction and one round
// trip on our own connection. It keeps no session state, for PgBouncer's sake.
func (k *Keeper) send(ctx context.Context, timeout time.Duration, fill func(*pgx.Batch)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	b := &pgx.Batch{}
	b.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	b.Queue(sideSettingsSQL)
	fill(b)
	b.Queue(`COMMIT`)
	return k.side.SendBatch(ctx, b).Close()
}

// postgresDown reports whether PostgreSQL cannot be reached at all. One that is
// slow, full or refusing us is up, and others may be writing to it.
func (k *Keeper) postgresDown(ctx context.Context) bool {
	if !k.sideDown(ctx) {
		return false
	}
	// The pool's connections can outlast the means to make one, such as a token.
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()
	return k.pool.Ping(ctx) != nil
}

func (k *Keeper) sideDown(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, sideTimeout)
	defer cancel()
	conn, err := k.side.Acquire(ctx)
	if err == nil {
		defer conn.Release()
		if err = conn.Ping(ctx); err == nil || ctx.Err() != nil {
			return false // a busy PgBouncer lets us in and then keeps us waiting
		}
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(pgErr.Code, "57P0") || strings.HasPrefix(pgErr.Code, "08")
	}
	return true
}
