package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A membership is this process's row of the roster.
type membership struct {
	conn     *controlConn
	backend  *Backend
	terms    *processTerms
	view     atomic.Pointer[rosterView]
	reported reported

	lock     chan struct{} // a lock on the rest, so that views are published in order
	id       string
	roster   roster
	loadedAt time.Duration // when the reading of roster began
}

// newMembership returns the membership of a process that has yet to join.
func newMembership(conn *controlConn, b *Backend) *membership {
	m := &membership{conn: conn, backend: b, terms: termsOf(b), lock: make(chan struct{}, 1)}
	m.publishView()
	return m
}

// View returns the latest view.
func (m *membership) View() *rosterView { return m.view.Load() }

// publishView replaces the view with that of the roster as it was last read.
func (m *membership) publishView() {
	view := newRosterView(m.roster, m.id, m.terms, m.backend.Tables)
	m.backend.announce.Store(view.Announce)
	previous := m.View()
	if previous != nil && view.resumesLocalTier(previous) {
		m.backend.dropCopies() // meanwhile, writers may not have announced or waited
	}
	m.view.Store(view)
}

// withLock runs f under the lock, unless ctx ends first.
func (m *membership) withLock(ctx context.Context, f func() error) error {
	select {
	case m.lock <- struct{}{}:
		defer func() { <-m.lock }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// reload reads the roster and publishes the view of it.
func (m *membership) reload(ctx context.Context) error {
	return m.withLock(ctx, func() error { return m.reloadLocked(ctx) })
}

func (m *membership) reloadLocked(ctx context.Context) error {
	var r roster
	began := task.Now()
	err := m.conn.Send(ctx, controlTimeout, func(b *pgx.Batch) { r.queueRead(b, m.roster) })
	if err == nil {
		m.roster = r
		m.loadedAt = began
		m.publishView()
	}
	return err
}

// change commits a change to the roster, and then has every process read it.
func (m *membership) change(ctx context.Context, sql string, args ...any) error {
	if err := m.conn.Send(ctx, controlTimeout, func(b *pgx.Batch) { b.Queue(sql, args...) }); err != nil {
		return err
	}
	return m.conn.Send(ctx, controlTimeout, queueNewStamp)
}

// CatchUp makes the view no older than stamp.
func (m *membership) CatchUp(ctx context.Context, stamp int64) error {
	if m.View().Stamp == stamp {
		return nil
	}
	asked := task.Now()
	// If the caller could cancel the query, pgx would close the connection, which others are waiting for.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), controlTimeout)
	defer cancel()
	return m.withLock(ctx, func() error {
		if m.View().Stamp == stamp || m.loadedAt > asked { // another caller has just looked
			return nil
		}
		return m.reloadLocked(ctx)
	})
}

// ViewAt returns a view no older than stamp, or nil if there is none to be had
// promptly or this process is not on it.
func (m *membership) ViewAt(ctx context.Context, stamp int64) *rosterView {
	if err := m.CatchUp(ctx, stamp); err != nil {
		return nil
	}
	view := m.View()
	if view.Self != nil {
		return view
	}
	return nil
}

// Enter joins, unless a process with another cache is alive. The row of one that was
// killed looks the same until it has been silent for a few seconds.
func (m *membership) Enter(ctx context.Context) error {
	seen := map[string]time.Time{}
	for {
		if err := m.sweep(ctx); err != nil {
			return err
		}
		waiting := false
		for _, other := range m.View().Others {
			if other.Gone || other.Terms.Cache == m.terms.Cache {
				continue
			}
			if before, ok := seen[other.ID]; ok && !before.Equal(other.Seen) {
				return fmt.Errorf("the database's journal belongs to the cache %s, which is in use, and a second one (%s) would consume its rows; "+
					"give every process and package the same Redis, and the same prefix in its schema or by runtime.WithPrefix", other.Terms.Cache, m.terms.Cache)
			}
			seen[other.ID] = other.Seen
			waiting = true
		}
		if !waiting {
			return m.Join(ctx)
		}
		task.Sleep(ctx, trustPeriod/5)
	}
}

// Join puts this process on the roster under a new id. Until it returns, our
// writes go to the journal.
func (m *membership) Join(ctx context.Context) error {
	id := rand.Text()
	began := task.Now()
	servers := m.describe(m.backend.Trust.servers())
	terms, _ := json.Marshal(struct { // strings cannot fail
		*processTerms
		Servers map[string]serverReport `json:"servers"`
	}{m.terms, servers})
	if err := m.change(ctx, `INSERT INTO hotrepo_roster (id, terms) VALUES ($1, $2::text::jsonb)`, id, string(terms)); err != nil {
		return err
	}
	m.reported = reported{ctid: unknownCtid, servers: servers, touched: began, publishedAt: task.Now()}
	if err := m.reload(ctx); err != nil {
		return err
	}
	threatened := func(other rosterProcess) bool { return !other.Gone && m.terms.Threatens(other.Terms) }
	if slices.ContainsFunc(m.View().Others, threatened) {
		// Once their trust has run out, they have either seen the dispute or stopped reading.
		task.Sleep(ctx, trustPeriod)
	}
	return m.withLock(ctx, func() error {
		m.id = id
		return m.reloadLocked(ctx)
	})
}

// Leave takes this process off the roster. If that fails, the others see it fall silent.
func (m *membership) Leave() {
	ctx := context.Background()
	_ = m.withLock(ctx, func() error {
		id := m.id
		m.id = ""
		m.publishView()
		if id == "" {
			return nil
		}
		return m.change(ctx, `UPDATE hotrepo_roster SET gone = true WHERE id = $1`, id)
	})
}
