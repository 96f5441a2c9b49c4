package cell

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A Loader queries PostgreSQL, and returns a value for each name.
type Loader func(ctx context.Context, names []string) ([]string, error)

// A Cache is the reader's side of the protocol.
type Cache struct {
	Suspects Suspects

	store Store
	tasks *task.Group

	mu         sync.Mutex
	flights    map[flightKey]*flight
	refreshing sync.Map // the keys of entries
}

// NewCache returns a cache on store.
func NewCache(store Store, tasks *task.Group) *Cache {
	return &Cache{store: store, tasks: tasks, flights: map[flightKey]*flight{}}
}

// Read fetches the unread entries and their seeds in one round trip.
func (c *Cache) Read(ctx context.Context, entries []Entry) { c.exchange(ctx, nil, entries, Unread) }

// Holds reports whether e, which was found, is still there with its token and value.
func (c *Cache) Holds(ctx context.Context, e Entry) bool {
	again := []Entry{e}
	again[0].State = Unread
	c.Read(ctx, again)
	return again[0].State == Hit && again[0].Token() == e.Token() && again[0].Value == e.Value
}

// A scratch is the slices of one exchange, which the next reuses.
type scratch struct{ keys, cells []string }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// exchange applies ops, and then reads and judges the entries in the given state.
func (c *Cache) exchange(ctx context.Context, ops []Op, entries []Entry, state State) {
	room := scratches.Get().(*scratch)
	defer scratches.Put(room)
	keys := room.keys[:0]
	for i := range entries {
		if e := &entries[i]; e.State == state {
			keys = append(append(keys, e.Key), e.Seeds...)
		}
	}
	if len(keys) == 0 {
		return
	}

	cells, err := c.store.Do(ctx, ops, keys, room.cells[:0])
	defer clear(cells) // or the pool would keep the values alive
	room.keys, room.cells = keys, cells

	at := 0
	for i := range entries {
		e := &entries[i]
		if e.State != state {
			continue
		}
		end := at + 1 + len(e.Seeds)
		if err != nil || c.fenced(keys[at:end], cells[at:end]) {
			e.State = Unavailable
		} else {
			e.judge(cells[at], cells[at+1:end])
		}
		at = end
	}
}

func (c *Cache) fenced(keys, cells []string) (found bool) {
	for i, cell := range cells {
		if IsFenced(cell) {
			c.Suspects.note(keys[i], cell)
			found = true
		}
	}
	return found
}

// Resolve takes entries that were read, and leaves each of them found or
// unavailable. It loads what nobody else is loading, with one call of load, and
// waits for the rest. Hits that are due are refreshed in the background.
func (c *Cache) Resolve(ctx context.Context, entries []Entry, load Loader) error {
	c.refresh(ctx, entries, load)
	for start := task.Now(); slices.ContainsFunc(entries, pending); {
		if err := ctx.Err(); err != nil {
			return err
		}
		nonce := c.claim(ctx, entries)
		if err := c.await(ctx, entries, nonce, start, load); err != nil {
			return err
		}
		for i := range entries {
			if e := &entries[i]; e.State == Unread && task.Now()-start >= e.Policy.LockWait {
				e.State = Unavailable
			}
		}
		c.Read(ctx, entries)
	}
	return nil
}

func pending(e Entry) bool { return e.State == missing || e.State == claimed }

// claim tries for every missing entry. The tokens of those that it gets begin
// with the nonce that it returns.
func (c *Cache) claim(ctx context.Context, entries []Entry) (nonce string) {
	random := make([]byte, NonceSize)
	_, _ = rand.Read(random) // never fails
	nonce = string(random)

	var ops []Op
	for i := range entries {
		if e := &entries[i]; e.State == missing {
			ops = append(ops, e.claim(nonce))
		}
	}
	// A claim whose caller left without learning of it would keep others waiting.
	c.exchange(context.WithoutCancel(ctx), ops, entries, missing)
	for i := range entries {
		if e := &entries[i]; e.State == missing {
			e.State = Unavailable // the store is full, or writes are arriving faster than we can claim
		}
	}
	return nonce
}

func (e *Entry) claimedBy(nonce string) bool {
	return e.State == claimed && strings.HasPrefix(e.Token(), nonce)
}

// loadAndFill loads entries, and stores them under the tokens they were seen
// with. The order matters:
//
//  1. A reader queries, and gets the old row.
//  2. A writer fences, commits and releases.
//  3. The reader fills the cell with the old row.
//
// Step 2 removed the token that was taken before step 1, so step 3 does nothing.
func (c *Cache) loadAndFill(ctx context.Context, entries []Entry, load Loader) error {
	names := make([]string, len(entries))
	for i := range entries {
		names[i] = entries[i].Name
	}
	values, err := load(ctx, names)
	ops := make([]Op, len(entries))
	for i := range entries {
		if err == nil {
			ops[i] = entries[i].fill(values[i])
		} else {
			ops[i] = entries[i].giveUp()
		}
	}
	c.apply(ctx, ops)
	return err
}

// apply sends fills. Losing one costs only a miss, so there is no error.
func (c *Cache) apply(ctx context.Context, fills []Op) {
	_, _ = c.store.Do(context.WithoutCancel(ctx), fills, nil, nil)
}

// NowMilli returns the clock that [Entry.RefreshAt] is on.
func NowMilli() int64 { return time.Now().UnixMilli() }
