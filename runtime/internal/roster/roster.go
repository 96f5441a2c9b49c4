package roster

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// StampSQL is an expression for the roster's stamp. The stamp is kept in a
// sequence, so even a transaction with an old snapshot reads its present value.
const StampSQL = `(SELECT last_value FROM hotrepo_roster_stamp)`

const (
	joinSQL  = `INSERT INTO hotrepo_roster (id, terms) VALUES ($1, $2::text::jsonb)`
	touchSQL = `UPDATE hotrepo_roster SET seen = now() WHERE id = $1 AND NOT gone AND seen < now() - interval '1 second'`
	readySQL = `UPDATE hotrepo_roster SET ready = true WHERE id = $1`
	leaveSQL = `UPDATE hotrepo_roster SET gone = true WHERE id = $1`

	// Nobody could report while PostgreSQL was down, so that time does not count.
	expireSQL = `UPDATE hotrepo_roster SET gone = true
		WHERE NOT gone AND greatest(seen, pg_postmaster_start_time()) < now() - interval '5 seconds'`

	readSQL = `SELECT id, ready, gone, seen, CASE WHEN id <> ALL (string_to_array($1, ' ')) THEN terms::text END
		FROM hotrepo_roster ORDER BY id`

	removeSQL = `DELETE FROM hotrepo_roster WHERE id = ANY (string_to_array($1, ' '))`
	stampSQL  = `SELECT setval('hotrepo_roster_stamp', $1)`
)

// A Roster is the table's contents.
type Roster struct {
	Stamp   int64
	Members []Member
}

// A Member is one process.
type Member struct {
	ID    string
	Terms *Terms
	// Ready is true once the transactions that were running when it joined have ended.
	Ready bool
	// Gone is true once it has closed or fallen silent. It cannot come back under this ID.
	Gone bool
	Seen time.Time
}

// Read queues the reading of the roster into r. Terms never change, so those
// that known has are not fetched again.
func (r *Roster) Read(b *pgx.Batch, known Roster) {
	terms := map[string]*Terms{}
	var ids []string
	for _, m := range known.Members {
		terms[m.ID], ids = m.Terms, append(ids, m.ID)
	}
	// The stamp is set after a join commits and read before the members, so they
	// are never older than it.
	b.Queue(`SELECT ` + StampSQL).QueryRow(func(row pgx.Row) error { return row.Scan(&r.Stamp) })
	b.Queue(readSQL, strings.Join(ids, " ")).Query(func(rows pgx.Rows) error {
		var m Member
		var data *string
		_, err := pgx.ForEachRow(rows, []any{&m.ID, &m.Ready, &m.Gone, &m.Seen, &data}, func() error {
			if m.Terms = terms[m.ID]; m.Terms == nil {
				if err := json.Unmarshal([]byte(*data), &m.Terms); err != nil {
					return fmt.Errorf("the terms of process %s: %w", m.ID, err)
				}
			}
			r.Members = append(r.Members, m)
			return nil
		})
		return err
	})
}

// Stamp queues what makes every writer read the roster again before it commits.
// The value is random because a crash can wind a sequence back.
func Stamp(b *pgx.Batch) { b.Queue(stampSQL, 1+rand.Int64N(1<<62)) }

// Same reports whether r and other make the same [View].
func (r Roster) Same(other Roster) bool {
	return r.Stamp == other.Stamp && slices.EqualFunc(r.Members, other.Members, func(a, b Member) bool {
		return a.ID == b.ID && a.Ready == b.Ready && a.Gone == b.Gone
	})
}
