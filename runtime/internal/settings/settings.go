// Package settings carries options from package runtime, where they are set,
// to the packages that act on them.
//
// The type parameter E is always runtime.Event, which cannot be named here
// without an import cycle.
package settings

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Open holds the options of Open.
type Open[E any] struct {
	CacheOptions
	MaxLoads  int
	Audit     float64
	Observers []func(context.Context, E)
}

// CacheOptions holds the options that set up the cache.
type CacheOptions struct {
	Prefix       string
	Logger       *slog.Logger
	RedisTimeout time.Duration
	LoadTimeout  time.Duration
	MemoryLimit  MemoryBytes
	Shards       map[string]*redis.Client
	NoWriteWait  bool
	StaleIfDown  time.Duration
	Secured      []string // the tables to cache in spite of row-level security
}

// MemoryBytes is the bytes that one DB may keep.
type MemoryBytes int

// ForHints returns the part that is for remembering which rows each list had.
func (m MemoryBytes) ForHints() int { return int(m / 4) }

// ForValues returns the rest. It is for the in-memory cache or else the local tiers, as no DB has both.
func (m MemoryBytes) ForValues() int { return int(m) - m.ForHints() }

// Defaults returns the settings of an Open with no options, on a pool of the given size.
func Defaults[E any](prefix string, poolSize int) *Open[E] {
	return &Open[E]{MaxLoads: max(1, poolSize*3/4), CacheOptions: CacheOptions{
		Prefix: prefix, Logger: slog.Default(), RedisTimeout: 100 * time.Millisecond, LoadTimeout: 30 * time.Second, MemoryLimit: 64 << 20,
	}}
}

// Check returns what is wrong with s.
func (s *Open[E]) Check() error {
	switch {
	case s.Prefix == "" || strings.ContainsAny(s.Prefix, "{} \t\r\n"):
		return fmt.Errorf("the prefix %q must be a name such as group:project, with no braces or spaces", s.Prefix)
	case s.Logger == nil:
		return errors.New("the logger is nil; to log nothing, give it slog.DiscardHandler")
	case s.RedisTimeout <= 0 || s.LoadTimeout <= 0:
		return errors.New("a timeout must be positive")
	case s.StaleIfDown < 0:
		return errors.New("the time given to WithStaleIfDown is negative")
	case s.MaxLoads <= 0 || s.MemoryLimit <= 0:
		return errors.New("the limits on loads and on memory must be positive")
	case s.Audit >= 0 && s.Audit <= 1:
		return nil
	}
	return fmt.Errorf("the audit's share is %v, and must be from 0 to 1", s.Audit)
}

// RowOptions holds the options of a call on one row.
type RowOptions struct {
	Version *int64
	NoWait  bool
}

// CallOptions is what a context says about the calls made with it. It is one value so
// that a read walks the context once.
type CallOptions[E any] struct {
	Actor     any
	Bypass    bool
	Observers []func(context.Context, E)
}

type callKey struct{}

// CallOf returns what ctx says.
func CallOf[E any](ctx context.Context) CallOptions[E] {
	call, _ := ctx.Value(callKey{}).(CallOptions[E])
	return call
}

// Into returns a context that says c.
func (c CallOptions[E]) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}
