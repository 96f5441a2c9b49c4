package repo

import (
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// A history remembers a few bits about each entry that this process has read lately. An
// entry pushes out any other that has its slot. No answer depends on it: it tells why an
// entry is absent, whether it is likely to be, and whether its name has been asked for before.
type history []atomic.Uint64

// A pastRead is what a history has of one entry.
type pastRead struct {
	refreshAt uint32 // of its value, in Unix seconds; 0 if it has had none
	chances   uint8  // how many more misses it may have in the cache while its kind is not paying
}

// A slot has a fingerprint of the entry, then its chances, and then its refreshAt.
const (
	bytesPerSlot     = 8
	chancesShift     = 32
	chancesMask      = 3
	fingerprintShift = 34
)

func newHistory(bytes int) history { return make(history, max(bytes/bytesPerSlot, 1)) }

// slotOf returns the slot of the entry called name, and a fingerprint that is never 0.
func (r reader) slotOf(name string) (slot *atomic.Uint64, fingerprint uint64) {
	hash := xxhash.Sum64String(name) ^ r.state.salt
	return &r.t.history[hash%uint64(len(r.t.history))], hash>>fingerprintShift | 1
}

// recall returns what is remembered of the entry called name, and whether anything is.
func (r reader) recall(name string) (past pastRead, known bool) {
	slot, fingerprint := r.slotOf(name)
	bits := slot.Load()
	if bits>>fingerprintShift != fingerprint {
		return pastRead{}, false
	}
	return pastRead{refreshAt: uint32(bits), chances: uint8(bits >> chancesShift & chancesMask)}, true
}

func (r reader) setPastRead(name string, past pastRead) {
	slot, fingerprint := r.slotOf(name)
	slot.Store(fingerprint<<fingerprintShift | uint64(past.chances)<<chancesShift | uint64(past.refreshAt))
}

// noteInHistory records e, which was found in the store or loaded for it.
func (r reader) noteInHistory(e *cache.Entry) {
	hit := e.Miss == runtime.MissNone
	past, known := r.recall(e.Name)
	if !known && r.state.firstReadsHit.Load() != hit {
		r.state.firstReadsHit.Store(hit)
	}
	next := pastRead{refreshAt: uint32(e.RefreshAt / 1000), chances: past.chances}
	if hit || !known {
		next.chances = fullChances
	}
	if next != past {
		r.setPastRead(e.Name, next)
	}
}

// claimFirstReads has the entries that are likely to be absent claimed as they are read. Those are
// the ones that this process has never had, unless other processes have been storing such entries.
func (r reader) claimFirstReads(entries []cache.Entry) {
	if r.state.firstReadsHit.Load() {
		return
	}
	for i := range entries {
		e := &entries[i]
		if e.State == cache.Unread {
			past, _ := r.recall(e.Name)
			neverSeen := past.refreshAt == 0
			// A call on db from inside db.Tx needs a second connection, and may be refused one. It would
			// then leave its claim in everyone's way.
			e.ClaimIfAbsent = neverSeen && !r.DB.nesting.entered()
		}
	}
}
