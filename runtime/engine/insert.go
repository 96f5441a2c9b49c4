package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
)

// maxParams keeps a statement within the protocol's 65,535 parameters, and quick to parse.
const maxParams = 10_000

var errSkipped = errors.New("a trigger or a policy kept a row from being written")

func (c *call) checkAdds(adds []Values) error {
	var errs []runtime.FieldError
	for i, v := range adds {
		for _, e := range v.errs {
			e.Row = i
			errs = append(errs, e)
		}
	}
	return invalid(c.Name, errs...)
}

// insert adds rows, and passes them to got before it commits.
func (c *call) insert(ctx context.Context, adds []Values, got func([]record) error) error {
	if err := c.checkAdds(adds); err != nil || len(adds) == 0 {
		return err
	}
	var statements []statement
	for chunk := range slices.Chunk(adds, max(1, maxParams/len(c.columns))) {
		statements = append(statements, c.insertSQL(chunk, ""))
	}
	return c.mutate(ctx, func(w *writer) error {
		added, err := w.add(ctx, statements...)
		switch {
		case err != nil:
			return err
		case len(added) != len(adds):
			w.changedAll() // the trigger may have put them in a child table
			return errSkipped
		}
		return got(added)
	})
}

func (w *writer) add(ctx context.Context, statements ...statement) (added []record, err error) {
	results, err := w.run(ctx, statements...)
	if err != nil {
		return nil, err
	}
	for _, res := range results {
		added = append(added, res.records...)
	}
	for i := range added {
		w.changed(nil, &added[i])
	}
	return added, nil
}

func (c *call) insertSQL(adds []Values, onConflict string) statement {
	s := statement{columns: c.columns}
	given := make([]bool, len(c.columns))
	for _, v := range adds {
		for _, x := range v.set {
			given[x.index] = true
		}
	}
	listed := c.having(func(column *column) bool { return given[column.index] || slices.Contains(c.auto, column) })
	if len(listed) == 0 {
		listed = c.columns[:1] // for its DEFAULT, as the syntax needs a column
	}
	names, blank := make([]string, len(listed)), make([]string, len(c.columns))
	for i, column := range listed {
		names[i], blank[column.index] = column.quoted, "DEFAULT"
	}
	for _, auto := range c.auto {
		blank[auto.index] = c.inserted(auto, &s.params)
	}
	rows := make([]string, len(adds))
	for i, v := range adds {
		row := slices.Clone(blank)
		for _, x := range v.set {
			row[x.index] = s.value(x)
		}
		rows[i] = "(" + strings.Join(slices.DeleteFunc(row, func(sql string) bool { return sql == "" }), ", ") + ")"
	}
	s.sql = fmt.Sprintf(c.SQL.Insert, strings.Join(names, ", "), strings.Join(rows, ", "), onConflict)
	return s
}

// upsertAttempts is reached only if the column rounds the value, so that the row
// in the way is never the one looked for, or if that row keeps being deleted.
const upsertAttempts = 20

// upsert edits the row that has v's values for l, or else adds one. ON CONFLICT DO
// UPDATE would not say what the row had been.
func (c *call) upsert(ctx context.Context, l *Lookup, v Values, got func([]record) error) error {
	for _, p := range l.parts {
		if f, given := v.get(p.column); f.Null || !given && p.defaultSQL == "" {
			return c.insert(ctx, []Values{v}, got) // it can match no row
		}
	}
	if err := invalid(c.Name, v.errs...); err != nil {
		return err
	}
	edit := update{match: func(p *params) string { return v.match(l.parts, p) }, rows: liveRows}
	edit.set = slices.DeleteFunc(slices.Clone(v.set), func(x value) bool { return slices.Contains(c.key, x.column) })
	if l == c.ByID && c.deleted != nil {
		edit.rows, edit.deletedAt = anyRows, c.deleted.liveValue()
	}
	write := func(w *writer) error {
		for attempt := 1; ; attempt++ {
			rows, err := w.update(ctx, edit)
			if err == nil && len(rows) == 0 && attempt < upsertAttempts {
				rows, err = w.add(ctx, c.insertSQL([]Values{v}, c.onConflictSQL(l)))
			} else if err == nil && len(rows) == 0 {
				if rows, err = w.add(ctx, c.insertSQL([]Values{v}, "")); err == nil && len(rows) == 0 {
					err = errSkipped
				}
			}
			if err != nil {
				return err
			}
			if len(rows) > 0 {
				return got(rows)
			}
		}
	}
	err := c.mutate(ctx, write)
	// A rival's insert of the same row may be met in another unique index first.
	// The rival has committed by then, so a second try finds its row.
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == "23505" && c.tx == nil {
		return c.mutate(ctx, write)
	}
	return err
}

// match returns the condition that a row has the values that adding v would give parts.
func (v *Values) match(parts []part, args *params) string {
	conditions := make([]string, len(parts))
	for i, p := range parts {
		operand := "(" + p.defaultSQL + ")::" + p.cast
		if f, given := v.get(p.column); given {
			operand = args.operand(p.column, f.Data)
		}
		conditions[i] = p.equals(operand)
	}
	return and(conditions...)
}

func (l *layout) onConflictSQL(by *Lookup) string {
	target := make([]string, len(by.parts))
	for i, p := range by.parts {
		if target[i] = p.quoted; p.lower {
			target[i] = "lower(" + p.quoted + ")"
		}
	}
	return " ON CONFLICT (" + strings.Join(target, ", ") + ") WHERE " + l.liveSQL() + " DO NOTHING"
}
