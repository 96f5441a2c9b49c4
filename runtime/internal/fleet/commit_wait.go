package fleet

import (
	"context"
	"strconv"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// An Outcome is a transaction that has ended, and what its caller must still wait for.
type Outcome struct {
	Keys []string // the keys of the cells that it reached

	committer *Committer
	xid       uint64
	unfenced  cache.StripeSet // the stripes that only a drain of the journal will invalidate
	lease     time.Duration   // the longest that another process has on copies of the cells
	copiesEnd time.Duration   // when no such copy can be served any more
}

// Wait returns once no process can serve what the transaction replaced. It holds no
// lock and no connection meanwhile. The wait is bounded, and ctx does not cut it short.
func (o Outcome) Wait(ctx context.Context) {
	if o.unfenced != 0 && o.committer.waitForDrain {
		latestLease := o.committer.awaitDrain(ctx, o.xid, o.unfenced)
		lease := max(o.lease, latestLease)
		o.copiesEnd = max(o.copiesEnd, task.Now()+lease) // local tiers have only just been told, by the drain
	}
	time.Sleep(o.copiesEnd - task.Now())
}

// pendingSQL is about transaction $1, and the running processes other than $2. It returns:
//
//   - whether there are such processes, and the transaction's journal rows are there or may yet be;
//   - the longest lease of those processes;
//   - the roster's stamp.
const pendingSQL = `SELECT count(*) > 0 AND (EXISTS (SELECT FROM hotrepo_journal WHERE xid = $1::text::xid8)
		OR NOT pg_visible_in_snapshot($1::text::xid8, pg_current_snapshot())),
	coalesce(max((terms->>'lease')::bigint), 0), ` + model.StampSQL + ` FROM hotrepo_roster WHERE NOT gone AND id <> $2`

// awaitDrain returns once no process can fetch what transaction xid replaced in stripes,
// which it could not fence. To return at once would not do:
//
//  1. A write commits with a journal row, and returns.
//  2. Its caller tells another process.
//  3. That process has yet to drain the journal, and serves the old row.
//
// Any of three things ends the wait:
//
//   - The transaction's journal rows have been drained.
//   - The roster, read after COMMIT, shows that no other process is reading those stripes. Each will drain before it does.
//   - A second has passed. A process reads Redis for only a second after a drain, so by then none
//     relies on a drain that began before COMMIT.
//
// It returns the longest lease on copies that it has heard of, or 0 in the second case.
func (c *Committer) awaitDrain(ctx context.Context, xid uint64, stripes cache.StripeSet) (lease time.Duration) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), trustPeriod)
	defer cancel()
	var self string
	process := c.membership.View().Self
	if process != nil {
		self = process.ID
	}
	pause := 5 * time.Millisecond
	for {
		var pending bool
		var longest, stamp int64
		row := c.conn.Pool.QueryRow(ctx, pendingSQL, strconv.FormatUint(xid, 10), self)
		err := row.Scan(&pending, &longest, &stamp)
		if err == nil {
			lease = time.Duration(longest)
			if !pending {
				return lease
			}
			view := c.membership.ViewAt(ctx, stamp)
			if view != nil && view.ReadByNoOther.Covers(stripes) {
				return 0
			}
		}
		if !task.Sleep(ctx, pause) {
			return lease
		}
		pause = min(2*pause, 50*time.Millisecond)
	}
}
