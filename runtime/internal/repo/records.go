package repo

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A Record is one row of a statement's result.
type Record struct {
	Row    string
	Extras []int64 // the integers after the columns, with 0 for NULL
	Err    error   // set instead of Row if a value cannot be read
}

// scratchSize is the size of a buffer that most encoded rows fit in.
const scratchSize = 256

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
	err := c.checkSeparation()
	if err != nil {
		return err
	}
	err = c.AvoidPoolDeadlock(ctx)
	if err != nil {
		return err
	}
	return c.retry(func() error { return c.stream(ctx, s, yield) })
}

// checkSeparation fails if the catalog says that the call could read other tenants' rows.
func (c *Call) checkSeparation() error {
	mingled := c.DB.Catalog.Mingled()
	if c.Tenant != nil && mingled != nil {
		return mingled
	}
	return c.DB.Catalog.Exposure(c.Table)
}

func (c *Call) stream(ctx context.Context, s statement.Statement, yield func(Record) bool) error {
	c.Queries.Add(1)
	read := func(rows pgx.Rows) error {
		scratch := make([]byte, 0, scratchSize)
		for rows.Next() {
			r := readRecord(rows, s.Columns, &scratch)
			if r.Err != nil || !yield(r) {
				return r.Err
			}
		}
		return rows.Err()
	}
	if c.Tx != nil {
		return c.sendStatement(ctx, c.Tx.PG, s, read)
	}
	conn, err := c.DB.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	err = refuseStandby(ctx, conn.Conn())
	if err == nil && s.Check != nil {
		err = s.Check(ctx, conn.Conn())
	}
	if err != nil {
		return err
	}
	return c.sendStatement(ctx, conn.Conn(), s, read)
}

// ErrColumns is the error for a query whose * has come to mean something else.
var ErrColumns = errors.New("the result has other columns than hotrepo.lock says; run hotrepo generate --db")

// readRecord reads the present row: its columns, and the integers that follow them.
func readRecord(rows pgx.Rows, columns []*model.Column, scratch *[]byte) Record {
	if len(rows.RawValues()) < len(columns) {
		return Record{Err: ErrColumns}
	}
	r := scanColumns(rows, 0, columns, scratch)
	r.Extras = scanExtras(rows, len(columns), scratch)
	return r
}

// scanColumns reads the present row, in which columns begin at first. The integers that follow
// them are left to [scanExtras].
func scanColumns(rows pgx.Rows, first int, columns []*model.Column, scratch *[]byte) (r Record) {
	row := (*scratch)[:0]
	for i, c := range columns {
		w := wireValue(rows, first+i)
		if w.Data == nil {
			row = codec.Field{Null: true}.Append(row)
			continue
		}
		format := c.Format
		if c.Is(model.Secret) && !c.Is(model.Revealed) {
			format = codec.Text.Format // it is selected as its hash
		}
		longer, err := format.Scan(row, w)
		if err != nil {
			return Record{Err: c.Unreadable(err)}
		}
		row = codec.Frame(longer, len(row))
	}
	*scratch = row
	return Record{Row: string(row)}
}

// scanExtras returns the integers of the present row, which begin at first.
func scanExtras(rows pgx.Rows, first int, scratch *[]byte) []int64 {
	extras := make([]int64, len(rows.RawValues())-first)
	for i := range extras {
		w := wireValue(rows, first+i)
		if w.Data != nil {
			*scratch, _ = codec.Int64.Scan((*scratch)[:0], w) // the statement made it an integer
			extras[i], _ = binary.Varint(*scratch)
		}
	}
	return extras
}

func wireValue(rows pgx.Rows, i int) codec.Wire {
	field := &rows.FieldDescriptions()[i]
	return codec.Wire{OID: field.DataTypeOID, Format: field.Format, Data: rows.RawValues()[i]}
}
