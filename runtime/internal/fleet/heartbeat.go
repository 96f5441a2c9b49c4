package fleet

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	beatInterval = 250 * time.Millisecond
	// outageTrust is how long the cache is served after a beat has found PostgreSQL down. It
	// lasts until the next beat can have found the same.
	outageTrust = controlTimeout + outageTimeout + trustPeriod
)

// A Heartbeat earns the trust in a cache, several times a second. It checks who each server
// is, reports to the roster, and drains the journal.
type Heartbeat struct {
	conn       *controlConn
	backend    *Backend
	membership *membership
	catalog    *CatalogWatcher
	committer  *Committer
	// staleIfDown is how long the cache may be served while PostgreSQL is down.
	staleIfDown time.Duration

	// Only the goroutine that beats uses these.
	renewed time.Duration // when the last beat that earned trust began
	drainer drainer
	notices notices

	mu           sync.Mutex // orders a new run of PostgreSQL with the probes made under the last
	state        postgresState
	stateAt      time.Duration // when the reading of state began
	serverErrors []error       // by server: why it is down
	failure      error         // of the last beat

	drained atomic.Int64 // when the last drain that reached every server began
}

func newHeartbeat(p *Process, staleIfDown time.Duration) *Heartbeat {
	servers := len(p.Backend.Trust.Stripes)
	return &Heartbeat{
		conn:         p.conn,
		backend:      p.Backend,
		membership:   p.membership,
		catalog:      p.Catalog,
		committer:    p.Committer,
		staleIfDown:  staleIfDown,
		drainer:      drainer{points: make([]drainPoint, servers), timeout: controlTimeout},
		serverErrors: make([]error, servers),
	}
}

// start joins the roster and beats once. It goes on beating until the backend's tasks are closed.
func (h *Heartbeat) start(ctx context.Context) error {
	if err := h.watchServers(duringOpen(ctx)); err != nil {
		return err
	}
	if err := h.membership.Enter(duringOpen(ctx)); err != nil {
		return err
	}
	h.beat(ctx)
	h.backend.Tasks.Go(func(ctx context.Context) {
		for task.Sleep(ctx, beatInterval/20) { // the least pause, however soon a beat is wanted
			select {
			case <-ctx.Done():
			case <-h.backend.Trust.beatWanted:
			case <-time.After(beatInterval):
			}
			h.beat(ctx)
		}
	})
	return nil
}

// JournalLag returns the time since the last complete drain began.
func (h *Heartbeat) JournalLag() time.Duration { return task.Now() - time.Duration(h.drained.Load()) }

// beat renews the trust in each server, if it can.
func (h *Heartbeat) beat(ctx context.Context) {
	began := task.Now()
	renewed, err := h.renew(ctx)
	if ctx.Err() != nil {
		return
	}
	down := !renewed && h.conn.Down(ctx)
	if down {
		h.drainer.timeout = controlTimeout
	}
	// While PostgreSQL is down no row can change, so the cache may coast on its last drain.
	coasting := down && task.Now()-h.renewed < h.staleIfDown
	switch {
	case renewed:
		h.renewed = began
	case coasting:
		until := h.renewed + min(task.Now()-h.renewed+outageTrust, h.staleIfDown)
		h.backend.Trust.apply(cache.AllStripes, trustEvent{Kind: eventOutage, At: until})
	default:
		h.backend.Trust.apply(cache.AllStripes, trustEvent{Kind: eventStalled})
	}
	h.mu.Lock()
	h.failure = err
	h.mu.Unlock()
	h.notify(coasting, err)
}

// renew does a beat's work, and reports whether the drain has renewed the trust. It may have
// done so in spite of an error, since what follows is housekeeping that a later beat repeats.
func (h *Heartbeat) renew(ctx context.Context) (renewed bool, err error) {
	// The catalog comes first, as it says best what is wrong with a database.
	err = h.catalog.failure()
	if err != nil {
		return false, err
	}
	if err := h.membership.Report(ctx); err != nil {
		return false, err
	}
	renewed, err = h.drain(ctx)
	if err != nil {
		return renewed, err
	}
	return true, errors.Join(h.committer.releaseAbandoned(ctx), h.membership.passBarrier(ctx))
}

var errRejoined = errors.New("this process was silent for so long that it had to join the roster again")

// rejoin puts this process on the roster again. It is missing there if it was silent for so long
// that the others took it for gone, or if the database has been dropped and created again.
func (h *Heartbeat) rejoin(ctx context.Context) error {
	h.startOver()
	err := h.catalog.checkTables(ctx)
	if err != nil {
		return err
	}
	if err := h.membership.Join(ctx); err != nil {
		return err
	}
	return errRejoined
}

// startOver has each server found and admitted again, and told all that the journal holds.
func (h *Heartbeat) startOver() {
	h.backend.Trust.apply(cache.AllStripes, trustEvent{Kind: eventLost})
	clear(h.drainer.points)
}
