package repo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Query is a query of the schema's files, as one DB reads it.
type Query struct {
	*model.QuerySpec
	Layout

	tables       []*Table // those of its dependencies
	home         *Table   // it has the query's hints and copies, and counts its audits
	useLocalTier bool     // the home's local tier is strict enough for all of the tables
	prefix       string   // of its entries' names
	state        *kindState
	uncached     runtime.Miss // why it is never cached, unless Cached is true
	seeds        *reach.Query

	assumptions *fleet.QueryAssumptions
	sessions    *fleet.SessionSettings
}

// NewQuery returns the query that spec describes. all are the tables of the DB.
func NewQuery(spec *model.QuerySpec, all []*Table, watch *fleet.CatalogWatcher) *Query {
	find := func(name string) *Table {
		return all[slices.IndexFunc(all, func(t *Table) bool { return t.Name == name })]
	}
	q := &Query{QuerySpec: spec, Layout: newLayout(spec, find), home: all[0], state: newKindState(&queryKind)}
	q.uncached = neverCached("it " + spec.Uncached)
	q.assumptions = watch.Query(spec)
	q.sessions = &watch.SessionSettings
	if spec.Unprepared {
		q.Statement.Unprepare(q.home.db.Pool.Config().ConnConfig)
	}
	schema := reach.Schema{}
	for _, r := range spec.Dependencies {
		t := find(r.Table)
		schema[t.Name] = t.Table
		if !slices.Contains(q.tables, t) {
			q.tables = append(q.tables, t)
		}
	}
	q.seeds = schema.Query(spec, watch.Opened.Key)

	identity := fmt.Sprint(spec.SQL, spec.One, spec.MaxStale, q.identity, q.seeds.Identity())
	// Pools whose search_path finds different tables share no result.
	for _, t := range q.home.db.Catalog.Opened.Tables {
		if t.Schema != "" {
			identity += " " + t.Schema
		}
	}
	q.state.policy.Shape = xxhash.Sum64String(identity)
	q.prefix = fmt.Sprintf("\x00q%x ", q.state.policy.Shape)

	cached := slices.DeleteFunc(slices.Clone(q.tables), func(t *Table) bool { return t.Cache == nil })
	q.setPolicy(cached)
	if len(cached) > 0 {
		q.home = slices.MinFunc(cached, func(a, b *Table) int {
			return cmp.Compare(a.Cache.Lease+a.Cache.MaxStale, b.Cache.Lease+b.Cache.MaxStale)
		})
		leased := func(t *Table) bool { return t.Cache.Lease > 0 }
		q.useLocalTier = !slices.ContainsFunc(cached, func(t *Table) bool { return leased(t) != leased(q.home) })
	}
	return q
}

// setPolicy follows the table whose lists live least long.
func (q *Query) setPolicy(cached []*Table) {
	p := &q.state.policy
	p.TTL = model.DefaultListTTL
	p.NullTTL = model.DefaultNullTTL
	p.LockTTL = model.DefaultLockTTL
	p.LockWait = model.DefaultLockWait
	if len(cached) > 0 {
		t := slices.MinFunc(cached, func(a, b *Table) int { return cmp.Compare(a.Cache.ListTTL, b.Cache.ListTTL) })
		t.setPolicy(p, t.Cache.ListTTL)
	}
	if q.Expires {
		p.HasEnded = q.hasExpired
	}
	if q.MaxStale > 0 { // a value is served for up to twice its TTL, while it is refreshed
		p.TTL = q.MaxStale / 2
		p.NullTTL = q.MaxStale
		p.RefreshAhead = 0
		p.RefreshShare = 0
		p.ExpireAt = nil
	}
}

// StartRead starts a call. It may use only those parts of the cache that a read of each of its tables could.
func (q *Query) StartRead(ctx context.Context, s Session) *Read {
	c := q.home.StartRead(ctx, s)
	c.Table = nil
	// The home table's permissions are replaced by the widest, which each table below narrows.
	c.readPermissions = readPermissions{
		stripes:      s.DB.Backend.Trust.Readable(c.Began),
		planKnown:    true,
		useLocalTier: q.useLocalTier,
	}
	c.useCache = s.Tx == nil && !c.Options.Bypass
	c.audited = c.audited && q.MaxStale == 0 && q.tables != nil
	if !q.Cached {
		c.skipCache(&q.uncached)
		return c
	}
	for _, t := range q.tables {
		allowed := t.permissions(c.Began)
		switch {
		case t.Cache != nil && !allowed.cacheable:
			c.skipCache(unavailable(t.Name + ": " + s.DB.Catalog.WhyUncached(t.index)))
		case t.Cache == nil && s.DB.Catalog.Filtered(t.index):
			c.skipCache(unavailable(t.Name + ": it is under row-level security"))
		}
		c.useLocalTier = c.useLocalTier && allowed.useLocalTier
		if q.MaxStale == 0 {
			c.stripes &= allowed.stripes
			c.planKnown = c.planKnown && allowed.planKnown
		}
	}
	return c
}
