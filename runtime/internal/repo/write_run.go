package repo

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// send makes one round trip, with the statements that queue adds. In a transaction of the
// call's own, the first trip also sends BEGIN, and each brings back what the triggers have reported.
func (c *Write) send(ctx context.Context, queue func(*pgx.Batch)) error {
	b := c.batch()
	queue(b)
	c.finish(b)
	c.Queries.Add(1)
	return c.sendBatch(ctx, b)
}

// sendAround is send for statements that cannot be in a batch, which f runs. What must come before
// and after them takes a round trip each. returned are the columns that they return.
func (c *Write) sendAround(ctx context.Context, returned []*model.Column, f func() error) error {
	first := c.batch()
	c.DB.pinStyles(first, returned)
	err := c.sendBatch(ctx, first)
	if err != nil {
		return err
	}
	failure := f()
	last := &pgx.Batch{}
	if failure == nil || c.Tx != nil { // the caller's transaction may go on
		c.finish(last)
	}
	return cmp.Or(failure, c.sendBatch(ctx, last))
}

// batch returns a batch that has what must come before the call's statements.
func (c *Write) batch() *pgx.Batch {
	b := &pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, 6)}
	if c.running.PG == nil {
		b.BeginTx(pgx.TxOptions{IsoLevel: c.isolation})
	}
	queueSettings(b, c.Session) // from here on, the triggers report their news
	return b
}

// finish queues what must come after the call's statements.
func (c *Write) finish(b *pgx.Batch) {
	queueResetSettings(b, c.Session)
	if c.Tx == nil {
		fleet.QueueDeferredTriggers(b)
		c.running.Changeset.QueueTakeNews(b)
	}
}

// sendBatch sends b in the running transaction. If there is none yet, b begins it.
func (c *Write) sendBatch(ctx context.Context, b *pgx.Batch) error {
	if c.running.PG != nil {
		return c.running.PG.SendBatch(ctx, b).Close()
	}
	sent := c.DB.Pool.SendBatch(ctx, b)
	c.running.PG = sent.Tx()
	return sent.Close()
}

// run sends statements in one round trip, and returns the records of each.
func (c *Write) run(ctx context.Context, statements ...statement.Statement) ([][]Record, error) {
	for _, s := range statements {
		if s.Err != nil {
			return nil, s.Err
		}
	}
	results := make([][]Record, len(statements))
	err := c.send(ctx, func(b *pgx.Batch) {
		for i, s := range statements {
			c.DB.pinStyles(b, s.Columns)
			b.Queue(s.SQL, s.Sent()...).Query(func(rows pgx.Rows) (err error) {
				results[i], err = collectRecords(rows, s)
				return err
			})
		}
	})
	return results, err
}

// collectRecords reads to the end of the rows that s returned.
func collectRecords(rows pgx.Rows, s statement.Statement) ([]Record, error) {
	var all []Record
	scratch := make([]byte, 0, scratchSize)
	for rows.Next() {
		all = append(all, readRecord(rows, s.Columns, &scratch))
	}
	return all, rows.Err()
}
