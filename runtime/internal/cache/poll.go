package cache

import (
	"context"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// poll watches other processes' claims on the entries of g until each is filled or gone, or
// LockWait has passed.
func (c *Cache) poll(ctx context.Context, g *flightGroup) {
	ctx, stop := g.whileWanted(ctx)
	defer stop()
	entries := g.entries
	flights := g.flights
	start := task.Now()
	for len(entries) > 0 {
		// Backing off with the time waited keeps the added delay to a few percent.
		task.Sleep(ctx, max(time.Millisecond, (task.Now()-start)/32))
		cells, err := c.readCells(ctx, entries)
		waited := task.Now() - start
		kept := 0
		for i := range entries {
			e := &entries[i]
			if err == nil && cells[i] == e.cell && waited < e.Policy.LockWait {
				entries[kept] = *e
				flights[kept] = flights[i]
				kept++
				continue
			}
			c.forget(e, flights[i])
			filled := false
			if err == nil {
				filled = e.useFill(cells[i])
			}
			flights[i].finish(e, filled, err)
		}
		entries = entries[:kept]
		flights = flights[:kept]
	}
}

// useFill gives e the value in cell, if that is the fill of the claim that e was seen with.
// A value with late seeds is never taken so, as those have not been checked.
func (e *Entry) useFill(cell string) bool {
	if e.Late != nil || Token(cell) != e.Token() {
		return false
	}
	stored, whole := e.unpack(cell)
	e.Value = stored.value
	e.RefreshAt = stored.refreshAt
	return whole
}

// readCells returns the cells of entries, without their seeds.
func (c *Cache) readCells(ctx context.Context, entries []Entry) (cells []string, err error) {
	for chunk := range inChunks(entries, (*Entry).size) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		keys := make([]string, len(chunk))
		for i := range chunk {
			keys[i] = chunk[i].Key
		}
		cells, err = c.store.Do(ctx, nil, keys, len(keys)*chunk[0].size(), cells)
		if err != nil {
			return nil, err
		}
	}
	return cells, nil
}
