package call

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/side"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A Record is one row of a statement's result.
type Record struct {
	Row    string
	Extras []int64 // the integers after the columns, with 0 for NULL
	Err    error   // set instead of Row if a value cannot be read
}

// Query runs s for this call alone. A value that cannot be read is an error.
func (c *Call) Query(ctx context.Context, s statement.Statement) (records []Record, err error) {
	err = c.Stream(ctx, s, func(r Record) bool {
		records = append(records, r)
		return true
	})
	return records, err
}

// Stream is Query that passes on each record as it comes, while yield returns true.
func (c *Call) Stream(ctx context.Context, s statement.Statement, yield func(Record) bool) error {
	if s.Err != nil {
		return s.Err
	}
	return c.Retry(func() error { return c.stream(ctx, s, yield) })
}

func (c *Call) stream(ctx context.Context, s statement.Statement, yield func(Record) bool) error {
	c.Queries.Add(1)
	query := c.DB.Pool.Query
	if c.Tx != nil {
		query = c.Tx.PG.Query
	}
	rows, err := query(ctx, s.SQL, s.Args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if c.Tx == nil && OnStandby(rows.Conn()) {
		return side.ErrStandby
	}
	var scratch []byte
	for rows.Next() {
		if r := Scan(rows, s.Columns, &scratch); r.Err != nil || !yield(r) {
			return r.Err
		}
	}
	return rows.Err()
}

// Scan reads the present row.
func Scan(rows pgx.Rows, columns []*model.Column, scratch *[]byte) (r Record) {
	fields, values := rows.FieldDescriptions(), rows.RawValues()
	wire := func(i int) codec.Wire {
		return codec.Wire{OID: fields[i].DataTypeOID, Format: fields[i].Format, Data: values[i]}
	}
	for i := len(columns); i < len(values); i++ {
		var n int64
		if values[i] != nil {
			field, _ := codec.Int64.Scan((*scratch)[:0], wire(i)) // the statement made it an integer
			n, _ = codec.Int64.Decode(string(field))
		}
		r.Extras = append(r.Extras, n)
	}
	row := (*scratch)[:0]
	for i, c := range columns {
		if values[i] == nil {
			row = codec.Field{Null: true}.Append(row)
			continue
		}
		longer, err := c.Format.Scan(row, wire(i))
		if err != nil {
			r.Err = c.Unreadable(err)
			return r
		}
		row = codec.Frame(longer, len(row))
	}
	*scratch, r.Row = row, string(row)
	return r
}
