package worker

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/captured"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/near"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/next"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/plain"
	"github.com/hotrepo/hotrepo/test/system/faults/history"
)

// A Build is a generated package.
type Build string

// The builds.
const (
	Plain    Build = "plain"
	Next     Build = "next"
	Captured Build = "captured"
	Near     Build = "near"
)

type opener func(context.Context, *pgxpool.Pool, redis.UniversalClient, ...runtime.Option) (*table, error)

var builds = map[Build]opener{
	Plain: adapt(plain.Open, "code", "shelf", func(db *plain.DB, tx *plain.Tx) items {
		repo := db.Item
		if tx != nil {
			repo = tx.Item
		}
		return itemsOf(repo, repo.GetByCode, func(i plain.Item) history.Row { return item(i).row() })
	}),
	Captured: adapt(captured.Open, "code", "shelf", func(db *captured.DB, tx *captured.Tx) items {
		repo := db.Item
		if tx != nil {
			repo = tx.Item
		}
		return itemsOf(repo, repo.GetByCode, func(i captured.Item) history.Row { return item(i).row() })
	}),
	Near: adapt(near.Open, "code", "shelf", func(db *near.DB, tx *near.Tx) items {
		repo := db.Item
		if tx != nil {
			repo = tx.Item
		}
		return itemsOf(repo, repo.GetByCode, func(i near.Item) history.Row { return item(i).row() })
	}),
	Next: adapt(next.Open, "alias", "kind", func(db *next.DB, tx *next.Tx) items {
		repo := db.Item
		if tx != nil {
			repo = tx.Item
		}
		// Echo always equals Stamp, so a zero-filled one gives a row that never was.
		return itemsOf(repo, repo.GetByAlias, func(i next.Item) history.Row {
			return history.Row{ID: i.ID, Stamp: min(i.Stamp, i.Echo), Code: i.Code, Alias: i.Alias, Shelf: i.Shelf, Kind: i.Kind, Rank: i.Rank}
		})
	}),
}

// An item is a row of any build but the next.
type item struct {
	ID, Stamp                      int64
	Code, Alias, Shelf, Kind, Rank int32
	Pad                            string
}

func (i item) row() history.Row {
	return history.Row{ID: i.ID, Stamp: i.Stamp, Code: i.Code, Alias: i.Alias, Shelf: i.Shelf, Kind: i.Kind, Rank: i.Rank}
}

// A table is any build's DB.
type table struct {
	items
	unique, scope string // the columns that it can look up and filter by
	tx            func(context.Context, func(items, runtime.DBTX) error) error
	join          func(pgx.Tx) (_ items, commit func(context.Context) error)
	close         func()
}

type generatedTx interface {
	Conn() runtime.DBTX
	Commit(context.Context) error
}

type generatedDB[Tx any] interface {
	Tx(context.Context, func(Tx) error) error
	Join(pgx.Tx) Tx
	Close()
}

// adapt hides a build's types. in returns the items of a transaction or, given nil, of db.
func adapt[DB generatedDB[Tx], Tx generatedTx](
	open func(context.Context, *pgxpool.Pool, redis.UniversalClient, ...runtime.Option) (DB, error),
	unique, scope string, in func(DB, Tx) items,
) opener {
	return func(ctx context.Context, pool *pgxpool.Pool, client redis.UniversalClient, options ...runtime.Option) (*table, error) {
		db, err := open(ctx, pool, client, options...)
		if err != nil {
			return nil, err
		}
		var none Tx
		return &table{
			items: in(db, none), unique: unique, scope: scope, close: db.Close,
			tx: func(ctx context.Context, f func(items, runtime.DBTX) error) error {
				return db.Tx(ctx, func(tx Tx) error { return f(in(db, tx), tx.Conn()) })
			},
			join: func(pg pgx.Tx) (items, func(context.Context) error) {
				tx := db.Join(pg)
				return in(db, tx), tx.Commit
			},
		}, nil
	}
}
