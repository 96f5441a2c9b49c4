package fleet

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const readRosterSQL = `SELECT id, ready, gone, seen, coalesce(terms->>'servers', '{}'),
	CASE WHEN id <> ALL (string_to_array($1, ' ')) THEN terms::text END FROM hotrepo_roster ORDER BY id`

// A roster is the contents of hotrepo_roster, which lists the processes that use a cache and
// the terms on which each of them does.
//
// Processes on the same terms invalidate each other's entries exactly. Where two differ in
// their lists, each one's writes also fence the other's plan seed. Where they differ in how rows
// are keyed or in which server has a stripe, that part of the cache is in dispute: nobody reads
// it until one side has gone, and it is flushed before that side's row is removed.
type roster struct {
	// Stamp is a number that changes after the processes have.
	Stamp     int64
	Processes []rosterProcess
}

// A rosterProcess is one process.
type rosterProcess struct {
	ID    string
	Terms *processTerms
	// Servers holds what it last said of its servers, by their names in Terms.Placement.
	Servers map[string]serverReport
	// Ready is true once the transactions that were running when it joined have ended.
	Ready bool
	// Gone is true once it has closed or fallen silent. It cannot come back under this ID.
	Gone bool
	Seen time.Time
}

// A serverReport is what a process says of one of its servers.
type serverReport struct {
	ID string `json:"id,omitempty"` // its identity, as last reached
	// Away is true if the process does not read the server. Before it reads again, it will
	// clear Away and then drain the journal.
	Away bool `json:"away,omitempty"`
}

// queueRead queues the reading of the roster into r. Terms never change, so those that
// known has are not fetched again.
func (r *roster) queueRead(b *pgx.Batch, known roster) {
	terms := map[string]*processTerms{}
	var ids []string
	for _, m := range known.Processes {
		terms[m.ID] = m.Terms
		ids = append(ids, m.ID)
	}
	// The stamp is set after a change commits and read before the processes, so they
	// are never older than it. Unlike model.StampSQL, this fails if the role may not read it.
	b.Queue(`SELECT last_value FROM hotrepo_roster_stamp`).QueryRow(func(row pgx.Row) error { return row.Scan(&r.Stamp) })
	b.Queue(readRosterSQL, strings.Join(ids, " ")).Query(func(rows pgx.Rows) (err error) {
		r.Processes, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (rosterProcess, error) {
			return scanProcess(row, terms)
		})
		return err
	})
}

// scanProcess reads a row of readRosterSQL. known has, by id, the terms that the query left out.
func scanProcess(row pgx.Row, known map[string]*processTerms) (rosterProcess, error) {
	var m rosterProcess
	var servers, terms []byte
	if err := row.Scan(&m.ID, &m.Ready, &m.Gone, &m.Seen, &servers, &terms); err != nil {
		return m, err
	}
	m.Terms = known[m.ID]
	err := json.Unmarshal(servers, &m.Servers)
	if err == nil && m.Terms == nil {
		m.Terms = new(processTerms)
		err = json.Unmarshal(terms, m.Terms)
	}
	if err != nil {
		return m, fmt.Errorf("the terms of process %s: %w", m.ID, err)
	}
	return m, nil
}

// queueNewStamp queues what makes every process read the roster again: a writer before it
// commits, and any other at its next beat. The value is random because a crash can
// wind a sequence back.
func queueNewStamp(b *pgx.Batch) {
	b.Queue(`SELECT setval('hotrepo_roster_stamp', $1)`, 1+rand.Int64N(1<<62))
}
