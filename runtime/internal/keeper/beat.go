package keeper

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/journal"
	"github.com/hotrepo/hotrepo/runtime/internal/redisstore"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	// backlogTimeout allows for the journal of a long outage.
	backlogTimeout = time.Minute
	// outageLease covers the beats that it takes to find PostgreSQL still down.
	outageLease = 3*sideTimeout + lease
)

// pulse is the heartbeat's own state.
type pulse struct {
	identity string                // the database's, at Open
	servers  []redisstore.Identity // by node, as last seen
	recorded time.Duration         // when the nodes were last told so
	barrier  *barrier
	current  bool // nothing was owed when PostgreSQL was last reached
	state    state
}

func (k *Keeper) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.kick:
		case <-time.After(beatInterval):
		}
		k.beat(ctx)
		task.Sleep(ctx, beatInterval/20) // bounds the rate of kicks
	}
}

// beat earns another lease on the cache, if it can.
func (k *Keeper) beat(ctx context.Context) {
	began := task.Now()
	storeErr := k.checkServers(ctx)
	err := k.drain(ctx, began, storeErr == nil)
	if ctx.Err() != nil {
		return
	}
	drained := k.drained.Load() == int64(began)
	down := !drained && err != nil && !k.BreakerOpen() && k.postgresDown(ctx)

	// Nothing changes while PostgreSQL is down, so a cache that was current stays so.
	k.pulse.current = drained || down && k.pulse.current && storeErr == nil
	if k.pulse.current && down {
		k.trusted.Store(int64(task.Now() + outageLease))
	} else if !drained {
		k.trusted.Store(min(k.trusted.Load(), k.drained.Load()+int64(lease)))
	}

	switch disputed := func(t roster.TableView) bool { return t.Disputed != 0 }; {
	case k.BreakerOpen(): // the store has said so
	case down:
		k.report(postgresDown, err)
	case !drained && err != nil:
		k.report(stalled, err)
	case !drained:
		k.report(stalled, storeErr)
	case slices.ContainsFunc(k.view.Load().Tables, disputed):
		k.report(inDispute, nil)
	default:
		k.report(healthy, nil)
	}
}

// drain reports to the roster and, if the store is up, invalidates what the
// journal holds. The lease is renewed as soon as that is done; the rest is
// housekeeping, which a later beat can repeat.
func (k *Keeper) drain(ctx context.Context, began time.Duration, storeUp bool) error {
	var d journal.Drain
	var read func(*pgx.Batch)
	if storeUp {
		read = d.Read // before the roster, which then has every process that the rows concern
	}
	if err := k.survey(ctx, read); err != nil {
		return err
	}
	if k.view.Load().Self == nil {
		return k.rejoin(ctx)
	}
	if !storeUp {
		return nil
	}
	if d.Overflowed() {
		if err := k.send(ctx, backlogTimeout, d.ReadBacklog); err != nil {
			return err
		}
	}
	view := k.view.Load()
	if err := k.Clear(ctx, k.space.Reach(d.Changes, view.OtherPlans)); err != nil {
		return err
	}
	k.drained.Store(int64(began))
	k.trusted.Store(int64(began + lease))

	if len(d.Changes) > 0 {
		if err := k.send(ctx, backlogTimeout, d.Delete); err != nil {
			return err
		}
	}
	if err := k.releaseAbandoned(ctx); err != nil || view.Self == nil {
		return err
	}
	return k.settle(ctx, view)
}

var errRejoined = errors.New("this process was silent for so long that it had to join the roster again")

// rejoin follows a silence so long that the others took us for gone.
func (k *Keeper) rejoin(ctx context.Context) error {
	identity, err := k.identify(ctx)
	if err != nil {
		return err
	}
	if identity != k.pulse.identity { // the database was made again under us
		for _, t := range k.tables {
			if err := k.Clear(ctx, t.Keys.Epochs()); err != nil {
				return err
			}
		}
		k.pulse.identity = identity
	}
	if err := k.join(ctx); err != nil {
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

func (k *Keeper) report(s state, cause error) {
	switch {
	case s == k.pulse.state:
	case s == healthy:
		k.logger.Info("hotrepo: the cache is in full use again")
	case cause == nil:
		k.logger.Warn(string(s))
	default:
		k.logger.Warn(string(s), slog.Any("cause", cause))
	}
	k.pulse.state = s
}
