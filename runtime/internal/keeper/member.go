package keeper

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// membership is this process's place on the roster.
type membership struct {
	tables []string // the names of Keeper.tables

	turn   chan struct{} // a lock on the rest, so that views are published in order
	id     string
	roster roster.Roster
}

// withTurn runs f under the lock, unless ctx ends first.
func (m *membership) withTurn(ctx context.Context, f func() error) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// survey runs the statements that first queues, if any, reads the roster and
// publishes the view of it.
func (k *Keeper) survey(ctx context.Context, first func(*pgx.Batch)) error {
	return k.member.withTurn(ctx, func() error { return k.surveyInTurn(ctx, first) })
}

func (k *Keeper) surveyInTurn(ctx context.Context, first func(*pgx.Batch)) error {
	m := &k.member
	var r roster.Roster
	err := k.send(ctx, sideTimeout, func(b *pgx.Batch) {
		roster.Touch(b, m.id)
		if first != nil {
			first(b)
		}
		r.Read(b, m.roster)
	})
	if err == nil && !r.Same(m.roster) {
		k.view.Store(roster.NewView(r, m.id, k.terms, m.tables))
	}
	if err == nil {
		m.roster = r
	}
	return err
}

// viewAt returns a view no older than stamp, or nil if there is none to be had
// promptly or this process is not on it.
func (k *Keeper) viewAt(ctx context.Context, stamp int64) *roster.View {
	if k.view.Load().Stamp != stamp {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sideTimeout)
		defer cancel()
		err := k.member.withTurn(ctx, func() error {
			if k.view.Load().Stamp == stamp {
				return nil // another writer has just looked
			}
			return k.surveyInTurn(ctx, nil)
		})
		if err != nil {
			return nil
		}
	}
	if view := k.view.Load(); view.Self != nil {
		return view
	}
	return nil
}

// refuseRivals fails if a process with another cache is alive. The row of one
// that was killed looks the same until it has been silent for a few seconds.
func (k *Keeper) refuseRivals(ctx context.Context) error {
	seen := map[string]time.Time{}
	for {
		if err := k.survey(ctx, nil); err != nil {
			return err
		}
		waiting := false
		for _, m := range k.member.roster.Members {
			if m.Gone || m.Terms.Cache == k.terms.Cache {
				continue
			}
			if before, ok := seen[m.ID]; ok && !before.Equal(m.Seen) {
				return fmt.Errorf("the database's journal belongs to the cache %s, which is in use, and a second one (%s) would consume its rows; "+
					"give every process the same prefix and Redis", m.Terms.Cache, k.terms.Cache)
			}
			seen[m.ID], waiting = m.Seen, true
		}
		if !waiting {
			return nil
		}
		task.Sleep(ctx, beatInterval)
	}
}

// join puts this process on the roster under a new id. Until it returns, our
// writes go to the journal.
func (k *Keeper) join(ctx context.Context) error {
	id := rand.Text()
	if err := k.send(ctx, sideTimeout, func(b *pgx.Batch) { roster.Join(b, id, k.terms) }); err != nil {
		return err
	}
	if err := k.survey(ctx, roster.Stamp); err != nil {
		return err
	}
	threatened := func(m roster.Member) bool { return !m.Gone && k.terms.Threatens(m.Terms) }
	if slices.ContainsFunc(k.view.Load().Others, threatened) {
		// By the end of a lease, they have either seen the dispute or stopped reading.
		task.Sleep(ctx, lease)
	}
	k.pulse.barrier = nil
	if k.Board != nil {
		k.Board.DropAll() // while we were off the roster, writers had no cause to announce
	}
	return k.member.withTurn(ctx, func() error {
		k.member.id, k.member.roster.Stamp = id, 0 // the same roster now makes another view
		return k.surveyInTurn(ctx, nil)
	})
}

func (k *Keeper) leave() {
	_ = k.member.withTurn(context.Background(), func() error {
		id := k.member.id
		k.member.id = ""
		k.view.Store(&roster.View{})
		// If this fails, the others see us fall silent.
		return k.send(context.Background(), sideTimeout, func(b *pgx.Batch) { roster.Leave(b, id) })
	})
}
