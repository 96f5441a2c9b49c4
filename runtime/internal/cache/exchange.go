package cache

import (
	"context"
	"strings"
	"sync"

	"github.com/hotrepo/hotrepo/runtime"
)

// A readerTrip is one round trip of a reader. Its slices are kept for the next.
type readerTrip struct {
	nonce       string // begins the tokens that its ops give
	ops         []Op
	keys, cells []string
	size        int   // how many bytes the cells are expected to have
	ends        []int // for each unread entry, where its keys end
}

var spareTrips = sync.Pool{New: func() any { return new(readerTrip) }}

// add asks for the cells of e, and claims it if it wants that.
func (r *readerTrip) add(e *Entry) {
	r.keys = e.appendKeys(r.keys)
	r.size += e.size()
	if e.ClaimIfAbsent {
		r.addClaim(e)
	}
	r.ends = append(r.ends, len(r.keys))
}

func (r *readerTrip) addClaim(e *Entry) {
	if r.nonce == "" {
		r.nonce = newNonce()
	}
	r.ops = append(r.ops, Op{
		Kind:    Claim,
		Keys:    append([]string{e.Key}, e.Seeds...),
		Token:   e.Token(),
		Value:   r.nonce,
		TTL:     e.Policy.LockTTL,
		SeedTTL: e.Policy.longestLife(),
	})
	if e.Late != nil {
		logs := e.Late.releaseLogs()
		r.ops = appendTakes(r.ops, e.Late.seeds, r.nonce, e.Policy)
		r.ops = appendTakes(r.ops, logs, r.nonce, e.Policy)
		r.keys = append(r.keys, logs...)
	}
}

func (r *readerTrip) recycle() {
	clear(r.cells) // or the pool would keep the values alive
	*r = readerTrip{keys: r.keys[:0], cells: r.cells[:0], ends: r.ends[:0]}
	spareTrips.Put(r)
}

// exchange reads and classifies the unread entries in one round trip, after claiming those that want it.
func (c *Cache) exchange(ctx context.Context, entries []Entry) {
	r := spareTrips.Get().(*readerTrip)
	defer r.recycle()
	for i := range entries {
		if entries[i].State == Unread {
			c.awaitOwnFill(ctx, &entries[i])
			r.add(&entries[i])
		}
	}
	if len(r.keys) == 0 || ctx.Err() != nil {
		return
	}

	var err error
	r.cells, err = c.store.Do(ctx, r.ops, r.keys, r.size, r.cells)
	if err != nil {
		c.withdrawClaims(r.ops)
		if ctx.Err() == nil {
			failUnread(entries, runtime.MissUnavailable)
		}
		return
	}
	for i, cell := range r.cells {
		if IsFenced(cell) {
			c.Suspects.addIfOld(r.keys[i], cell)
		}
	}

	start := 0
	ends := r.ends
	for i := range entries {
		if entries[i].State == Unread {
			c.receive(&entries[i], r.nonce, r.keys[start:ends[0]], r.cells[start:ends[0]])
			start = ends[0]
			ends = ends[1:]
		}
	}
}

// receive gives e its part of the answer to a round trip whose claims have nonce.
func (c *Cache) receive(e *Entry, nonce string, keys, cells []string) {
	// The cells are the entry's own, its seeds', its late seeds', and after a claim the release logs'.
	lateStart := 1 + len(e.Seeds)
	lateEnd := lateStart + len(e.LateSeeds())
	e.classify(cells[0], cells[1:lateStart], cells[lateStart:lateEnd])
	e.ours = e.State == claimed && e.ClaimIfAbsent && strings.HasPrefix(e.Token(), nonce)
	e.ClaimIfAbsent = false

	switch {
	case e.ours:
		e.miss(claimed, runtime.MissFirstRead, "")
		if e.Late != nil {
			e.Late = e.Late.beforeLoad(keys[lateStart:], cells[lateStart:])
		}
	case e.State == claimed:
		c.meetClaim(e)
	}
}
