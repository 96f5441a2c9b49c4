// Package local is the in-process tier: copies of cache entries, which are
// dropped when any process invalidates a cell that they depend on.
package local

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/maypok86/otter/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// slots is the size of a board. Keys that share a slot cost each other a miss.
const slots = 1 << 18

// A Board records when each cell was last invalidated. Asking the board on
// every hit, rather than deleting copies, makes one invalidation cost the same
// however many copies it reaches, and settles this race:
//
//  1. A reader fetches the old value from Redis.
//  2. A write's invalidation arrives, and finds no copy to delete.
//  3. The reader stores its copy.
//
// The copy bears a mark from before step 1, so it is never served.
type Board struct {
	clock   atomic.Uint64
	floor   atomic.Uint64 // copies marked before this are dropped
	heard   atomic.Int64  // on the clock of task.Now; 0 while there is no feed
	dropped [slots]atomic.Uint64
}

// A Mark is a moment on a board's clock.
type Mark uint64

// Mark returns the present moment.
func (b *Board) Mark() Mark { return Mark(b.clock.Load()) }

// Drop invalidates the copies that depend on keys.
func (b *Board) Drop(keys []string) {
	now := b.clock.Add(1)
	for _, key := range keys {
		raise(&b.dropped[slot(key)], now)
	}
}

// DropAll invalidates every copy.
func (b *Board) DropAll() { raise(&b.floor, b.clock.Add(1)) }

// HeardUntil records that every invalidation sent before t has been dropped.
func (b *Board) HeardUntil(t time.Duration) { b.heard.Store(int64(t)) }

// Hearing reports whether the feed was alive within the last limit.
func (b *Board) Hearing(now, limit time.Duration) bool {
	heard := time.Duration(b.heard.Load())
	return heard != 0 && now-heard < limit
}

func raise(v *atomic.Uint64, to uint64) {
	for old := v.Load(); old < to && !v.CompareAndSwap(old, to); {
		old = v.Load()
	}
}

func slot(key string) uint32 { return uint32(xxhash.Sum64String(key) % slots) }

// A Tier holds one table's copies.
type Tier struct {
	board    *Board
	maxStale time.Duration
	// The key is the hash of a name, so that looking one up allocates nothing.
	copies interface { // engine.DB says why
		GetIfPresent(uint64) (*Copy, bool)
		Set(uint64, *Copy) (*Copy, bool)
	}
}

// A Copy is the value of one entry.
type Copy struct {
	Key   string
	Value string
	// Decoded is for Value's Go form, which the first reader to need it stores.
	Decoded atomic.Value

	name    string
	slots   []uint32
	mark    Mark
	expires time.Duration
}

// minRoom is how many bytes a tier has for each copy, however small its limit.
const minRoom = 1 << 10

// NewTier returns a tier of at most size copies and so many bytes, which it serves
// only while the feed has been heard within maxStale.
func NewTier(board *Board, size, bytes int, maxStale time.Duration) *Tier {
	// No copy weighs less than its share of the room, which makes one bound serve for both.
	share := min(max(bytes/size, minRoom), math.MaxInt32)
	return &Tier{board, maxStale, otter.Must(&otter.Options[uint64, *Copy]{
		MaximumWeight: uint64(share) * uint64(size),
		Weigher:       func(_ uint64, c *Copy) uint32 { return uint32(max(share, len(c.Key)+len(c.name)+len(c.Value))) },
	})}
}

// Get returns the copy called name, or nil if there is none that may be served.
func (t *Tier) Get(name []byte, now time.Duration) *Copy {
	c, ok := t.copies.GetIfPresent(xxhash.Sum64(name))
	if !ok || c.name != string(name) || !t.Serves(c, now) {
		return nil
	}
	return c
}

// Serves reports whether c may still be served.
func (t *Tier) Serves(c *Copy, now time.Duration) bool {
	// Hearing comes first: it vouches only for what was dropped before it.
	if !t.board.Hearing(now, t.maxStale) || now >= c.expires || uint64(c.mark) < t.board.floor.Load() {
		return false
	}
	for _, s := range c.slots {
		if t.board.dropped[s].Load() > uint64(c.mark) {
			return false
		}
	}
	return true
}

// Keep copies an entry that was found by a call that began at mark.
func (t *Tier) Keep(e *cell.Entry, mark Mark) {
	life := time.Duration(e.RefreshAt-cell.NowMilli()) * time.Millisecond
	if life <= 0 { // it is due, or was too large to store
		return
	}
	c := &Copy{
		Key:     e.Key,
		Value:   e.Value,
		name:    e.Name,
		slots:   append(make([]uint32, 0, 1+len(e.Seeds)), slot(e.Key)),
		mark:    mark,
		expires: task.Now() + life,
	}
	for _, seed := range e.Seeds {
		c.slots = append(c.slots, slot(seed))
	}
	t.copies.Set(xxhash.Sum64String(e.Name), c)
}
