package repo

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// standstill is how long a full pool may hand out no connection before a nested call gives up.
const standstill = time.Second

var errNested = errors.New("db was used inside db.Tx, or inside a loop that holds a connection, and the pool has no second connection for it; " +
	"inside a transaction, call the repositories of tx")

// nesting notices a call on the DB from a goroutine that holds one of the pool's connections.
// Such calls can exhaust the pool for good:
//
//  1. As many transactions begin as the pool has connections.
//  2. Each calls db, and waits for a second connection.
//
// So a nested call goes on only once it has seen a connection to spare. The last of those
// transactions cannot have seen one, and its failure frees the others.
type nesting struct {
	holding atomic.Int32   // goroutines that are in holdingConn
	waiting atomic.Int32   // those of them that have yet to see a spare connection
	frame   atomic.Uintptr // an address in holdingConn, which is on their stacks
	logged  atomic.Bool
}

// holdingConn runs f, which is a function of the user's, while a connection is held for it.
func (db *DB) holdingConn(f func() error) error {
	db.nesting.holding.Add(1)
	defer db.nesting.holding.Add(-1)
	return db.nesting.enter(f)
}

//go:noinline
func (n *nesting) enter(f func() error) error {
	var caller [1]uintptr
	runtime.Callers(2, caller[:])
	n.frame.Store(caller[0])
	return f()
}

// entered reports whether this goroutine is in holdingConn.
func (n *nesting) entered() bool {
	if n.holding.Load() == 0 {
		return false
	}
	var stack [128]uintptr
	depth := runtime.Callers(0, stack[:])
	return slices.Contains(stack[:depth], n.frame.Load())
}

// AvoidPoolDeadlock does nothing unless this goroutine already holds a connection, as when db is used
// inside db.Tx. Then it waits until the pool has one to spare, and fails if that might never be. It must
// come, on the caller's goroutine, before c waits for a connection or for another call that does.
func (c *Call) AvoidPoolDeadlock(ctx context.Context) error {
	n := &c.DB.nesting
	if c.Tx != nil || !n.entered() {
		return nil
	}
	if !n.logged.Swap(true) {
		logger := c.DB.Backend.Logger
		if c.Table != nil {
			logger = logger.With("table", c.Table.Name)
		}
		logger.WarnContext(ctx, "hotrepo: db was used inside db.Tx, or inside a loop that holds a connection; "+
			"such a call needs a second connection, and fails when the pool has none to spare")
	}
	return n.awaitSpare(ctx, c.DB.Pool)
}

func (n *nesting) awaitSpare(ctx context.Context, pool *pgxpool.Pool) error {
	stat := pool.Stat()
	if stat.AcquiredConns()+stat.ConstructingConns() < stat.MaxConns() {
		return nil
	}
	waiting := n.waiting.Add(1)
	defer n.waiting.Add(-1)
	if min(waiting, n.holding.Load()) >= stat.MaxConns() {
		return errNested
	}

	// Connections may also be held in ways that cannot be counted here.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if awaitStandstill(ctx, pool) {
			cancel(errNested)
		}
	}()
	spare, err := pool.Acquire(ctx)
	if err == nil {
		spare.Release()
	} else if errors.Is(context.Cause(ctx), errNested) {
		return errNested
	}
	return err
}

// awaitStandstill returns true once pool has stopped handing out connections, or false when ctx ends.
func awaitStandstill(ctx context.Context, pool *pgxpool.Pool) bool {
	before := pool.Stat().AcquireCount()
	for task.Sleep(ctx, standstill) {
		stat := pool.Stat()
		if stat.AcquireCount() == before && stat.ConstructingConns() == 0 {
			return true
		}
		before = stat.AcquireCount()
	}
	return false
}
