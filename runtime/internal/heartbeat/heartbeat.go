// Package heartbeat earns the trust in a cache, several times a second. It checks
// who each server is, reports to the roster, and drains the journal.
package heartbeat

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/backend"
	"github.com/hotrepo/hotrepo/runtime/internal/journal"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/redisstore"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/side"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/internal/trust"
)

const (
	interval = 200 * time.Millisecond
	// backlogTimeout allows for the journal of a long outage.
	backlogTimeout = time.Minute
	// outageLease covers the beats that it takes to find PostgreSQL still down.
	outageLease = 3*side.Timeout + trust.Lease
)

// A Heartbeat is one process's.
type Heartbeat struct {
	conn    *side.Conn
	backend *backend.Backend
	member  *roster.Membership
	chore   func(context.Context) error
	drained atomic.Int64 // when the last complete drain began

	servers  []redisstore.Identity // by node, as last seen
	recorded time.Duration         // when the nodes were last told so
	state    state
}

// Start beats once, and then until b's tasks are closed. chore follows each drain.
func Start(ctx context.Context, conn *side.Conn, b *backend.Backend, member *roster.Membership, chore func(context.Context) error) *Heartbeat {
	h := &Heartbeat{conn: conn, backend: b, member: member, chore: chore, servers: make([]redisstore.Identity, len(b.Trust.Stripes))}
	h.beat(ctx)
	b.Tasks.Go(func(ctx context.Context) {
		for task.Sleep(ctx, interval/20) { // bounds the rate of beats that are wanted
			wanted := b.Trust.Wanted
			if b.BreakerOpen() {
				wanted = nil
			}
			select {
			case <-ctx.Done():
			case <-wanted:
			case <-time.After(interval):
			}
			h.beat(ctx)
		}
	})
	return h
}

// JournalLag returns the time since the last complete drain began.
func (h *Heartbeat) JournalLag() time.Duration { return task.Now() - time.Duration(h.drained.Load()) }

// beat earns another lease on the cache, if it can.
func (h *Heartbeat) beat(ctx context.Context) {
	began := task.Now()
	storeErr := h.checkServers(ctx)
	err := h.drain(ctx, began, storeErr == nil)
	if ctx.Err() != nil {
		return
	}
	drained := h.drained.Load() == int64(began)
	down := !drained && err != nil && !h.backend.BreakerOpen() && h.conn.Down(ctx)
	if down && storeErr == nil {
		h.backend.Trust.Apply(keys.All, trust.Outage, task.Now()+outageLease)
	} else if !drained {
		h.backend.Trust.Apply(keys.All, trust.Stalled, task.Now())
	}

	switch disputed := func(t roster.TableView) bool { return t.Disputed != 0 }; {
	case h.backend.BreakerOpen(): // the store has said so
	case down:
		h.report(postgresDown, err)
	case !drained && err != nil:
		h.report(stalled, err)
	case !drained:
		h.report(stalled, storeErr)
	case slices.ContainsFunc(h.member.View().Tables, disputed):
		h.report(inDispute, nil)
	default:
		h.report(healthy, nil)
	}
}

// drain reports to the roster and, if the store is up, invalidates what the
// journal holds. The lease is renewed as soon as that is done; the rest is
// housekeeping, which a later beat can repeat.
func (h *Heartbeat) drain(ctx context.Context, began time.Duration, storeUp bool) error {
	var d journal.Drain
	var read func(*pgx.Batch)
	if storeUp {
		read = d.Read // before the roster, which then has every process that the rows concern
	}
	if err := h.member.Survey(ctx, read); err != nil {
		return err
	}
	if h.member.View().Self == nil {
		return h.rejoin(ctx)
	}
	if !storeUp {
		return nil
	}
	if d.Overflowed() {
		if err := h.conn.Send(ctx, backlogTimeout, d.ReadBacklog); err != nil {
			return err
		}
	}
	view := h.member.View()
	if err := h.backend.Clear(ctx, h.backend.Space.Reach(d.Changes, view.OtherPlans)); err != nil {
		return err
	}
	h.drained.Store(int64(began))
	h.backend.Trust.Apply(keys.All, trust.Drained, began)

	if len(d.Changes) > 0 {
		if err := h.conn.Send(ctx, backlogTimeout, d.Delete); err != nil {
			return err
		}
	}
	if err := h.chore(ctx); err != nil || view.Self == nil {
		return err
	}
	return h.member.Settle(ctx, view)
}

var errRejoined = errors.New("this process was silent for so long that it had to join the roster again")

// rejoin follows a silence so long that the others took us for gone.
func (h *Heartbeat) rejoin(ctx context.Context) error {
	identity, err := h.conn.Identify(ctx)
	if err != nil {
		return err
	}
	if identity != h.conn.Identity { // the database was made again under us
		for _, t := range h.backend.Tables {
			if err := h.backend.Clear(ctx, h.backend.Space.Table(t.Name).Epochs()); err != nil {
				return err
			}
		}
		h.conn.Identity = identity
	}
	if err := h.member.Join(ctx); err != nil {
		return err
	}
	return errRejoined
}

// A state is a condition that is logged when it begins.
type state string

const (
	healthy      state = ""
	postgresDown state = "hotrepo: PostgreSQL is unreachable; serving what is cached"
	stalled      state = "hotrepo: the journal is not being drained; reading from PostgreSQL"
	inDispute    state = "hotrepo: another process keeps part of the cache elsewhere, or not at all; reading that part from PostgreSQL until one of us has gone"
)

func (h *Heartbeat) report(s state, cause error) {
	switch {
	case s == h.state:
	case s == healthy:
		h.backend.Logger.Info("hotrepo: the cache is in full use again")
	case cause == nil:
		h.backend.Logger.Warn(string(s))
	default:
		h.backend.Logger.Warn(string(s), slog.Any("cause", cause))
	}
	h.state = s
}
