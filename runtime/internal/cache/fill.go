package cache

import (
	"context"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// loadAndFill loads entries, and stores them under the tokens they were seen
// with. The order matters:
//
//  1. A reader queries, and gets the old row.
//  2. A writer fences, commits and releases.
//  3. The reader fills the cell with the old row.
//
// Step 2 removed the token that was taken before step 1, so step 3 does nothing.
//
// answer is called once the entries have their values, so that no caller waits for the fill.
func (c *Cache) loadAndFill(ctx context.Context, entries []Entry, load Loader, answer func(error)) {
	lives, err := c.loadValues(ctx, entries, load)

	c.filling.RLock()
	defer c.filling.RUnlock()
	for i := range entries {
		if entries[i].Late != nil {
			endFill := c.beginFill(entries[i].Key)
			defer endFill()
		}
	}
	answer(err)

	ctx = context.WithoutCancel(ctx)
	ops := make([]Op, len(entries))
	for i := range entries {
		if err == nil {
			ops[i] = c.fillOf(ctx, &entries[i], lives[i])
		} else {
			ops[i] = entries[i].giveUp()
		}
	}
	c.apply(ctx, ops)
}

// loadValues gives entries their values and late seeds, and returns how long each may be stored.
func (c *Cache) loadValues(ctx context.Context, entries []Entry, load Loader) (lives []time.Duration, err error) {
	names := make([]string, len(entries))
	for i := range entries {
		names[i] = entries[i].Name
	}
	stopKeeping := c.keepClaims(ctx, entries)
	began := task.Now()
	loaded, err := load(ctx, names)
	stopKeeping()
	if err != nil {
		return nil, err
	}

	lives = make([]time.Duration, len(entries))
	for i, found := range loaded {
		e := &entries[i]
		lives[i] = e.setValue(found.Value, task.Now()-began)
		if e.Late != nil {
			packed := e.Late.place.packWith(found.LateSeeds)
			e.Late = e.Late.with(packed)
		}
	}
	return lives, nil
}

// fillOf returns the op that stores what can be stored of e, which has been loaded. If its late
// seeds cannot be trusted, that is only the keys of those.
func (c *Cache) fillOf(ctx context.Context, e *Entry, life time.Duration) Op {
	if len(e.Value) > MaxValue {
		return e.markTooLarge()
	}
	stored := storedValue{refreshAt: e.RefreshAt, value: e.Value}
	if e.PackedLateSeeds() != "" {
		stored.packedSeeds = e.Late.packed
		stored.lateTokens = c.lateTokens(ctx, e)
		if stored.lateTokens == "" {
			return e.fill(storedValue{refreshAt: e.RefreshAt, packedSeeds: stored.packedSeeds}, life)
		}
	}
	if e.OnValidated != nil {
		e.State = Hit
		e.OnValidated(e)
	}
	return e.fill(stored, life)
}

// beginFill makes this process's reads of the entry at key, which has late seeds, wait until done is called.
func (c *Cache) beginFill(key string) (done func()) {
	filled := make(chan struct{})
	c.lateFills.Store(key, filled)
	return func() {
		c.lateFills.CompareAndDelete(key, filled)
		close(filled)
	}
}

// awaitOwnFill waits for the fill of e, if it has late seeds and this process has just loaded it.
// The value in hand cannot be served again without its late seeds' tokens, and the fill is
// a few round trips from giving them.
func (c *Cache) awaitOwnFill(ctx context.Context, e *Entry) {
	if e.Late == nil {
		return
	}
	filled, ok := c.lateFills.Load(e.Key)
	if !ok {
		return
	}
	select {
	case <-filled.(chan struct{}):
	case <-ctx.Done():
	}
}

// AwaitFills waits for the fills whose callers have been answered. To cut one off would
// leave its claim in everyone's way.
func (c *Cache) AwaitFills() {
	c.filling.Lock()
	defer c.filling.Unlock()
}
