package cache

import (
	"encoding/binary"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// MaxValue is the size of the largest value that is stored. A larger one would
	// hold up every read that shares its round trip.
	MaxValue = 1 << 20
	// tooLargeTTL is how long an entry says that its value was too large. Meanwhile nobody
	// claims it, so nobody waits for a value that will never come.
	tooLargeTTL = time.Minute
)

// The sizes of the parts of a cell that come between its head and its value.
const (
	checksumSize  = 8
	refreshAtSize = 8
)

// A storedValue is what a fill has left in a cell, after the tokens of the claim.
type storedValue struct {
	refreshAt int64
	value     string

	// The rest is only in an entry with late seeds.
	packedSeeds PackedSeeds
	lateTokens  string // one for each late seed, or none if the value was not stored
}

// headSize is the length of the tag, the token and the seeds' tokens.
func (e *Entry) headSize() int { return 1 + TokenSize*(1+len(e.Seeds)) }

func (e *Entry) valueTag() byte {
	if e.Late != nil {
		return TagLateSeeds
	}
	return TagValue
}

func (e *Entry) checksum(bodyHash uint64) uint64 {
	return bodyHash ^ e.Policy.Shape ^ xxhash.Sum64String(e.Key)
}

// unpack returns what cell holds, and whether that is whole and of e's key and shape.
func (e *Entry) unpack(cell string) (stored storedValue, whole bool) {
	head := e.headSize()
	if len(cell) < head+checksumSize+refreshAtSize || cell[0] != e.valueTag() {
		return stored, false
	}
	body := cell[head+checksumSize:]
	if uint64At(cell[head:]) != e.checksum(xxhash.Sum64String(body)) {
		return stored, false
	}
	stored.refreshAt = int64(uint64At(body))
	stored.value = body[refreshAtSize:]
	if e.Late == nil {
		return stored, true
	}
	packed, rest, _ := cutSized(stored.value)
	stored.packedSeeds = PackedSeeds(packed)
	stored.lateTokens, stored.value, whole = cutSized(rest)
	return stored, whole
}

// pack returns the cell that holds stored, under the tokens that e was seen with.
func (e *Entry) pack(stored storedValue) string {
	head := e.headSize()
	cell := make([]byte, head+checksumSize, head+32+len(stored.packedSeeds)+len(stored.lateTokens)+len(stored.value))
	copy(cell, e.cell[:head])
	cell[0] = e.valueTag()
	cell = binary.BigEndian.AppendUint64(cell, uint64(stored.refreshAt))
	if e.Late != nil {
		cell = appendSized(cell, string(stored.packedSeeds))
		cell = appendSized(cell, stored.lateTokens)
	}
	cell = append(cell, stored.value...)
	binary.BigEndian.PutUint64(cell[head:], e.checksum(xxhash.Sum64(cell[head+checksumSize:])))
	return string(cell)
}

// setValue gives e a value whose load began so long ago, and returns how long its cell may live.
func (e *Entry) setValue(value string, age time.Duration) (life time.Duration) {
	refreshAt, life := e.Policy.schedule(time.Now(), value == "")
	if len(e.Seeds) == 0 { // only its age can end it
		refreshAt = refreshAt.Add(-age)
		life -= age
	}
	e.Value = value
	e.RefreshAt = refreshAt.UnixMilli()
	return life
}

// fill returns the op that replaces e's claim with stored.
func (e *Entry) fill(stored storedValue, life time.Duration) Op {
	if life < time.Millisecond && len(e.Seeds) == 0 {
		return e.giveUp()
	}
	e.Policy.noteSize(stored.value)
	return e.replace(e.pack(stored), life)
}

// markTooLarge returns the op that replaces e's claim with word that there will be no value.
func (e *Entry) markTooLarge() Op {
	return e.replace(string([]byte{TagTooLarge})+e.cell[1:e.headSize()], tooLargeTTL)
}

// extend returns the op that gives e's claim its whole time again.
func (e *Entry) extend() Op { return e.replace(e.cell, e.Policy.LockTTL) }

// giveUp returns the op that removes e's claim.
func (e *Entry) giveUp() Op { return e.replace("", 0) }

func (e *Entry) replace(cell string, life time.Duration) Op {
	return Op{Kind: Fill, Keys: []string{e.Key}, Token: e.Token(), Value: cell, TTL: life}
}

// appendSized appends the length of text, and text.
func appendSized(out []byte, text string) []byte {
	out = binary.AppendUvarint(out, uint64(len(text)))
	return append(out, text...)
}

// cutSized undoes appendSized at the start of data.
func cutSized(data string) (text, rest string, ok bool) {
	size, rest, ok := cutNumber(data)
	if !ok || size > uint64(len(rest)) {
		return "", "", false
	}
	return rest[:size], rest[size:], true
}

func cutNumber(data string) (number uint64, rest string, ok bool) {
	number, width := binary.Uvarint([]byte(data[:min(len(data), binary.MaxVarintLen64)]))
	if width <= 0 {
		return 0, "", false
	}
	return number, data[width:], true
}
