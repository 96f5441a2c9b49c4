package repo

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/store"
)

// A Read is a call that reads.
type Read struct {
	Call
	// Variant is a part of the name of a query's result, if more than the arguments decides its bytes.
	Variant string

	t *Table
	readPermissions
	useCache        bool              // it may use the cache at all
	audited         bool              // its hits are to be compared with PostgreSQL
	tallied         bool              // it is in its query's totals
	skipped         *runtime.Miss     // why skipCache was called, if it was
	invalidationsAt store.LogPosition // how far the local tier's log of invalidations had got when the call began
	single          [1]cache.Entry    // room for a call that reads one entry, which spares it an allocation
}

// StartRead starts a call.
func (t *Table) StartRead(ctx context.Context, s Session) *Read {
	c := &Read{t: t, audited: t.auditShare > 0 && rand.Float64() < t.auditShare}
	// The log of invalidations must be read before the permissions. A write of this process that cannot
	// reach Redis first withdraws the permission, and then drops the local copies. So if this call
	// still has the permission, that drop is later than its position, and covers any copy that it makes.
	if t.tier != nil {
		c.invalidationsAt = t.db.Backend.Invalidations.Position()
	}
	c.initCall(ctx, s, t.Table)
	c.readPermissions = t.permissions(c.Began)
	c.useCache = c.cacheable && s.Tx == nil && !c.Options.Bypass
	return c
}

// readPermissions say what a read may use, as of its start.
type readPermissions struct {
	stripes      cache.StripeSet
	cacheable    bool // the table is cached, and nothing in PostgreSQL is against that
	planKnown    bool // every writer knows of this build's plan, which package cache explains
	useLocalTier bool
}

func (t *Table) permissions(now time.Duration) readPermissions {
	if t.Cache == nil || t.db.Catalog.WhyUncached(t.index) != "" {
		return readPermissions{}
	}
	stripes, view := t.db.Process.Readable(t.index, now)
	return readPermissions{
		stripes:      stripes,
		cacheable:    true,
		planKnown:    view.PlanKnown,
		useLocalTier: view.LocalTier && t.tier != nil,
	}
}
