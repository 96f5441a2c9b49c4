package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// A barrier waits out the transactions that were running when the roster
// changed. They chose what to fence by the roster as it was:
//
//  1. An old build's write fences the cells that it knows of.
//  2. A new build joins, and caches a list that the old one has never heard of.
//  3. The write commits, and the list is stale.
//
// A transaction has its id before it reads the stamp, so each writer either is
// among those waited for or sees the new stamp.
type barrier struct {
	running string          // an array of xids; "{}" once they have ended
	gone    []rosterProcess // as of the stamp
	erasing chan error      // while their secrets are being erased
}

// runningSQL returns the ids of the running transactions that are among $1, or all if that is empty.
const runningSQL = `SELECT coalesce(array_agg(backend_xid::text), '{}')::text FROM pg_stat_activity
	WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_xid IS NOT NULL
	AND ($1::text = '' OR backend_xid::text = ANY (nullif($1::text, '')::text[]))`

// passBarrier makes this process ready, and removes gone ones from the roster, once
// it is safe to. It does not wait: a later beat finds the barrier where it was.
func (m *membership) passBarrier(ctx context.Context) error {
	view := m.View()
	pending := m.reported.barrier
	if view.Self == nil {
		return nil
	}
	// Until we know who a server is, we cannot tell whether a gone process used another.
	if m.backend.Redis != nil && view.Self.unidentified() != 0 {
		return nil
	}
	if pending == nil {
		running := func(other rosterProcess) bool { return !other.Gone }
		pending = &barrier{gone: slices.DeleteFunc(slices.Clone(view.Others), running)}
		if view.Self.Ready && len(pending.gone) == 0 {
			return nil
		}
	}
	var running string
	err := m.conn.Send(ctx, controlTimeout, func(b *pgx.Batch) {
		if pending.running == "" {
			queueNewStamp(b)
		}
		b.Queue(runningSQL, pending.running).QueryRow(func(row pgx.Row) error { return row.Scan(&running) })
	})
	if err != nil {
		return err
	}
	pending.running = running
	m.reported.barrier = pending
	if running != "{}" || !m.erased(pending) {
		return nil
	}
	return m.finishBarrier(ctx, view, pending)
}

// finishBarrier flushes what the transactions behind a barrier may have left stale, and then
// records in the roster that they have ended.
func (m *membership) finishBarrier(ctx context.Context, view *rosterView, pending *barrier) error {
	stale := slices.Concat(m.unknownPlanSeeds(view), m.disputed(view, pending.gone))
	if err := m.backend.Clear(ctx, stale); err != nil {
		return err
	}
	m.reported.barrier = nil
	ids := make([]string, len(pending.gone))
	for i, gone := range pending.gone {
		ids[i] = gone.ID
	}
	err := m.conn.Send(ctx, controlTimeout, func(b *pgx.Batch) {
		b.Queue(`DELETE FROM hotrepo_roster WHERE id = ANY (string_to_array($1, ' '))`, strings.Join(ids, " "))
		b.Queue(`UPDATE hotrepo_roster SET ready = true WHERE id = $1 AND NOT ready`, view.Self.ID)
	})
	if err != nil {
		return err
	}
	return m.reload(ctx)
}

// unknownPlanSeeds returns our plan seeds that writers may have passed over, in a time
// when nobody on the roster had the plan.
func (m *membership) unknownPlanSeeds(view *rosterView) (cells []string) {
	for i, t := range m.backend.Tables {
		if t.Cache != nil && !view.Tables[i].PlanKnown {
			cells = append(cells, m.backend.Keys.Table(t.Name).PlanSeeds(m.terms.Tables[t.Name].Plan)...)
		}
	}
	return cells
}

// disputed returns the epochs of all that any process disputed with a gone one.
// The others will see only that its row has been removed, so we flush for them too.
func (m *membership) disputed(view *rosterView, gone []rosterProcess) (cells []string) {
	stripes := map[string]cache.StripeSet{}
	for _, process := range append([]rosterProcess{*view.Self}, view.Others...) {
		for table := range process.Terms.Tables {
			for _, g := range gone {
				stripes[table] |= process.Terms.Disputed(g.Terms, table) | process.elsewhere(g)
			}
		}
	}
	for table, set := range stripes {
		cells = append(cells, set.Keep(m.backend.Keys.Table(table).Epochs())...)
	}
	return cells
}
