package cache

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

func newNonce() string {
	nonce := make([]byte, NonceSize)
	_, _ = rand.Read(nonce) // never fails
	return string(nonce)
}

// claim tries for every missing entry. If ctx ends first, the call is left with no claim.
func (c *Cache) claim(ctx context.Context, entries []Entry) error {
	for i := range entries {
		if entries[i].State == missing {
			entries[i].State = Unread
			entries[i].ClaimIfAbsent = true
		}
	}
	c.ReadEntries(ctx, entries)
	if ctx.Err() != nil {
		giveUps := opsFor(entries, func(e *Entry) bool { return e.ours }, (*Entry).giveUp)
		c.tasks.Go(func(ctx context.Context) { c.apply(ctx, giveUps) })
		return ctx.Err()
	}
	for i := range entries {
		if entries[i].State == missing {
			entries[i].State = Uncacheable // the store is full, or writes are arriving faster than we can claim
		}
	}
	return nil
}

// withdrawClaims gives up whichever claims among ops have succeeded, when their answer is
// lost. Nobody will load them, so they would keep others waiting.
func (c *Cache) withdrawClaims(ops []Op) {
	var fills []Op
	for _, op := range ops {
		if op.Kind == Claim {
			fills = append(fills, Op{Kind: Fill, Keys: op.Keys[:1], Token: op.Value})
		}
	}
	if fills == nil {
		return
	}
	c.tasks.Go(func(ctx context.Context) {
		c.apply(ctx, fills)
		c.apply(ctx, fills) // the first can overtake a claim that is still on its way
	})
}

// opsFor returns an op for each of the entries that are wanted.
func opsFor(entries []Entry, wanted func(*Entry) bool, op func(*Entry) Op) (ops []Op) {
	for i := range entries {
		if wanted(&entries[i]) {
			ops = append(ops, op(&entries[i]))
		}
	}
	return ops
}

// keepClaims keeps the claims among entries from expiring, for as long as this process runs
// and until stop is called.
func (c *Cache) keepClaims(ctx context.Context, entries []Entry) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	interval := entries[0].Policy.LockTTL / 3
	done := make(chan struct{})
	timer := time.AfterFunc(interval, func() {
		defer close(done)
		for {
			c.apply(ctx, opsFor(entries, func(e *Entry) bool { return e.State == claimed }, (*Entry).extend))
			if !task.Sleep(ctx, interval) {
				return
			}
		}
	})
	return func() {
		cancel()
		fired := !timer.Stop()
		if fired {
			<-done // or it could put the claim back over the value
		}
	}
}
