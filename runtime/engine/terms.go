package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/internal/cascade"
	"github.com/hotrepo/hotrepo/runtime/internal/keeper"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
)

// links are the cascades of a schema, followed to their ends.
type links struct {
	onDelete map[string][]string
	onUpdate map[string]map[string][]string
	parents  map[string][]string
}

func newLinks(graph cascade.Graph, layouts []*layout) links {
	blind := map[string]bool{} // cached, with no trigger to say which rows a cascade changed
	for _, l := range layouts {
		blind[l.Name] = l.Cache != nil && !l.Cache.Capture
	}
	ls := links{map[string][]string{}, map[string]map[string][]string{}, map[string][]string{}}
	for _, parent := range slices.Sorted(maps.Keys(graph)) {
		onlyBlind := func(children []string) []string {
			for _, child := range children {
				ls.parents[child] = slices.Compact(append(ls.parents[child], parent))
			}
			return slices.DeleteFunc(children, func(child string) bool { return !blind[child] })
		}
		ls.onDelete[parent], ls.onUpdate[parent] = onlyBlind(graph.OnDelete(parent)), map[string][]string{}
		for column, children := range graph.OnUpdate(parent) {
			if children = onlyBlind(children); len(children) > 0 {
				ls.onUpdate[parent][column] = children
			}
		}
	}
	return ls
}

// planKeys sets what t's cache keys depend on, and so what a change must record.
func (t *table) planKeys(ls links) {
	k := &keys.Table{Name: t.Name, Cached: t.Cache != nil, OnDelete: ls.onDelete[t.Name], OnUpdate: ls.onUpdate[t.Name]}
	t.keys = k
	if k.Cached {
		scopes := t.having(func(c *column) bool { return c.is(Scope) && c.exact() })
		k.Scopes, k.Listed = keyColumns(scopes), namesOf(t.having(func(c *column) bool { return c.is(Listed) }))
		keyed := scopes
		if t.ByID.exact {
			k.Key, keyed = keyColumns(t.key), append(keyed, t.key...)
		}
		for _, l := range t.Unique {
			if l.exact {
				k.Uniques, keyed = append(k.Uniques, keyColumns(l.used)), append(keyed, l.used...)
			}
		}
		if t.deleted != nil {
			k.Deleted = t.deleted.name
		}
		t.keyed = t.having(func(c *column) bool { return slices.Contains(keyed, c) })
		k.Plan = fingerprint(k.Uniques, k.Scopes, k.Listed, k.Deleted, describe(t.keyed), t.Cache.LocalRows > 0)
	}
	t.watched = t.having(func(c *column) bool {
		return c.is(Listed|DeletedAt) || slices.Contains(t.keyed, c) || k.OnUpdate[c.name] != nil
	})
}

// terms returns what other builds must know of t.
func (t *table) terms(ls links) keeper.Table {
	out := keeper.Table{Keys: t.keys}
	if t.Cache == nil {
		return out
	}
	out.Capture, out.MaxStale = t.Cache.Capture, t.Cache.MaxStale
	out.Terms.Plan, out.Terms.Parents, out.Terms.Local = t.keys.Plan, ls.parents[t.Name], t.Cache.LocalRows > 0

	// Widening an integer or a varchar changes no key, and so is no dispute.
	rows := []any{t.Cache.Capture}
	for _, c := range t.key {
		rows = append(rows, c.keyColumn(), c.format.Name)
	}
	if !t.Cache.Capture {
		rows = append(rows, t.Cascades, out.Terms.Parents)
	}
	out.Terms.Rows = fingerprint(rows...)
	return out
}

func fingerprint(parts ...any) string {
	return fmt.Sprintf("%010x", xxhash.Sum64(fmt.Appendf(nil, "%v", parts))>>24)
}
