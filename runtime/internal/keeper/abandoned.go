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
	// maxSuspects bounds what readers add. They will meet the rest again.
	maxSuspects = 1000
)

// suspects are the fences that no writer will release: old ones that readers have
// met, and our own whose transactions were not known to have ended.
type suspects struct {
	mu     sync.Mutex
	fences map[suspect]bool
}

type suspect struct {
	writer cell.Writer
	key    string
}

// note is told of each fence that a reader meets.
func (s *suspects) note(key, fence string) {
	for _, w := range cell.Writers(fence) {
		if w.Age() >= suspectAge && !s.full() {
			s.keep(w, []string{key})
		}
	}
}

func (s *suspects) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.fences) >= maxSuspects
}

func (s *suspects) keep(w cell.Writer, keys []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fences == nil {
		s.fences = map[suspect]bool{}
	}
	for _, key := range keys {
		s.fences[suspect{w, key}] = true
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

// releaseAbandoned releases the suspect fences whose transactions have ended, and
// keeps the rest for the next beat.
func (k *Keeper) releaseAbandoned(ctx context.Context) error {
	fences := k.suspects.take()
	if len(fences) == 0 {
		return nil
	}
	var ended []cell.Writer
	err := k.send(ctx, sideTimeout, func(b *pgx.Batch) {
		for w := range fences {
			b.Queue(endedSQL, strconv.FormatUint(w.XID(), 10)).QueryRow(func(row pgx.Row) error {
				var visible bool
				err := row.Scan(&visible)
				if visible {
					ended = append(ended, w)
				}
				return err
			})
		}
	})
	for _, w := range ended {
		if err != nil {
			break
		}
		if err = k.invalidate(ctx, w.Release(fences[w]), true); err == nil {
			delete(fences, w)
		}
	}
	for w, cells := range fences {
		k.suspects.keep(w, cells)
	}
	return err
}
