// Package keeper puts together the three parts that keep a cache true to PostgreSQL:
// package commit fences what a write reaches, package heartbeat drains the journal,
// and package roster follows the other processes.
package keeper

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/backend"
	"github.com/hotrepo/hotrepo/runtime/internal/commit"
	"github.com/hotrepo/hotrepo/runtime/internal/heartbeat"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/side"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Keeper looks after one process's use of one cache.
type Keeper struct {
	*backend.Backend
	*commit.Committer
	*heartbeat.Heartbeat
	conn   *side.Conn
	member *roster.Membership
}

// Open joins the roster and starts the heartbeat. It needs PostgreSQL, and does
// not need Redis to be up.
func Open(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, s settings.Cache, tables []*reach.Table) (*Keeper, error) {
	conn, err := side.Open(ctx, pool, tables)
	if err != nil {
		return nil, err
	}
	k := &Keeper{conn: conn}
	if k.Backend, err = backend.Open(ctx, client, s, conn.Identity, tables); err != nil {
		conn.Close()
		return nil, err
	}
	k.member = roster.NewMembership(conn, k.Backend)
	if err := k.member.Enter(ctx); err != nil {
		k.Close()
		return nil, err
	}
	k.Committer = commit.New(conn, k.Backend, k.member)
	k.Heartbeat = heartbeat.Start(ctx, conn, k.Backend, k.member, k.ReleaseAbandoned)
	k.Listen(ctx)
	return k, nil
}

// Readable returns the stripes that may be read of the table at index, and whether
// every writer knows of its plan.
func (k *Keeper) Readable(index int, now time.Duration) (stripes keys.Set, planned bool) {
	stripes = k.Trust.Readable(now)
	view := k.member.View().Tables[index]
	return stripes &^ view.Disputed, view.Planned
}

// Close stops all background work and leaves the roster. Calls made afterwards
// read from PostgreSQL and journal their writes.
func (k *Keeper) Close() {
	if !k.Tasks.Closed() {
		k.Tasks.Close()
		k.member.Leave()
		k.conn.Close()
	}
}
