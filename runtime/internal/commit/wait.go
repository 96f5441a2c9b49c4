package commit

import (
	"context"
	"strconv"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/internal/trust"
)

// pendingSQL asks whether a transaction's journal rows are still there, and whether
// any process but $2 is.
const pendingSQL = `SELECT EXISTS (SELECT FROM hotrepo_journal WHERE xid = $1::text::xid8)
	AND EXISTS (SELECT FROM hotrepo_roster WHERE NOT gone AND id <> $2), ` + roster.StampSQL

// await returns once no process can serve what transaction xid replaced in stripes,
// which it could not fence. To return at once would not do:
//
//  1. A write commits with a journal row, and returns.
//  2. Its caller tells another process.
//  3. That process has yet to drain the journal, and serves the old row.
//
// Any of three things ends the wait. The rows have been drained. Or every other
// process is away from those stripes, by a roster read after COMMIT, and so will
// drain before it reads them. Or a lease has passed, and with it the trust in every
// drain that began before COMMIT.
func (c *Committer) await(ctx context.Context, xid uint64, stripes keys.Set) {
	ctx, cancel := context.WithTimeout(ctx, trust.Lease)
	defer cancel()
	var self string
	if member := c.member.View().Self; member != nil {
		self = member.ID
	}
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		var pending bool
		var stamp int64
		if err := c.conn.Pool.QueryRow(ctx, pendingSQL, strconv.FormatUint(xid, 10), self).Scan(&pending, &stamp); err == nil {
			if !pending {
				return
			}
			if view := c.member.ViewAt(ctx, stamp); view != nil && stripes&^view.Unread == 0 {
				return
			}
		}
		if !task.Sleep(ctx, pause) {
			return
		}
	}
}
