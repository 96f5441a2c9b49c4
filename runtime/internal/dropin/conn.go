// Package dropin is db.Conn, which stands in for the pool beneath code that sqlc has generated.
//
// A known read is an ordinary query of package repo. Its arguments are encoded as pgx would
// send them, and its result is kept as PostgreSQL sent it, for pgx's own plans to scan. Whenever
// that might differ from what the pool would do, the pool answers instead.
//
// Every other statement runs in a transaction, so that the triggers say what it changed.
package dropin

import (
	"context"
	"log/slog"
	"regexp"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A Known is a read of the user's own code.
type Known struct {
	Query  *model.QuerySpec
	Text   string // exactly as that code sends it
	Params []model.Ref
}

// A Conn is the stand-in for one DB's pool.
type Conn struct {
	session repo.Session
	pool    *pgxpool.Pool
	logger  *slog.Logger
	reads   map[string]*knownRead // by their texts
	types   *typeMaps

	// varied is true if the pool may set up a connection differently for each caller.
	varied bool
	simple bool // the pool uses the simple protocol
	// unbatched is true if the pool's tracer would not see a statement that is sent in a batch.
	unbatched bool
	warned    sync.Map // from what the log has been told
}

// New returns the stand-in for the pool of s. queryOf gives the query of each known read's spec.
func New(s repo.Session, known []Known, queryOf func(*model.QuerySpec) *repo.Query) *Conn {
	config := s.DB.Pool.Config()
	c := &Conn{session: s, pool: s.DB.Pool, logger: s.DB.Backend.Logger, reads: map[string]*knownRead{}, types: newTypeMaps(config)}
	c.simple = config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol
	_, seesBatches := config.ConnConfig.Tracer.(pgx.BatchTracer)
	c.unbatched = config.ConnConfig.Tracer != nil && !seesBatches
	for _, k := range known {
		c.reads[k.Text] = newKnownRead(c, queryOf(k.Query), k)
	}
	c.varied = known != nil && queryOf(known[0].Query).SessionVaries()
	if c.varied {
		c.logger.Warn("hotrepo: db.Conn() caches no read, as the pool's PrepareConn or BeforeAcquire may give each caller another role or search_path; " +
			"set connections up in AfterConnect")
	}
	return c
}

// Query is that of the pool.
func (c *Conn) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	read, plain := c.recognise(ctx, sql, args)
	if read == nil || read.query.Writes {
		return c.queryOther(ctx, sql, args, read != nil)
	}
	// Only the first row of a :one is cached.
	return read.run(ctx, plain, !read.query.One)
}

// QueryRow is that of the pool.
func (c *Conn) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	read, plain := c.recognise(ctx, sql, args)
	var rows pgx.Rows
	if read == nil || read.query.Writes {
		rows, _ = c.queryOther(ctx, sql, args, read != nil) // Err has the error
	} else {
		rows, _ = read.run(ctx, plain, true)
	}
	return firstRow{rows}
}

// recognise returns the known read that a call is of, or nil, and its arguments by their numbers.
func (c *Conn) recognise(ctx context.Context, sql string, args []any) (*knownRead, []any) {
	for _, option := range optionsIn(args) {
		rewriter, rewrites := option.(pgx.QueryRewriter)
		if !rewrites {
			continue
		}
		if len(args) > 1 || !isNamedArgs(rewriter) {
			return nil, nil
		}
		numbered, values, err := rewriter.RewriteQuery(ctx, nil, sql, nil)
		if err != nil {
			return nil, nil
		}
		return c.reads[numbered], values
	}
	return c.reads[sql], args
}

// isNamedArgs reports whether r is one of pgx's own, which need no connection.
func isNamedArgs(r pgx.QueryRewriter) bool {
	switch r.(type) {
	case pgx.NamedArgs, pgx.StrictNamedArgs:
		return true
	}
	return false
}

// optionsIn returns the arguments that pgx takes for options, which come first.
func optionsIn(args []any) []any {
	for i, arg := range args {
		switch arg.(type) {
		case pgx.QueryExecMode, pgx.QueryResultFormats, pgx.QueryResultFormatsByOID, pgx.QueryRewriter:
		default:
			return args[:i]
		}
	}
	return args
}

var readHeading = regexp.MustCompile(`^\s*-- name: *(\S+) *:(?:one|many)\b`)

// warnUnknown takes a SELECT that is no known read, and tells the log if it looks like one.
func (c *Conn) warnUnknown(ctx context.Context, sql string) {
	m := readHeading.FindStringSubmatch(sql)
	if m != nil && len(c.reads) > 0 {
		c.warn(ctx, m[1], "its text has changed, or is new, since this build was generated; run `hotrepo generate --db URL`")
	}
}

// warn tells the log, once, why a read is not cached.
func (c *Conn) warn(ctx context.Context, name, reason string) {
	_, told := c.warned.LoadOrStore([2]string{name, reason}, true)
	if !told {
		c.logger.WarnContext(ctx, "hotrepo: a query is not cached; reading from PostgreSQL", "query", name, "reason", reason)
	}
}
