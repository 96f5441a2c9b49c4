package repo

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// RunQuery runs SQL of the user's that writes, and returns how many rows it affected.
func (c *Write) RunQuery(ctx context.Context, query *Query, args []model.Value, receive Receiver) (affected int64, err error) {
	// A refusal that came only afterwards would leave the write in a transaction that the caller can commit.
	err = query.assumptions.ConfirmTenants(ctx)
	if err != nil {
		return 0, err
	}
	q := query.Statement
	var s statement.Statement
	if q.Batchable {
		s = q.InBatch(args)
	} else {
		s = q.With(args)
	}
	if s.Err != nil {
		return 0, s.Err
	}
	var returned []Record
	read := func(rows pgx.Rows) error {
		if s.Columns != nil {
			returned, _ = collectRecords(rows, s) // Err has the error
		}
		rows.Close()
		affected = rows.CommandTag().RowsAffected()
		return rows.Err()
	}
	send := func() error {
		if q.Batchable {
			return c.send(ctx, func(b *pgx.Batch) {
				c.DB.pinStyles(b, s.Columns)
				b.Queue(s.SQL, s.Sent()...).Query(read)
			})
		}
		return c.sendAround(ctx, s.Columns, func() error {
			c.Queries.Add(1)
			rows, _ := c.running.PG.Query(ctx, s.SQL, s.Sent()...) // Err has the error
			return read(rows)
		})
	}
	c.isolation = "" // the user's SQL runs at the server's level
	err = c.transact(ctx, func() error {
		err := send()
		if err != nil {
			return query.assumptions.Failure(ctx, err)
		}
		err = query.assumptions.ConfirmTenants(ctx)
		if err != nil {
			return err
		}
		return receive(returned)
	})
	return affected, err
}
