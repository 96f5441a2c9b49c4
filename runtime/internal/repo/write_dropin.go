package repo

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A DropInWrite is a transaction whose statements package dropin sends. It has the steps that
// let the cache follow them, and leaves their errors as pgx gave them.
type DropInWrite struct {
	call    *Write
	changes fleet.Changeset
}

// StartDropInWrite starts a call.
func StartDropInWrite(ctx context.Context, s Session) *DropInWrite {
	w := &DropInWrite{call: StartWrite(ctx, s, nil)}
	w.call.MayHoldSecret = s.DB.HasSecrets // nothing is known of its statements
	w.call.noteSource(runtime.SourceDatabase)
	return w
}

// AvoidPoolDeadlock must come before the call takes a connection.
func (w *DropInWrite) AvoidPoolDeadlock(ctx context.Context) error {
	return w.call.AvoidPoolDeadlock(ctx)
}

// CountQuery counts a statement or a batch of the user's.
func (w *DropInWrite) CountQuery() { w.call.Queries.Add(1) }

// QueueOpen queues what must follow BEGIN.
func (w *DropInWrite) QueueOpen(b *pgx.Batch) { fleet.QueueOpenNews(b) }

// QueueDeferredTriggers queues what must follow the user's last statement.
func (w *DropInWrite) QueueDeferredTriggers(b *pgx.Batch) { fleet.QueueDeferredTriggers(b) }

// QueueTakeNews queues what must come between that and Commit.
func (w *DropInWrite) QueueTakeNews(b *pgx.Batch) { w.changes.QueueTakeNews(b) }

// ChangedEverything has Commit invalidate every table.
func (w *DropInWrite) ChangedEverything() {
	for _, t := range w.call.DB.Backend.Tables {
		if t.Cache != nil {
			w.changes.Changes = append(w.changes.Changes, reach.Change{Table: t.Name})
		}
	}
}

// Commit commits pg. The caller rolls back after an error.
func (w *DropInWrite) Commit(ctx context.Context, pg pgx.Tx) (err error) {
	w.call.outcome, err = w.call.DB.Process.Committer.Commit(ctx, pg, &w.changes)
	return err
}

// In returns the transaction as repositories use it.
func (w *DropInWrite) In(pg pgx.Tx) *Tx { return &Tx{PG: pg, Changeset: &w.changes} }

// End reports the call, once no process can serve what it has replaced.
func (w *DropInWrite) End(ctx context.Context, method string, err error) {
	w.call.End(ctx, method, "", &err)
}
