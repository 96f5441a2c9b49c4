package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Process is one process's use of one cache, from Open to Close.
type Process struct {
	Backend    *Backend
	Committer  *Committer
	Heartbeat  *Heartbeat
	Catalog    *CatalogWatcher
	conn       *controlConn
	membership *membership

	constraintsMu sync.Mutex
	constraints   map[ConstraintName]Constraint // those that have refused a write
}

// Open joins the roster and starts the heartbeat. It needs PostgreSQL, and does
// not need Redis to be up.
func Open(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, s settings.CacheOptions, tables []*reach.Table, queries ...*model.QuerySpec) (*Process, error) {
	conn, err := openControlConn(ctx, pool)
	if err != nil {
		return nil, err
	}
	catalog, err := openCatalogWatcher(ctx, pool, tables, s.Secured)
	if err != nil {
		conn.Close()
		return nil, err
	}
	backend, err := openBackend(client, s, catalog.Opened, tables)
	if err != nil {
		catalog.close()
		conn.Close()
		return nil, err
	}
	catalog.backend = backend
	if err := catalog.Opened.Lacks(tables); err != nil {
		s.Logger.ErrorContext(ctx, "hotrepo: calls will fail", "cause", err)
	}

	p := &Process{Backend: backend, Catalog: catalog, conn: conn, membership: newMembership(conn, backend)}
	p.constraints = map[ConstraintName]Constraint{}
	p.Committer = &Committer{conn: conn, backend: backend, membership: p.membership, waitForDrain: !s.NoWriteWait}
	p.Heartbeat = newHeartbeat(p, s.StaleIfDown)
	err = p.Heartbeat.start(ctx)
	if err == nil {
		err = catalog.start(ctx, queries)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	backend.listen(ctx)
	return p, nil
}

// Readable returns the stripes that may be read of the table at index, and what the
// roster says of it.
func (p *Process) Readable(index int, now time.Duration) (cache.StripeSet, *TableView) {
	// The trust is read first, as it vouches only for views as new as the one that it was earned under.
	stripes := p.Backend.Trust.Readable(now)
	view := &p.membership.View().Tables[index]
	return stripes &^ view.Disputed, view
}

// Close stops all background work and leaves the roster. Calls made afterwards
// read from PostgreSQL and journal their writes.
func (p *Process) Close() {
	if p.Backend.Tasks.Closed() {
		return
	}
	p.Backend.Cache.AwaitFills()
	p.Backend.Tasks.Close()
	p.membership.Leave()
	p.Catalog.close()
	p.conn.Close()
}
