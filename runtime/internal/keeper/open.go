package keeper

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/local"
	"github.com/hotrepo/hotrepo/runtime/internal/memstore"
	"github.com/hotrepo/hotrepo/runtime/internal/redisstore"
	"github.com/hotrepo/hotrepo/runtime/internal/roster"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// Open joins the roster and starts the heartbeat. It needs PostgreSQL, and does
// not need Redis to be up.
func Open(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, s settings.Cache, tables []Table) (_ *Keeper, err error) {
	k := &Keeper{Tasks: task.NewGroup(s.LoadTimeout), pool: pool, tables: tables, logger: s.Logger, kick: make(chan struct{}, 1)}
	k.member.turn = make(chan struct{}, 1)
	k.view.Store(&roster.View{})
	if k.side, err = openSide(ctx, pool); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			k.Close()
		}
	}()

	if k.pulse.identity, err = k.identify(ctx); err != nil {
		return nil, err
	}
	if err := openStore(ctx, k, client, s); err != nil {
		return nil, err
	}
	if err := k.refuseRivals(ctx); err != nil {
		return nil, err
	}
	if err := k.join(ctx); err != nil {
		return nil, err
	}
	k.beat(ctx)
	k.Tasks.Go(k.run)
	k.listen(ctx)
	return k, nil
}

// Close stops all background work and leaves the roster. Calls made afterwards
// read from PostgreSQL and journal their writes.
func (k *Keeper) Close() {
	if k.Tasks.Closed() {
		return
	}
	k.Tasks.Close()
	k.trusted.Store(0)
	k.leave()
	k.side.Close()
}

func openSide(ctx context.Context, pool *pgxpool.Pool) (*pgxpool.Pool, error) {
	config := pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	config.ConnConfig.Tracer = nil // the heartbeat is none of the program's queries
	config.ConnConfig.ConnectTimeout = 5 * time.Second
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

const (
	// The oids tell a copy of the database from the original.
	identitySQL = `SELECT left(encode(sha256(convert_to(concat_ws(' ', identity, tableoid::oid,
		(SELECT oid FROM pg_database WHERE datname = current_database())), 'UTF8')), 'hex'), 12),
		pg_is_in_recovery() FROM hotrepo_cache`

	uncapturedSQL = `SELECT min(name) FROM jsonb_array_elements_text($1::text::jsonb) AS name
		WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgname = 'hotrepo_truncate' AND tgargs = convert_to(name, 'UTF8') || '\x00'::bytea)`
)

var errNoSupport = errors.New("the database lacks hotrepo's support objects; apply support_gen.sql (SupportSQL in the generated package)")

// identify returns the database's identity, having checked that it is fit for use.
func (k *Keeper) identify(ctx context.Context) (identity string, err error) {
	var replica bool
	err = k.side.QueryRow(ctx, identitySQL).Scan(&identity, &replica)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == "42P01" || errors.Is(err, pgx.ErrNoRows) {
		return "", errNoSupport
	}
	if err != nil {
		return "", err
	}
	if replica {
		return "", errors.New("the pool points at a PostgreSQL standby, whose rows lag; connect to the primary")
	}
	return identity, k.checkCapture(ctx)
}

func (k *Keeper) checkCapture(ctx context.Context) error {
	captured := []string{}
	for _, t := range k.tables {
		if t.Capture {
			captured = append(captured, t.Keys.Name)
		}
	}
	names, _ := json.Marshal(captured) // strings cannot fail
	var missing *string
	if err := k.side.QueryRow(ctx, uncapturedSQL, string(names)).Scan(&missing); err != nil || missing == nil {
		return err
	}
	return fmt.Errorf("table %s has capture and no triggers: %w", *missing, errNoSupport)
}

// openStore sets up the store and the terms that describe it. As a method, it
// would lead to go-redis: see engine.DB.
func openStore(ctx context.Context, k *Keeper, client redis.UniversalClient, s settings.Cache) error {
	k.terms = &roster.Terms{Root: s.Prefix + ":" + k.pulse.identity, Tables: map[string]roster.TableTerms{}}
	if client == nil && s.Shards == nil {
		k.store = memstore.New(s.MemoryLimit)
		// No two processes share this store, so they dispute all of it.
		k.terms.Cache, k.terms.Placement = s.Prefix+" in memory", []string{rand.Text()}
	} else {
		servers, err := serversOf(client, s.Shards)
		if err != nil {
			return err
		}
		k.redis = redisstore.New(servers, keys.Channel(k.terms.Root), s.RedisTimeout, s.Logger, k.Tasks)
		if _, err := k.redis.Probe(ctx); errors.Is(err, redisstore.ErrUnfit) {
			return err
		}
		k.store, k.terms.Cache, k.terms.Placement = k.redis, s.Prefix+" in Redis", servers.Placement()
	}

	layouts := make([]*keys.Table, len(k.tables))
	for i, t := range k.tables {
		layouts[i], k.terms.Tables[t.Keys.Name] = t.Keys, t.Terms
		k.member.tables = append(k.member.tables, t.Keys.Name)
		k.capture = k.capture || t.Capture
	}
	k.space = keys.NewSpace(k.terms.Root, len(k.terms.Placement), layouts)
	k.Cache = cell.NewCache(k.store, k.Tasks, k.suspects.note)
	// The in-memory store is as near as a local tier would be.
	if k.redis != nil && slices.ContainsFunc(k.tables, func(t Table) bool { return t.MaxStale > 0 }) {
		k.Board = new(local.Board)
	}
	return nil
}

func serversOf(client redis.UniversalClient, shards map[string]*redis.Client) (redisstore.Servers, error) {
	switch {
	case shards == nil:
		return redisstore.Client(client)
	case client == nil:
		return redisstore.Shards(shards)
	}
	return redisstore.Servers{}, errors.New("both a Redis client and runtime.WithShards were given; pass nil as the client")
}

// listen keeps the local tier's feed running, and waits a moment for its start.
func (k *Keeper) listen(ctx context.Context) {
	if k.Board == nil {
		return
	}
	interval := beatInterval
	for _, t := range k.tables {
		if t.MaxStale > 0 {
			interval = min(interval, t.MaxStale/4)
		}
	}
	k.Tasks.Go(func(ctx context.Context) {
		for ok := true; ok; ok = task.Sleep(ctx, beatInterval) {
			feed, cancel := context.WithCancel(ctx)
			k.resync.Store(&cancel)
			err := k.redis.Listen(feed, k.Board, interval)
			k.Board.HeardUntil(0)
			cancel()
			k.logger.Debug("hotrepo: the local tier's feed ended", "cause", err)
		}
	})
	for start := task.Now(); !k.Board.Hearing(task.Now(), lease) && !k.redis.Down() && task.Now()-start < lease; {
		if !task.Sleep(ctx, time.Millisecond) {
			return
		}
	}
}
