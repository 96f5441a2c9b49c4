package cache

import (
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A TableKeys is the keys of one table.
type TableKeys struct {
	// Reached counts the cells that changes have reached.
	Reached atomic.Uint64

	plan        string
	salt        uint64
	prefixes    []string   // by stripe
	seeds       [][]string // by stripe: the epoch and the plan seed
	releaseLogs []string   // by stripe
}

// What follows the table's name in the keys of some seeds.
const (
	epochName   = "epoch"
	membersName = "members"
	columnName  = "column:"
)

func (s *KeySpace) newTable(name, plan string) *TableKeys {
	t := &TableKeys{plan: plan, salt: xxhash.Sum64String(name)}
	for stripe := range s.stripes {
		prefix := s.prefix(stripe, name)
		t.prefixes = append(t.prefixes, prefix)
		t.seeds = append(t.seeds, []string{prefix + epochName, prefix + "plan:" + plan})
		t.releaseLogs = append(t.releaseLogs, prefix+releaseLogName)
	}
	return t
}

func (s *KeySpace) prefix(stripe int, table string) string {
	return fmt.Sprintf("%s:{%02d}:%s:", s.root, stripe, escape(table))
}

func (t *TableKeys) epoch(stripe int) string { return t.seeds[stripe][0] }

// Epochs returns, for each stripe, the seed of every entry there.
func (t *TableKeys) Epochs() []string { return t.inEachStripe(epochName) }

// PlanSeeds returns, for each stripe, the seed of a plan's lists and lookups there.
func (t *TableKeys) PlanSeeds(plan string) []string { return t.inEachStripe("plan:" + plan) }

func (t *TableKeys) inEachStripe(name string) (keys []string) {
	for _, prefix := range t.prefixes {
		keys = append(keys, prefix+name)
	}
	return keys
}

// A Place is an entry's key, and the seeds that its claim records.
type Place struct {
	Stripes StripeSet // a call must be allowed to read these
	Key     string
	Seeds   []string

	late *latePlace // nil unless the entry can have late seeds
}

// PlaceByValue returns the place of a row or of a unique value, whose columns hold id.
func (t *TableKeys) PlaceByValue(kind reach.Kind, by []*model.Column, id string) Place {
	values := make([]string, 0, 4)
	for _, c := range by {
		var f codec.Field
		f, id, _ = codec.Cut(id)
		values = append(values, c.KeyText(f.Data))
	}
	stripe, key := t.locate(reach.Cell{Kind: kind, By: by, Values: values})
	if kind == reach.Row {
		return Place{Stripes: 1 << stripe, Key: key, Seeds: t.seeds[stripe][:1:1]} // the epoch alone
	}
	return Place{Stripes: 1 << stripe, Key: key, Seeds: t.seeds[stripe]}
}

// PlaceOfList returns the place of the entry called name, whose seeds are of one scope.
func (t *TableKeys) PlaceOfList(name string, seeds []reach.Cell) (at Place) {
	at.Seeds = make([]string, 2+len(seeds))
	var stripe int
	for i, seed := range seeds {
		stripe, at.Seeds[2+i] = t.locate(seed)
	}
	copy(at.Seeds, t.seeds[stripe])
	at.Stripes = 1 << stripe
	at.Key = t.prefixes[stripe] + "list:" + model.Hash(t.plan + name)[:32]
	return at
}

// locate names any cell but an epoch, of which each stripe has one.
func (t *TableKeys) locate(c reach.Cell) (stripe int, key string) {
	values := make([]byte, 0, 128)
	for i, v := range c.Values {
		if c.Kind != reach.Row {
			values = append(values, ':')
			values = append(values, escape(c.By[i].Name)...)
			values = append(values, '=')
		} else if i > 0 {
			values = append(values, ':')
		}
		values = append(values, escape(v)...)
	}
	if len(t.prefixes) > 1 {
		stripe = int((t.salt + xxhash.Sum64(values)) % StripeCount)
	}
	prefix := t.prefixes[stripe]
	switch c.Kind {
	case reach.Row:
		return stripe, prefix + "row:" + string(values)
	case reach.Unique:
		return stripe, prefix + "by:" + t.plan + string(values)
	case reach.Column:
		return stripe, prefix + columnName + escape(c.Column.Name) + string(values)
	default:
		return stripe, prefix + membersName + string(values)
	}
}

// maxPlain is the length of the longest value that appears in a key as itself.
const maxPlain = 64

// escape keeps text from passing for a key's punctuation.
func escape(text string) string {
	if len(text) > maxPlain {
		return "#" + model.Hash(text)
	}
	return url.QueryEscape(text)
}

// unescape undoes escape, or returns "" for a hash.
func unescape(text string) string {
	if strings.HasPrefix(text, "#") {
		return ""
	}
	text, _ = url.QueryUnescape(text) // escape wrote it
	return text
}
