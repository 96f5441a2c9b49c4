package roster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/backend"
	"github.com/hotrepo/hotrepo/runtime/internal/side"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/internal/trust"
)

// A Membership is this process's place on the roster.
type Membership struct {
	conn    *side.Conn
	backend *backend.Backend
	terms   *Terms
	view    atomic.Pointer[View]
	barrier *barrier // the heartbeat's alone

	turn   chan struct{} // a lock on the rest, so that views are published in order
	id     string
	roster Roster
}

// NewMembership returns that of a process which has not joined.
func NewMembership(conn *side.Conn, b *backend.Backend) *Membership {
	m := &Membership{conn: conn, backend: b, turn: make(chan struct{}, 1)}
	m.terms = &Terms{Cache: b.Name, Root: b.Root, Placement: b.Placement, Tables: map[string]TableTerms{}}
	for _, t := range b.Tables {
		var terms TableTerms
		if t.Cache != nil {
			terms = TableTerms{Rows: t.Rows(), Plan: t.Plan(), Parents: t.Parents, Local: t.Cache.LocalRows > 0}
		}
		m.terms.Tables[t.Name] = terms
	}
	m.publish()
	return m
}

// View returns the latest view.
func (m *Membership) View() *View { return m.view.Load() }

func (m *Membership) publish() { m.view.Store(NewView(m.roster, m.id, m.terms, m.backend.Tables)) }

// withTurn runs f under the lock, unless ctx ends first.
func (m *Membership) withTurn(ctx context.Context, f func() error) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Survey runs the statements that first queues, if any, reads the roster and
// publishes the view of it.
func (m *Membership) Survey(ctx context.Context, first func(*pgx.Batch)) error {
	return m.withTurn(ctx, func() error { return m.surveyInTurn(ctx, first) })
}

func (m *Membership) surveyInTurn(ctx context.Context, first func(*pgx.Batch)) error {
	var r Roster
	err := m.conn.Send(ctx, side.Timeout, func(b *pgx.Batch) {
		b.Queue(touchSQL, m.id)
		b.Queue(expireSQL)
		if first != nil {
			first(b)
		}
		r.Read(b, m.roster)
	})
	if err != nil {
		return err
	}
	changed := !r.Same(m.roster)
	if m.roster = r; changed {
		m.publish()
	}
	return nil
}

// ViewAt returns a view no older than stamp, or nil if there is none to be had
// promptly or this process is not on it.
func (m *Membership) ViewAt(ctx context.Context, stamp int64) *View {
	if m.View().Stamp != stamp {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), side.Timeout)
		defer cancel()
		err := m.withTurn(ctx, func() error {
			if m.View().Stamp == stamp {
				return nil // another writer has just looked
			}
			return m.surveyInTurn(ctx, nil)
		})
		if err != nil {
			return nil
		}
	}
	if view := m.View(); view.Self != nil {
		return view
	}
	return nil
}

// Enter joins, unless a process with another cache is alive. The row of one
// that was killed looks the same until it has been silent for a few seconds.
func (m *Membership) Enter(ctx context.Context) error {
	seen := map[string]time.Time{}
	for {
		if err := m.Survey(ctx, nil); err != nil {
			return err
		}
		waiting := false
		for _, other := range m.roster.Members {
			if other.Gone || other.Terms.Cache == m.terms.Cache {
				continue
			}
			if before, ok := seen[other.ID]; ok && !before.Equal(other.Seen) {
				return fmt.Errorf("the database's journal belongs to the cache %s, which is in use, and a second one (%s) would consume its rows; "+
					"give every process the same prefix and Redis", other.Terms.Cache, m.terms.Cache)
			}
			seen[other.ID], waiting = other.Seen, true
		}
		if !waiting {
			return m.Join(ctx)
		}
		task.Sleep(ctx, trust.Lease/5)
	}
}

// Join puts this process on the roster under a new id. Until it returns, our
// writes go to the journal.
func (m *Membership) Join(ctx context.Context) error {
	id := rand.Text()
	terms, _ := json.Marshal(m.terms) // strings cannot fail
	if err := m.conn.Send(ctx, side.Timeout, func(b *pgx.Batch) { b.Queue(joinSQL, id, string(terms)) }); err != nil {
		return err
	}
	if err := m.Survey(ctx, Stamp); err != nil {
		return err
	}
	threatened := func(other Member) bool { return !other.Gone && m.terms.Threatens(other.Terms) }
	if slices.ContainsFunc(m.View().Others, threatened) {
		// By the end of a lease, they have either seen the dispute or stopped reading.
		task.Sleep(ctx, trust.Lease)
	}
	m.barrier = nil
	if m.backend.Board != nil {
		m.backend.Board.DropAll() // while we were off the roster, writers had no cause to announce
	}
	return m.withTurn(ctx, func() error {
		m.id, m.roster.Stamp = id, 0 // the same roster now makes another view
		return m.surveyInTurn(ctx, nil)
	})
}

// Leave takes this process off the roster.
func (m *Membership) Leave() {
	_ = m.withTurn(context.Background(), func() error {
		id := m.id
		m.id = ""
		m.publish()
		// If this fails, the others see us fall silent.
		return m.conn.Send(context.Background(), side.Timeout, func(b *pgx.Batch) { b.Queue(leaveSQL, id) })
	})
}
