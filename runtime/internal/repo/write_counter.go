package repo

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

const (
	// These keep a sum within 64 bits.
	maxCombined = 1 << 10
	maxDelta    = 1 << 50
	// maxIncrementWait is how long an increment waits for others before it goes alone. They may
	// be on a connection that is dead.
	maxIncrementWait = time.Second
)

// counters combines increments. Those of one row would each wait a whole write for its
// lock, so while one is under way the rest wait here, and then go as one statement.
type counters struct {
	mu      sync.Mutex
	waiting map[string][]*increment // by the group that combinable gives; a group is here while one of its writes is under way
}

// An increment is a call that is waiting.
type increment struct {
	*Write
	ctx     context.Context
	deltas  []model.Delta
	receive Receiver

	stage stage
	batch *incrementBatch // nil until it is in one

	done chan struct{} // closed once the fields below are set
	// alone is true if nothing was written, and the caller is to try by itself.
	alone        bool
	batchOutcome fleet.Outcome
	err          error
}

// A stage is how far an increment has got. The lock of its counters guards it.
type stage int

const (
	stageWaiting    stage = iota // its caller can still withdraw it
	stageWithdrawn               // it must not be committed
	stageCommitting              // it can no longer be withdrawn
	stageFinished
)

// combinable reports whether u only increments integers, so that its row can be worked out
// from a sum of such edits, and returns the name of the group of those that may be summed.
// They all go in the same direction, so that each value lies between the first and the last.
func (c *Write) combinable(id string, u statement.Update) (group string, ok bool) {
	if c.Tx != nil || len(u.Deltas) == 0 || len(u.Set) > 0 || u.Version != nil {
		return "", false
	}
	traits := c.DB.Catalog.Traits(c.t.index)
	if !traits.Plain {
		return "", false
	}
	name := append(make([]byte, 0, 64), id...)
	if c.tenant != nil {
		name = c.tenant.Append(name)
	}
	for _, d := range u.Deltas {
		by := integer(d.Data)
		isInteger := d.Fits.Test != ""
		if !isInteger || by <= -maxDelta || by >= maxDelta || slices.Contains(traits.Guarded, d.Name) {
			return "", false
		}
		name = binary.AppendUvarint(name, uint64(1+d.Index))
		name = append(name, byte(cmp.Compare(by, 0)))
	}
	for _, auto := range c.Table.Auto {
		if auto.Is(model.RowVersion) && slices.Contains(traits.Guarded, auto.Name) {
			return "", false
		}
		if auto.Is(model.UpdatedBy) && c.Options.Actor != nil {
			actor, err := auto.Actor(c.Options.Actor)
			if err != nil {
				return "", false
			}
			name = append(name, 0) // no column has that number
			name = binary.AppendUvarint(name, uint64(len(actor)))
			name = append(name, actor...)
		}
	}
	return string(name), true
}

// increment applies u, together with others of its group if it would have to wait for them.
func (c *Write) increment(ctx context.Context, group, id string, u statement.Update, receive Receiver) error {
	err := c.AvoidPoolDeadlock(ctx)
	if err != nil {
		return err
	}
	cs := &c.t.counters
	cs.mu.Lock()
	others, busy := cs.waiting[group]
	if !busy {
		if cs.waiting == nil {
			cs.waiting = map[string][]*increment{}
		}
		cs.waiting[group] = nil
		cs.mu.Unlock()
		defer cs.handOver(group, id)
		return c.updateByID(ctx, id, u, receive)
	}
	inc := &increment{Write: c, ctx: ctx, deltas: u.Deltas, receive: receive, done: make(chan struct{})}
	cs.waiting[group] = append(others, inc)
	cs.mu.Unlock()

	c.noteSource(runtime.SourceDatabase)
	alone, err := cs.await(ctx, inc)
	if !alone {
		return err
	}
	return c.updateByID(ctx, id, u, receive)
}

// await returns the outcome of inc, or reports that it is sure not to be written.
func (cs *counters) await(ctx context.Context, inc *increment) (alone bool, err error) {
	timeout := time.NewTimer(maxIncrementWait)
	defer timeout.Stop()
	for {
		select {
		case <-inc.done:
			inc.outcome = inc.batchOutcome
			return inc.alone, inc.err
		case <-timeout.C:
		case <-ctx.Done():
		}
		was := cs.withdraw(inc)
		switch {
		case was == stageWaiting:
			return ctx.Err() == nil, ctx.Err()
		case was == stageCommitting && ctx.Err() != nil:
			return false, fmt.Errorf("%w: %w", runtime.ErrCommitUnknown, ctx.Err())
		}
	}
}

// withdraw takes inc back if that can be done, and returns the stage that it was at.
func (cs *counters) withdraw(inc *increment) (was stage) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	was = inc.stage
	if was == stageWaiting {
		inc.stage = stageWithdrawn
	}
	if inc.batch != nil && !slices.ContainsFunc(inc.batch.increments, (*increment).wanted) {
		inc.batch.cancel()
	}
	return was
}

// wanted reports whether its caller is still waiting.
func (inc *increment) wanted() bool { return inc.stage != stageWithdrawn && inc.ctx.Err() == nil }

// handOver follows a write of group, and has a goroutine write those that wait behind it.
func (cs *counters) handOver(group, id string) {
	b := cs.nextBatch(group, nil)
	if b == nil {
		return
	}
	go func() {
		for b != nil {
			again := b.write(id)
			b = cs.nextBatch(group, again)
		}
	}()
}

// nextBatch returns the next batch of group, which begins with again. If there is none, the next
// increment will go at once.
func (cs *counters) nextBatch(group string, again []*increment) *incrementBatch {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	all := slices.Concat(again, cs.waiting[group])
	all = slices.DeleteFunc(all, func(inc *increment) bool { return !inc.wanted() })
	if len(all) == 0 {
		delete(cs.waiting, group)
		return nil
	}
	n := min(len(all), maxCombined)
	b := &incrementBatch{counters: cs, increments: all[:n:n]}
	cs.waiting[group] = all[n:]
	b.ctx, b.cancel = context.WithCancel(context.WithoutCancel(all[0].ctx))
	for _, inc := range b.increments {
		inc.batch = b
	}
	return b
}
