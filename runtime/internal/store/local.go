package store

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A LocalTier holds one table's copies.
type LocalTier struct {
	log             *InvalidationLog
	lease, maxStale time.Duration // one of them is 0
	held            *tierCopies
	decoded         int // the bytes of a row in its Go form, beside its text
}

// A Copy is the value of one entry.
type Copy struct {
	// Decoded is for Value's Go form, which the first reader to need it stores.
	Decoded atomic.Value

	name     []byte
	keys     []keyHash // of the cells that it depends on
	stripes  cache.StripeSet
	position LogPosition
	expires  time.Duration
	// A row's name and keys fit here, which spares a hit two trips to memory.
	nameRoom [16]byte
	keysRoom [2]keyHash

	Key   string
	Value string
	bytes int64
}

// What a copy takes beside its text, and what a column does in a decoded row.
const (
	bytesPerCopy   = 320
	bytesPerSeed   = 4 + cache.TokenSize
	bytesPerColumn = 24
)

// NewLocalTier returns the tier that c describes, for a table of so many columns.
func NewLocalTier(log *InvalidationLog, budget *Budget, c *model.Cache, columns int) *LocalTier {
	return &LocalTier{
		log:      log,
		lease:    c.Lease,
		maxStale: c.MaxStale,
		held:     newTierCopies(budget, c.LocalRows),
		decoded:  columns * bytesPerColumn,
	}
}

// Get returns the copy called name, or nil if there is none that may be served to a
// call which began at now and may read stripes. It may wait a round trip for the lease.
func (t *LocalTier) Get(ctx context.Context, name []byte, now time.Duration, stripes cache.StripeSet) *Copy {
	c, ok := t.held.copies.GetIfPresent(xxhash.Sum64(name))
	if !ok || !bytes.Equal(c.name, name) || !stripes.Covers(c.stripes) {
		return nil
	}
	// The feeds are asked before the log, since a feed vouches only for what it has put there by then.
	for rest := c.stripes; rest != 0; rest = rest.WithoutFirst() {
		feed := t.log.feedOf(rest)
		if t.lease > 0 {
			leased := feed.leased(now, t.lease)
			if !leased && t.holds(c, now) {
				feed.await(ctx, now, t.lease)
			}
		}
		if !feed.Hearing(now, t.lease+t.maxStale) {
			return nil
		}
	}
	if !t.holds(c, now) {
		return nil
	}
	return c
}

func (t *LocalTier) holds(c *Copy, now time.Duration) bool {
	return now < c.expires && t.log.valid(c, now, t.lease)
}

// Outlives reports whether c still stands once all that has been announced is heard.
func (t *LocalTier) Outlives(ctx context.Context, c *Copy) bool {
	began := task.Now()
	for rest := c.stripes; rest != 0; rest = rest.WithoutFirst() {
		feed := t.log.feedOf(rest)
		feed.signal()
		for !feed.Hearing(began, 0) {
			if task.Now()-began > maxPingPause || !task.Sleep(ctx, time.Millisecond) {
				return false
			}
		}
	}
	return t.holds(c, task.Now())
}

// Keep copies the value that a call found for e. The call began at position.
//
// A copy is safe because each of its seeds was seen unfenced after position, so that any
// later fence is in the log. A load's late seeds are seen only after its caller has the
// value, which is therefore not copied until [cache.Entry.OnValidated] gives it as a hit.
func (t *LocalTier) Keep(e *cache.Entry, position LogPosition) {
	if e.Late != nil && e.State != cache.Hit {
		return
	}
	now := task.Now()
	expires := now + time.Duration(e.RefreshAt-cache.NowMilli())*time.Millisecond
	if len(e.Seeds) == 0 { // only time ends it, and RefreshAt is by another host's clock
		expires = min(expires, now+e.Policy.TTL)
	}
	if expires <= now || len(e.Value) > cache.MaxValue {
		return
	}
	hash := xxhash.Sum64String(e.Name)
	old, found := t.held.copies.GetIfPresent(hash)
	if found && string(old.name) == e.Name && old.Value == e.Value && t.holds(old, now) {
		return // only the lease was over
	}

	c := &Copy{Key: e.Key, Value: e.Value, position: position, expires: expires}
	c.name = append(c.nameRoom[:0], e.Name...)
	c.keys = c.keysRoom[:0]
	c.dependOn(e.Key)
	c.dependOn(e.Seeds...)
	c.dependOn(e.LateSeeds()...)
	text := len(e.Key) + len(e.Name) + len(e.Value) + len(e.PackedLateSeeds()) + (len(c.keys)-1)*bytesPerSeed
	c.bytes = int64(bytesPerCopy + t.decoded + text + text/8) // Go rounds an allocation up
	t.held.add(hash, c)
}

// dependOn makes c end with any of the cells at keys, and with the lease of their servers.
func (c *Copy) dependOn(keys ...string) {
	c.stripes |= cache.StripesOf(keys)
	c.keys = slices.Grow(c.keys, len(keys))
	for _, key := range keys {
		c.keys = append(c.keys, hashOf(key))
	}
}
