package dropin

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/internal/repo"
)

// SendBatch is that of the pool. The batch has been read, and has committed, before the user has any result.
func (c *Conn) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	if b.Len() == 0 {
		return c.pool.SendBatch(ctx, b)
	}
	if beginsTransaction(b) {
		return c.sendBeginning(ctx, b)
	}
	r, err := c.start(ctx, "Conn.SendBatch", c.effectsOfBatch(b.QueuedQueries), true)
	if err != nil {
		return pgx.FailedBatchResults(b, err)
	}
	defer r.releaseUnlessLent()
	read := func() ([]*result, error) {
		return readResults(r.sender.SendBatch(ctx, appendWithoutCallbacks(&pgx.Batch{}, b.QueuedQueries)), b.Len())
	}
	results, failure := read()
	if r.leaveTxIfNeeded(failure, b.Len()) {
		results, failure = read()
	}
	r.lent = true
	err = r.end(failure)
	_, refused := errors.AsType[*pgconn.PgError](err)
	if failure == nil && err != nil && !refused {
		results = nil // sqlc's code does not look at what Close returns
	}
	return &batchReplay{queued: b.QueuedQueries, results: results, last: err, conn: r.conn, release: r.release}
}

// beginsTransaction reports whether [pgx.Batch.BeginTx] has been called, which pgx tells in no other way.
func beginsTransaction(b *pgx.Batch) bool { return pgx.FailedBatchResults(b, nil).Tx() != nil }

// sendBeginning sends a batch whose transaction goes on after it.
func (c *Conn) sendBeginning(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	t := &transaction{write: repo.StartDropInWrite(ctx, c.session), seen: c.effectsOfBatch(b.QueuedQueries[1:])}
	err := t.write.AvoidPoolDeadlock(ctx)
	if err != nil {
		return pgx.FailedBatchResults(b, err)
	}
	whole := *b // it has the transaction's options
	whole.QueuedQueries = nil
	t.queueOpen(appendWithoutCallbacks(&whole, b.QueuedQueries[:1]))
	ours := whole.QueuedQueries[1:]
	sent := c.pool.SendBatch(ctx, appendWithoutCallbacks(&whole, b.QueuedQueries[1:]))
	t.pg = sent.Tx()

	results, err := readResults(sent, 1)
	for i := 0; i < len(ours) && err == nil; i++ {
		err = readNext(sent, ours[i])
	}
	if err == nil {
		var rest []*result
		rest, err = readResults(sent, b.Len()-1)
		results = append(results, rest...)
	}
	err = cmp.Or(err, sent.Close())
	replayed := &batchReplay{queued: b.QueuedQueries, results: results, last: err, tx: &Tx{Tx: t.pg, conn: c, whole: t}, release: func() {}}
	if len(results) > 0 && !results[0].queryFailed {
		replayed.conn = t.pg.Conn()
	}
	return replayed
}

// readNext reads the next result of a batch as its Close would.
func readNext(results pgx.BatchResults, q *pgx.QueuedQuery) error {
	if q.Fn != nil {
		return q.Fn(results)
	}
	_, err := results.Exec()
	return err
}

// appendWithoutCallbacks adds statements to b, without their callbacks.
func appendWithoutCallbacks(b *pgx.Batch, queued []*pgx.QueuedQuery) *pgx.Batch {
	for _, q := range queued {
		b.Queue(q.SQL, q.Arguments...)
	}
	return b
}

// readResults reads so many results, or up to the first that fails.
func readResults(sent pgx.BatchResults, count int) (results []*result, _ error) {
	for range count {
		rows, err := sent.Query()
		found := readResult(rows, err, math.MaxInt)
		results = append(results, found)
		if found.err != nil {
			return results, found.err
		}
	}
	return results, nil
}

// A batchReplay is [pgx.BatchResults] for results that have been read.
type batchReplay struct {
	queued  []*pgx.QueuedQuery // those whose results are yet to be given
	results []*result
	last    error // what follows the results
	conn    *pgx.Conn
	tx      pgx.Tx
	release func()

	given  *replay // the latest rows
	err    error   // once it is set, every call returns it
	closed bool
}

func (b *batchReplay) next() (*result, error) {
	if b.given != nil {
		b.given.Close()
		b.err = cmp.Or(b.err, b.given.Err())
	}
	switch {
	case b.err != nil:
		return nil, b.err
	case b.closed:
		return nil, errors.New("batch already closed")
	case len(b.queued) == 0:
		return nil, errors.New("no more results in batch")
	case len(b.results) == 0 || b.results[0].queryFailed:
		b.err = b.last
		return nil, b.err
	}
	found := b.results[0]
	b.results = b.results[1:]
	b.queued = b.queued[1:]
	return found, nil
}

func (b *batchReplay) Exec() (pgconn.CommandTag, error) {
	found, err := b.next()
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	b.err = found.err
	return found.tag, found.err
}

func (b *batchReplay) Query() (pgx.Rows, error) {
	found, err := b.next()
	if err != nil {
		return &replay{err: err, closed: true}, err
	}
	b.given = found.replay(b.conn)
	return b.given, nil
}

func (b *batchReplay) QueryRow() pgx.Row {
	rows, _ := b.Query() // Err has the error
	return firstRow{rows}
}

func (b *batchReplay) Tx() pgx.Tx { return b.tx }

func (b *batchReplay) Close() error {
	if b.closed {
		return b.err
	}
	defer b.release()
	for b.err == nil && !b.closed && len(b.queued) > 0 {
		err := readNext(b, b.queued[0])
		b.err = cmp.Or(err, b.err)
	}
	if b.given != nil {
		b.given.Close()
		b.err = cmp.Or(b.err, b.given.Err())
	}
	b.closed = true
	b.err = cmp.Or(b.err, b.last)
	return b.err
}
