package repo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

var (
	lookupKind = entryKind{needsPlan: true, statsIn: func(s *runtime.TableStats) *runtime.ReadStats { return &s.Lookups }}
	uniqueKind = entryKind{byValue: true, needsPlan: true, statsIn: lookupKind.statsIn}
)

// A lookupSource is the [entrySource] of the lists of rows that have some values. A name is the
// lookup's prefix, and then the values.
type lookupSource struct {
	*model.Lookup
	ids map[string]string // by name, if the names have hashes in place of secrets
}

func (l lookupSource) name(key, id string) string {
	if l.ids == nil {
		return l.Prefix + id
	}
	name := []byte(l.Prefix)
	for i, f := range model.Split(nil, id) {
		if l.On[i].Is(model.Secret) {
			f.Data = l.On[i].Digest(key, f.Data)
		}
		name = f.Append(name)
	}
	l.ids[string(name)] = id
	return string(name)
}

func (l lookupSource) kind() *entryKind {
	if l.Exact {
		return &uniqueKind
	}
	return &lookupKind
}

func (l lookupSource) place(t *Table, name string) cache.Place {
	id := strings.TrimPrefix(name, l.Prefix)
	if l.Exact {
		return t.keys.PlaceByValue(reach.Unique, l.Used, id)
	}
	var conditions []model.Condition
	for i, f := range model.Split(nil, id) {
		if l.On[i].Plain() {
			conditions = append(conditions, model.Condition{Column: l.On[i].Column, Op: model.Eq, Operand: f.Data})
		}
	}
	return t.keys.PlaceOfList(name, t.Seeds(conditions, l.Used))
}

func (l lookupSource) columns() []*model.Column { return l.Used }

func (l lookupSource) fetch(ctx context.Context, c *Read, run runner, names []string) ([]List, error) {
	ids := slices.Clone(names)
	for i := range ids {
		ids[i] = cmp.Or(l.ids[names[i]], strings.TrimPrefix(names[i], l.Prefix))
	}
	return c.fetchMatches(ctx, run, l.Lookup, ids)
}

func (l lookupSource) load(ctx context.Context, c *Read, run runner, names []string) ([]cache.LoadedValue, error) {
	found, err := l.fetch(ctx, c, c.narrowed(run, l.Used), names)
	results := make([]cache.LoadedValue, len(found))
	for i, list := range found {
		// A unique value that no row has is a null marker, with its short life.
		if len(list.Rows) > 0 || !l.Exact {
			results[i].Value = list.encode(c.t.Key, l.Used)
		}
	}
	return results, err
}

// fetchMatches returns the rows that l finds in PostgreSQL for each of ids.
func (c *Read) fetchMatches(ctx context.Context, run runner, l *model.Lookup, ids []string) ([]List, error) {
	records, err := run(ctx, statement.Find(c.t.Model(), l, ids))
	if err != nil {
		return nil, err
	}
	found := make([]List, len(ids))
	for _, r := range records {
		position := r.Extras[0] // which of ids the row matches, counting from 1
		list := &found[position-1]
		list.Rows = append(list.Rows, r.Row)
	}
	return found, nil
}

// admits reports whether a row could have the values of id. If not, it counts the lookup as filtered.
func (r reader) admits(l *model.Lookup, id string) bool {
	ok := l.Admits(id, r.DB.Catalog.Enforced())
	if !ok && r.useCache {
		r.state.filtered.Add(1)
	}
	return ok
}

// Find returns the session's live rows that l finds for each of ids, which may repeat.
func (c *Read) Find(ctx context.Context, l *model.Lookup, ids []string) ([]List, error) {
	if l.HasTenantPart {
		for i, id := range ids {
			if id != "" {
				ids[i] = string(c.TenantField().Append([]byte(id)))
			}
		}
	}
	if l.Secret && !l.Exact { // equal values could have different hashes
		c.skipCache(&inexactSecret)
	}
	found, err := c.find(ctx, l, ids)
	if c.t.Tenant == nil {
		return found, err
	}
	others := func(row string) bool { return !c.Owns(c.t.Model(), row) }
	for i := range found {
		if slices.ContainsFunc(found[i].Rows, others) {
			found[i].Rows = slices.DeleteFunc(slices.Clone(found[i].Rows), others)
		}
	}
	return found, err
}

// find is Find for the rows of any tenant.
func (c *Read) find(ctx context.Context, l *model.Lookup, ids []string) ([]List, error) {
	from := &lookupSource{Lookup: l}
	if l.Secret && l.Exact {
		from.ids = map[string]string{}
	}
	r := c.readerOf(rowSource{})
	if l != c.t.ByID {
		r = c.readerOf(from)
	}

	var names []string
	positions := make(map[string]int, len(ids)) // in names, from 1; 0 for an id that no row can have
	for _, id := range ids {
		if _, seen := positions[id]; seen {
			continue
		}
		positions[id] = 0
		if !r.admits(l, id) {
			continue
		}
		name := id
		if l != c.t.ByID {
			name = from.name(c.DB.Catalog.Opened.Key, id)
		}
		names = append(names, name)
		positions[id] = len(names)
	}

	var found []List
	var err error
	if l == c.t.ByID {
		found, err = r.rowsOf(ctx, names)
	} else if names != nil {
		found, err = c.lists(ctx, from, names)
	}
	if err != nil || len(found) == len(ids) {
		return found, err
	}
	all := make([]List, len(ids))
	for i, id := range ids {
		if at := positions[id]; at > 0 {
			all[i] = found[at-1]
		}
	}
	return all, nil
}
