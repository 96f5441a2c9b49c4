package cache

import (
	"encoding/binary"
	"slices"
)

// PackedSeeds name the late seeds of an entry: those that its claim cannot record. They are
// the seeds of the rows that its load reached, and any that are in another stripe.
//
// Their keys are in order. Each is written as how many bytes it shares with the one
// before, and the rest.
type PackedSeeds string

// packSeeds packs the seeds at keys, which may repeat. It sorts keys.
func packSeeds(keys []string) PackedSeeds {
	slices.Sort(keys)
	var packed []byte
	var previous string
	for _, key := range keys {
		if key == previous {
			continue
		}
		shared := 0
		for shared < min(len(key), len(previous)) && key[shared] == previous[shared] {
			shared++
		}
		packed = binary.AppendUvarint(packed, uint64(shared))
		packed = appendSized(packed, key[shared:])
		previous = key
	}
	return PackedSeeds(packed)
}

// keys returns the keys of s's seeds, in order.
func (s PackedSeeds) keys() []string {
	// Every hit unpacks them, so all the keys share one allocation.
	text := make([]byte, 0, 4096)
	ends := make([]int, 0, 128)
	start := 0 // of the previous key
	for rest := string(s); rest != ""; {
		shared, after, _ := cutNumber(rest)
		var suffix string
		suffix, rest, _ = cutSized(after)
		previous := text[start:]
		start = len(text)
		text = append(text, previous[:shared]...)
		text = append(text, suffix...)
		ends = append(ends, len(text))
	}
	all := string(text)
	keys := make([]string, len(ends))
	start = 0
	for i, end := range ends {
		keys[i] = all[start:end]
		start = end
	}
	return keys
}

// A LateSeedState is what a call knows of an entry's late seeds. Copies of the entry share it, so
// it is replaced and never changed.
type LateSeedState struct {
	packed   PackedSeeds // the entry's, once it is found, and until then a prediction
	seeds    []string    // the keys in packed
	place    *latePlace
	readable StripeSet // by this call
	// before has the cells of release logs and predicted seeds, as they were before the load.
	before map[string]string
}

// NewLateSeedState returns the state of an entry at p, for a call that may read the given stripes, or
// nil if the entry cannot have late seeds. last are those that it last had, if they are known.
func (p *Place) NewLateSeedState(last PackedSeeds, readable StripeSet) *LateSeedState {
	if p.late == nil {
		return nil
	}
	if last == "" {
		last = p.late.known
	}
	s := &LateSeedState{place: p.late, readable: readable}
	s, _ = s.expecting(last)
	return s
}

// expecting returns s with other late seeds. It returns s itself, and false, if the call may
// not read all of those.
func (s *LateSeedState) expecting(packed PackedSeeds) (_ *LateSeedState, readable bool) {
	next := s.with(packed)
	if s.readable != AllStripes && !s.readable.Covers(StripesOf(next.seeds)) {
		return s, false
	}
	return next, true
}

// with returns s with other late seeds, whether or not the call may read them.
func (s *LateSeedState) with(packed PackedSeeds) *LateSeedState {
	if packed == s.packed {
		return s
	}
	next := *s
	next.packed = packed
	next.seeds = packed.keys()
	return &next
}

// PackedLateSeeds returns the late seeds that e was found with or is expected to have, or "".
func (e *Entry) PackedLateSeeds() PackedSeeds {
	if e.Late == nil {
		return ""
	}
	return e.Late.packed
}

// LateSeeds returns the keys of e's late seeds.
func (e *Entry) LateSeeds() []string {
	if e.Late == nil {
		return nil
	}
	return e.Late.seeds
}
