package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/journal"
	"github.com/hotrepo/hotrepo/runtime/internal/keeper"
)

// A writer runs one call's statements, in the caller's transaction or in one of
// its own, and records what they change.
type writer struct {
	*call
	pg    pgx.Tx // nil until its own transaction has begun
	write *keeper.Write
}

// mutate runs f, and commits unless the caller has a transaction.
func (c *call) mutate(ctx context.Context, f func(*writer) error) error {
	c.went(runtime.SourceDatabase)
	if c.tx != nil {
		return c.mutateIn(ctx, c.tx, f)
	}
	w := &writer{call: c, write: &keeper.Write{}}
	defer func() {
		if w.pg != nil {
			rollBack(ctx, w.pg)
		}
	}()
	err := f(w)
	if err == nil {
		c.reached, err = c.db.keeper.Commit(ctx, w.pg, w.write)
	}
	return err
}

func (c *call) mutateIn(ctx context.Context, tx *Tx, f func(*writer) error) error {
	before := len(tx.write.Changes)
	err := f(&writer{c, tx.pg, tx.write})
	if !tx.write.Joined {
		return err
	}
	// The rows are written, so the journal must follow whatever becomes of ctx.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if owed := keeper.Journal(ctx, tx.pg, tx.write.Changes[before:]); err == nil {
		return owed
	}
	return err
}

// run sends statements in one round trip, and returns the result of each.
func (w *writer) run(ctx context.Context, statements ...statement) ([]result, error) {
	b := &pgx.Batch{}
	if w.pg == nil {
		// Only this level lets a statement see the row that the one before it locked.
		b.BeginTx(pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	}
	results := make([]result, len(statements))
	for i, s := range statements {
		if s.err != nil {
			return nil, s.err
		}
		b.Queue(s.sql, s.args...).Query(func(rows pgx.Rows) error { return results[i].collect(rows, s.columns) })
	}
	if w.tx == nil {
		w.db.keeper.Prepare(b, w.write)
	}
	w.queries.Add(1)
	var sent pgx.BatchResults
	if w.pg == nil {
		sent = w.db.pool.SendBatch(ctx, b)
		w.pg = sent.Tx()
	} else {
		sent = w.pg.SendBatch(ctx, b)
	}
	err := sent.Close()
	if _, refused := errors.AsType[*pgconn.PgError](err); err != nil && !refused {
		w.changedAll() // the statements may have run, and the caller's transaction may go on
	}
	return results, err
}

// followed reports whether any cache entry depends on the table's rows.
func (t *table) followed() bool {
	return t.Cache != nil || len(t.keys.OnDelete)+len(t.keys.OnUpdate) > 0
}

func (w *writer) changedAll() {
	if w.followed() {
		w.write.Changes = append(w.write.Changes, journal.Change{Table: w.Name})
	}
}

// changed records a row's change. before is nil for an insert, and after for a delete.
func (w *writer) changed(before, after *record) {
	if before != nil && before.err != nil || after != nil && after.err != nil {
		w.changedAll()
		return
	}
	if !w.followed() {
		return
	}
	change := journal.Change{Table: w.Name}
	var was, is []codec.Field
	if before != nil {
		was = split(make([]codec.Field, 0, len(w.columns)), before.row)
		change.Old = w.journalValues(was)
	}
	if after != nil {
		is = split(make([]codec.Field, 0, len(w.columns)), after.row)
		change.New = w.journalValues(is)
	}
	for _, c := range w.watched {
		if was != nil && is != nil && was[c.index] == is[c.index] {
			change.Same = append(change.Same, c.name)
		}
	}
	w.write.Changes = append(w.write.Changes, change)
}

func (t *table) journalValues(fields []codec.Field) journal.Values {
	values := make(journal.Values, len(t.keyed))
	for _, c := range t.keyed {
		var text *string
		if f := fields[c.index]; !f.Null {
			text = new(c.keyText(f.Data))
		}
		values[c.keyColumn().JournalName()] = text
	}
	return values
}

// updated records the changes of an update, given the rows that were locked for it.
func (w *writer) updated(locked, written []record) {
	if len(locked) == 1 && len(written) == 1 {
		w.changed(&locked[0], &written[0])
		return
	}
	unreadable := func(r record) bool { return r.err != nil }
	if len(written) > journal.MaxRows || slices.ContainsFunc(written, unreadable) {
		w.changedAll()
		return
	}
	before := make(map[string]*record, len(locked))
	for i, r := range locked {
		if r.err == nil {
			before[project(r.row, w.key)] = &locked[i]
		}
	}
	for i, r := range written {
		if old := before[project(r.row, w.key)]; old != nil {
			w.changed(old, &written[i])
		} else {
			w.changedAll() // it was inserted between the two statements
		}
	}
}

func (c *call) flush(ctx context.Context) error {
	return c.mutate(ctx, func(w *writer) error {
		w.changedAll()
		_, err := w.run(ctx)
		return err
	})
}
