package repo

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// An incrementBatch is increments that are written as their sum. They count as having come in
// their order.
type incrementBatch struct {
	*counters
	increments []*increment
	ctx        context.Context // it ends when none of their callers is waiting
	cancel     context.CancelFunc
}

// write commits the batch, or else leaves each increment to its caller. If one was withdrawn
// before COMMIT, it does neither, and returns the increments for another try.
func (b *incrementBatch) write(id string) (again []*increment) {
	defer b.cancel()
	first := b.increments[0]
	c := StartWrite(b.ctx, first.Session, first.t)
	t := c.Table.Model()
	u := b.sum()
	u.Selector = statement.ByID(t, id)
	u.Tenant = c.tenant
	err := c.transact(b.ctx, func() error {
		// A trigger that is too new for the table's traits must see each increment too.
		results, err := c.run(b.ctx, u.Statement(t, c.Options.Actor), statement.HasTriggers(t))
		if err != nil {
			return err
		}
		written := results[0]
		hasTriggers := results[1][0].Extras[0] != 0
		if hasTriggers || len(written) == 0 || written[0].Err != nil {
			return errAlone
		}
		c.wrote(written, false)
		c.ownChanges.Confirm = b.confirm
		return b.share(t, written[0].Row)
	})
	first.Queries.Add(c.Queries.Load())

	b.mu.Lock()
	defer b.mu.Unlock()
	if errors.Is(err, errWithdrawn) {
		return slices.Clone(b.increments)
	}
	for _, inc := range b.increments {
		inc.alone = err != nil && !errors.Is(err, runtime.ErrCommitUnknown)
		if !inc.alone {
			inc.batchOutcome = c.outcome
			inc.err = err
		}
		inc.stage = stageFinished
		close(inc.done)
	}
	return nil
}

// sum returns the one update that does what all the increments would.
func (b *incrementBatch) sum() statement.Update {
	u := statement.Update{Values: model.Values{Deltas: slices.Clone(b.increments[0].deltas)}}
	if b.increments[0].Table.Version != nil {
		u.Times = len(b.increments)
	}
	for i := range u.Deltas {
		var total int64
		for _, inc := range b.increments {
			total += integer(inc.deltas[i].Data)
		}
		u.Deltas[i].Data = integerField(total)
	}
	return u
}

// share gives each increment the row as it stood just after that one, working back from the last.
func (b *incrementBatch) share(t *model.Table, last string) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.allWanted() {
		return errWithdrawn
	}
	defer func() {
		if recover() != nil { // in a user's decoder. It will recur on the caller's goroutine
			err = errAlone
		}
	}()
	fields := model.Split(nil, last)
	var row []byte
	undo := func(c *model.Column, by int64) {
		fields[c.Index].Data = integerField(integer(fields[c.Index].Data) - by)
	}
	for _, inc := range slices.Backward(b.increments) {
		row = row[:0]
		for _, f := range fields {
			row = f.Append(row)
		}
		broken := func(d model.Delta) bool { return d.Broken(fields[d.Index].Data) != nil }
		if slices.ContainsFunc(inc.deltas, broken) {
			return errAlone
		}
		if err := inc.receive([]Record{{Row: string(row)}}); err != nil {
			return errAlone
		}
		for _, d := range inc.deltas {
			undo(d.Column, integer(d.Data))
		}
		if t.Version != nil && !(model.Values{Deltas: inc.deltas}).Silent() {
			undo(t.Version, 1)
		}
	}
	return nil
}

// confirm comes just before COMMIT. After it, no increment can be withdrawn.
func (b *incrementBatch) confirm() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.allWanted() {
		return errWithdrawn
	}
	for _, inc := range b.increments {
		inc.stage = stageCommitting
	}
	return nil
}

// allWanted reports whether every increment's caller is still waiting.
func (b *incrementBatch) allWanted() bool {
	return !slices.ContainsFunc(b.increments, func(inc *increment) bool { return !inc.wanted() })
}

var (
	errWithdrawn = errors.New("an increment was withdrawn")
	errAlone     = errors.New("the increments must go one by one")
)

// integer decodes the field of an integer column, and integerField encodes one.
func integer(field string) int64 {
	n, _ := binary.Varint([]byte(field))
	return n
}

func integerField(n int64) string { return string(binary.AppendVarint(make([]byte, 0, 10), n)) }
