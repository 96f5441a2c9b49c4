package repo

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// pinSQL sets, until the transaction ends, how PostgreSQL writes values as text. A server
// may be set to round floats, or to write times in forms that pgx misreads. A setting of the
// session would not outlast a transaction behind a pooler, and would change the program's own.
const pinSQL = `SELECT set_config('extra_float_digits', '1', true), set_config('DateStyle', 'ISO', true),
	set_config('IntervalStyle', 'postgres', true), set_config('bytea_output', 'hex', true)`

// TextOnly reports whether pool gets every value as text.
func TextOnly(pool *pgxpool.Pool) bool {
	mode := pool.Config().ConnConfig.DefaultQueryExecMode
	return mode == pgx.QueryExecModeExec || mode == pgx.QueryExecModeSimpleProtocol
}

// styled reports whether PostgreSQL may write any of columns in a form that pinSQL must fix.
func (db *DB) styled(columns []*model.Column) bool {
	return slices.ContainsFunc(columns, func(c *model.Column) bool { return c.Styled(db.TextOnly) })
}

// pinStyles queues [pinSQL] if the text of any of columns depends on a setting such as DateStyle, which is seldom so.
func (db *DB) pinStyles(b *pgx.Batch, columns []*model.Column) {
	if db.styled(columns) {
		b.Queue(pinSQL)
	}
}

// A connOrTx is a connection or a transaction.
type connOrTx interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

// sendStatement runs s, and passes its rows to read.
func (c *Call) sendStatement(ctx context.Context, to connOrTx, s statement.Statement, read func(pgx.Rows) error) error {
	if !c.DB.styled(s.Columns) {
		return sendQuery(ctx, to, s, read)
	}
	args := withoutOptions(s.Sent())
	if len(args) < len(s.Args) && !c.DB.TextOnly { // with text only, the options change nothing
		return c.sendApart(ctx, to, s, read)
	}
	b := &pgx.Batch{}
	b.Queue(pinSQL)
	b.Queue(s.SQL, args...).Query(read)
	return to.SendBatch(ctx, b).Close()
}

// withoutOptions returns args less pgx's options, which a batch cannot have.
func withoutOptions(args []any) []any {
	for len(args) > 0 {
		switch args[0].(type) {
		case pgx.QueryResultFormats, pgx.QueryExecMode:
			args = args[1:]
		default:
			return args
		}
	}
	return args
}

// sendApart is sendStatement for a statement that cannot share a batch with pinSQL.
func (c *Call) sendApart(ctx context.Context, to connOrTx, s statement.Statement, read func(pgx.Rows) error) error {
	b := &pgx.Batch{}
	if c.Tx == nil {
		b.BeginTx(pgx.TxOptions{})
	}
	b.Queue(pinSQL)
	sent := to.SendBatch(ctx, b)
	own := sent.Tx()
	if own != nil {
		defer func() { _ = own.Rollback(ctx) }() // if it fails, pgx closes the connection
	}
	err := sent.Close()
	if err != nil {
		return err
	}
	err = sendQuery(ctx, to, s, read)
	if err != nil || own == nil {
		return err
	}
	return own.Commit(ctx)
}

func sendQuery(ctx context.Context, to connOrTx, s statement.Statement, read func(pgx.Rows) error) error {
	rows, err := to.Query(ctx, s.SQL, s.Sent()...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return read(rows)
}
