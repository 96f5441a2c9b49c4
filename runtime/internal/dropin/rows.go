package dropin

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// A rowIterator has the rows of a replay.
type rowIterator interface {
	// next returns the values of the next row, which last until it or finish is called.
	next() ([][]byte, bool)
	finish() (pgconn.CommandTag, error)
}

// A replay is [pgx.Rows] for values that are not being read from a connection. pgx exports none
// that can do that, so this one follows its rules and its words, and scans by its plans.
type replay struct {
	iterator rowIterator
	fields   []pgconn.FieldDescription
	typeMap  *pgtype.Map
	conn     *pgx.Conn // nil if the rows are from the cache
	plans    []scanPlan

	shown  []pgconn.FieldDescription // a copy of fields, for the user
	values [][]byte
	tag    pgconn.CommandTag
	err    error
	closed bool
}

// A scanPlan is the plan for the type of destination that a column was last scanned into.
type scanPlan struct {
	pgtype.ScanPlan
	into reflect.Type
}

// failed returns what the pool's Query does after err. An error of PostgreSQL's comes with the rows' end.
func failed(err error) (pgx.Rows, error) {
	rows := &replay{err: err, closed: true}
	if _, refused := errors.AsType[*pgconn.PgError](err); refused {
		return rows, nil
	}
	return rows, err
}

func (r *replay) Close() {
	if r.closed {
		return
	}
	r.closed = true
	r.values = nil
	var err error
	r.tag, err = r.iterator.finish()
	r.err = cmp.Or(r.err, err)
}

func (r *replay) Err() error                    { return r.err }
func (r *replay) CommandTag() pgconn.CommandTag { return r.tag }
func (r *replay) RawValues() [][]byte           { return r.values }
func (r *replay) Conn() *pgx.Conn               { return r.conn }
func (r *replay) TypeMap() *pgtype.Map          { return r.typeMap }

func (r *replay) FieldDescriptions() []pgconn.FieldDescription {
	if r.shown == nil {
		r.shown = slices.Clone(r.fields)
	}
	return r.shown
}

func (r *replay) Next() (more bool) {
	if r.closed {
		return false
	}
	r.values, more = r.iterator.next()
	if !more {
		r.Close()
	}
	return more
}

// fail closes the rows, if err is not nil, and returns it.
func (r *replay) fail(err error) error {
	if err != nil {
		r.err = cmp.Or(r.err, err)
		r.Close()
	}
	return err
}

func (r *replay) checkRow() error {
	if len(r.fields) == len(r.values) {
		return nil
	}
	return r.fail(fmt.Errorf("number of field descriptions must equal number of values, got %d and %d", len(r.fields), len(r.values)))
}

func (r *replay) Scan(dest ...any) error {
	err := r.checkRow()
	if err != nil {
		return err
	}
	if len(dest) == 1 {
		if whole, ok := dest[0].(pgx.RowScanner); ok {
			return r.fail(whole.ScanRow(r))
		}
	}
	if len(r.fields) != len(dest) {
		return r.fail(fmt.Errorf("number of field descriptions must equal number of destinations, got %d and %d", len(r.fields), len(dest)))
	}
	if r.plans == nil {
		r.plans = make([]scanPlan, len(dest))
	}
	for i, target := range dest {
		if target == nil {
			continue
		}
		plan := &r.plans[i]
		field := &r.fields[i]
		if plan.into != reflect.TypeOf(target) {
			*plan = scanPlan{r.typeMap.PlanScan(field.DataTypeOID, field.Format, target), reflect.TypeOf(target)}
		}
		err := plan.Scan(r.values[i], target)
		if err != nil {
			return r.fail(pgx.ScanArgError{ColumnIndex: i, FieldName: field.Name, Err: err})
		}
	}
	return nil
}

func (r *replay) Values() ([]any, error) {
	if r.closed {
		return nil, errors.New("rows is closed")
	}
	err := r.checkRow()
	if err != nil {
		return nil, err
	}
	values := make([]any, len(r.fields))
	for i, field := range r.fields {
		typ, known := r.typeMap.TypeForOID(field.DataTypeOID)
		switch data := r.values[i]; {
		case data == nil:
		case known:
			values[i], err = typ.Codec.DecodeValue(r.typeMap, field.DataTypeOID, field.Format, data)
		case field.Format == pgx.TextFormatCode:
			values[i] = string(data)
		default:
			values[i] = slices.Clone(data)
		}
		if err != nil {
			return nil, r.fail(err)
		}
	}
	return values, nil
}

// A firstRow is the [pgx.Row] of any rows.
type firstRow struct{ rows pgx.Rows }

func (r firstRow) Scan(dest ...any) error {
	defer r.rows.Close()
	if r.rows.Err() != nil {
		return r.rows.Err()
	}
	for _, target := range dest {
		if _, borrows := target.(*pgtype.DriverBytes); borrows {
			return errors.New("cannot scan into *pgtype.DriverBytes from QueryRow")
		}
	}
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), pgx.ErrNoRows)
	}
	_ = r.rows.Scan(dest...) // Err has the error
	r.rows.Close()
	return r.rows.Err()
}
