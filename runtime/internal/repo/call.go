package repo

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A DB is what the calls of one Open share.
type DB struct {
	Process *fleet.Process
	Backend *fleet.Backend        // the process's
	Catalog *fleet.CatalogWatcher // the process's

	Pool       *pgxpool.Pool
	Observers  []func(context.Context, runtime.Event)
	TextOnly   bool          // the pool gets every value as text
	Tenant     *model.Column // any table's tenant column, or nil
	HasSecrets bool          // some table has a secret

	nesting nesting
}

// NewDB returns the DB whose calls run on pool and use the cache of process.
func NewDB(process *fleet.Process, pool *pgxpool.Pool, observers []func(context.Context, runtime.Event)) *DB {
	db := &DB{Process: process, Backend: process.Backend, Catalog: process.Catalog, Pool: pool, Observers: observers}
	db.TextOnly = TextOnly(pool)
	for _, t := range process.Backend.Tables {
		db.Tenant = cmp.Or(db.Tenant, t.Tenant)
		db.HasSecrets = db.HasSecrets || t.Secrets != nil
	}
	return db
}

// A Tx is a transaction, and what it has changed.
type Tx struct {
	PG        pgx.Tx
	Changeset *fleet.Changeset
	// BegunByTenant is true if a tenant began it, so that all of it is that tenant's.
	BegunByTenant bool
}

// A Session is where calls run.
type Session struct {
	DB     *DB
	Tx     *Tx     // nil outside a transaction
	Tenant *Tenant // nil unless it is from ForTenant
}

// A Call is one call of a repository's method or of a query, or a commit. A load that it starts
// may outlive it. Such a load therefore uses only Queries, and the fields that never change.
type Call struct {
	Session
	Table         *reach.Table // nil for a commit or a query
	Options       settings.CallOptions[runtime.Event]
	Began         time.Duration
	MayHoldSecret bool // it is a query whose arguments or errors may have a secret

	Queries  atomic.Int32 // how many times it has asked PostgreSQL
	Reached  []string     // the keys of the cells that it invalidated
	furthest runtime.Source
	miss     *runtime.Miss // why a read went to PostgreSQL, if it did
}

// initCall starts c, which is zero.
func (c *Call) initCall(ctx context.Context, s Session, t *reach.Table) {
	c.Session = s
	c.Table = t
	c.Options = settings.CallOf[runtime.Event](ctx)
	c.Began = task.Now()
}

// noteSource records that c has used a [runtime.Source]. Its event names the furthest of those.
func (c *Call) noteSource(to runtime.Source) {
	c.furthest = max(c.furthest, to)
}

// absorb counts as c's what a call made on its behalf has done.
func (c *Call) absorb(inner *Call) {
	c.Queries.Add(inner.Queries.Load())
	c.furthest = max(c.furthest, inner.furthest)
	c.miss = cmp.Or(c.miss, inner.miss)
}

// End gives *err its final form, and reports the call of the method whose name is
// verb and then noun.
func (c *Call) End(ctx context.Context, verb, noun string, err *error) {
	if *err != nil {
		*err = c.translate(ctx, *err)
	}
	if len(c.Options.Observers)+len(c.DB.Observers) == 0 {
		return
	}
	e := runtime.Event{Method: verb + noun, Duration: task.Now() - c.Began, Err: *err, Source: c.furthest, Queries: int(c.Queries.Load())}
	e.Start = time.Now().Add(-e.Duration)
	if c.miss != nil {
		e.Miss = *c.miss
	}
	if c.Table != nil {
		e.Table = c.Table.Name
	}
	for _, key := range c.Reached {
		e.Invalidated = append(e.Invalidated, cache.ShortKey(key))
	}
	for _, observe := range c.DB.Observers {
		observe(ctx, e)
	}
	for _, observe := range c.Options.Observers {
		observe(ctx, e)
	}
}
