package runtime

import (
	"context"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/settings"
)

// An Option changes how a generated Open sets up.
type Option func(*options)

type options = settings.Open[Event]

// WithPrefix replaces the schema's cache prefix, group:project.
//
// Prefer it to a hook on the Redis client that renames keys. Open refuses such a hook if a table has
// the local tier, or if it renames the keys of only some commands. Otherwise it works, and each of
// its prefixes counts as another server.
func WithPrefix(prefix string) Option { return func(o *options) { o.Prefix = prefix } }

// WithLogger sets where changes of state are logged. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(o *options) { o.Logger = logger } }

// WithRedisTimeout sets how long Redis may take before it counts as down. The
// default is 100 ms, whatever the client's own timeouts are. That is for one round trip, of up to
// a few thousand keys or three megabytes, and a write's gets three times as long. A call that is
// waiting for Redis keeps its context's deadline, but may notice a cancellation only after this long.
func WithRedisTimeout(d time.Duration) Option { return func(o *options) { o.RedisTimeout = d } }

// WithLoadTimeout limits a query that several readers may share, and which
// therefore runs on no caller's context. The default is 30 s.
func WithLoadTimeout(d time.Duration) Option { return func(o *options) { o.LoadTimeout = d } }

// WithMaxLoads limits how many cache misses query PostgreSQL at once. The
// default is three quarters of the pool, which leaves writes a share of it.
//
// The other misses wait in line, and one whose callers have all gone leaves it. Once the first has
// waited 100 ms, most turns go to the newest, whose callers are still there to get the answer.
func WithMaxLoads(n int) Option { return func(o *options) { o.MaxLoads = n } }

// WithMemoryLimit sets about how many bytes the DB may keep in this process, for all
// its tables together. Three quarters are for the in-memory cache or the local tiers, and
// the rest for remembering which rows each list had, which saves a round trip. The default is 64 MiB.
//
// When the local tiers are full, the table that has the most gives up its least used copies, even
// if it is short of its max_rows. Sizes are estimates. They leave out what calls in flight hold,
// and a fixed 3 MiB if any table has the local tier.
func WithMemoryLimit(bytes int) Option {
	return func(o *options) { o.MemoryLimit = settings.MemoryBytes(bytes) }
}

// WithShards spreads the cache over several Redis servers; pass nil as Open's
// client. Keys are placed by the names, so every process must use the same
// name for the same server.
//
// To add or remove a shard, deploy with the new map, in any order, and keep a removed one up until
// the old processes have gone. About 1/n of the keys move. Those are read from PostgreSQL while old
// and new processes both run, and then start cold. A dead shard's keys are never moved, since it
// could come back with old values. They are read from PostgreSQL, and the other shards stay in use.
func WithShards(shards map[string]*redis.Client) Option {
	return func(o *options) { o.Shards = shards }
}

// WithoutWriteWait lets a write that could not reach Redis return as soon as it has
// committed. Other processes may then serve the old value for up to a second. By
// default, such a write waits until none can.
func WithoutWriteWait() Option { return func(o *options) { o.NoWriteWait = true } }

// WithStaleIfDown keeps serving what is cached, for at most d, while this process cannot
// reach PostgreSQL. By default it stops after a second. Meanwhile it can miss the writes of another
// build, any that Redis has yet to be told of, and any to rows in its local tier.
//
// PostgreSQL counts as down only while connections are refused or unanswered, and not when it is
// slow or has none to spare. PgBouncer gives one error code for both, so nothing is served in this
// way while PgBouncer itself is up.
func WithStaleIfDown(d time.Duration) Option { return func(o *options) { o.StaleIfDown = d } }

// WithoutRowSecurity caches tables although they are under row-level security, which
// a cache hit bypasses. It suits a pool whose every caller may see every row. By
// default, such a table is read from PostgreSQL.
func WithoutRowSecurity(tables ...string) Option {
	return func(o *options) { o.Secured = append(o.Secured, tables...) }
}

// WithAudit compares a share of cache hits, from 0 to 1, with PostgreSQL in the
// background. A stale value is logged, counted in [TableStats] and dropped.
//
// A concurrent write also makes the two differ, so a value counts as stale only if it is still being
// served two seconds later, plus the table's max_stale. At most 16 audits run at once, and a sample
// that finds no room is skipped.
func WithAudit(share float64) Option { return func(o *options) { o.Audit = share } }

// WithObserver reports every call to observer, as [Observe] does for one context.
func WithObserver(observer func(context.Context, Event)) Option {
	return func(o *options) { o.Observers = append(o.Observers, observer) }
}
