package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/internal/cascade"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/keeper"
	"github.com/hotrepo/hotrepo/runtime/internal/settings"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A Schema is the tables of one generated package.
type Schema struct {
	prefix  string
	layouts []*layout
}

// AnyTable is a [*Table] of any type.
type AnyTable interface{ untyped() *layout }

// NewSchema gathers tables, each of which belongs to no other schema.
func NewSchema(prefix string, tables ...AnyTable) *Schema {
	s := &Schema{prefix: prefix}
	for i, t := range tables {
		t.untyped().index, s.layouts = i, append(s.layouts, t.untyped())
	}
	return s
}

// A DB is a Schema in use on one database and one cache.
//
// No field or method leads to a type of go-redis or otter, but by an interface.
// Their generic code would be compiled again, which takes seconds, in every
// package that mentions a repository.
type DB struct {
	Session // outside any transaction

	pool   *pgxpool.Pool
	keeper *keeper.Keeper
	tables []*table

	logger     *slog.Logger
	observers  []func(context.Context, runtime.Event)
	auditShare float64

	loads  chan struct{} // a semaphore on the queries of cache misses
	audits chan struct{} // and on audits
	shared task.Next[string, *result]
}

// Open starts the use of s. client is nil for the in-memory cache.
func (s *Schema) Open(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, options []runtime.Option) (*DB, error) {
	db, err := s.open(ctx, pool, client, options)
	if err != nil {
		return nil, fmt.Errorf("hotrepo: open: %w", err)
	}
	return db, nil
}

func (s *Schema) open(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, options []runtime.Option) (_ *DB, err error) {
	if pool == nil {
		return nil, errors.New("the pool is nil")
	}
	set := settings.Open[runtime.Event]{MaxLoads: max(1, int(pool.Config().MaxConns)*3/4)}
	set.Cache = settings.Cache{
		Prefix: s.prefix, Logger: slog.Default(), RedisTimeout: 100 * time.Millisecond, LoadTimeout: 30 * time.Second, MemoryLimit: 64 << 20,
	}
	for _, option := range options {
		option(&set)
	}
	if err := checkSettings(&set); err != nil {
		return nil, err
	}
	db := &DB{pool: pool, logger: set.Logger, observers: set.Observers, auditShare: set.Audit}
	db.Session = Session{db: db}
	db.loads, db.audits = make(chan struct{}, set.MaxLoads), make(chan struct{}, maxAudits)

	terms, err := db.addTables(s.layouts)
	if err != nil {
		return nil, err
	}
	if db.keeper, err = keeper.Open(ctx, pool, client, set.Cache, terms); err != nil {
		return nil, err
	}
	for _, t := range db.tables {
		t.openLocal(db.keeper.Board)
	}
	return db, nil
}

func checkSettings(s *settings.Open[runtime.Event]) error {
	switch {
	case s.Prefix == "" || strings.ContainsAny(s.Prefix, "{} \t\r\n"):
		return fmt.Errorf("the prefix %q must be a name such as group:project, with no braces or spaces", s.Prefix)
	case s.Logger == nil:
		return errors.New("the logger is nil; to log nothing, give it slog.DiscardHandler")
	case s.RedisTimeout <= 0 || s.LoadTimeout <= 0:
		return errors.New("a timeout must be positive")
	case s.MaxLoads <= 0 || s.MemoryLimit <= 0:
		return errors.New("the limits on loads and on memory must be positive")
	case s.Audit >= 0 && s.Audit <= 1:
		return nil
	}
	return fmt.Errorf("the audit's share is %v, and must be from 0 to 1", s.Audit)
}

func (db *DB) addTables(layouts []*layout) ([]keeper.Table, error) {
	graph := cascade.Graph{}
	for _, l := range layouts {
		for _, c := range l.Cascades {
			graph.Add(cascade.Link{Parent: c.Parent, References: c.References, Child: l.Name, Columns: c.Columns, OnDelete: c.OnDelete, OnUpdate: c.OnUpdate})
		}
	}
	links := newLinks(graph, layouts)
	terms := make([]keeper.Table, len(layouts))
	for i, l := range layouts {
		t, err := newTable(db, l, links)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", l.Name, err)
		}
		db.tables, terms[i] = append(db.tables, t), t.terms(links)
	}
	return terms, nil
}

// Close stops the background work.
func (db *DB) Close() { db.keeper.Close() }
