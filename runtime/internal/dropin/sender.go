package dropin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/internal/repo"
)

// A sender sends the statements of a request, by one call of one of its methods.
type sender interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	// SendBatch's results are read to their end or their first error, and are not closed.
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
	// end returns the statements' failure, or else has the cache follow them.
	end(failure error) error
}

// oneTrip sends the statements in one batch with BEGIN and the taking of their news.
type oneTrip struct {
	request *request
	sent    pgx.BatchResults
}

func (w *oneTrip) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	write := w.request.write
	whole := &pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, b.Len()+4)}
	whole.BeginTx(pgx.TxOptions{})
	write.QueueOpen(whole)
	ours := whole.Len()
	whole.QueuedQueries = append(whole.QueuedQueries, b.QueuedQueries...)
	write.QueueDeferredTriggers(whole)
	write.QueueTakeNews(whole)
	w.sent = w.request.conn.SendBatch(ctx, whole)
	for range ours {
		_, err := w.sent.Exec()
		if err != nil {
			return pgx.FailedBatchResults(b, err)
		}
	}
	return w.sent
}

func (w *oneTrip) sendOne(ctx context.Context, sql string, args []any) pgx.BatchResults {
	return w.SendBatch(ctx, &pgx.Batch{QueuedQueries: []*pgx.QueuedQuery{{SQL: sql, Arguments: args}}})
}

func (w *oneTrip) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	tag, err := w.sendOne(ctx, sql, args).Exec()
	return tag, withoutBatch(err)
}

func (w *oneTrip) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	rows, err := w.sendOne(ctx, sql, args).Query()
	_, unsent := errors.AsType[pgx.ErrPreprocessingBatch](err)
	if err != nil && !unsent { // a batch gives at once what Query leaves for the rows' end
		return failed(err)
	}
	return rows, withoutBatch(err)
}

// withoutBatch returns err as it would be if its statement had been sent alone.
func withoutBatch(err error) error {
	wrapped, ok := errors.AsType[pgx.ErrPreprocessingBatch](err)
	if ok {
		return wrapped.Unwrap()
	}
	return err
}

func (w *oneTrip) end(failure error) error {
	ctx := w.request.ctx
	defer repo.RollBack(ctx, w.sent.Tx())
	err := cmp.Or(failure, w.sent.Close())
	if err != nil {
		return err
	}
	return w.request.write.Commit(ctx, w.sent.Tx())
}

// ownTrips sends the statements just as the pool would, in a transaction that takes round trips of its own.
type ownTrips struct {
	pgx.Tx
	*transaction
	ctx  context.Context
	sent pgx.BatchResults
}

func (r *request) enclose(e effects) (sender, error) {
	t, err := begin(r.ctx, r.conn, r.write, pgx.TxOptions{})
	if err != nil {
		return nil, err
	}
	t.seen = e
	return &ownTrips{Tx: t.pg, transaction: t, ctx: r.ctx}, nil
}

func (w *ownTrips) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	w.sent = w.Tx.SendBatch(ctx, b)
	return w.sent
}

func (w *ownTrips) end(failure error) error {
	failure = closeBatch(w.sent, failure)
	if failure != nil {
		repo.RollBack(w.ctx, w.pg)
		return failure
	}
	return w.commit(w.ctx)
}

func closeBatch(sent pgx.BatchResults, failure error) error {
	if sent == nil {
		return failure
	}
	return cmp.Or(failure, sent.Close())
}

// outsideTx sends the statements in no transaction of ours. The triggers take them for another
// program's, and cannot say what they changed.
type outsideTx struct {
	*pgx.Conn
	request *request
	writes  bool
	sent    pgx.BatchResults
}

func (w *outsideTx) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	w.sent = w.Conn.SendBatch(ctx, b)
	return w.sent
}

// end flushes even after a failure, which may have come after a COMMIT.
func (w *outsideTx) end(failure error) error {
	failure = closeBatch(w.sent, failure)
	if !w.writes {
		return failure
	}
	r := w.request
	on := beginner(r.conn)
	if r.conn.IsClosed() || r.conn.PgConn().TxStatus() != 'I' {
		r.release() // the pool closes it, so its types are still the rows' alone
		on = r.pool
	}
	return cmp.Or(failure, flushAll(r.ctx, on, r.write))
}

// flushTimeout bounds a flush, which goes on whatever happens to the caller.
const flushTimeout = 30 * time.Second

// flushAll invalidates every table, after writes of which there is no news.
func flushAll(ctx context.Context, on beginner, write *repo.DropInWrite) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	t, err := begin(ctx, on, write, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err == nil {
		write.ChangedEverything()
		err = t.commit(ctx)
	}
	if err != nil {
		return fmt.Errorf("hotrepo: the statement has run, but the cache could not be flushed after it: %w", err)
	}
	return nil
}
