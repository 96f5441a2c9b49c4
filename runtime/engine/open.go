package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A Schema is the tables of one generated package.
type Schema struct {
	prefix  string
	tables  []*model.Table
	queries []*QuerySpec
	known   []Known
}

// AnyTable is a [*Table] of any type.
type AnyTable interface{ addTo(*Schema) }

// NewSchema gathers tables, each of which belongs to no other schema.
func NewSchema(prefix string, tables ...AnyTable) *Schema {
	s := &Schema{prefix: prefix}
	for _, t := range tables {
		t.addTo(s)
	}
	return s
}

// A Session is where calls run: on a DB, or in one of its transactions.
type Session struct {
	db    *DB
	inner repo.Session // the same session, as package repo has it
}

// A DB is a Schema in use on one database and one cache. It is nil in a generated DB that
// a test has put together.
//
// Its fields and methods must reach the types of go-redis and otter only through interfaces.
// Otherwise their generic code would be compiled again, which takes seconds, in every
// package that mentions a repository.
type DB struct {
	Session // outside any transaction

	tables  []*repo.Table // in the order of the schema
	queries map[*QuerySpec]*repo.Query
	pool    runtime.Conn
}

// Open starts the use of s. client is nil for the in-memory cache.
func (s *Schema) Open(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, options []runtime.Option) (*DB, error) {
	db, err := s.open(ctx, pool, client, options)
	if err != nil {
		return nil, fmt.Errorf("hotrepo: open: %w", err)
	}
	return db, nil
}

func (s *Schema) open(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, options []runtime.Option) (*DB, error) {
	if pool == nil {
		return nil, errors.New("the pool is nil")
	}
	config := settings.Defaults[runtime.Event](s.prefix, int(pool.Config().MaxConns))
	for _, option := range options {
		option(config)
	}
	if err := config.Check(); err != nil {
		return nil, err
	}
	if repo.TextOnly(pool) {
		s = s.forTextOnly()
	}
	schema := reach.New(s.tables, model.Followed(s.queries)...)
	tables := make([]*reach.Table, len(s.tables))
	for i, t := range s.tables {
		tables[i] = schema[t.Name]
	}
	process, err := fleet.Open(ctx, pool, client, config.CacheOptions, tables, s.queries...)
	if err != nil {
		return nil, err
	}
	db := new(DB)
	limits := repo.NewLimits(config.MaxLoads, config.MemoryLimit, config.Audit)
	shared := repo.NewDB(process, pool, config.Observers)
	db.Session = Session{db: db, inner: repo.Session{DB: shared}}
	for i, t := range tables {
		table, err := repo.NewTable(shared, i, t, limits)
		if err != nil {
			db.Close()
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		db.tables = append(db.tables, table)
	}
	db.openQueries(s.queries)
	db.openPool(s.known)
	return db, nil
}

// Stats returns the totals since Open.
func (db *DB) Stats() runtime.Stats {
	if db == nil {
		return runtime.Stats{}
	}
	process := db.inner.DB.Process
	s := runtime.Stats{
		Tables:      map[string]runtime.TableStats{},
		BreakerOpen: process.Backend.BreakerOpen(),
		JournalLag:  process.Heartbeat.JournalLag(),
	}
	for _, t := range db.tables {
		s.Tables[t.Name] = t.Stats()
	}
	s.Queries = db.queryStats()
	return s
}

// Close stops the background work.
func (db *DB) Close() {
	if db != nil {
		db.inner.DB.Process.Close()
	}
}

// CheckSchema returns an error that names the tables and columns which the database lacks.
func (db *DB) CheckSchema(ctx context.Context) error {
	if db == nil {
		return nil
	}
	tables := db.inner.DB.Backend.Tables
	catalog, err := fleet.ReadCatalog(ctx, db.inner.DB.Pool, tables)
	if err == nil {
		err = catalog.Lacks(tables)
	}
	if err != nil {
		return fmt.Errorf("hotrepo: %w", err)
	}
	return nil
}
