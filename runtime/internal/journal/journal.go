// Package journal reads and writes the table of invalidations that are owed.
package journal

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/reach"
)

const (
	changeSQL = `jsonb_build_object('relation', relation, 'old', old, 'new', new, 'same', same)::text`

	appendSQL = `INSERT INTO hotrepo_journal (relation, old, new, same)
		SELECT relation, old, new, same
		FROM jsonb_to_recordset($1::text::jsonb) AS c(relation text, old jsonb, new jsonb, same text[])`

	takeSQL    = `SELECT ` + changeSQL + ` FROM hotrepo_take()`
	readSQL    = `SELECT xid::text, ` + changeSQL + ` FROM hotrepo_journal AS j ORDER BY j.xid LIMIT $1`
	backlogSQL = `SELECT DISTINCT relation, pg_current_snapshot()::text FROM hotrepo_journal`

	// A transaction's rows appear together, so its id names exactly the rows read.
	deleteSQL        = `DELETE FROM hotrepo_journal WHERE xid = ANY ($1::text::xid8[])`
	deleteBacklogSQL = `DELETE FROM hotrepo_journal WHERE pg_visible_in_snapshot(xid, $1::text::pg_snapshot)`
)

// maxBacklog is how many rows one drain reads. Past it, every table in the
// journal changes its epoch.
const maxBacklog = 5 * reach.MaxRows

// Append queues the insert of changes.
func Append(b *pgx.Batch, changes []reach.Change) {
	data, _ := json.Marshal(reach.Condense(changes)) // strings cannot fail
	b.Queue(appendSQL, string(data))
}

// Take queues the removal of the running transaction's own rows, which it adds
// to changes. The caller must fence them or append them again before it commits.
func Take(b *pgx.Batch, changes *[]reach.Change) {
	b.Queue(`SET CONSTRAINTS ALL IMMEDIATE`) // deferred triggers would write after we had looked
	b.Queue(takeSQL).Query(func(rows pgx.Rows) error {
		var data string
		_, err := pgx.ForEachRow(rows, []any{&data}, func() error {
			*changes = append(*changes, parse(data))
			return nil
		})
		return err
	})
}

// parse takes a row that this build cannot read for a change to its whole table.
func parse(data string) reach.Change {
	var c reach.Change
	if err := json.Unmarshal([]byte(data), &c); err != nil {
		return reach.Change{Table: c.Table} // Unmarshal goes on past a value of the wrong type
	}
	return c
}

// A Drain is the committed rows of the journal at one moment.
type Drain struct {
	Changes  []reach.Change
	xids     []string
	snapshot string // set instead of xids for a backlog
}

// Read queues the reading of the journal into d.
func (d *Drain) Read(b *pgx.Batch) {
	b.Queue(readSQL, maxBacklog+1).Query(func(rows pgx.Rows) error {
		var xid, data string
		_, err := pgx.ForEachRow(rows, []any{&xid, &data}, func() error {
			d.xids, d.Changes = append(d.xids, xid), append(d.Changes, parse(data))
			return nil
		})
		return err
	})
}

// Overflowed reports whether Read found too much, and ReadBacklog must follow.
func (d *Drain) Overflowed() bool { return len(d.xids) > maxBacklog }

// ReadBacklog queues the reading of a journal of any size into d, as one change
// for each table.
func (d *Drain) ReadBacklog(b *pgx.Batch) {
	*d = Drain{}
	b.Queue(backlogSQL).Query(func(rows pgx.Rows) error {
		var table string
		_, err := pgx.ForEachRow(rows, []any{&table, &d.snapshot}, func() error {
			d.Changes = append(d.Changes, reach.Change{Table: table})
			return nil
		})
		return err
	})
}

// Delete queues the removal of the rows that were read, which the caller has
// invalidated.
func (d *Drain) Delete(b *pgx.Batch) {
	if d.snapshot != "" {
		b.Queue(deleteBacklogSQL, d.snapshot)
	} else {
		b.Queue(deleteSQL, "{"+strings.Join(slices.Compact(d.xids), ",")+"}")
	}
}
