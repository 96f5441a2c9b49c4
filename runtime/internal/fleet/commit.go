package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Committer commits one process's transactions.
type Committer struct {
	conn       *controlConn
	backend    *Backend
	membership *membership
	// waitForDrain is true if a write that could not be fenced waits until nobody can serve what it replaced.
	waitForDrain bool
}

// Commit fences the cells that set reaches, waits out the leases on their copies, commits tx
// and releases them. The caller has run [Changeset.QueueTakeNews] in tx. The caller must
// roll back after an error, and in any case call [Outcome.Wait] before it returns.
//
// Deleting the cells after COMMIT would not do:
//
//  1. A write commits.
//  2. Its process is killed, or is only slow.
//  3. A reader is served the old row from the cache.
//
// Nor would waiting for the leases after COMMIT:
//
//  1. A write commits, and PostgreSQL delivers its NOTIFY.
//  2. The listener reads the row, under a lease from before the fence.
//  3. It is served its old copy.
func (c *Committer) Commit(ctx context.Context, tx pgx.Tx, set *Changeset) (Outcome, error) {
	err := c.completeNews(ctx, tx, set)
	if err != nil {
		return Outcome{}, err
	}
	if len(set.Changes) == 0 {
		return Outcome{}, set.commit(ctx, tx)
	}
	f := c.fence(ctx, set)
	time.Sleep(f.lease)
	c.backend.dropCopiesOf(f.keys) // a process ignores its own announcements

	// The journal covers the cells that have no fence. It covers all of them if tx may be a
	// savepoint, since the real COMMIT is then its owner's, and comes later.
	maybeSavepoint := set.Joined && !TopLevel(tx)
	f.journalled = f.unfenced != 0 || maybeSavepoint
	if f.journalled {
		err = AppendJournal(ctx, tx, set.Changes)
	}
	if err == nil {
		err = set.commit(ctx, tx)
	}
	c.distrust(f.unfenced) // only now, as a drain from before COMMIT would not see these changes

	// Once begun, the work on the cache is finished whatever happens to the caller.
	ctx = context.WithoutCancel(ctx)
	outcome := Outcome{Keys: f.keys, committer: c, xid: set.xid, lease: f.lease}
	switch {
	case errors.Is(err, runtime.ErrCommitUnknown):
		outcome.unfenced = f.unfenced
		c.releaseLater(&f)
	case err != nil:
		// Nothing has changed, so a fence that stays costs only misses.
		_, _ = c.backend.sendWriterOps(ctx, f.inUse, f.fencing.OpsAfterRollback()...)
	case set.Joined && wasSavepoint(tx):
		c.releaseLater(&f)
	default:
		outcome.unfenced = f.unfenced
		c.release(ctx, &f, set, &outcome)
	}
	return outcome, err
}

// release takes down the fences of a transaction that has committed. If they turn out not to
// have held, it adds to outcome what the caller must wait for instead.
func (c *Committer) release(ctx context.Context, f *commitState, set *Changeset, outcome *Outcome) {
	answers, err := c.backend.sendWriterOps(ctx, f.inUse, f.fencing.OpsAfterCommit()...)
	if cache.FenceLost(answers) { // a local tier may have copied the old value since the fence went
		outcome.copiesEnd = task.Now() + f.lease
	}
	if err == nil {
		return
	}
	// Redis may have evicted a fence, so this is treated as a write that had none.
	if !f.journalled {
		outcome.xid = c.journalAfterCommit(ctx, f, set.Changes)
	}
	outcome.unfenced = cache.StripesOf(f.keys)
	c.distrust(outcome.unfenced)
}

// releaseLater leaves fences to the heartbeat, which releases them once Redis is in use and
// PostgreSQL says that their transaction has ended. To release them while it may still be running
// would let a reader cache the old row.
func (c *Committer) releaseLater(f *commitState) {
	fencedStripes := cache.AllStripes &^ f.unfenced
	c.backend.Cache.Suspects.Add(f.writer, fencedStripes.Keep(f.keys))
}

// A commitState is what one transaction has fenced, has failed to fence, and must wait for.
type commitState struct {
	fencing    cache.Fencing
	writer     cache.Writer
	keys       []string
	inUse      cache.StripeSet // the stripes whose servers were in use, and so were sent fences
	unfenced   cache.StripeSet // the stripes in which a cell has no fence
	lease      time.Duration   // the longest that another process has on copies of the cells
	journalled bool            // the transaction has put its changes in the journal
}

// fence fences as many as it can of the cells that set reaches.
func (c *Committer) fence(ctx context.Context, set *Changeset) commitState {
	// The view of the roster says which plans and leases the other processes have.
	view := c.membership.ViewAt(ctx, set.stamp)
	f := commitState{writer: cache.NewWriter(set.xid), inUse: c.backend.Trust.inUse()}
	viewIsCurrent := view != nil
	if !viewIsCurrent { // the roster has changed, and cannot be read
		view = c.membership.View()
	}
	if view.Self == nil { // this process is not on the roster, so its servers may not be the others'
		f.inUse = 0
	}
	for _, change := range set.Changes {
		f.lease = max(f.lease, view.Leases[change.Table])
	}
	f.keys = c.backend.Keys.Reach(set.Changes, view.OtherPlans)
	needed := cache.StripesOf(f.keys)
	f.unfenced = needed // until the store has answered

	var entry *cache.Entry // the new row, if the release is to store it
	if viewIsCurrent && f.inUse.Covers(needed) {
		entry = set.storable()
	}
	f.fencing = f.writer.Fencing(f.keys, entry)
	answers, err := c.backend.sendWriterOps(context.WithoutCancel(ctx), f.inUse, f.fencing.OpsBeforeCommit()...)
	if err == nil && viewIsCurrent { // an old view may lack a process, which only the journal will reach
		f.fencing.RecordAnswers(answers)
		f.unfenced &^= f.inUse
	}
	return f
}

// journalAfterCommit appends changes that have been committed to the journal, in a new transaction, and
// returns its id. If that fails, it leaves f to the heartbeat.
func (c *Committer) journalAfterCommit(ctx context.Context, f *commitState, changes []reach.Change) (xid uint64) {
	ctx, cancel := context.WithTimeout(ctx, 10*controlTimeout) // the pool is at its busiest as Redis fails
	defer cancel()
	b := &pgx.Batch{}
	queueJournalAppend(b, changes)
	b.Queue(`SELECT pg_current_xact_id()`).QueryRow(func(row pgx.Row) error { return row.Scan(&xid) })
	if err := c.conn.Pool.SendBatch(ctx, b).Close(); err != nil {
		c.backend.Logger.Warn("hotrepo: a write could be neither released nor journalled; it will be released when the servers are back", "cause", err)
		c.releaseLater(f)
	}
	return xid
}

// AppendJournal appends changes to the journal.
func AppendJournal(ctx context.Context, tx pgx.Tx, changes []reach.Change) error {
	if len(changes) == 0 {
		return nil
	}
	b := &pgx.Batch{}
	queueJournalAppend(b, changes)
	return tx.SendBatch(ctx, b).Close()
}

// distrust stops this process from reading stripes until it has drained the journal again.
func (c *Committer) distrust(stripes cache.StripeSet) {
	if stripes != 0 {
		c.backend.Trust.apply(stripes, trustEvent{Kind: eventMissedCommit, At: task.Now()})
	}
}

// commit sends COMMIT. An error is [runtime.ErrCommitUnknown] unless it proves that nothing was committed.
// pgconn.SafeToRetry is no such proof: a connection lost while the answer was
// awaited can be reported as one that was closed already.
func (set *Changeset) commit(ctx context.Context, tx pgx.Tx) error {
	err := ctx.Err()
	if err == nil && set.Confirm != nil {
		err = set.Confirm()
	}
	if err != nil {
		return err
	}
	err = tx.Commit(ctx)
	if err == nil || errors.Is(err, pgx.ErrTxCommitRollback) || errors.Is(err, pgx.ErrTxClosed) {
		return err
	}
	// A FATAL error ends the session, perhaps after the commit.
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.SeverityUnlocalized == "ERROR" {
		return err
	}
	return fmt.Errorf("%w: %w", runtime.ErrCommitUnknown, err)
}

// TopLevel reports whether tx is known to be a whole transaction, and no savepoint. pgx tells
// them apart only by types that it does not export.
func TopLevel(tx pgx.Tx) bool {
	_, pooled := tx.(*pgxpool.Tx)
	return pooled || fmt.Sprintf("%T", tx) == "*pgx.dbTx"
}

// wasSavepoint reports whether committing tx has left its transaction running.
func wasSavepoint(tx pgx.Tx) bool {
	return !TopLevel(tx) && tx.Conn().PgConn().TxStatus() != 'I'
}
