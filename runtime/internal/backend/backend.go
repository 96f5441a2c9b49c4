// Package backend is where one process's cells are: the store, their keys, and the
// copies in its local tier.
package backend

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/local"
	"github.com/hotrepo/hotrepo/runtime/internal/memstore"
	"github.com/hotrepo/hotrepo/runtime/internal/redisstore"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/internal/trust"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Backend is one process's way to one cache.
type Backend struct {
	Name      string   // the prefix, and the kind of store
	Root      string   // the start of every key
	Placement []string // the home of each stripe
	Tables    []*reach.Table

	Space  *keys.Space
	Cache  *cell.Cache
	Redis  Redis        // nil for the in-memory store
	Board  *local.Board // nil unless a table has the local tier
	Trust  *trust.Servers
	Tasks  *task.Group
	Logger *slog.Logger

	store    cell.Store
	interval time.Duration // between the feed's pings
	resync   atomic.Pointer[context.CancelFunc]
}

// Redis is a [redisstore.Store]. engine.DB says why it is an interface.
type Redis interface {
	cell.Store
	Down() bool
	Probe(context.Context) ([]redisstore.Identity, error)
	Recorded(ctx context.Context, node int) (map[string]string, error)
	Record(ctx context.Context, node int, id redisstore.Identity, tables []string) error
	Listen(ctx context.Context, l redisstore.Listener, interval time.Duration) error
}

// feedInterval is the longest time between the feed's pings.
const feedInterval = 200 * time.Millisecond

// Open sets up the cache of the database that has the given identity.
func Open(ctx context.Context, client redis.UniversalClient, s settings.Cache, identity string, tables []*reach.Table) (*Backend, error) {
	b := &Backend{Root: s.Prefix + ":" + identity, Tables: tables, Tasks: task.NewGroup(s.LoadTimeout), Logger: s.Logger, interval: feedInterval}
	if client == nil && s.Shards == nil {
		b.store, b.Trust = memstore.New(s.MemoryLimit), trust.New([]keys.Set{keys.All})
		// No two processes share this store, so they dispute all of it.
		b.Name, b.Placement = s.Prefix+" in memory", []string{rand.Text()}
	} else if err := openRedis(ctx, b, client, s); err != nil {
		b.Tasks.Close()
		return nil, err
	}
	b.Space, b.Cache = keys.NewSpace(b.Root, len(b.Placement), tables), cell.NewCache(b.store, b.Tasks)
	for _, t := range tables {
		// The in-memory store is as near as a local tier would be.
		if b.Redis != nil && t.Cache != nil && t.Cache.LocalRows > 0 {
			if b.interval = min(b.interval, t.Cache.MaxStale/4); b.Board == nil {
				b.Board = new(local.Board)
			}
		}
	}
	return b, nil
}

// openRedis is no method, as it would lead to go-redis: see engine.DB.
func openRedis(ctx context.Context, b *Backend, client redis.UniversalClient, s settings.Cache) error {
	servers, err := redisstore.Client(client)
	if s.Shards != nil && client != nil {
		return errors.New("both a Redis client and runtime.WithShards were given; pass nil as the client")
	} else if s.Shards != nil {
		servers, err = redisstore.Shards(s.Shards)
	}
	if err != nil {
		return err
	}
	b.Redis = redisstore.New(servers, keys.Channel(b.Root), s.RedisTimeout, s.Logger, b.Tasks)
	b.store, b.Trust, b.Name, b.Placement = b.Redis, trust.New(servers.Stripes()), s.Prefix+" in Redis", servers.Placement()
	if _, err := b.Redis.Probe(ctx); errors.Is(err, redisstore.ErrUnfit) {
		return err
	}
	return nil
}

// BreakerOpen reports whether Redis counts as down.
func (b *Backend) BreakerOpen() bool { return b.Redis != nil && b.Redis.Down() }

// Invalidate applies a fence or a release, here and in the store.
func (b *Backend) Invalidate(ctx context.Context, op cell.Op, announce bool) error {
	if len(op.Keys) == 0 {
		return nil
	}
	op.Announce = announce
	_, err := b.store.Do(ctx, []cell.Op{op}, nil, nil)
	if b.Board != nil {
		b.Board.Drop(op.Keys) // afterwards, or a reader could copy the old value again
	}
	return err
}

// Clear invalidates cells, and leaves any fences on them standing.
func (b *Backend) Clear(ctx context.Context, cells []string) error {
	return b.Invalidate(ctx, cell.Writer("").Release(cells), true)
}

// Listen keeps the local tier's feed running, and waits a moment for its start.
func (b *Backend) Listen(ctx context.Context) {
	if b.Board == nil {
		return
	}
	b.Tasks.Go(func(ctx context.Context) {
		for ok := true; ok; ok = task.Sleep(ctx, feedInterval) {
			feed, cancel := context.WithCancel(ctx)
			b.resync.Store(&cancel)
			err := b.Redis.Listen(feed, b.Board, b.interval)
			b.Board.HeardUntil(0)
			cancel()
			b.Logger.Debug("hotrepo: the local tier's feed ended", "cause", err)
		}
	})
	for start := task.Now(); !b.Board.Hearing(task.Now(), trust.Lease) && !b.Redis.Down() && task.Now()-start < trust.Lease; {
		if !task.Sleep(ctx, time.Millisecond) {
			return
		}
	}
}

// Resync restarts the feed, if there is one.
func (b *Backend) Resync() {
	if cancel := b.resync.Load(); cancel != nil {
		(*cancel)()
	}
}
