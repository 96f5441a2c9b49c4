// Package task runs background work that ends when its owner closes.
package task

import (
	"context"
	"sync"
	"time"
)

// A Group owns goroutines.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	timeout time.Duration

	mu      sync.RWMutex // keeps Close from waiting while a task is being added
	running sync.WaitGroup
}

// NewGroup returns a group whose detached tasks each get timeout to finish.
func NewGroup(timeout time.Duration) *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel, timeout: timeout}
}

// Go runs f, whose context ends when g closes.
func (g *Group) Go(f func(context.Context)) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.Closed() {
		go f(g.ctx) // someone may be waiting for it
		return
	}
	g.running.Go(func() { f(g.ctx) })
}

// Detach runs f with the values of caller, and without its deadline and
// cancellation. f's context ends when g closes or its time is up.
func (g *Group) Detach(caller context.Context, f func(context.Context)) {
	g.Go(func(owner context.Context) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), g.timeout)
		defer cancel()
		defer context.AfterFunc(owner, cancel)()
		f(ctx)
	})
}

// Context returns a context that ends when g closes.
func (g *Group) Context() context.Context { return g.ctx }

// Closed reports whether Close has been called.
func (g *Group) Closed() bool { return g.ctx.Err() != nil }

// Close cancels every task and waits for them.
func (g *Group) Close() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.running.Wait()
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

var start = time.Now()

// Now reads the monotonic clock, as the time since the process began.
func Now() time.Duration { return time.Since(start) }
