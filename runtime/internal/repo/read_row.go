package repo

import (
	"context"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/store"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

var rowKind = entryKind{byValue: true, statsIn: func(s *runtime.TableStats) *runtime.ReadStats { return &s.Rows }}

// rowSource is the [entrySource] of rows, whose names are their ids.
type rowSource struct{}

func (rowSource) kind() *entryKind { return &rowKind }

func (rowSource) place(t *Table, id string) cache.Place {
	return t.keys.PlaceByValue(reach.Row, t.Key, id)
}

func (rowSource) load(ctx context.Context, c *Read, run runner, ids []string) ([]cache.LoadedValue, error) {
	found, err := c.fetchMatches(ctx, run, c.t.ByID, ids)
	loaded := make([]cache.LoadedValue, len(found))
	for i, list := range found {
		if len(list.Rows) > 0 {
			loaded[i].Value = list.Rows[0]
		}
	}
	return loaded, err
}

// Row returns the live row that has id, or "". A row is live unless it is soft-deleted.
func (c *Read) Row(ctx context.Context, id string) (string, error) {
	r := c.readerOf(rowSource{})
	if !r.admits(c.t.ByID, id) {
		return "", nil
	}
	row, err := r.value(ctx, id)
	if err != nil {
		return "", err
	}
	if !c.Owns(c.t.Model(), row) { // it is another tenant's, for whom the entry stays cached
		return "", nil
	}
	return row, nil
}

// Secrets returns a row of the secrets of the live row that has id, or "".
func (c *Read) Secrets(ctx context.Context, id string) (string, error) {
	if !c.t.ByID.Admits(id, c.DB.Catalog.Enforced()) {
		return "", nil
	}
	c.noteMiss(&readsSecrets)
	var found Record
	err := c.Stream(ctx, statement.Secrets(c.t.Model(), id, c.TenantFor(c.t.Model())), func(r Record) bool {
		found = r
		return true
	})
	return found.Row, err
}

// rowsOf returns a list of one row, or of none, for each of ids.
func (r reader) rowsOf(ctx context.Context, ids []string) ([]List, error) {
	entries := make([]cache.Entry, len(ids))
	for i, id := range ids {
		r.open(ctx, &entries[i], id, nil, "")
	}
	err := r.get(ctx, entries)
	found := make([]List, len(ids))
	values := make([]string, len(ids))
	for i := range entries {
		values[i] = entries[i].Value
		if values[i] != "" {
			found[i].Rows = values[i : i+1]
		}
	}
	return found, err
}

// LocalCopy returns the local tier's copy of a row, and allocates nothing. It returns nil
// if there is none, or if the call must be reported or audited.
func (t *Table) LocalCopy(ctx context.Context, s Session, id []byte) *store.Copy {
	if t.tier == nil || s.Tx != nil || t.auditShare > 0 {
		return nil
	}
	now := task.Now()
	allowed := t.permissions(now)
	options := settings.CallOf[runtime.Event](ctx)
	if !allowed.useLocalTier || options.Bypass || len(options.Observers)+len(s.DB.Observers) > 0 {
		return nil
	}
	found := t.tier.Get(ctx, id, now, allowed.stripes)
	if found == nil {
		return nil
	}
	t.rowState.localHits.Add(1)
	if found.Value == "" {
		t.rowState.nullHits.Add(1)
	}
	return found
}

// rowEntry returns the entry of the row that has id, with a value that a write has left
// there, or nil if the cache is not to have it.
func (t *Table) rowEntry(id, value string) *cache.Entry {
	allowed := t.permissions(task.Now())
	if !allowed.cacheable || !t.ByID.Exact {
		return nil
	}
	at := rowSource{}.place(t, id)
	if !allowed.stripes.Covers(at.Stripes) {
		return nil
	}
	return &cache.Entry{Key: at.Key, Seeds: at.Seeds, Policy: &t.rowState.policy, Value: value}
}
