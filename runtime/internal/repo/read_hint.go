package repo

import (
	"math"

	"github.com/maypok86/otter/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// A parsedValue is the value of a list or of a query's result, parsed.
type parsedValue struct {
	place       cache.Place
	packedSeeds cache.PackedSeeds
	value       string
	members     [][]member // for each [memberField]

	// For a list:
	count int64
	more  bool

	// For a query's result:
	rows []string
	uses []int // for each row that is stored by key, which member of its field it is
}

// bytes returns about how much memory v keeps.
func (v *parsedValue) bytes() int {
	const (
		perHint   = 400 // the struct, and the cache's own
		perField  = 24
		perMember = 80
		perRow    = 16
		perUse    = 8
		perSeed   = 2*16 + cache.TokenSize // in a slice that has grown, and in the value's cell
	)
	total := perHint + len(v.value) + len(v.packedSeeds)
	total += len(v.place.Key) + v.place.Size()
	total += perRow*cap(v.rows) + perUse*cap(v.uses)
	for _, seed := range v.place.Seeds {
		total += perSeed + len(seed)
	}
	for _, members := range v.members {
		total += perField + perMember*cap(members)
		for i := range members {
			total += len(members[i].place.Key)
		}
	}
	return total + total/8 // Go rounds an allocation up
}

type hintKey struct {
	table int
	name  string
}

// A hintCache has the hints of all the tables of a DB. A hint is the value that an entry had when this
// process last read it. It only says what else to fetch with the entry, and is never served unchecked.
type hintCache interface {
	GetIfPresent(hintKey) (*parsedValue, bool)
	Set(hintKey, *parsedValue) (*parsedValue, bool)
}

func newHintCache(bytes int) hintCache {
	return otter.Must(&otter.Options[hintKey, *parsedValue]{
		MaximumWeight: uint64(max(bytes, 1)),
		Weigher:       func(key hintKey, v *parsedValue) uint32 { return uint32(min(len(key.name)+v.bytes(), math.MaxInt32)) },
	})
}
