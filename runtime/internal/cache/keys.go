package cache

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A key reads group:project:database:{stripe}:table: and then one of
//
//	epoch                      seed of every entry
//	plan:P                     seed of every list and lookup made under plan P
//	members[:scope=value]      seed of the lists in a scope
//	column:name[:scope=value]  seed of the lists there that use the column
//	releases                   the release log of those seeds, if queries trace the table
//	row:key                    a row
//	by:P:column=value          the key of the row with a unique value
//	list:hash                  a page, a count, or any other list of keys
//	query:hash                 a query's result, under no table's name
//
// A scope is the rows that have one value in some column, such as one author's, or else the whole
// table. Its members seed is fenced when a row enters or leaves it, and a column's seed when that
// column changes there.
//
// Every build must name rows and seeds alike, or its writes would miss the
// others' entries.

// StripeCount is how many hash tags a table's keys are spread over on Cluster and on
// shards. Each stripe has its own epoch, so no key is read by every request.
const StripeCount = 64

// A KeySpace is all the keys of one cache.
type KeySpace struct {
	root    string
	stripes int
	schema  reach.Schema
	tables  map[string]*TableKeys
	traced  map[string]bool // the tables that have release logs, by their names in keys
}

// NewKeySpace returns the space under root, with 1 or [StripeCount] stripes.
func NewKeySpace(root string, stripes int, tables []*reach.Table) *KeySpace {
	s := &KeySpace{root: root, stripes: stripes, schema: reach.Schema{}, tables: map[string]*TableKeys{}, traced: map[string]bool{}}
	for _, t := range tables {
		s.schema[t.Name] = t
		s.tables[t.Name] = s.newTable(t.Name, t.Plan())
		s.traced[escape(t.Name)] = t.Traced
	}
	return s
}

// Table returns the keys of the table called name. Of one that this build does not
// know, only the epochs and plan seeds mean anything.
func (s *KeySpace) Table(name string) *TableKeys {
	if t := s.tables[name]; t != nil {
		return t
	}
	return s.newTable(name, "")
}

// maxSeeds is how many of a table's seeds and unique values one write fences one by
// one. Past it, the write fences the plan's seed, on which they all depend.
const maxSeeds = 1000

// Reach returns the keys of the cells that changes make outdated. otherPlans has, by
// table, the plans of other builds: we cannot tell which of their lists a change
// reaches, so it reaches them all.
func (s *KeySpace) Reach(changes []reach.Change, otherPlans map[string][]string) (all []string) {
	changes = slices.Clone(reach.Condense(changes))
	slices.SortFunc(changes, func(a, b reach.Change) int { return cmp.Compare(a.Table, b.Table) })
	for len(changes) > 0 {
		name := changes[0].Table
		end := slices.IndexFunc(changes, func(c reach.Change) bool { return c.Table != name })
		if end < 0 {
			end = len(changes)
		}
		t := s.Table(name)
		reached := s.reachTable(t, changes[:end])
		for _, plan := range otherPlans[name] {
			reached = append(reached, t.PlanSeeds(plan)...)
		}
		t.Reached.Add(uint64(len(reached)))
		all = append(all, reached...)
		changes = changes[end:]
	}
	return all
}

// reachTable returns the keys that changes to t reach, in order and each once.
func (s *KeySpace) reachTable(t *TableKeys, changes []reach.Change) []string {
	var reached []string
	seeds := map[string]bool{}
	for _, change := range changes {
		for _, cell := range s.schema.Reach(change) {
			switch {
			case cell.Kind == reach.Epoch:
				return t.Epochs()
			case cell.Kind == reach.Row:
				_, key := t.locate(cell)
				reached = append(reached, key)
			case len(seeds) <= maxSeeds:
				_, key := t.locate(cell)
				seeds[key] = true
			}
		}
	}
	if len(seeds) > maxSeeds {
		reached = append(reached, t.PlanSeeds(t.plan)...)
	} else {
		reached = slices.AppendSeq(reached, maps.Keys(seeds))
	}
	slices.Sort(reached)
	return slices.Compact(reached)
}

// Channel returns the name under which the cache announces invalidations.
func Channel(root string) string { return root + ":{hotrepo}" }

// StripeOf returns the stripe of a key.
func StripeOf(key string) int {
	tag := key[strings.IndexByte(key, '{')+1:]
	return int(tag[0]-'0')*10 + int(tag[1]-'0')
}

// ShortKey returns a key from its table's name on.
func ShortKey(key string) string { return key[strings.IndexByte(key, '}')+2:] }

// splitKey returns the table that a key names, as it is written there, and what follows it.
func splitKey(key string) (table, name string) {
	table, name, _ = strings.Cut(ShortKey(key), ":")
	return table, name
}

// isScopeSeed reports whether the name that follows a table's in a key is of its members or of a column.
func isScopeSeed(name string) bool {
	return strings.HasPrefix(name, membersName) || strings.HasPrefix(name, columnName)
}

// Subject returns the table that a key is of, and the column if it is a column's seed.
// A name that was too long to appear in the key is empty.
func Subject(key string) (table, column string) {
	table, name := splitKey(key)
	if rest, ok := strings.CutPrefix(name, columnName); ok {
		column, _, _ = strings.Cut(rest, ":")
	}
	return unescape(table), unescape(column)
}

// IsEpoch reports whether key is the epoch of a table.
func IsEpoch(key string) bool {
	_, name := splitKey(key)
	return name == epochName
}

// MayHold reports whether key can have values of a table's rows, in its name or in its cell.
// That is so of the table's own keys, and of any query's result. It is so of any table's seed
// for a value too, since a trace takes its values from one table to name the seeds of another.
func MayHold(key, table string) bool {
	_, rest, _ := strings.Cut(key, "}:")
	owner, name, _ := strings.Cut(rest, ":")
	isResult := owner == "" && strings.HasPrefix(name, "query:")
	isSeedForAValue := isScopeSeed(name) && strings.Contains(name, "=")
	return owner == escape(table) || isResult || isSeedForAValue
}

// A StripeSet is a set of stripes.
type StripeSet uint64

// AllStripes holds every stripe.
const AllStripes = ^StripeSet(0)

// StripesOf returns the stripes of keys.
func StripesOf(keys []string) (s StripeSet) {
	for _, key := range keys {
		s |= 1 << StripeOf(key)
	}
	return s
}

// Has reports whether stripe is in s.
func (s StripeSet) Has(stripe int) bool { return s&(1<<stripe) != 0 }

// WithoutFirst returns s less its lowest stripe.
func (s StripeSet) WithoutFirst() StripeSet { return s & (s - 1) }

// Covers reports whether s has every stripe of other.
func (s StripeSet) Covers(other StripeSet) bool { return other&^s == 0 }

// Keep returns those of keys whose stripes are in s.
func (s StripeSet) Keep(keys []string) []string {
	if s == AllStripes {
		return keys
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !s.Has(StripeOf(key)) })
}
