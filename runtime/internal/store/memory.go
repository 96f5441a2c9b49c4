package store

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// memoryOverhead is roughly what a cell costs beyond its key and contents.
const memoryOverhead = 160

// A Memory is a [cache.Store] of bounded size.
type Memory struct {
	cells *otter.Cache[string, memoryCell]

	mu     sync.Mutex // makes each op atomic; reads need no lock
	minted uint64
}

type memoryCell struct {
	cell        string
	expires     time.Duration
	reservation string // of a sole writer's fence
}

// NewMemory returns a store that holds about limit bytes.
func NewMemory(limit int) *Memory {
	return &Memory{cells: otter.Must(&otter.Options[string, memoryCell]{
		MaximumWeight: uint64(limit),
		Weigher: func(key string, s memoryCell) uint32 {
			if cache.IsFenced(s.cell) {
				return 0 // never evicted
			}
			text := len(key) + len(s.cell)
			return uint32(memoryOverhead + text + text/8) // Go rounds an allocation up
		},
		Executor: func(f func()) { f() }, // no goroutines to stop
	})}
}

// Do implements [cache.Store].
func (s *Memory) Do(_ context.Context, ops []cache.Op, keys []string, _ int, cells []string) ([]string, error) {
	now := task.Now()
	for _, op := range ops {
		cells = s.apply(op, now, cells)
	}
	for _, key := range keys {
		cells = append(cells, s.get(key, now).cell)
	}
	return cells, nil
}

func (s *Memory) get(key string, now time.Duration) memoryCell {
	if found, ok := s.cells.GetIfPresent(key); ok && now < found.expires {
		return found
	}
	return memoryCell{}
}

func (s *Memory) apply(op cache.Op, now time.Duration, answers []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch op.Kind {
	case cache.Claim:
		s.claim(op, now)
	case cache.Take:
		s.take(op, now)
	case cache.LogReleases:
		s.logReleases(op, now)
		answers = append(answers, "")
	case cache.Fill:
		s.fill(op, now)
	case cache.EnsureSeed:
		answers = append(answers, s.ensureSeed(op, now))
	default:
		for _, key := range op.Keys {
			answers = append(answers, s.fenceOrRelease(op, key, now))
		}
	}
	return answers
}

// mint returns a new token that begins with nonce.
func (s *Memory) mint(nonce string) string {
	s.minted++
	return string(binary.BigEndian.AppendUint64([]byte(nonce[:cache.NonceSize]), s.minted))
}

func (s *Memory) claim(op cache.Op, now time.Duration) {
	old := s.get(op.Keys[0], now).cell
	if old != "" && cache.Token(old) != op.Token {
		return
	}
	if slices.ContainsFunc(op.Keys, func(key string) bool { return cache.IsFenced(s.get(key, now).cell) }) {
		return
	}
	token := s.mint(op.Value)
	claim := append([]byte{cache.TagClaim}, token...)
	for _, key := range op.Keys[1:] {
		seed := s.get(key, now)
		if !cache.IsSeed(seed.cell) {
			seed.cell = string(append([]byte{cache.TagSeed}, token...))
		}
		s.cells.Set(key, memoryCell{cell: seed.cell, expires: max(seed.expires, now+op.SeedTTL)})
		claim = append(claim, cache.Token(seed.cell)...)
	}
	next := string(claim)
	claimedAlike := len(old) == len(next) && old[0] == cache.TagClaim && old[1+cache.TokenSize:] == next[1+cache.TokenSize:]
	if !claimedAlike {
		s.cells.Set(op.Keys[0], memoryCell{cell: next, expires: now + op.TTL})
	}
}

func (s *Memory) take(op cache.Op, now time.Duration) {
	for _, key := range op.Keys {
		seed := s.get(key, now)
		if cache.IsFenced(seed.cell) {
			continue
		}
		if !cache.IsSeedOrReleaseLog(seed.cell) {
			seed = memoryCell{cell: string([]byte{cache.TagSeed}) + s.mint(op.Value)}
		}
		if seed.expires < now+op.SeedTTL { // a little longer spares the next readers this
			s.cells.Set(key, memoryCell{cell: seed.cell, expires: now + op.SeedTTL + op.SeedTTL/8})
		}
	}
}

func (s *Memory) logReleases(op cache.Op, now time.Duration) {
	log := s.get(op.Keys[0], now)
	if op.Value == "" || !cache.IsSeedOrReleaseLog(log.cell) {
		s.cells.Invalidate(op.Keys[0])
		return
	}
	log.cell = cache.AppendToReleaseLog(log.cell, op)
	s.cells.Set(op.Keys[0], log)
}

func (s *Memory) fill(op cache.Op, now time.Duration) {
	key := op.Keys[0]
	old := s.get(key, now).cell
	token := cache.Token(old)
	if op.Value == "" && len(op.Token) == cache.NonceSize {
		token = token[:min(len(token), cache.NonceSize)]
	}
	switch {
	case old == "" || cache.IsFenced(old) || token != op.Token:
	case op.Value != "":
		s.cells.Set(key, memoryCell{cell: op.Value, expires: now + op.TTL})
	case old[0] == cache.TagClaim:
		s.cells.Invalidate(key)
	}
}

func (s *Memory) ensureSeed(op cache.Op, now time.Duration) string {
	seed := s.get(op.Keys[0], now)
	if seed.cell == "" {
		seed.cell = string([]byte{cache.TagSeed}) + s.mint(op.Value)
	} else if !cache.IsSeed(seed.cell) {
		return ""
	}
	s.cells.Set(op.Keys[0], memoryCell{cell: seed.cell, expires: max(seed.expires, now+op.TTL)})
	return cache.Token(seed.cell)
}

// fenceOrRelease applies any other op of a writer to one key, and returns the answer.
func (s *Memory) fenceOrRelease(op cache.Op, key string, now time.Duration) string {
	old := s.get(key, now)
	next := memoryCell{cell: string([]byte{cache.TagFence}), expires: now + cache.FenceTTL}
	answer := "lost"
	if cache.IsFenced(old.cell) {
		for _, w := range cache.Writers(old.cell) {
			if string(w) == op.Value {
				answer = ""
			} else {
				next.cell += string(w)
			}
		}
	}
	switch {
	case op.Kind == cache.Fence || op.Kind == cache.Reserve:
		if op.Kind == cache.Reserve && !cache.IsFenced(old.cell) {
			next.reservation = s.mint(op.Value)
		}
		next.cell += op.Value
		answer = next.reservation
	case op.Kind == cache.Put && old.reservation == op.Token:
		next = memoryCell{cell: op.Stored, expires: now + op.TTL}
	case !cache.IsFenced(next.cell):
		s.cells.Invalidate(key)
		return answer
	}
	s.cells.Set(key, next)
	return answer
}
