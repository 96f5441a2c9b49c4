package engine

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
)

// A statement is a query that returns a table's columns, or none of them, and
// then any number of integers.
type statement struct {
	sql     string
	columns []*column
	params
}

// A result is what a statement returned. Callers share it, and never change it.
type result struct{ records []record }

type record struct {
	row    string
	extras []int64 // 0 for NULL
	err    error   // set instead of row if a value cannot be read
}

// A querier runs a statement.
type querier func(context.Context, statement) (*result, error)

// query runs s for this call alone.
func (c *call) query(ctx context.Context, s statement) (*result, error) {
	rows, err := c.send(ctx, s)
	if err != nil {
		return nil, err
	}
	res := &result{}
	if err := res.collect(rows, s.columns); err != nil {
		return nil, err
	}
	for _, r := range res.records {
		if r.err != nil {
			return nil, r.err
		}
	}
	return res, nil
}

func (c *call) send(ctx context.Context, s statement) (pgx.Rows, error) {
	if s.err != nil {
		return nil, s.err
	}
	c.queries.Add(1)
	if c.tx != nil {
		return c.tx.pg.Query(ctx, s.sql, s.args...)
	}
	return c.db.pool.Query(ctx, s.sql, s.args...)
}

// loading returns the querier for k's misses, which waits for its turn.
func (c *call) loading(k *kind) querier {
	return func(ctx context.Context, s statement) (*result, error) {
		select {
		case c.db.loads <- struct{}{}:
			defer func() { <-c.db.loads }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		k.loads.Add(1)
		return c.query(ctx, s)
	}
}

// direct returns the querier for what will not be stored. If the cache would
// have answered, callers that want the same at once share one query.
func (c *call) direct(k *kind) querier {
	c.went(runtime.SourceDatabase)
	if !c.cached {
		return c.query
	}
	return func(ctx context.Context, s statement) (*result, error) {
		return c.db.shared.Do(ctx, c.db.keeper.Tasks, fmt.Sprintf("%s%q", s.sql, s.args), func(ctx context.Context) (*result, error) {
			return c.loading(k)(ctx, s)
		})
	}
}

func (res *result) collect(rows pgx.Rows, columns []*column) error {
	defer rows.Close()
	var buf []byte
	for rows.Next() {
		res.records = append(res.records, scan(rows, columns, &buf))
	}
	return rows.Err()
}

// scan reads the present row, with *buf for scratch.
func scan(rows pgx.Rows, columns []*column, buf *[]byte) (r record) {
	fields, values := rows.FieldDescriptions(), rows.RawValues()
	wire := func(i int) codec.Wire {
		return codec.Wire{OID: fields[i].DataTypeOID, Format: fields[i].Format, Data: values[i]}
	}
	for i := len(columns); i < len(values); i++ {
		var n int64
		if values[i] != nil {
			field, _ := codec.Int64.Scan((*buf)[:0], wire(i)) // the statement made it an integer
			n, _ = codec.Int64.Decode(string(field))
		}
		r.extras = append(r.extras, n)
	}
	row := (*buf)[:0]
	for i, c := range columns {
		if values[i] == nil {
			row = codec.Field{Null: true}.Append(row)
			continue
		}
		longer, err := c.format.Scan(row, wire(i))
		if err != nil {
			r.err = c.unreadable(err)
			return r
		}
		row = codec.Frame(longer, len(row))
	}
	*buf, r.row = row, string(row)
	return r
}
