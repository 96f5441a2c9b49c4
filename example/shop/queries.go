package shop

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// This file is in the shape of sqlc's output for pgx, and knows nothing of hotrepo.

// DBTX is a pool, a connection or a transaction.
type DBTX interface {
	Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
	Query(context.Context, string, ...any) (pgx.Rows, error)
	QueryRow(context.Context, string, ...any) pgx.Row
}

// Queries are the shop's plain SQL.
type Queries struct{ db DBTX }

// New returns queries that run on db.
func New(db DBTX) *Queries { return &Queries{db} }

const discount = `-- name: Discount :execrows
UPDATE products
SET price = price * (100 - $1::integer) / 100, version = version + 1
WHERE stock >= $2`

// DiscountParams are the arguments of Discount.
type DiscountParams struct{ Percent, MinStock int32 }

// Discount lowers the prices of well-stocked products, and returns their number.
func (q *Queries) Discount(ctx context.Context, arg DiscountParams) (int64, error) {
	tag, err := q.db.Exec(ctx, discount, arg.Percent, arg.MinStock)
	return tag.RowsAffected(), err
}
