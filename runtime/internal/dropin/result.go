package dropin

import (
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A result is what a statement gave, or the first of that.
type result struct {
	fields      []pgconn.FieldDescription
	rows        [][][]byte
	rest        pgx.Rows // nil once it has all been read
	tag         pgconn.CommandTag
	err         error
	queryFailed bool   // Query gave the error, and not its rows
	closed      func() // called, unless it is nil, when the user has finished with it
}

// readResult reads rows until it has limit bytes.
func readResult(rows pgx.Rows, err error, limit int) *result {
	if err != nil {
		rows.Close()
		return &result{err: err, queryFailed: true}
	}
	const overhead = 24 // of a slice
	found := &result{fields: slices.Clone(rows.FieldDescriptions()), rest: rows}
	for limit > 0 {
		if !rows.Next() {
			found.closeRest()
			break
		}
		values := slices.Clone(rows.RawValues())
		for i, value := range values {
			values[i] = slices.Clone(value)
			limit -= overhead + len(value)
		}
		found.rows = append(found.rows, values)
	}
	return found
}

func (f *result) closeRest() {
	if f.rest != nil {
		f.rest.Close()
		f.tag = f.rest.CommandTag()
		f.err = cmp.Or(f.err, f.rest.Err())
		f.rest = nil
	}
}

// replay returns f's rows. They scan with conn's types, so that must be held until they are closed.
func (f *result) replay(conn *pgx.Conn) *replay {
	return &replay{iterator: f, fields: f.fields, typeMap: conn.TypeMap(), conn: conn}
}

func (f *result) next() ([][]byte, bool) {
	if len(f.rows) > 0 {
		values := f.rows[0]
		f.rows = f.rows[1:]
		return values, true
	}
	if f.rest != nil && f.rest.Next() {
		return f.rest.RawValues(), true
	}
	return nil, false
}

func (f *result) finish() (pgconn.CommandTag, error) {
	f.closeRest()
	if f.closed != nil {
		f.closed()
	}
	return f.tag, f.err
}
