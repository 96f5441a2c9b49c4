package keeper

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/roster"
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
	gone    []roster.Member // as of the stamp
}

const runningSQL = `SELECT coalesce(array_agg(backend_xid::text), '{}')::text FROM pg_stat_activity
	WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_xid IS NOT NULL
	AND ($1::text = '' OR backend_xid::text = ANY (nullif($1::text, '')::text[]))`

// settle makes this process ready, and removes gone ones from the roster, once
// it is safe to. It does not wait: a later beat finds the barrier where it was.
func (k *Keeper) settle(ctx context.Context, view *roster.View) error {
	wait := k.pulse.barrier
	if wait == nil {
		wait = &barrier{gone: slices.DeleteFunc(slices.Clone(view.Others), func(m roster.Member) bool { return !m.Gone })}
		if view.Self.Ready && len(wait.gone) == 0 {
			return nil
		}
	}
	var running string
	err := k.send(ctx, sideTimeout, func(b *pgx.Batch) {
		if wait.running == "" {
			roster.Stamp(b)
		}
		b.Queue(runningSQL, wait.running).QueryRow(func(row pgx.Row) error { return row.Scan(&running) })
	})
	if err != nil {
		return err
	}
	if wait.running, k.pulse.barrier = running, wait; running != "{}" {
		return nil
	}

	if err := k.Clear(ctx, slices.Concat(k.unplanned(view), k.disputed(view, wait.gone))); err != nil {
		return err
	}
	k.pulse.barrier = nil
	ids := make([]string, len(wait.gone))
	for i, m := range wait.gone {
		ids[i] = m.ID
	}
	return k.survey(ctx, func(b *pgx.Batch) {
		roster.Remove(b, ids)
		roster.SetReady(b, view.Self.ID)
	})
}

// unplanned returns our plan seeds that writers may have passed over, in a time
// when nobody on the roster had the plan.
func (k *Keeper) unplanned(view *roster.View) (cells []string) {
	for i, t := range k.tables {
		if t.Keys.Cached && !view.Tables[i].Planned {
			for stripe := range t.Keys.Stripes() {
				cells = append(cells, t.Keys.PlanSeed(stripe, t.Keys.Plan))
			}
		}
	}
	return cells
}

// disputed returns the epochs of all that any process disputed with a gone one.
// The others will see only that its row has been removed, so we flush for them too.
func (k *Keeper) disputed(view *roster.View, gone []roster.Member) (cells []string) {
	stripes := map[string]roster.Stripes{}
	for _, m := range append([]roster.Member{*view.Self}, view.Others...) {
		for table := range m.Terms.Tables {
			for _, g := range gone {
				stripes[table] |= m.Terms.Disputed(g.Terms, table)
			}
		}
	}
	for table, set := range stripes {
		for stripe, epoch := range k.space.Table(table).Epochs() {
			if set.Has(stripe) {
				cells = append(cells, epoch)
			}
		}
	}
	return cells
}
