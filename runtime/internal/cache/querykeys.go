package cache

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// maxClaimedSeeds is about how many of a result's seeds a claim records. It takes a script
// longer with each, so the rest are late seeds, which are always predicted.
const maxClaimedSeeds = 200

// A latePlace says where the late seeds of a query's result can be.
type latePlace struct {
	space  *KeySpace
	home   int          // the stripe of the result
	known  PackedSeeds  // those that the arguments give, but that its claim does not record
	tables []*TableKeys // whose rows a load traces
}

// PlaceOfResult returns the place of the result called name. known are the seeds that its arguments
// give, and traced the tables in which a load finds more. It is in the stripe of the first seed.
//
// It depends on the epoch and the plan seed that each of its tables has in that stripe. A write
// that reaches either reaches it in every stripe.
func (s *KeySpace) PlaceOfResult(name string, known []reach.Cell, traced []string) Place {
	late := &latePlace{space: s, home: int(xxhash.Sum64String(name) % uint64(s.stripes))}
	if len(known) > 0 {
		late.home, _ = s.tables[known[0].Table].locate(known[0])
	}
	var claimed, unclaimed []string
	for i, seed := range known {
		t := s.tables[seed.Table]
		if i == 0 || seed.Table != known[i-1].Table {
			claimed = append(claimed, t.seeds[late.home]...)
		}
		stripe, key := t.locate(seed)
		if stripe == late.home && len(claimed) < maxClaimedSeeds {
			claimed = append(claimed, key)
		} else {
			unclaimed = late.appendSeed(unclaimed, seed)
		}
	}
	for _, table := range traced {
		claimed = append(claimed, s.tables[table].seeds[late.home]...)
		late.tables = append(late.tables, s.tables[table])
	}
	slices.Sort(claimed)
	claimed = slices.Compact(claimed)
	late.known = packSeeds(unclaimed)

	// No table's name is empty. Builds whose seeds differ keep their results apart.
	hash := model.Hash(name + strings.Join(claimed, " ") + string(late.known))
	key := s.prefix(late.home, "") + "query:" + hash[:32]
	at := Place{Stripes: 1<<late.home | StripesOf(unclaimed), Key: key, Seeds: claimed}
	if unclaimed != nil || traced != nil {
		at.late = late
	}
	return at
}

// packWith returns all the late seeds of a load which found the given seeds.
func (p *latePlace) packWith(found []reach.Cell) PackedSeeds {
	keys := slices.Grow(p.known.keys(), len(found))
	for _, seed := range found {
		keys = p.appendSeed(keys, seed)
	}
	return packSeeds(keys)
}

// appendSeed appends the key of a late seed. In another stripe than the result's, the epoch there
// comes with it, since a server that has lost writes is flushed by its own stripes' epochs alone.
func (p *latePlace) appendSeed(keys []string, seed reach.Cell) []string {
	t := p.space.tables[seed.Table]
	stripe, key := t.locate(seed)
	if stripe != p.home {
		keys = append(keys, t.epoch(stripe))
	}
	return append(keys, key)
}

// Size returns about how many bytes of text p keeps for its late seeds.
func (p *Place) Size() int {
	if p.late == nil {
		return 0
	}
	return 96 + len(p.late.known)
}
