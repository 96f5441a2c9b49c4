// Package settings carries options from package runtime, where they are set,
// to the packages that act on them.
//
// The type parameter E is always runtime.Event, which cannot be named here
// without an import cycle.
package settings

import (
	"context"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"
)

// Open holds the options of Open.
type Open[E any] struct {
	Cache
	MaxLoads  int
	Audit     float64
	Observers []func(context.Context, E)
}

// Cache holds the options that set up the cache.
type Cache struct {
	Prefix       string
	Logger       *slog.Logger
	RedisTimeout time.Duration
	LoadTimeout  time.Duration
	MemoryLimit  int
	Shards       map[string]*redis.Client
}

// Row holds the options of a call on one row.
type Row struct {
	Version *int64
	NoWait  bool
}

// Call is what a context says about the calls made with it. It is one value so
// that a read walks the context once.
type Call[E any] struct {
	Actor     any
	Bypass    bool
	Observers []func(context.Context, E)
}

type callKey struct{}

// CallOf returns what ctx says.
func CallOf[E any](ctx context.Context) Call[E] {
	call, _ := ctx.Value(callKey{}).(Call[E])
	return call
}

// Into returns a context that says c.
func (c Call[E]) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}
