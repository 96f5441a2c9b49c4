// Package side is a process's own connection to PostgreSQL, which a busy pool cannot
// starve, and what it must know of the server at the other end.
package side

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime/reach"
)

// Timeout is what a quick statement is allowed.
const Timeout = time.Second

// A Conn is one connection beside a pool. It is made again when it breaks.
type Conn struct {
	Pool     *pgxpool.Pool // the program's
	Identity string        // the database's, at Open
	Captured []string      // the tables with capture
	own      *pgxpool.Pool
}

// Open connects as pool does, and checks that the database is fit for tables.
func Open(ctx context.Context, pool *pgxpool.Pool, tables []*reach.Table) (_ *Conn, err error) {
	c := &Conn{Pool: pool, Captured: []string{}}
	for _, t := range tables {
		if t.Captured() {
			c.Captured = append(c.Captured, t.Name)
		}
	}
	config := pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	config.ConnConfig.Tracer = nil // the heartbeat is none of the program's queries
	config.ConnConfig.ConnectTimeout = 5 * time.Second
	if c.own, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	if c.Identity, err = c.Identify(ctx); err != nil {
		c.Close()
	}
	return c, err
}

// Close ends the connection.
func (c *Conn) Close() { c.own.Close() }

// Whatever a crash loses of these transactions is done again by a later beat, so
// they need not wait for the disk. The journal is mostly dead rows, which only
// its index skips, whatever the planner last heard of its size.
const settingsSQL = `SELECT set_config('synchronous_commit', 'off', true),
	set_config('lock_timeout', '500ms', true), set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// Send runs the statements that fill queues, as one transaction and one round
// trip on our own connection. It keeps no session state, for PgBouncer's sake.
func (c *Conn) Send(ctx context.Context, timeout time.Duration, fill func(*pgx.Batch)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	b := &pgx.Batch{}
	b.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	b.Queue(settingsSQL)
	fill(b)
	b.Queue(`COMMIT`)
	return c.own.SendBatch(ctx, b).Close()
}

// Down reports whether PostgreSQL cannot be reached at all. One that is
// slow, full or refusing us is up, and others may be writing to it.
func (c *Conn) Down(ctx context.Context) bool {
	if !c.ownDown(ctx) {
		return false
	}
	// The pool's connections can outlast the means to make one, such as a token.
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return c.Pool.Ping(ctx) != nil
}

func (c *Conn) ownDown(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	conn, err := c.own.Acquire(ctx)
	if err == nil {
		defer conn.Release()
		if err = conn.Ping(ctx); err == nil || ctx.Err() != nil {
			return false // a busy PgBouncer lets us in and then keeps us waiting
		}
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(pgErr.Code, "57P0") || strings.HasPrefix(pgErr.Code, "08")
	}
	return true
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

// Identify returns the database's identity, having checked that it is fit for use.
func (c *Conn) Identify(ctx context.Context) (identity string, err error) {
	var replica bool
	err = c.own.QueryRow(ctx, identitySQL).Scan(&identity, &replica)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == "42P01" || errors.Is(err, pgx.ErrNoRows) {
		return "", errNoSupport
	}
	if err != nil {
		return "", err
	}
	if replica {
		return "", errors.New("the pool points at a PostgreSQL standby, whose rows lag; connect to the primary")
	}
	names, _ := json.Marshal(c.Captured) // strings cannot fail
	var missing *string
	if err := c.own.QueryRow(ctx, uncapturedSQL, string(names)).Scan(&missing); err != nil || missing == nil {
		return identity, err
	}
	return "", fmt.Errorf("table %s has capture and no triggers: %w", *missing, errNoSupport)
}
