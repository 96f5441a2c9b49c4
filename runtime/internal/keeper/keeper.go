// Package keeper keeps a cache true to PostgreSQL. It fences and releases around
// commits, and runs the heartbeat that drains the journal, follows the roster and
// decides whether the cache may be read at all.
package keeper

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/local"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	beatInterval = 200 * time.Millisecond
	// lease is how long after a drain began the cache may be read.
	lease = time.Second
)

// A Keeper looks after one process's use of one cache.
type Keeper struct {
	Cache *cell.Cache
	Board *local.Board // nil unless a table has the local tier
	Tasks *task.Group

	pool    *pgxpool.Pool // the caller's
	side    *pgxpool.Pool // one connection of our own, which a busy pool cannot starve
	store   cell.Store
	redis   servers // store again, or nil for the in-memory one
	space   *keys.Space
	tables  []Table
	terms   *roster.Terms
	capture bool
	logger  *slog.Logger

	// Times are on the clock of task.Now.
	view    atomic.Pointer[roster.View]
	trusted atomic.Int64 // until when the cache may be read
	drained atomic.Int64 // when the last complete drain began
	owed    atomic.Int64 // when this process's last journalled commit ended

	kick     chan struct{}
	resync   atomic.Pointer[context.CancelFunc] // restarts the feed
	suspects suspects
	member   membership
	pulse    pulse
}

// A Table is what a keeper needs to know of a table.
type Table struct {
	Keys     *keys.Table
	Terms    roster.TableTerms
	Capture  bool
	MaxStale time.Duration // 0 without the local tier
}

// View returns what may be read of the cache, or nil if nothing may.
func (k *Keeper) View(now time.Duration) *roster.View {
	if int64(now) >= k.trusted.Load() || k.drained.Load() <= k.owed.Load() {
		return nil
	}
	if view := k.view.Load(); view.Self != nil { // Close may have come in between
		return view
	}
	return nil
}

// BreakerOpen reports whether Redis counts as down.
func (k *Keeper) BreakerOpen() bool { return k.redis != nil && k.redis.Down() }

// JournalLag returns the time since the last complete drain began.
func (k *Keeper) JournalLag() time.Duration { return task.Now() - time.Duration(k.drained.Load()) }

// invalidate applies a fence or a release, here and in the store.
func (k *Keeper) invalidate(ctx context.Context, op cell.Op, announce bool) error {
	if len(op.Keys) == 0 {
		return nil
	}
	op.Announce = announce
	_, err := k.store.Do(ctx, []cell.Op{op}, nil, nil)
	if k.Board != nil {
		k.Board.Drop(op.Keys) // afterwards, or a reader could copy the old value again
	}
	return err
}

// Clear invalidates cells, and leaves any fences on them standing.
func (k *Keeper) Clear(ctx context.Context, cells []string) error {
	return k.invalidate(ctx, cell.Writer("").Release(cells), true)
}
