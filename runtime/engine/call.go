package engine

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/local"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A Session is where calls run: on a DB, or in one of its transactions.
type Session struct {
	db *DB
	tx *Tx // nil outside a transaction
}

// A call is one call of a repository's method. Its loaders may outlive it, and
// use only what never changes and queries.
type call struct {
	*table // nil for a commit
	tx     *Tx
	said   settings.Call[runtime.Event]
	outlook

	cached  bool // it may use the cache at all
	audit   bool
	source  runtime.Source
	reached []string
	queries atomic.Int32
}

// An outlook is what a read may use, as of its start.
type outlook struct {
	now  time.Duration
	view *roster.View // nil if the cache is not to be trusted
	near bool         // the local tier may be used
	mark local.Mark
}

func (t *table) outlook() (o outlook) {
	// The mark comes first. A write of ours that ends the trust drops copies
	// afterwards, so it drops any that this call goes on to make.
	if t.tier != nil {
		o.mark = t.db.keeper.Board.Mark()
	}
	o.now = task.Now()
	o.view = t.db.keeper.View(o.now)
	o.near = t.nearby(o.view)
	return o
}

func (s *Session) begin(ctx context.Context, l *layout) *call {
	c := &call{table: s.db.tables[l.index], tx: s.tx, said: settings.CallOf[runtime.Event](ctx)}
	c.outlook = c.table.outlook()
	c.cached = l.Cache != nil && s.tx == nil && !c.said.Bypass
	c.audit = s.db.sampled()
	return c
}

func (db *DB) sampled() bool { return db.auditShare > 0 && rand.Float64() < db.auditShare }

func (db *DB) observed(said settings.Call[runtime.Event]) bool {
	return len(said.Observers)+len(db.observers) > 0
}

func (c *call) went(to runtime.Source) { c.source = max(c.source, to) }

// end gives *err its final form, and reports the call of the method whose name
// is verb and then noun.
func (c *call) end(ctx context.Context, verb, noun string, err *error) {
	if *err != nil {
		*err = translate(c.Name, c.columns, *err)
	}
	if c.db.observed(c.said) {
		event := runtime.Event{Table: c.Name, Method: verb + noun, Err: *err, Source: c.source, Queries: int(c.queries.Load())}
		c.db.report(ctx, c.said, event, c.now, c.reached)
	}
}

func (db *DB) report(ctx context.Context, said settings.Call[runtime.Event], e runtime.Event, began time.Duration, reached []string) {
	e.Duration = task.Now() - began
	e.Start = time.Now().Add(-e.Duration)
	for _, key := range reached {
		e.Invalidated = append(e.Invalidated, keys.Short(key))
	}
	for _, observe := range db.observers {
		observe(ctx, e)
	}
	for _, observe := range said.Observers {
		observe(ctx, e)
	}
}
