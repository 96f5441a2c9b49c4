// Package keys names cells, and works out which of them a change reaches.
//
// A key reads group:project:database:{stripe}:table: and then one of
//
//	epoch                      seed of every entry
//	plan:P                     seed of every list and lookup made under plan P
//	members[:scope=value]      seed of the lists in a scope
//	column:name[:scope=value]  seed of the lists there that use the column
//	row:key                    a row
//	by:P:column=value          the key of the row with a unique value
//	list:hash                  a page, a count, or any other list of keys
//
// Every build must name rows and seeds alike, or its writes would miss the
// others' entries.
package keys

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Stripes is how many hash tags a table's keys are spread over on Cluster and on
// shards. Each stripe has its own epoch, so no key is read by every request.
const Stripes = 64

// A Space is all the keys of one cache.
type Space struct {
	root    string
	stripes int
	tables  map[string]*Table
}

// NewSpace returns the space under root, with 1 or [Stripes] stripes.
func NewSpace(root string, stripes int, tables []*Table) *Space {
	s := &Space{root, stripes, map[string]*Table{}}
	for _, t := range tables {
		s.tables[t.Name] = t
		t.place(s)
	}
	return s
}

// Channel returns the name under which the cache announces invalidations.
func Channel(root string) string { return root + ":{hotrepo}" }

// Table returns the table called name. Of one that this build does not know,
// only the epochs and plan seeds mean anything.
func (s *Space) Table(name string) *Table {
	if t := s.tables[name]; t != nil {
		return t
	}
	t := &Table{Name: name}
	t.place(s)
	return t
}

func (s *Space) prefix(stripe int, table string) string {
	return fmt.Sprintf("%s:{%02d}:%s:", s.root, stripe, escape(table))
}

// StripeOf returns the stripe of a key.
func StripeOf(key string) int {
	tag := key[strings.IndexByte(key, '{')+1:]
	return int(tag[0]-'0')*10 + int(tag[1]-'0')
}

// Short returns a key from its table's name on.
func Short(key string) string { return key[strings.IndexByte(key, '}')+2:] }

func (t *Table) stripe(name string) int {
	if len(t.prefixes) == 1 {
		return 0
	}
	return int((t.salt + xxhash.Sum64String(name)) % Stripes)
}

// maxPlain is the length of the longest value that appears in a key as itself.
const maxPlain = 64

// escape keeps text from passing for a key's punctuation.
func escape(text string) string {
	if len(text) > maxPlain {
		return "#" + Hash(text)
	}
	return url.QueryEscape(text)
}

// Hash returns the form in which a hidden value appears in keys and the journal.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
