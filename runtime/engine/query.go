package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/model"
)

type (
	// A QuerySpec describes one query of the schema's query files.
	QuerySpec = model.QuerySpec
	// A ResultField is one field of a query's rows.
	ResultField = model.ResultField
	// A Dependency is one scan of a table by a query.
	Dependency = model.Dependency
	// An Assumption is something that the catalog must say for a query to be cached.
	Assumption = model.Assumption
)

// WithQueries returns the schema of s's tables and of queries.
func (s *Schema) WithQueries(queries ...*QuerySpec) *Schema {
	return &Schema{prefix: s.prefix, tables: s.tables, queries: queries}
}

func (db *DB) openQueries(specs []*QuerySpec) {
	db.queries = make(map[*QuerySpec]*repo.Query, len(specs))
	for _, spec := range specs {
		db.queries[spec] = repo.NewQuery(spec, db.tables, db.inner.DB.Catalog)
	}
}

func (db *DB) queryStats() (stats map[string]runtime.ReadStats) {
	for _, q := range db.queries {
		if stats == nil {
			stats = map[string]runtime.ReadStats{}
		}
		stats[q.Name] = q.Stats()
	}
	return stats
}

// Many returns the rows of q, each of which decode reads.
func Many[R any](ctx context.Context, s *Session, q *QuerySpec, args Values, decode func(*Row) R) (decoded []R, err error) {
	_, err = s.runQuery(ctx, q, args, func(rows []string) error {
		decoded = make([]R, len(rows))
		var r Row
		for i := 0; i < len(rows) && r.err == nil; i++ {
			r.rest = rows[i]
			decoded[i] = decode(&r)
		}
		return r.err
	})
	if err != nil {
		return nil, err
	}
	return decoded, nil
}

// One returns the first row of q.
func One[R any](ctx context.Context, s *Session, q *QuerySpec, args Values, decode func(*Row) R) (row R, _ error) {
	rows, err := Many(ctx, s, q, args, decode)
	if err != nil {
		return row, err
	}
	return rows[0], nil
}

// Exec runs q, and returns how many rows it affected.
func Exec(ctx context.Context, s *Session, q *QuerySpec, args Values) (int64, error) {
	return s.runQuery(ctx, q, args, func([]string) error { return nil })
}

// runQuery runs the query that spec describes, and passes its rows to receive. A query that writes
// does so before COMMIT, so that an error from receive undoes the write.
func (s *Session) runQuery(ctx context.Context, spec *QuerySpec, args Values, receive func(rows []string) error) (affected int64, err error) {
	q := s.db.queries[spec]
	var rows []string
	if q.Writes {
		c := repo.StartWrite(ctx, s.inner, nil)
		c.MayHoldSecret = q.Secret
		defer c.End(ctx, "Queries.", q.Name, &err)
		if args.Errs == nil {
			affected, err = c.RunQuery(ctx, q, args.Set, func(records []repo.Record) (err error) {
				rows, err = q.Rows(records)
				if err != nil {
					return err
				}
				return receive(rows)
			})
		}
	} else {
		c := q.StartRead(ctx, s.inner)
		c.MayHoldSecret = q.Secret
		defer c.End(ctx, "Queries.", q.Name, &err)
		if args.Errs == nil {
			rows, err = c.Result(ctx, q, args.Set)
			if err == nil {
				err = receive(rows)
			}
		}
	}
	switch {
	case args.Errs != nil:
		return 0, &runtime.ValidationError{Table: q.Name, Fields: args.Errs}
	case errors.Is(err, errNull):
		return 0, fmt.Errorf("hotrepo: %s: %w; if `-- not null:` names it, remove it there", q.Name, err)
	case err != nil:
		return 0, fmt.Errorf("hotrepo: %s: %w", q.Name, err)
	case q.One && len(rows) == 0:
		return 0, runtime.ErrNotFound
	}
	return affected, nil
}

// Read decodes the next field, which holds a row of t.
func (t *Table[R, K]) Read(r *Row) (row R) {
	f, rest, _ := codec.Cut(r.rest)
	r.rest = rest
	row, err := t.decode(f.Data)
	if err != nil {
		r.fail(err)
	}
	return row
}

// ReadPtr is Read for a row that an outer join may have left out.
func (t *Table[R, K]) ReadPtr(r *Row) *R {
	if f, rest, _ := codec.Cut(r.rest); f.Null {
		r.rest = rest
		return nil
	}
	return new(t.Read(r))
}
