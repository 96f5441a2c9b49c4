package keeper

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
)

const (
	// suspectAge is how old a fence must be before we ask about its writer.
	suspectAge = 2 * time.Second
	// maxSuspects bounds one beat's work. Readers will meet the rest again.
	maxSuspects = 1000
)

// suspects are the old fences that readers have met since the last beat.
type suspects struct {
	mu     sync.Mutex
	fences map[suspect]bool
}

type suspect struct {
	writer cell.Writer
	key    string
}

func (s *suspects) note(key, fence string) {
	for _, w := range cell.Writers(fence) {
		if w.Age() < suspectAge {
			continue
		}
		s.mu.Lock()
		if s.fences == nil {
			s.fences = map[suspect]bool{}
		}
		if len(s.fences) < maxSuspects {
			s.fences[suspect{w, key}] = true
		}
		s.mu.Unlock()
	}
}

func (s *suspects) take() map[cell.Writer][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	byWriter := map[cell.Writer][]string{}
	for f := range s.fences {
		byWriter[f.writer] = append(byWriter[f.writer], f.key)
	}
	s.fences = nil
	return byWriter
}

// A snapshot, unlike pg_xact_status, says that a transaction has ended only once
// new queries see its rows, and has no error for an id that a crash took back.
const endedSQL = `SELECT pg_visible_in_snapshot($1::text::xid8, pg_current_snapshot())`

// releaseAbandoned releases the suspect fences whose transactions have ended.
func (k *Keeper) releaseAbandoned(ctx context.Context) error {
	fences := k.suspects.take()
	if len(fences) == 0 {
		return nil
	}
	var releases []cell.Op
	err := k.send(ctx, sideTimeout, func(b *pgx.Batch) {
		for w, cells := range fences {
			b.Queue(endedSQL, strconv.FormatUint(w.XID(), 10)).QueryRow(func(row pgx.Row) error {
				var ended bool
				err := row.Scan(&ended)
				if ended {
					releases = append(releases, w.Release(cells))
				}
				return err
			})
		}
	})
	for _, op := range releases {
		if err == nil {
			err = k.invalidate(ctx, op, true)
		}
	}
	return err
}
