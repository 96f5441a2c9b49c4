package engine

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/local"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
)

// A table is a layout in use by one DB.
type table struct {
	*layout
	db   *DB
	keys *keys.Table

	keyed   []*column // their values go into cache keys
	watched []*column // changing one reaches more than the row

	rows, uniques, groups, lists, counts kind
	tier                                 *local.Tier // nil without the local tier
	hints                                hintCache
	audited                              auditCounts
}

// A kind is one kind of a table's cache entries.
type kind struct {
	policy cell.Policy
	counts
	// planned is true if other builds' writers must have heard of our plan first.
	planned bool
}

// valueLayout goes into every shape. Change it with the form of any cached value.
const valueLayout = "1"

func newTable(db *DB, l *layout, ls links) (*table, error) {
	t := &table{layout: l, db: db}
	t.planKeys(ls)
	c := l.Cache
	if c == nil {
		return t, nil
	}
	var expireAt *cell.Daily
	if c.ExpireZone != "" {
		zone, err := time.LoadLocation(c.ExpireZone)
		if err != nil {
			return nil, err
		}
		expireAt = &cell.Daily{Hour: int(c.ExpireAt / time.Hour), Minute: int(c.ExpireAt % time.Hour / time.Minute), Zone: zone}
	}
	shape := xxhash.Sum64String(valueLayout + describe(l.columns) + describe(l.key))
	for k, ttl := range map[*kind]time.Duration{&t.rows: c.RowTTL, &t.uniques: c.RowTTL, &t.groups: c.ListTTL, &t.lists: c.ListTTL, &t.counts: c.ListTTL} {
		k.planned = k != &t.rows
		k.policy = cell.Policy{
			Shape: shape, TTL: ttl, NullTTL: c.NullTTL, Jitter: c.Jitter, ExpireAt: expireAt,
			RefreshAhead: c.RefreshAhead, RefreshShare: c.RefreshShare, LockTTL: c.LockTTL, LockWait: c.LockWait,
		}
	}
	t.hints = newHints()
	return t, nil
}

func (t *table) openLocal(board *local.Board) {
	if board != nil && t.Cache != nil && t.Cache.LocalRows > 0 {
		t.tier = local.NewTier(board, t.Cache.LocalRows, t.Cache.MaxStale)
	}
}

// nearby reports whether the local tier may be used under view. Copies have no
// stripes, and writers announce their changes only once they know our plan.
func (t *table) nearby(view *roster.View) bool {
	return t.tier != nil && view != nil && view.Tables[t.index] == roster.TableView{Planned: true}
}

func (t *table) rowPlace(id string) keys.Place {
	var stack [4]string
	return t.keys.Row(keyTexts(stack[:0], t.key, id))
}

// listPlace returns the place of the list called name, which filters by terms
// and depends on the used columns.
func (t *table) listPlace(name string, terms []term, used []*column) keys.Place {
	var scope keys.Scope
	var scoped *column
	for _, term := range terms {
		if term.op == Eq && term.is(Scope) && term.exact() {
			scope, scoped = keys.ScopeOf(term.keyColumn(), term.keyText(term.operand)), term.column
			break
		}
	}
	var seeds []string
	for _, c := range t.watched {
		// A row whose scope changes leaves the scope, which the seed of its members covers.
		if c != scoped && c.is(Listed) && slices.Contains(used, c) {
			seeds = append(seeds, c.name)
		}
	}
	return t.keys.List(name, scope, seeds)
}
