package engine

import (
	"context"
	"math"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// fromLocal makes e the local tier's copy of the entry called name, if it has one.
// Such an entry has no key.
func (c *call) fromLocal(e *cell.Entry, name string) bool {
	if !c.near {
		return false
	}
	found := c.tier.Get([]byte(name), c.now)
	if found != nil {
		*e = cell.Entry{Name: name, State: cell.Hit, Value: found.Value, RefreshAt: math.MaxInt64}
	}
	return found != nil
}

// entry returns the entry called name: unread, or unavailable if this call may
// not ask the cache for it.
func (c *call) entry(k *kind, name string, at keys.Place) cell.Entry {
	e := cell.Entry{Name: name, Key: at.Key, Seeds: at.Seeds, Policy: &k.policy}
	if c.view == nil {
		e.State = cell.Unavailable
	} else if v := c.view.Tables[c.index]; v.Disputed.Has(at.Stripe) || k.planned && !v.Planned {
		e.State = cell.Unavailable
	}
	return e
}

// A fetcher returns the values of the entries called names, which it gets by query.
type fetcher func(ctx context.Context, c *call, query querier, names []string) ([]string, error)

// settle takes entries that were read, and leaves each found or unavailable.
func (c *call) settle(ctx context.Context, k *kind, entries []cell.Entry, fetch fetcher) error {
	if !c.tally(k, entries) {
		load := func(ctx context.Context, names []string) ([]string, error) {
			return fetch(ctx, c, c.loading(k), names)
		}
		if err := c.db.keeper.Cache.Resolve(ctx, entries, load); err != nil {
			return err
		}
	}
	for i := range entries {
		if e := &entries[i]; c.near && e.Found() && e.Key != "" {
			c.tier.Keep(e, c.mark)
		}
	}
	if c.audit {
		c.startAudit(ctx, entries, fetch)
	}
	return nil
}

// tally counts entries, and reports whether they need no load.
func (c *call) tally(k *kind, entries []cell.Entry) (settled bool) {
	var near, far, nulls uint64
	settled = true
	now := cell.NowMilli()
	for i := range entries {
		e := &entries[i]
		if settled = settled && e.Settled(now); e.State != cell.Hit {
			continue
		}
		if e.Value == "" {
			nulls++
		}
		if e.Key == "" {
			near++
		} else {
			far++
		}
	}
	c.count(&k.localHits, near, runtime.SourceLocal)
	c.count(&k.cacheHits, far, runtime.SourceCache)
	c.count(&k.nullHits, nulls, runtime.SourceNone)
	c.count(&k.misses, uint64(len(entries))-near-far, runtime.SourceDatabase)
	return settled
}
