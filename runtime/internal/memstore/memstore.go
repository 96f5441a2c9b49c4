// Package memstore keeps cells in the process's memory.
package memstore

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// overhead is roughly what a cell costs beyond its key and contents.
const overhead = 128

// A Store is a [cell.Store] of bounded size.
type Store struct {
	cells *otter.Cache[string, slot]

	mu     sync.Mutex // makes each op atomic; reads need no lock
	minted uint64
}

type slot struct {
	cell    string
	expires time.Duration
}

// New returns a store that holds about limit bytes.
func New(limit int) *Store {
	return &Store{cells: otter.Must(&otter.Options[string, slot]{
		MaximumWeight: uint64(limit),
		Weigher: func(key string, s slot) uint32 {
			if cell.IsFenced(s.cell) {
				return 0 // never evicted
			}
			return uint32(len(key) + len(s.cell) + overhead)
		},
		Executor: func(f func()) { f() }, // no goroutines to stop
	})}
}

// Do implements [cell.Store].
func (s *Store) Do(_ context.Context, ops []cell.Op, keys []string, _ int, cells []string) ([]string, error) {
	now := task.Now()
	for _, op := range ops {
		s.apply(op, now)
	}
	for _, key := range keys {
		cells = append(cells, s.get(key, now).cell)
	}
	return cells, nil
}

func (s *Store) get(key string, now time.Duration) slot {
	if found, ok := s.cells.GetIfPresent(key); ok && now < found.expires {
		return found
	}
	return slot{}
}

func (s *Store) apply(op cell.Op, now time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch op.Kind {
	case cell.Claim:
		s.claim(op, now)
	case cell.Fill:
		s.fill(op, now)
	case cell.Fence, cell.Release:
		for _, key := range op.Keys {
			s.mark(op, key, now)
		}
	}
}

func (s *Store) claim(op cell.Op, now time.Duration) {
	if old := s.get(op.Keys[0], now).cell; old != "" && cell.Token(old) != op.Token {
		return
	}
	if slices.ContainsFunc(op.Keys, func(key string) bool { return cell.IsFenced(s.get(key, now).cell) }) {
		return
	}
	s.minted++
	token := binary.BigEndian.AppendUint64([]byte(op.Value), s.minted)
	claim := append([]byte{cell.TagClaim}, token...)
	for _, key := range op.Keys[1:] {
		seed := s.get(key, now)
		if !cell.IsSeed(seed.cell) {
			seed.cell = string(append([]byte{cell.TagSeed}, token...))
		}
		s.cells.Set(key, slot{seed.cell, max(seed.expires, now+op.SeedTTL)})
		claim = append(claim, cell.Token(seed.cell)...)
	}
	s.cells.Set(op.Keys[0], slot{string(claim), now + op.TTL})
}

func (s *Store) fill(op cell.Op, now time.Duration) {
	key := op.Keys[0]
	switch old := s.get(key, now).cell; {
	case old == "" || cell.IsFenced(old) || cell.Token(old) != op.Token:
	case op.Value != "":
		s.cells.Set(key, slot{op.Value, now + op.TTL})
	case old[0] == cell.TagClaim:
		s.cells.Invalidate(key)
	}
}

func (s *Store) mark(op cell.Op, key string, now time.Duration) {
	var writers strings.Builder
	if old := s.get(key, now).cell; cell.IsFenced(old) {
		for _, w := range cell.Writers(old) {
			if string(w) != op.Value {
				writers.WriteString(string(w))
			}
		}
	}
	if op.Kind == cell.Fence {
		writers.WriteString(op.Value)
	}
	if writers.Len() == 0 {
		s.cells.Invalidate(key)
		return
	}
	s.cells.Set(key, slot{string([]byte{cell.TagFence}) + writers.String(), now + cell.FenceTTL})
}
