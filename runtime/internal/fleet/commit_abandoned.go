package fleet

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// endedSQL asks whether transaction $1 has ended.
// A snapshot, unlike pg_xact_status, says that a transaction has ended only once
// new queries see its rows, and has no error for an id that a crash took back.
const endedSQL = `SELECT pg_visible_in_snapshot($1::text::xid8, pg_current_snapshot())`

// releaseAbandoned releases the fences that no writer will: old ones that readers have met, and
// those of releaseLater. It keeps for the next beat any whose transactions have yet to end,
// or whose servers are out of use.
func (c *Committer) releaseAbandoned(ctx context.Context) error {
	inUse := c.backend.Trust.inUse()
	fences := c.backend.Cache.Suspects.Remove(inUse)
	if len(fences) == 0 {
		return nil
	}
	var ended []cache.Writer
	err := c.conn.Send(ctx, controlTimeout, func(b *pgx.Batch) {
		for w := range fences {
			b.Queue(endedSQL, strconv.FormatUint(w.XID(), 10)).QueryRow(func(row pgx.Row) error {
				var visible bool
				err := row.Scan(&visible)
				if visible {
					ended = append(ended, w)
				}
				return err
			})
		}
	})
	if err != nil {
		ended = nil
	}
	for _, w := range ended {
		_, err = c.backend.sendWriterOps(ctx, inUse, w.ReleaseAbandoned(fences[w]))
		if err != nil {
			break
		}
		delete(fences, w)
	}
	for w, cells := range fences {
		c.backend.Cache.Suspects.Add(w, cells)
	}
	return err
}
