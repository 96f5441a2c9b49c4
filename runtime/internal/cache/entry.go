package cache

import (
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// An Entry is a cached value that a call wants, and what is known of it so far.
type Entry struct {
	Name   string // what the [Loader] calls it
	Key    string
	Seeds  []string // known before the load, and in the same stripe as Key
	Policy *Policy
	// Late is nil unless the entry can have late seeds as well.
	Late *LateSeedState
	// ClaimIfAbsent has [Cache.ReadEntries] claim the entry in the round trip that reads it. That
	// saves a miss one trip and slows a hit a little. [Cache.Resolve] must follow.
	ClaimIfAbsent bool
	// OnValidated, if it is set, is given an entry with late seeds that this call has loaded, as a hit. That is
	// after the call has its value, and only if its late seeds turn out to be from before the load.
	OnValidated func(*Entry)

	State State
	// Miss is why the entry was no hit when it was first read. One that was absent has
	// MissFirstRead, as the store cannot tell what became of it.
	Miss runtime.MissReason
	// ours is true while this call has the entry's claim, and so must load it or give it up.
	ours bool
	// reread is true once another's claim has had the entry read again; see [Cache.meetClaim].
	reread bool
	// Blamed is the key that was found changed or fenced, if that is the reason for Miss.
	Blamed string
	// Value is set for Hit and Loaded. It is empty for "there is no such thing", which is called
	// a null marker, and lives for [Policy.NullTTL].
	Value string
	// RefreshAt is when Value is due to be loaded again, in Unix milliseconds.
	RefreshAt int64

	cell string // as last read
}

// A State is how far an [Entry] has got.
type State uint8

// The states of an entry.
const (
	Unread      State = iota
	Hit               // Value was in the cache
	Loaded            // Value came from a load under a valid claim
	Uncacheable       // fenced, too large or unreachable: ask PostgreSQL, and store nothing
	missing           // absent, outdated or unreadable
	claimed           // someone is loading it, under seeds that still hold
)

// Found reports whether e has a Value.
func (e *Entry) Found() bool { return e.State == Hit || e.State == Loaded }

// Resolved reports whether [Cache.Resolve] has nothing to do for e.
func (e *Entry) Resolved(nowMilli int64) bool {
	fresh := e.Found() && nowMilli < e.RefreshAt
	return fresh || e.State == Uncacheable
}

// pending reports whether e has yet to be loaded, by this call or another.
func (e *Entry) pending() bool { return e.State == missing || e.State == claimed }

// Token returns the token under which e was last seen.
func (e *Entry) Token() string { return Token(e.cell) }

// miss moves e to a state other than Hit. Only the first reason is kept.
func (e *Entry) miss(state State, reason runtime.MissReason, blamed string) {
	e.State = state
	if e.Miss == runtime.MissNone {
		e.Miss = reason
		e.Blamed = blamed
	}
}

// tooOld reports whether e, which was found, was too old for a call that began some time ago.
// That can be so only of an entry with no seeds, as under max_stale. Nothing but its age ends
// such an entry, and a slow load or a late fill must not make it seem younger.
func (e *Entry) tooOld(ago time.Duration) bool {
	if len(e.Seeds) > 0 {
		return false
	}
	if e.Value != "" {
		ago += e.Policy.grace()
	}
	return NowMilli()-ago.Milliseconds() > e.RefreshAt
}

// appendKeys appends the keys whose cells [Entry.classify] takes.
func (e *Entry) appendKeys(keys []string) []string {
	keys = append(keys, e.Key)
	keys = append(keys, e.Seeds...)
	return append(keys, e.LateSeeds()...)
}

// classify sets e's state from its own cell, those of its seeds, and those of the late
// seeds that it was expected to have.
func (e *Entry) classify(cell string, seedCells, lateCells []string) {
	e.cell = cell
	if IsFenced(cell) {
		e.miss(Uncacheable, runtime.MissBeingWritten, e.Key)
		return
	}
	if fenced := firstFenced(e.Seeds, seedCells); fenced != "" {
		e.miss(Uncacheable, runtime.MissBeingWritten, fenced)
		return
	}
	if len(cell) < e.headSize() {
		e.miss(missing, runtime.MissFirstRead, "")
		return
	}

	stored, whole := e.unpack(cell)
	recorded := cell[1+TokenSize:] // the seeds' tokens follow the tag and the entry's own
	changed := firstChanged(e.Seeds, seedCells, recorded)
	switch {
	case changed != "":
		e.miss(missing, runtime.MissDropped, changed)
		if whole && e.Late != nil { // the next load is likely to read the same rows
			e.Late, _ = e.Late.expecting(stored.packedSeeds)
		}
	case cell[0] == TagClaim && len(cell) == e.headSize():
		e.State = claimed
	case cell[0] == TagTooLarge && len(cell) == e.headSize():
		e.miss(Uncacheable, runtime.MissTooLarge, "")
	case !whole: // it is damaged, or was stored for another shape of row
		e.miss(missing, runtime.MissExpired, "")
	case e.Late != nil:
		e.classifyLate(stored, lateCells)
	default:
		e.hit(stored)
	}
}

// hit gives e a value whose seeds all hold. It is a miss after all if time has ended the value.
func (e *Entry) hit(stored storedValue) {
	e.Policy.noteSize(stored.value)
	e.State = Hit
	e.Value = stored.value
	e.RefreshAt = stored.refreshAt
	ended := e.Policy.HasEnded != nil && e.Policy.HasEnded(e.Value, task.Now()) // most hits need no clock
	if ended || e.tooOld(0) {
		e.miss(missing, runtime.MissExpired, "")
	}
}

// firstFenced returns the first of keys whose cell is fenced, or "".
func firstFenced(keys, cells []string) string {
	for i, cell := range cells {
		if IsFenced(cell) {
			return keys[i]
		}
	}
	return ""
}

// firstChanged returns the first of the seeds at keys whose cell no longer has the token
// that was recorded for it, or "". recorded begins with those tokens, end to end.
func firstChanged(keys, cells []string, recorded string) string {
	for i, cell := range cells {
		if !IsSeed(cell) || Token(cell) != recorded[i*TokenSize:][:TokenSize] {
			return keys[i]
		}
	}
	return ""
}
