package memstore

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
)

// The rest of a store's behaviour is in package cell's conformance suite.
func TestAFloodStaysWithinTheBoundAndEvictsNoFence(t *testing.T) {
	const limit = 1 << 20
	s := New(limit)
	do := func(op cell.Op) string {
		cells, err := s.Do(t.Context(), []cell.Op{op}, op.Keys, 0, nil)
		if err != nil {
			t.Fatal(err)
		}
		return cells[0]
	}
	do(cell.NewWriter(1).Fence([]string{"fenced"}))
	for i := range 20000 {
		keys := []string{"row:" + strconv.Itoa(i), "seed:" + strconv.Itoa(i)}
		claim := do(cell.Op{Kind: cell.Claim, Keys: keys, Value: "my nonce", TTL: time.Hour, SeedTTL: time.Hour})
		do(cell.Op{Kind: cell.Fill, Keys: keys[:1], Token: cell.Token(claim), Value: claim + strings.Repeat("x", i%2000), TTL: time.Hour})
	}

	held := 0
	for key, found := range s.cells.All() {
		held += len(key) + len(found.cell) + overhead
	}
	if held > limit+limit/20 || held < limit/2 {
		t.Errorf("holds %d bytes, with a limit of %d", held, limit)
	}
	if !cell.IsFenced(s.get("fenced", 0).cell) {
		t.Error("the fence was evicted")
	}
}
