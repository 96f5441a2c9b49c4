package cache

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A table whose rows some query traces has a release log in each stripe. That is a cell which
// begins as a seed does, but which no entry records and no writer fences. After its token it has
// the number of releases of the table's seeds there, and the hashes of the latest. So two looks at
// it tell which seeds were released between them, and a write to other rows costs a load nothing.

const (
	// Builds with the same plan must agree on this name, or each would miss the other's releases.
	releaseLogName = "releases"

	// The parts of a release log after its token, which it lacks until the first release.
	releaseCountSize = 4
	releaseHashSize  = 4

	// releasesKept is how many releases a table's release logs remember among them. A load
	// that more of them overlap stores no value unless it predicted its late seeds.
	releasesKept = 256
	// minReleasesKept is how many one release log remembers, however many stripes there are.
	minReleasesKept = 16
)

// IsSeedOrReleaseLog reports whether cell is a seed or a release log, which begin alike.
func IsSeedOrReleaseLog(cell string) bool { return len(cell) > TokenSize && cell[0] == TagSeed }

// releaseLogOf returns the key of the release log of key's table and stripe.
func releaseLogOf(key string) string {
	_, name := splitKey(key)
	return key[:len(key)-len(name)] + releaseLogName
}

// releasesOf returns how many releases a release log has had, and the hashes of the latest.
func releasesOf(log string) (count uint32, hashes string) {
	rest := log[1+TokenSize:]
	if len(rest) < releaseCountSize {
		return 0, ""
	}
	return binary.BigEndian.Uint32([]byte(rest[:releaseCountSize])), rest[releaseCountSize:]
}

func appendReleaseHash(hashes []byte, key string) []byte {
	return binary.BigEndian.AppendUint32(hashes, uint32(xxhash.Sum64String(key)))
}

// mayHaveReleased reports whether the seed at key may have been released between two looks
// at its release log.
func mayHaveReleased(before, after, key string) bool {
	if !IsSeedOrReleaseLog(after) || Token(after) != Token(before) {
		return true
	}
	countBefore, _ := releasesOf(before)
	countAfter, hashes := releasesOf(after)
	newBytes := int64(countAfter-countBefore) * releaseHashSize
	if newBytes > int64(len(hashes)) { // there were more releases than it keeps
		return true
	}
	var room [releaseHashSize]byte
	wanted := string(appendReleaseHash(room[:0], key))
	for rest := hashes[len(hashes)-int(newBytes):]; rest != ""; rest = rest[releaseHashSize:] {
		if rest[:releaseHashSize] == wanted {
			return true
		}
	}
	return false
}

// AppendToReleaseLog returns what a release log holds after op, which is a [LogReleases] with some hashes.
func AppendToReleaseLog(log string, op Op) string {
	count, hashes := releasesOf(log)
	count += uint32(len(op.Value) / releaseHashSize)
	hashes += op.Value
	hashes = hashes[max(0, len(hashes)-op.Keep*releaseHashSize):]
	return string(binary.BigEndian.AppendUint32([]byte(log[:1+TokenSize]), count)) + hashes
}

// ApplyWriterOps applies a writer's ops, and returns the store's answers to them. logOps are from
// [KeySpace.ReleaseLogOps], and must take effect no later than the ops. Otherwise:
//
//  1. A reader queries, and gets the old row.
//  2. A writer commits, and releases the row's seed.
//  3. The reader takes the seed's new token, finds no word of it in the release log, and stores the old row.
//  4. The writer tells the release log, which no entry records.
func (c *Cache) ApplyWriterOps(ctx context.Context, logOps, ops []Op) (answers []string, err error) {
	answers, err = c.store.Do(ctx, append(logOps, ops...), nil, 0, make([]string, 0, 8))
	if err != nil {
		return nil, err
	}
	return answers[len(logOps):], nil
}

// ReleaseLogOps returns the ops that tell the release logs of the releases among ops.
//
// If this build traces no rows of a table, its changes to that table are not logged. Any build that
// does has another plan, whose seed those changes fence. There are two exceptions. A flush removes
// the release log. And an abandoned fence may be that other build's, so its release is logged.
func (s *KeySpace) ReleaseLogOps(ops []Op) []Op {
	var logOps []Op
	var flushed []string
	for _, op := range ops {
		if op.Kind != Release {
			continue
		}
		for _, key := range op.Keys {
			table, name := splitKey(key)
			switch {
			case name == epochName:
				// A server that is flushed may have gone back in time, and its count with it.
				flushed = append(flushed, releaseLogOf(key))
			case isScopeSeed(name) && (s.traced[table] || op.Abandoned):
				logOps = s.addToLogOps(logOps, key)
			}
		}
	}
	for _, log := range flushed {
		logOps = append(logOps, Op{Kind: LogReleases, Keys: []string{log}})
	}
	return logOps
}

// addToLogOps adds the release of the seed at key to the op for its release log.
func (s *KeySpace) addToLogOps(logOps []Op, key string) []Op {
	log := releaseLogOf(key)
	at := slices.IndexFunc(logOps, func(op Op) bool { return op.Keys[0] == log })
	if at < 0 {
		at = len(logOps)
		logOps = append(logOps, Op{Kind: LogReleases, Keys: []string{log}, Keep: max(releasesKept/s.stripes, minReleasesKept)})
	}
	logOps[at].Value += string(appendReleaseHash(nil, key))
	return logOps
}
