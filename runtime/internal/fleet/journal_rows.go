package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/reach"
)

// While any old snapshot is held, the journal keeps every row that was ever deleted.
// So a drain asks the index only for the transactions that have ended since the
// snapshot $1, which an earlier drain dealt with.
const sinceSQL = `(SELECT * FROM hotrepo_journal WHERE xid >= pg_snapshot_xmax($1::text::pg_snapshot)
	UNION ALL SELECT * FROM hotrepo_journal WHERE xid = ANY (ARRAY(
		SELECT x FROM pg_snapshot_xip($1::text::pg_snapshot) AS x WHERE pg_visible_in_snapshot(x, pg_current_snapshot())))) AS j`

// firstSnapshot is a snapshot in which no transaction has ended.
const firstSnapshot = "3:3:"

const (
	readJournalSQL = `SELECT last_value, xid::text, change FROM hotrepo_roster_stamp
		LEFT JOIN (SELECT xid, ` + changeSQL + ` AS change FROM ` + sinceSQL + ` LIMIT $2) AS rows ON true`
	backlogSQL = `SELECT DISTINCT relation, pg_current_snapshot()::text FROM ` + sinceSQL

	// A transaction's rows appear together, so its id names exactly the rows read.
	deleteJournalSQL = `DELETE FROM hotrepo_journal WHERE xid = ANY ($1::text::xid8[])`
	// A visible row whose transaction has yet to begin was restored from another cluster.
	deleteBacklogSQL = `DELETE FROM hotrepo_journal WHERE xid >= pg_snapshot_xmin($1::text::pg_snapshot)
		AND (pg_visible_in_snapshot(xid, $2::text::pg_snapshot) OR NOT pg_visible_in_snapshot(xid, pg_current_snapshot()))`
)

// maxBacklog is how many rows one drain reads. Past it, every table that they are
// about changes its epoch.
const maxBacklog = 5 * reach.MaxRows

// journalRows are the rows of the journal that were committed between two moments.
type journalRows struct {
	// Since is a snapshot of PostgreSQL. The rows that it saw are left out. If it is empty, none are.
	Since string

	Changes []reach.Change
	// Stamp is the roster's stamp, which is read after the rows.
	Stamp int64

	xids     []string
	snapshot string // set instead of xids for a backlog
}

func (j *journalRows) since() string { return cmp.Or(j.Since, firstSnapshot) }

// queueRead queues the reading of the journal into j.
func (j *journalRows) queueRead(b *pgx.Batch) {
	b.Queue(readJournalSQL, j.since(), maxBacklog+1).Query(func(rows pgx.Rows) error {
		var xid, data *string
		_, err := pgx.ForEachRow(rows, []any{&j.Stamp, &xid, &data}, func() error {
			if xid != nil {
				j.xids = append(j.xids, *xid)
				j.Changes = append(j.Changes, parseChange(*data))
			}
			return nil
		})
		return err
	})
}

// Overflowed reports whether Read found too much, and ReadBacklog must follow.
func (j *journalRows) Overflowed() bool { return len(j.xids) > maxBacklog }

// ReadBacklog queues the reading of any number of rows into j, as one change for
// each table.
func (j *journalRows) ReadBacklog(b *pgx.Batch) {
	j.Changes = nil
	j.xids = nil
	b.Queue(backlogSQL, j.since()).Query(func(rows pgx.Rows) error {
		var table string
		_, err := pgx.ForEachRow(rows, []any{&table, &j.snapshot}, func() error {
			j.Changes = append(j.Changes, reach.Change{Table: table})
			return nil
		})
		return err
	})
}

// Delete queues the removal of the rows that were read, which the caller has
// invalidated on every server.
func (j *journalRows) Delete(b *pgx.Batch) {
	if j.snapshot != "" {
		b.Queue(deleteBacklogSQL, j.since(), j.snapshot)
	} else {
		b.Queue(deleteJournalSQL, "{"+strings.Join(slices.Compact(j.xids), ",")+"}")
	}
}
