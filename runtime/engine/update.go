package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hotrepo/hotrepo/runtime"
)

// An update is a change to the rows that match: an UPDATE, or a DELETE.
type update struct {
	match func(*params) string
	rows  rowState
	Values
	deletedAt string // what to put in the soft-delete column, if anything
	delete    bool
	noWait    bool
}

// A rowState says which rows of a soft-delete table an update is for.
type rowState int

const (
	liveRows rowState = iota
	deletedRows
	anyRows
)

// A guard is a condition on a row, and the error if it does not hold.
type guard struct {
	sql   string
	field runtime.FieldError // zero for the check of the version
}

var errNoVersion = errors.New("IfVersion needs a column with `auto: version`")

// lockSQL returns the statement that locks u's rows, and says which guards hold
// for each. condition is true of the rows for which all do.
func (c *call) lockSQL(u update) (lock statement, condition string, guards []guard) {
	lock.columns = c.columns
	condition = u.match(&lock.params)
	switch u.rows {
	case liveRows:
		condition = and(condition, c.liveSQL())
	case deletedRows:
		condition = and(condition, "NOT ("+c.liveSQL()+")")
	case anyRows:
	}
	if u.version != nil && c.version == nil {
		lock.err = errNoVersion
	} else if u.version != nil {
		guards = append(guards, guard{sql: c.version.sql() + " = " + lock.text(strconv.FormatInt(*u.version, 10)) + "::bigint"})
	}
	for _, d := range u.deltas {
		for _, r := range append(slices.Clip(d.rules), d.fits) {
			if r.test != "" { // numeric cannot overflow
				sum := d.sql() + "::numeric + " + lock.text(lock.textOf(d.column, d.Data)) + "::numeric "
				guards = append(guards, guard{sum + r.test, runtime.FieldError{Field: d.name, Rule: r.name, Message: r.message}})
			}
		}
	}
	var extras strings.Builder
	all := []string{condition}
	for _, g := range guards {
		extras.WriteString(", (" + g.sql + ")::integer")
		all = append(all, g.sql)
	}
	lock.sql = fmt.Sprintf(c.SQL.Lock, extras.String(), condition)
	if u.delete {
		lock.sql = strings.TrimSuffix(lock.sql, "NO KEY UPDATE") + "UPDATE"
	}
	if u.noWait {
		lock.sql += " NOWAIT"
	}
	return lock, and(all...), guards
}

// assignments returns nothing if u leaves the row as it is.
func (c *call) assignments(u update, args *params) (set []string) {
	for _, x := range u.set {
		set = append(set, x.quoted+" = "+args.value(x))
	}
	for _, d := range u.deltas {
		set = append(set, d.quoted+" = "+d.sql()+" + "+args.operand(d.column, d.Data))
	}
	if u.deletedAt != "" {
		set = append(set, c.deleted.quoted+" = "+u.deletedAt)
	}
	if set == nil {
		return nil
	}
	return append(set, c.touched(args)...)
}

// update applies u and returns its rows. The lock is a statement of its own because
// only a locked row is sure to be the one that the write then replaces.
func (w *writer) update(ctx context.Context, u update) ([]record, error) {
	lock, condition, guards := w.lockSQL(u)
	statements := []statement{lock}
	write := statement{columns: w.columns, params: params{args: slices.Clip(lock.args)}}
	if u.delete {
		write.sql = fmt.Sprintf(w.SQL.Delete, condition)
	} else if set := w.assignments(u, &write.params); set != nil {
		write.sql = fmt.Sprintf(w.SQL.Update, strings.Join(set, ", "), condition)
	}
	if write.sql != "" {
		statements = append(statements, write)
	}
	results, err := w.run(ctx, statements...)
	if err != nil {
		return nil, err
	}
	locked, written := results[0].records, results[len(results)-1].records
	if u.delete {
		for i := range written {
			w.changed(&written[i], nil)
		}
	} else if write.sql != "" {
		w.updated(locked, written)
	}
	return written, w.checkGuards(locked, guards)
}

func (c *call) checkGuards(locked []record, guards []guard) error {
	var errs []runtime.FieldError
	for _, r := range locked {
		for i, g := range guards {
			if r.extras[i] == 0 && g.field.Rule == "" {
				return runtime.ErrVersionMismatch
			} else if r.extras[i] == 0 {
				errs = append(errs, g.field)
			}
		}
	}
	// A sum that breaks a rule is often out of range too, which adds nothing.
	return invalid(c.Name, slices.CompactFunc(errs, func(a, b runtime.FieldError) bool { return a.Field == b.Field })...)
}

// updateOne applies u to the row with the given id, and passes it to got before it commits.
func (c *call) updateOne(ctx context.Context, id string, u update, got func([]record) error) error {
	if err := invalid(c.Name, u.errs...); err != nil {
		return err
	}
	if !c.ByID.admits(id) {
		return runtime.ErrNotFound
	}
	u.match = func(p *params) string { return p.match(c.ByID.parts, id) }
	return c.mutate(ctx, func(w *writer) error {
		rows, err := w.update(ctx, u)
		switch {
		case err != nil:
			return err
		case len(rows) == 0:
			return runtime.ErrNotFound
		}
		return got(rows)
	})
}

// removal returns the update that removes a live row.
func (l *layout) removal() update {
	if l.deleted == nil {
		return update{delete: true}
	}
	return update{deletedAt: l.deleted.nowSQL()}
}
