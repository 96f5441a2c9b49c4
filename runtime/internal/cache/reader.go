package cache

import (
	"context"
	"sync"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Loader queries PostgreSQL, and returns a value for each name.
type Loader func(ctx context.Context, names []string) ([]LoadedValue, error)

// A LoadedValue is what a load found for one entry.
type LoadedValue struct {
	Value     string       // empty for "there is no such thing"
	LateSeeds []reach.Cell // those that were known only after the load
}

// A Cache is the reader's side of the protocol.
type Cache struct {
	Suspects Suspects

	store Store
	tasks *task.Group

	mu      sync.Mutex
	flights map[flightKey]*flight

	refreshing sync.Map     // has the key of each entry that is being refreshed
	lateFills  sync.Map     // from the key of an entry with late seeds to a channel that its fill closes
	filling    sync.RWMutex // each fill has a read lock, so that AwaitFills can wait for them all
}

// NewCache returns a cache on store.
func NewCache(store Store, tasks *task.Group) *Cache {
	return &Cache{store: store, tasks: tasks, flights: map[flightKey]*flight{}}
}

// maxReads bounds the round trips in which ReadEntries follows an entry whose late seeds keep changing.
const maxReads = 3

// ReadEntries fetches the unread entries and their seeds. That is one round trip, unless they are
// many or large, or one has a claim or other late seeds than were expected. Those that ctx leaves
// no time for stay unread.
func (c *Cache) ReadEntries(ctx context.Context, entries []Entry) {
	for range maxReads {
		for len(entries) > 0 && entries[0].State != Unread {
			entries = entries[1:] // with the local tier, that is usually all of them
		}
		if len(entries) == 0 {
			return
		}
		for chunk := range inChunks(entries, (*Entry).size) {
			c.exchange(ctx, chunk)
		}
	}
	if ctx.Err() == nil { // any that is still unread had new late seeds each time
		failUnread(entries, runtime.MissBeingWritten)
	}
}

func failUnread(entries []Entry, reason runtime.MissReason) {
	for i := range entries {
		if entries[i].State == Unread {
			entries[i].miss(Uncacheable, reason, "")
		}
	}
}

// Holds reports whether e, which was found, is still there with its token and value.
func (c *Cache) Holds(ctx context.Context, e Entry) bool {
	again := []Entry{e}
	again[0].State = Unread
	c.ReadEntries(ctx, again)
	return again[0].State == Hit && again[0].Token() == e.Token() && again[0].Value == e.Value
}

// maxLateWaits is how many loads of an entry with late seeds a call waits for. One whose rows are
// written all the time may never be stored, and its readers must not take turns at it.
const maxLateWaits = 2

// Resolve takes entries that were read, and leaves each of them found or
// uncacheable. It loads what nobody else is loading, with one call of load, and
// waits for the rest. Hits that are due are refreshed in the background.
func (c *Cache) Resolve(ctx context.Context, entries []Entry, load Loader) error {
	c.refresh(ctx, entries, load)
	start := task.Now()
	for waits := 1; anyPending(entries); waits++ {
		err := c.claim(ctx, entries)
		if err != nil {
			return err
		}
		err = c.loadOrAwait(ctx, entries, start, load)
		if err != nil {
			return err
		}
		c.ReadEntries(ctx, entries) // again, for those to which a shared load gave this call no value

		waited := task.Now() - start
		for i := range entries {
			e := &entries[i]
			if !e.pending() {
				continue
			}
			outOfTurns := e.Late != nil && waits >= maxLateWaits
			if outOfTurns || waited >= e.Policy.LockWait {
				e.State = Uncacheable
			}
		}
	}
	return nil
}

func anyPending(entries []Entry) bool {
	for i := range entries {
		if entries[i].pending() {
			return true
		}
	}
	return false
}

// NowMilli returns the clock that [Entry.RefreshAt] is on.
func NowMilli() int64 { return time.Now().UnixMilli() }
