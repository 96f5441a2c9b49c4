package cache

import (
	"context"
	"slices"
)

// refresh loads again, in the background, the hits that are due. They are still
// correct, so they are served meanwhile.
func (c *Cache) refresh(ctx context.Context, entries []Entry, load Loader) {
	var due []Entry
	now := NowMilli()
	for i := range entries {
		e := &entries[i]
		// A null marker is not renewed: it lapses, so that unused keys do not pile up.
		if e.State != Hit || e.RefreshAt > now || e.Value == "" {
			continue
		}
		_, begun := c.refreshing.LoadOrStore(e.Key, true)
		if !begun {
			due = append(due, *e)
		}
	}
	if len(due) == 0 {
		return
	}
	c.tasks.Detach(ctx, func(ctx context.Context) {
		c.renew(ctx, due, load)
		for i := range due {
			c.refreshing.Delete(due[i].Key)
		}
	})
}

// renew refills entries under the tokens that they have. Claiming an entry would
// remove its value, so the processes compete for a cell beside it instead.
func (c *Cache) renew(ctx context.Context, due []Entry, load Loader) {
	locks := make([]Entry, len(due))
	for i, e := range due {
		locks[i] = Entry{Key: e.Key + ":!refresh", Seeds: e.Seeds, Policy: e.Policy, State: missing}
	}
	err := c.claim(ctx, locks)
	if err != nil {
		return
	}

	var won []Entry
	var unlock []Op
	for i, e := range due {
		if locks[i].ours {
			e.State = Unread
			won = append(won, e)
			unlock = append(unlock, locks[i].giveUp())
		}
	}
	c.ReadEntries(ctx, won) // another process may have finished just before we began

	var still []Entry
	for _, e := range won {
		if e.State != Hit || e.RefreshAt > NowMilli() {
			continue
		}
		if e.Late != nil { // there is no claim to take these with
			keys := slices.Concat(e.Late.seeds, e.Late.releaseLogs())
			e.Late = e.Late.beforeLoad(keys, c.take(ctx, keys, keys, e.Policy))
		}
		e.Policy.Refreshes.Add(1)
		still = append(still, e)
	}
	// After a failure the locks are left to expire, which spaces out the attempts.
	if len(still) > 0 {
		c.loadAndFill(ctx, still, load, func(failure error) { err = failure })
	}
	if err == nil {
		c.apply(ctx, unlock)
	}
}
