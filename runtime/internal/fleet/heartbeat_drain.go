package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	// backlogTimeout allows for the journal of a long outage.
	backlogTimeout = time.Minute
	// runInterval is how often PostgreSQL is asked afresh for the name of its run. A reset of its
	// statistics changes the name, and processes disagree on it for no longer than this.
	runInterval = 2 * time.Second
)

// A drainer is what one drain of the journal leaves for the next.
type drainer struct {
	points  []drainPoint  // by server
	timeout time.Duration // for the next reading of the journal
	asked   time.Duration // when PostgreSQL was last asked for its run
}

// A drainPoint is the last snapshot whose journal rows a server has been told of.
type drainPoint struct {
	snapshot string
	began    time.Duration
}

var errRestarted = errors.New("PostgreSQL has restarted or been replaced")

// drain tells the servers that are in use of what the journal has gained, and renews
// the trust in them. Rows are deleted only if every server that they reach was told.
func (h *Heartbeat) drain(ctx context.Context) (renewed bool, err error) {
	began := task.Now()
	inUse := h.backend.Trust.inUse()
	rows := journalRows{Since: h.earliest(inUse)}
	state, err := h.readState(ctx, func(b *pgx.Batch) {
		if inUse != 0 {
			rows.queueRead(b)
		}
	})
	if err != nil {
		return false, err
	}
	if inUse != 0 {
		// The stamp was read after the rows, so the view has every process that they concern.
		if err := h.membership.CatchUp(ctx, rows.Stamp); err != nil {
			return false, err
		}
	}
	view := h.membership.View()
	if view.Self == nil {
		return false, h.rejoin(ctx)
	}
	if rows.Overflowed() {
		if err := h.conn.Send(ctx, backlogTimeout, rows.ReadBacklog); err != nil {
			return false, err
		}
	}
	cells := h.backend.Keys.Reach(rows.Changes, view.OtherPlans)
	if err := h.backend.Clear(ctx, inUse.Keep(cells)); err != nil {
		return false, err
	}
	// Once the trust in a server has run out, writes return without our having heard of
	// them. Another process may have drained their rows, and its announcement be on its way.
	stillTrusted := h.backend.Trust.Readable(task.Now() + beatInterval)
	if !stillTrusted.Covers(inUse) {
		h.backend.dropCopies()
	}
	h.backend.Trust.apply(inUse, trustEvent{Kind: eventDrained, At: began})
	if inUse == cache.AllStripes {
		h.drained.Store(int64(began))
	}

	if len(rows.Changes) > 0 && inUse.Covers(cache.StripesOf(cells)) {
		if err := h.conn.Send(ctx, backlogTimeout, rows.Delete); err != nil {
			return true, err
		}
	}
	for server, stripes := range h.backend.Trust.Stripes {
		if stripes&inUse != 0 {
			h.drainer.points[server] = drainPoint{state.Snapshot, began}
		}
	}
	return true, nil
}

// earliest returns the snapshot of the server among stripes that has been told least.
func (h *Heartbeat) earliest(stripes cache.StripeSet) string {
	first := drainPoint{began: task.Now()}
	for server, point := range h.drainer.points {
		if h.backend.Trust.Stripes[server]&stripes != 0 && point.began < first.began {
			first = point
		}
	}
	return first.snapshot
}

// readState asks PostgreSQL for its state, and runs reads in the same round trip. If it has begun
// another run, whose transaction ids mean something else, the heartbeat starts over.
func (h *Heartbeat) readState(ctx context.Context, reads func(*pgx.Batch)) (postgresState, error) {
	began := task.Now()
	last := h.state
	if began-h.drainer.asked >= runInterval {
		last.Session = "" // so that the run is read again
		h.drainer.asked = began
	}
	state, err := h.conn.readState(ctx, h.drainer.timeout, last, reads)
	if err != nil {
		if task.Now()-began >= h.drainer.timeout { // a first drain must pass every deleted row that is still stored
			h.drainer.timeout = min(2*h.drainer.timeout, backlogTimeout)
		}
		return state, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state = state
	h.stateAt = began
	h.drainer.timeout = controlTimeout
	if last.Run != "" && state.Run != last.Run {
		h.backend.Logger.Info("hotrepo: PostgreSQL has restarted or been replaced; the cache starts cold")
		h.startOver()
		return state, errRestarted
	}
	return state, nil
}
