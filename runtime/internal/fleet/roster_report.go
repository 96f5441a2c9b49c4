package fleet

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	// touchInterval is how often a process shows that it is alive. After the 5 s of silence in
	// expireSQL it is taken for gone, by when its trust in the cache has long run out.
	touchInterval = 2 * time.Second

	// A sweep reads every row, so a process waits sweepShare for each process between
	// two of them, and at most sweepInterval.
	sweepShare    = 50 * time.Millisecond
	sweepInterval = 5 * time.Second
)

// unknownCtid is the ctid of no row.
const unknownCtid = "(0,0)"

const (
	// While any old snapshot is held, the index leads through every version that the row
	// has had. Its ctid leads to the last alone, and IS TRUE keeps the planner to that.
	touchAtSQL = `UPDATE hotrepo_roster SET seen = now() WHERE ctid = $2::text::tid AND (id = $1) IS TRUE AND NOT gone RETURNING ctid::text`
	touchSQL   = `UPDATE hotrepo_roster SET seen = now() WHERE id = $1 AND NOT gone RETURNING ctid::text`

	serversSQL = `UPDATE hotrepo_roster SET terms = jsonb_set(terms, '{servers}', $2::text::jsonb) WHERE id = $1`

	// Nobody could report while PostgreSQL was down, so that time does not count.
	expireSQL = `UPDATE hotrepo_roster SET gone = true WHERE id IN (SELECT id FROM hotrepo_roster
		WHERE NOT gone AND greatest(seen, pg_postmaster_start_time()) < now() - interval '5 seconds' FOR UPDATE SKIP LOCKED)`
)

// reported is what this process has told the roster, and when. Only the heartbeat uses it.
type reported struct {
	ctid                        string // of our row
	servers                     map[string]serverReport
	touched, publishedAt, swept time.Duration
	barrier                     *barrier
}

// Report tells the roster that this process is alive, and which servers it uses. It
// then admits those that the other processes know of. In a fleet that agrees, it does
// nothing but update one row every few seconds.
func (m *membership) Report(ctx context.Context) error {
	if err := m.touch(ctx); err != nil {
		return err
	}
	servers := m.backend.Trust.servers()
	if err := m.publishServers(ctx, servers); err != nil {
		return err
	}
	view := m.View()
	pause := min(time.Duration(len(view.Others))*sweepShare, sweepInterval)
	if view.needsSweep() && task.Now()-m.reported.swept >= pause {
		if err := m.sweep(ctx); err != nil {
			return err
		}
	}
	m.admit(servers)
	return nil
}

// admit puts into use those of servers that have been found, which the roster now lists.
//
// Another process may have another server for the same stripes. What this one fences or drains
// does not reach that, so admission waits until the other's trust in it has run out.
func (m *membership) admit(servers []serverTrust) {
	for i, stripes := range m.backend.Trust.Stripes {
		view := m.View()
		if servers[i].State != serverFound || view.Self == nil {
			continue
		}
		if view.Elsewhere&stripes == 0 || task.Now()-m.reported.publishedAt > trustPeriod {
			m.backend.Trust.apply(stripes, trustEvent{Kind: eventAdmitted, At: task.Now(), ID: servers[i].ID})
		}
	}
}

// touch updates the time in this process's row, if that is due.
func (m *membership) touch(ctx context.Context) error {
	began := task.Now()
	self := m.View().Self
	if self == nil || began-m.reported.touched < touchInterval {
		return nil
	}
	var ctids []string
	update := func(sql string, args ...any) error {
		return m.conn.Send(ctx, controlTimeout, func(b *pgx.Batch) {
			b.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
				ctids, err = pgx.CollectRows(rows, pgx.RowTo[string])
				return err
			})
		})
	}
	err := update(touchAtSQL, self.ID, m.reported.ctid)
	if err == nil && len(ctids) == 0 { // it has moved
		err = update(touchSQL, self.ID)
	}
	switch {
	case err != nil:
		return err
	case len(ctids) == 0: // we have been taken for gone
		return m.reload(ctx)
	}
	m.reported.ctid = ctids[0]
	m.reported.touched = began
	return nil
}

// publishServers tells the roster which servers this process uses, if that has changed.
func (m *membership) publishServers(ctx context.Context, servers []serverTrust) error {
	described := m.describe(servers)
	self := m.View().Self
	if self == nil || maps.Equal(described, m.reported.servers) {
		return nil
	}
	m.reported.servers = nil           // after an error, nobody knows what the roster has
	data, _ := json.Marshal(described) // strings cannot fail
	if err := m.change(ctx, serversSQL, self.ID, string(data)); err != nil {
		return err
	}
	err := m.reload(ctx)
	if err == nil {
		m.reported.servers = described
		m.reported.publishedAt = task.Now()
	}
	return err
}

// describe returns servers in the form that the roster has them.
func (m *membership) describe(servers []serverTrust) map[string]serverReport {
	described := map[string]serverReport{}
	for stripe, name := range m.terms.Placement {
		for i, s := range servers {
			if m.backend.Trust.Stripes[i].Has(stripe) {
				described[name] = serverReport{ID: s.ID, Away: s.State == serverDown}
			}
		}
	}
	return described
}

// sweep marks the silent processes as gone, and reads the roster.
func (m *membership) sweep(ctx context.Context) error {
	m.reported.swept = task.Now()
	if err := m.conn.Send(ctx, controlTimeout, func(b *pgx.Batch) { b.Queue(expireSQL) }); err != nil {
		return err
	}
	return m.reload(ctx)
}
