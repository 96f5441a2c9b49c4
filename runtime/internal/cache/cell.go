package cache

import (
	"context"
	"encoding/binary"
	"time"
)

// The first byte of a cell says what follows. A change of layout needs new
// bytes here, so that what older builds stored is a miss; the fence's layout
// cannot change, since every build must respect it.
const (
	TagSeed      = 0xF5 // token; a release log goes on with its releases
	TagClaim     = 0xF6 // token, the seeds' tokens
	TagValue     = 0xF7 // token, the seeds' tokens, checksum, time to refresh, value
	TagFence     = 0xF8 // one or more writers
	TagLateSeeds = 0xF9 // as TagValue, with its late seeds' keys and tokens before the value
	TagTooLarge  = 0xFA // token, the seeds' tokens
)

// The sizes of the parts of a cell.
const (
	NonceSize  = 8
	TokenSize  = 16 // the claimant's nonce, and the store's clock
	WriterSize = 16 // a transaction's id, and the time that it fenced
)

// FenceTTL only bounds the garbage. No timeout can know that a COMMIT has ended,
// so readers ask PostgreSQL about old fences instead.
const FenceTTL = 24 * time.Hour

// A Store holds cells.
type Store interface {
	// Do applies ops, and then appends to cells the cell at each of keys, with "" for an absent
	// one. It reads the keys of one stripe at one moment or in order, and keeps neither slice.
	// Each op is atomic for the keys of one stripe, and safe to apply twice.
	//
	// The ops of one call are all a reader's, or all a writer's. A writer gives no keys to
	// read, and cells instead gets an answer for each key of each op. size is how many bytes
	// the cells are expected to have in all.
	Do(ctx context.Context, ops []Op, keys []string, size int, cells []string) ([]string, error)
}

// An OpKind is one of the ways to change a cell.
type OpKind byte

// The kinds of [Op].
const (
	// Claim gives the entry Keys[0] a new token that begins with the nonce Value,
	// for TTL, if it is absent or still has Token. The other keys are its seeds,
	// which get a token if they have none and live at least SeedTTL more.
	// Nothing happens if any of the keys is fenced. Nor does it if the entry already has a claim
	// that records the seeds' present tokens. That claim is valid, and can have looked outdated
	// only to a reader who saw the seeds before it was made.
	Claim OpKind = 'c'
	// Take gives each of the seeds at Keys a token that begins with the nonce Value, if it
	// has none and is not fenced. They live at least SeedTTL more.
	Take OpKind = 'k'
	// Fill stores Value at Keys[0] for TTL if the cell still has Token. An empty
	// Value gives up a claim, and for that the nonce will do as Token.
	Fill OpKind = 'v'
	// Fence clears Keys and adds the writer Value to their fences.
	Fence OpKind = 'f'
	// Release takes the writer Value off the fences at Keys, and clears those of
	// them that are not fenced. With no writer it only clears. Its answer is not
	// empty for a key that the writer had no fence on.
	Release OpKind = 'r'
	// Reserve is as Fence. If the key was not fenced, its answer is a reservation. That is
	// never given again, and stands until the next fence or release of the key.
	Reserve OpKind = 's'
	// EnsureSeed answers with the token of the seed Keys[0], which gets one if it is absent and
	// lives at least TTL more. Value is a writer, or anything as long and as unique.
	EnsureSeed OpKind = 't'
	// Put is as Release. If the reservation Token stands, it leaves Stored there for TTL.
	Put OpKind = 'p'
	// LogReleases records the hashes in Value as releases in the release log Keys[0], if that
	// exists, and keeps the latest Keep of them. An empty Value removes the release log.
	// Such ops come first in their call, and take effect no later than the rest of it.
	LogReleases OpKind = 'n'
)

// OfReader reports whether k is a reader's, and not a writer's.
func (k OpKind) OfReader() bool { return k == Claim || k == Take || k == Fill }

// An Op is one change to a [Store]. What its fields mean depends on its [OpKind].
type Op struct {
	Kind         OpKind
	Keys         []string
	Token, Value string
	Stored       string
	TTL, SeedTTL time.Duration
	Keep         int
	// Announce tells other processes' local tiers of a fence or a release.
	Announce bool
	// Abandoned marks a release on behalf of a writer that may be of another build.
	Abandoned bool
}

// Token returns the token of a cell. Of a cell that has none, such as a fence or an absent one,
// it returns whatever bytes are in that position.
func Token(cell string) string { return cell[min(1, len(cell)):min(1+TokenSize, len(cell))] }

// IsSeed reports whether cell is a seed.
func IsSeed(cell string) bool { return len(cell) == 1+TokenSize && cell[0] == TagSeed }

// IsFenced reports whether cell is a fence.
func IsFenced(cell string) bool {
	return len(cell) > 1 && cell[0] == TagFence && (len(cell)-1)%WriterSize == 0
}

// A Writer names the transaction behind a fence.
type Writer string

// NewWriter returns the name of transaction xid, which is about to commit.
func NewWriter(xid uint64) Writer {
	name := binary.BigEndian.AppendUint64(make([]byte, 0, WriterSize), xid)
	return Writer(binary.BigEndian.AppendUint64(name, uint64(time.Now().UnixMilli())))
}

// Writers returns the writers of a fence.
func Writers(fence string) []Writer {
	var writers []Writer
	for rest := fence[1:]; rest != ""; rest = rest[WriterSize:] {
		writers = append(writers, Writer(rest[:WriterSize]))
	}
	return writers
}

// XID returns the id of w's transaction.
func (w Writer) XID() uint64 { return uint64At(string(w)) }

// Age returns how long ago w fenced, give or take the skew between clocks.
func (w Writer) Age() time.Duration {
	return time.Since(time.UnixMilli(int64(uint64At(string(w[8:]))))).Abs()
}

// Fence returns the op that makes readers of keys ask PostgreSQL.
func (w Writer) Fence(keys []string) Op { return Op{Kind: Fence, Keys: keys, Value: string(w)} }

// Release returns the op that undoes Fence. The empty Writer's invalidates keys,
// and leaves all fences standing.
func (w Writer) Release(keys []string) Op { return Op{Kind: Release, Keys: keys, Value: string(w)} }

// ReleaseAbandoned is Release, for a process that has found w's fences left behind.
func (w Writer) ReleaseAbandoned(keys []string) Op {
	op := w.Release(keys)
	op.Abandoned = true
	return op
}

func uint64At(s string) uint64 { return binary.BigEndian.Uint64([]byte(s[:8])) }
