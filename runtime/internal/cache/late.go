package cache

import (
	"context"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/runtime"
)

// A seed's token must be from before the load, and a late seed is known only after it.
// Two rules close that gap.
//
// Predict: an outdated entry still names the late seeds that it last had. Their tokens are taken with the
// claim, and serve for each seed that the new load finds too.
//
// Vouch: the release logs of the traced tables are taken with the claim as well. Any other
// token is taken after the load, and serves if a second look at its release log then shows
// that the seed has not been released meanwhile.
//
// If neither holds, the seeds' keys are stored with no value, so that the next load can predict.

// classifyLate finishes [Entry.classify] for a value whose other seeds hold. cells are
// those of the late seeds that e was expected to have.
func (e *Entry) classifyLate(stored storedValue, cells []string) {
	if stored.packedSeeds != e.Late.packed {
		late, readable := e.Late.expecting(stored.packedSeeds)
		e.Late = late
		e.State = Unread // with the right seeds, this time
		if !readable {
			e.miss(Uncacheable, runtime.MissUnavailable, "")
		}
		return
	}
	seeds := e.Late.seeds
	if fenced := firstFenced(seeds, cells); fenced != "" {
		e.miss(Uncacheable, runtime.MissBeingWritten, fenced)
		return
	}
	if len(stored.lateTokens) != len(seeds)*TokenSize { // a write overlapped the last load
		e.miss(missing, runtime.MissBeingWritten, "")
		return
	}
	if changed := firstChanged(seeds, cells, stored.lateTokens); changed != "" {
		e.miss(missing, runtime.MissDropped, changed)
		return
	}
	e.hit(stored)
}

// releaseLogs returns the keys of the release logs that could vouch for a load, in the order of their stripes.
func (s *LateSeedState) releaseLogs() []string {
	var keys []string
	for stripe := range StripeCount {
		for _, table := range s.place.tables {
			if stripe < len(table.releaseLogs) && s.readable.Has(stripe) {
				keys = append(keys, table.releaseLogs[stripe])
			}
		}
	}
	return keys
}

// beforeLoad returns s with a record of the cells at keys, as they were before a load. Those are
// its predicted seeds and its release logs.
func (s *LateSeedState) beforeLoad(keys, cells []string) *LateSeedState {
	next := *s
	next.before = make(map[string]string, len(keys))
	for i, key := range keys {
		next.before[key] = cells[i]
	}
	return &next
}

// appendTakes appends the ops that make sure that each seed at keys has a token, which a read in the
// same round trip can then take. keys are in the order of their stripes.
func appendTakes(ops []Op, keys []string, nonce string, p *Policy) []Op {
	for len(keys) > 0 {
		stripe := StripeOf(keys[0])
		n := 1
		for n < min(len(keys), maxChunkLength) && StripeOf(keys[n]) == stripe {
			n++
		}
		ops = append(ops, Op{Kind: Take, Keys: keys[:n], Value: nonce, SeedTTL: p.longestLife()})
		keys = keys[n:]
	}
	return ops
}

// take returns the cells at keys, after making sure that each of seeds has a token.
// Cells out of reach are empty.
func (c *Cache) take(ctx context.Context, seeds, keys []string, p *Policy) []string {
	takes := appendTakes(nil, seeds, newNonce(), p)
	cells := make([]string, 0, len(keys))
	cells, err := c.store.Do(ctx, takes, keys, 0, cells)
	if err != nil {
		return make([]string, len(keys))
	}
	return cells
}

// lateTokens returns the tokens that the late seeds of e had before its load, end to end.
// It returns "" unless it knows them all.
func (c *Cache) lateTokens(ctx context.Context, e *Entry) string {
	s := e.Late
	var unpredicted []string
	for _, seed := range s.seeds {
		if !IsSeed(s.before[seed]) {
			unpredicted = append(unpredicted, seed)
		}
	}
	vouched, ok := c.vouch(ctx, e, unpredicted)
	if !ok {
		return ""
	}
	var tokens strings.Builder
	tokens.Grow(len(s.seeds) * TokenSize)
	for _, seed := range s.seeds {
		cell := s.before[seed]
		if !IsSeed(cell) {
			cell = vouched[0]
			vouched = vouched[1:]
		}
		tokens.WriteString(Token(cell))
	}
	return tokens.String()
}

// vouch takes the tokens of seeds after e's load, and returns their cells. It reports
// whether the release logs show that each token is as good as one from before the load.
//
// It needs the second look:
//
//  1. A reader queries, and gets the old row.
//  2. A writer fences the row's seed, commits and releases.
//  3. The reader takes the seed's new token, and stores the old row under it.
//
// And the look must not come before the take, or step 2 could come between them. One round
// trip does both, since a seed's release log is in its stripe. A writer who has yet to release
// at the look does no harm: either its fence is seen by the take, or its release will remove
// the token.
func (c *Cache) vouch(ctx context.Context, e *Entry, seeds []string) (cells []string, ok bool) {
	if len(seeds) == 0 {
		return nil, true
	}
	logs := make([]string, len(seeds))
	for i, seed := range seeds {
		logs[i] = releaseLogOf(seed)
		if !IsSeedOrReleaseLog(e.Late.before[logs[i]]) {
			return nil, false
		}
	}

	cells = c.take(ctx, seeds, slices.Concat(seeds, logs), e.Policy)
	logsNow := cells[len(seeds):]
	cells = cells[:len(seeds)]

	for i, seed := range seeds {
		if mayHaveReleased(e.Late.before[logs[i]], logsNow[i], seed) {
			return nil, false
		}
	}
	for _, cell := range cells {
		if !IsSeed(cell) { // it is fenced, or out of reach
			return nil, false
		}
	}
	return cells, true
}
