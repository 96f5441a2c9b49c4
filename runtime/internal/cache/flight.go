package cache

import (
	"context"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A flight is this process's one wait for the outcome of a claim: a load if the
// claim is ours, and a poll if it is not.
//
// Joining a load in progress is safe only because a flight is found by its
// token, which the joiner has just seen in the store with its seeds intact. Had
// a write come between the start of the load and the joiner's call, the token
// would be gone.
//
// That says nothing of late seeds, which a claim does not record:
//
//  1. A's load reads the old row.
//  2. A write to that row commits and returns. The claim's seeds are intact.
//  3. B, who knows of the write, joins A's load and is handed the old row.
//
// So a value with late seeds goes only to calls that were waiting before its load began. The
// others read the entry again once it is stored.
type flight struct {
	done  chan struct{}
	group *flightGroup

	// Set before done is closed:
	loaded      bool
	value       string
	refreshAt   int64
	packedSeeds PackedSeeds
	err         error
}

type flightKey struct{ key, token string }

// A flightGroup is the flights that one call starts together, with its own copy of their entries.
type flightGroup struct {
	entries []Entry
	flights []*flight
	polled  bool          // the claims are other processes'
	began   time.Duration // no later than its load

	waiters int
	wanted  context.Context // it ends when there are no waiters
	cancel  context.CancelFunc
}

func (g *flightGroup) add(e *Entry) *flight {
	if g.wanted == nil {
		g.wanted, g.cancel = context.WithCancel(context.Background())
	}
	f := &flight{done: make(chan struct{}), group: g}
	g.entries = append(g.entries, *e)
	g.flights = append(g.flights, f)
	return f
}

// whileWanted returns a context that ends with ctx, and also once g has no waiters.
func (g *flightGroup) whileWanted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(g.wanted, cancel)
	return ctx, cancel
}

type wantedKey struct{}

// WhileWanted returns a context that ends with that of a [Loader], and also once no caller
// waits for it.
func WhileWanted(ctx context.Context) context.Context {
	if wanted, ok := ctx.Value(wantedKey{}).(context.Context); ok {
		return wanted
	}
	return ctx
}

// loadOrAwait sees every claimed entry through one flight, and leaves it loaded, uncacheable, or
// to be read again. The call has been waiting since start.
func (c *Cache) loadOrAwait(ctx context.Context, entries []Entry, start time.Duration, load Loader) error {
	flights := c.join(ctx, entries, load)
	defer c.leave(flights)
	for i, f := range flights {
		if f == nil {
			continue
		}
		e := &entries[i]
		ours := e.ours
		e.ours = false
		f.wait(ctx, start+e.Policy.LockWait)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !f.finished():
			e.State = Uncacheable
		case f.err == nil:
			f.deliver(e, start)
		case ours && !c.tasks.Closed():
			return f.err
		default:
			e.State = Uncacheable // the load may have failed on a row that this caller does not want
		}
	}
	return nil
}

// deliver gives e the value of f, if there is one that a call which began at start may have.
// Otherwise e is to be read again.
func (f *flight) deliver(e *Entry, start time.Duration) {
	e.State = Unread
	if !f.loaded {
		return
	}
	joinedLate := start > f.group.began
	if e.Late != nil {
		e.Late, _ = e.Late.expecting(f.packedSeeds)
		if joinedLate { // the load may have missed a write to a late seed's rows; see [flight]
			return
		}
	}
	if joinedLate && e.Policy.IsPastItsMoment(f.value, start) {
		return
	}
	e.Value = f.value
	e.RefreshAt = f.refreshAt
	if !e.tooOld(task.Now() - start) {
		e.State = Loaded
	}
}

// join returns the flight of each claimed entry, and starts those that are new.
func (c *Cache) join(ctx context.Context, entries []Entry, load Loader) []*flight {
	flights := make([]*flight, len(entries))
	ours := &flightGroup{began: task.Now()}
	theirs := &flightGroup{polled: true}
	c.mu.Lock()
	for i := range entries {
		e := &entries[i]
		if e.State != claimed {
			continue
		}
		key := flightKey{e.Key, e.Token()}
		if e.ours {
			c.flights[key] = ours.add(e)
		} else {
			e.Policy.Waits.Add(1)
			if c.flights[key] == nil {
				c.flights[key] = theirs.add(e)
			}
		}
		flights[i] = c.flights[key]
		flights[i].group.waiters++
	}
	c.mu.Unlock()

	if len(ours.entries) > 0 {
		c.tasks.Detach(ctx, func(ctx context.Context) { c.runLoad(ctx, ours, load) })
	}
	if len(theirs.entries) > 0 {
		c.tasks.Go(func(ctx context.Context) { c.poll(ctx, theirs) })
	}
	return flights
}

// leave follows join, once the caller waits no more.
func (c *Cache) leave(flights []*flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range flights {
		if f == nil {
			continue
		}
		f.group.waiters--
		if f.group.waiters == 0 {
			f.group.cancel()
		}
	}
}

// runLoad loads and fills the entries of g, whose claims are ours.
func (c *Cache) runLoad(ctx context.Context, g *flightGroup, load Loader) {
	wanted, stop := g.whileWanted(ctx)
	defer stop()
	c.loadAndFill(context.WithValue(ctx, wantedKey{}, wanted), g.entries, load, func(err error) {
		for i, f := range g.flights {
			f.finish(&g.entries[i], err == nil, err)
		}
	})
	for i, f := range g.flights {
		c.forget(&g.entries[i], f)
	}
}

// wait returns once f has finished or ctx has ended. Only a poll is left at the deadline: to
// leave this process's own load would be to start the same query again.
func (f *flight) wait(ctx context.Context, deadline time.Duration) {
	var timeout <-chan time.Time
	if f.group.polled {
		timeout = time.After(deadline - task.Now())
	}
	select {
	case <-f.done:
	case <-timeout:
	case <-ctx.Done():
	}
}

func (f *flight) finish(e *Entry, loaded bool, err error) {
	f.loaded = loaded
	f.value = e.Value
	f.refreshAt = e.RefreshAt
	f.packedSeeds = e.PackedLateSeeds()
	f.err = err
	close(f.done)
}

func (f *flight) finished() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// meetClaim takes an entry that another call has claimed. It is a hit if this process has
// loaded its value, which is then on its way to the store. If the process knows of no such
// load, the fill may have ended since the cell was read, so the entry is read once more.
func (c *Cache) meetClaim(e *Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.flights[flightKey{e.Key, e.Token()}]
	switch {
	case e.Late != nil: // its read has waited for any fill of ours; see [Cache.awaitOwnFill]
		e.miss(claimed, runtime.MissBeingLoaded, "")
	case f != nil && f.finished() && f.loaded:
		e.hit(storedValue{refreshAt: f.refreshAt, value: f.value})
	case f == nil && e.Miss == runtime.MissNone && !e.reread:
		e.reread = true
		e.State = Unread
	default:
		e.miss(claimed, runtime.MissBeingLoaded, "")
	}
}

// forget keeps later calls from joining f, which is the flight of e.
func (c *Cache) forget(e *Entry, f *flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := flightKey{e.Key, e.Token()}
	if c.flights[key] == f {
		delete(c.flights, key)
	}
}
