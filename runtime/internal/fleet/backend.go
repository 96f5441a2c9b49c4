package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/store"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Backend is one process's way to one cache.
type Backend struct {
	Name      string   // the prefix, and the kind of store
	Root      string   // the start of every key
	Placement []string // the name of each stripe's server
	Tables    []*reach.Table

	Keys          *cache.KeySpace
	Cache         *cache.Cache
	Redis         redisStore             // nil for the in-memory store
	Invalidations *store.InvalidationLog // nil unless a table has the local tier
	Trust         *Trust
	Tasks         *task.Group
	Logger        *slog.Logger
	// announce is true while any process has a local tier, which must hear of each invalidation.
	announce atomic.Bool

	signatures []atomic.Pointer[string] // by table, as of its last flush
	store      cache.Store
	stopFeeds  []stopFeed // by server
}

// redisStore is a [store.Redis]. It is an interface so that generated code does not lead to the
// types of go-redis, which would add seconds to the build of each package that uses a repository.
type redisStore interface {
	cache.Store
	Down() bool
	Probe(ctx context.Context, server int, run store.PostgresRun, use store.Use) (store.ServerIdentity, error)
	Recorded(ctx context.Context, server int) (map[string]string, error)
	Record(ctx context.Context, server int, flushed map[string]string) error
	Erase(ctx context.Context, prefix string, unwanted func(key string) bool) error
	Listen(ctx context.Context, server int, l store.Listener, interval time.Duration) error
}

// openBackend sets up the cache of the database that catalog describes.
func openBackend(client redis.UniversalClient, s settings.CacheOptions, catalog Catalog, tables []*reach.Table) (*Backend, error) {
	b := &Backend{Root: s.Prefix + ":" + catalog.Identity, Tables: tables, Tasks: task.NewGroup(s.LoadTimeout), Logger: s.Logger}
	b.signatures = make([]atomic.Pointer[string], len(tables))
	for i, t := range catalog.Tables {
		b.signatures[i].Store(&t.Signature)
	}
	if client == nil && s.Shards == nil {
		useMemory(b, s)
	} else if err := useRedis(b, client, s); err != nil {
		b.Tasks.Close()
		return nil, err
	}
	b.Keys = cache.NewKeySpace(b.Root, len(b.Placement), tables)
	b.Cache = cache.NewCache(b.store, b.Tasks)
	b.stopFeeds = make([]stopFeed, len(b.Trust.Stripes))
	wantsLocalTier := slices.ContainsFunc(tables, func(t *reach.Table) bool { return t.Cache != nil && t.Cache.LocalRows > 0 })
	if wantsLocalTier && b.Redis != nil { // the in-memory store is in the process already
		b.Invalidations = store.NewInvalidationLog(b.Trust.Stripes)
	}
	return b, nil
}

// useMemory gives b a store in this process.
func useMemory(b *Backend, s settings.CacheOptions) {
	b.store = store.NewMemory(s.MemoryLimit.ForValues())
	b.Trust = newTrust([]cache.StripeSet{cache.AllStripes})
	b.Name = s.Prefix + " in memory"
	// No two processes share this store, so any two must find that they have different servers.
	b.Placement = []string{rand.Text()}
}

// useRedis gives b a store in Redis. Like useMemory, it is no method, since through its
// parameters generated code would lead to the types of go-redis.
func useRedis(b *Backend, client redis.UniversalClient, s settings.CacheOptions) error {
	servers, err := serversOf(client, s.Shards)
	if err != nil {
		return err
	}
	b.Redis = store.NewRedis(servers, cache.Channel(b.Root), s.RedisTimeout, s.Logger, b.Tasks)
	b.store = b.Redis
	b.Trust = newTrust(servers.Stripes())
	b.Name = s.Prefix + " in Redis"
	b.Placement = servers.Placement()
	return nil
}

func serversOf(client redis.UniversalClient, shards map[string]*redis.Client) (store.Servers, error) {
	switch {
	case shards == nil:
		return store.ServersOf(client)
	case client != nil:
		return store.Servers{}, errors.New("both a Redis client and runtime.WithShards were given; pass nil as the client")
	default:
		return store.ShardedServers(shards)
	}
}

// BreakerOpen reports whether Redis counts as down.
func (b *Backend) BreakerOpen() bool { return b.Redis != nil && b.Redis.Down() }

// sendWriterOps applies a writer's ops to the keys in stripes, and returns the store's answers.
// A release drops this process's copies, in every stripe.
func (b *Backend) sendWriterOps(ctx context.Context, stripes cache.StripeSet, ops ...cache.Op) (answers []string, err error) {
	sent := ops
	if stripes != cache.AllStripes {
		sent = slices.Clone(ops)
	}
	count := 0
	for i := range sent {
		sent[i].Keys = stripes.Keep(sent[i].Keys)
		sent[i].Announce = b.announce.Load()
		count += len(sent[i].Keys)
	}
	if count > 0 {
		answers, err = b.Cache.ApplyWriterOps(ctx, b.Keys.ReleaseLogOps(sent), sent)
	}
	for _, op := range ops { // afterwards, or a reader could copy the old value again
		if op.Kind == cache.Release || op.Kind == cache.Put {
			b.dropCopiesOf(op.Keys)
		}
	}
	return answers, err
}

// Clear invalidates cells, and leaves any fences on them standing.
func (b *Backend) Clear(ctx context.Context, cells []string) error {
	_, err := b.sendWriterOps(ctx, cache.AllStripes, cache.Writer("").Release(cells))
	return err
}
