package cache

import (
	"cmp"
	"slices"
)

// maxPut is the size of the largest value that a write stores. A larger one would hold
// up other writes' fences.
const maxPut = 64 << 10

// A Fencing is one transaction's fences, from before COMMIT until after it.
//
// Its release can store the new row in that row's cell, but only if no other writer has fenced
// the cell meanwhile. To be the last to release would not do:
//
//  1. A fences and commits.
//  2. B fences, commits and releases.
//  3. A releases, and stores the row that B has replaced.
type Fencing struct {
	writer      Writer
	keys        []string // the entry's is first, if there is one
	entry       *Entry
	reservation string // the answer to [Reserve]; empty if the entry is not to be stored
}

// Fencing returns w's fences on keys. entry, unless it is nil, is what one of them will
// hold after COMMIT, and has one seed.
func (w Writer) Fencing(keys []string, entry *Entry) Fencing {
	if entry == nil || len(entry.Value) > maxPut {
		return Fencing{writer: w, keys: keys}
	}
	at := slices.Index(keys, entry.Key)
	if at < 0 { // the whole table is fenced
		return Fencing{writer: w, keys: keys}
	}
	entryFirst := slices.Concat(keys[at:at+1], keys[:at], keys[at+1:])
	return Fencing{writer: w, keys: entryFirst, entry: entry}
}

// OpsBeforeCommit returns the ops that come before COMMIT.
func (f *Fencing) OpsBeforeCommit() []Op {
	if f.entry == nil {
		return []Op{f.writer.Fence(f.keys)}
	}
	return []Op{
		{Kind: Reserve, Keys: f.keys[:1], Value: string(f.writer)},
		{Kind: EnsureSeed, Keys: f.entry.Seeds, Value: string(f.writer), TTL: f.entry.Policy.longestLife()},
		f.writer.Fence(f.keys[1:]),
	}
}

// RecordAnswers takes the answers to [Fencing.OpsBeforeCommit]. The first is the reservation, and the
// second is the token of the entry's seed, its table's epoch. That token is thus from before COMMIT,
// so a flush that follows outdates the value.
func (f *Fencing) RecordAnswers(answers []string) {
	if f.entry == nil {
		return
	}
	seedToken := answers[1]
	if seedToken == "" { // the seed is fenced
		return
	}
	f.reservation = answers[0]
	// The entry is filled as if the writer had claimed it, with the writer's name for a token.
	f.entry.cell = string([]byte{TagClaim}) + string(f.writer) + seedToken
}

// OpsAfterRollback returns the ops that come after the transaction has failed.
func (f *Fencing) OpsAfterRollback() []Op { return []Op{f.writer.Release(f.keys)} }

// OpsAfterCommit returns the ops that come after COMMIT.
func (f *Fencing) OpsAfterCommit() []Op {
	if f.reservation == "" {
		return []Op{f.writer.Release(f.keys)}
	}
	life := f.entry.setValue(f.entry.Value, 0)
	fill := f.entry.fill(storedValue{refreshAt: f.entry.RefreshAt, value: f.entry.Value}, life)
	return []Op{
		{Kind: Put, Keys: fill.Keys, Value: string(f.writer), Token: f.reservation, Stored: fill.Value, TTL: fill.TTL},
		f.writer.Release(f.keys[1:]),
	}
}

// FenceLost reports whether the answers to [Fencing.OpsAfterCommit] say that a fence was gone, as
// after an eviction. Any answer that is not empty says so.
func FenceLost(answers []string) bool { return cmp.Or(answers...) != "" }
