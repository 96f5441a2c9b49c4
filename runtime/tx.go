package runtime

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/internal/settings"
)

// TxOptions are the settings of TxWith.
type TxOptions struct {
	// Isolation is the isolation level; empty means the server's default.
	Isolation pgx.TxIsoLevel
	// Retries is how many more times the function may run after a serialization
	// failure, a deadlock, or a migration that changed the type of a query's result.
	Retries int
}

// DBTX runs SQL inside a transaction. It satisfies the DBTX that sqlc generates
// for pgx. The cache follows its writes.
type DBTX interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
}

// A RowOption qualifies Remove or GetForUpdate.
type RowOption func(*settings.RowOptions)

// IfVersion fails the call with [ErrVersionMismatch] unless the row's version
// column has this value.
func IfVersion[N ~int | ~int16 | ~int32 | ~int64](version N) RowOption {
	return func(r *settings.RowOptions) { r.Version = new(int64(version)) }
}

// NoWait fails the call, with PostgreSQL's error 55P03, rather than wait for
// another transaction's lock on the row.
func NoWait() RowOption { return func(r *settings.RowOptions) { r.NoWait = true } }
