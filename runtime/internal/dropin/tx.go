package dropin

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
)

// A transaction is one whose triggers report to it.
type transaction struct {
	pg    pgx.Tx
	write *repo.DropInWrite
	seen  effects // of all its statements

	// These are as they were at its start. Under others, hotrepo's own tables may be out of reach.
	role, searchPath string
}

// A beginner is the pool, or one of its connections.
type beginner interface {
	BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error)
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

func begin(ctx context.Context, on beginner, write *repo.DropInWrite, options pgx.TxOptions) (_ *transaction, err error) {
	t := &transaction{write: write}
	b := &pgx.Batch{}
	var sent pgx.BatchResults
	if options.BeginQuery == "" {
		b.BeginTx(options)
		t.queueOpen(b)
		sent = on.SendBatch(ctx, b)
		t.pg = sent.Tx()
	} else { // it may be several statements, which a batch cannot have
		t.pg, err = on.BeginTx(ctx, options)
		if err != nil {
			return nil, err
		}
		t.queueOpen(b)
		sent = t.pg.SendBatch(ctx, b)
	}
	err = sent.Close()
	if err != nil {
		repo.RollBack(ctx, t.pg)
		return nil, withoutBatch(err)
	}
	return t, nil
}

// queueOpen queues nothing that takes a snapshot, so SET TRANSACTION may still follow.
func (t *transaction) queueOpen(b *pgx.Batch) {
	t.write.QueueOpen(b)
	b.Queue(`SHOW role`).QueryRow(func(row pgx.Row) error { return row.Scan(&t.role) })
	b.Queue(`SHOW search_path`).QueryRow(func(row pgx.Row) error { return row.Scan(&t.searchPath) })
}

const restoreSQL = `SELECT pg_catalog.set_config('role', $1, true), pg_catalog.set_config('search_path', $2, true)`

// commit commits, and rolls back if that fails.
func (t *transaction) commit(ctx context.Context) error {
	defer repo.RollBack(ctx, t.pg)
	b := &pgx.Batch{}
	t.write.QueueDeferredTriggers(b)
	b.Queue(restoreSQL, t.role, t.searchPath)
	var err error
	if t.seen.setsRole { // a batch's statements are all parsed before the first is run
		err = t.pg.SendBatch(ctx, b).Close()
		b = &pgx.Batch{}
	}
	if err == nil {
		t.write.QueueTakeNews(b)
		err = t.pg.SendBatch(ctx, b).Close()
	}
	if repo.TxHasFailed(err) {
		return pgx.ErrTxCommitRollback // an earlier statement failed, and its error was passed over
	}
	if err != nil {
		return withoutBatch(err)
	}
	return t.write.Commit(ctx, t.pg)
}

// journalNews moves the news to the journal, which is committed with the transaction whoever does that.
func (t *transaction) journalNews(ctx context.Context) error {
	changes, err := fleet.ShutNews(ctx, t.pg)
	if err != nil || len(changes) == 0 {
		return err
	}
	var role, searchPath string // the user's
	err = t.pg.QueryRow(ctx, `SELECT pg_catalog.current_setting('role'), pg_catalog.current_setting('search_path')`).Scan(&role, &searchPath)
	if err != nil {
		return err
	}
	_, err = t.pg.Exec(ctx, restoreSQL, t.role, t.searchPath)
	if err != nil {
		return err
	}
	err = fleet.AppendJournal(ctx, t.pg, changes)
	if err != nil {
		return err
	}
	_, err = t.pg.Exec(ctx, restoreSQL, role, searchPath)
	return err
}

// Begin is that of the pool.
func (c *Conn) Begin(ctx context.Context) (pgx.Tx, error) { return c.BeginTx(ctx, pgx.TxOptions{}) }

// BeginTx is that of the pool.
func (c *Conn) BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error) {
	write := repo.StartDropInWrite(ctx, c.session)
	err := write.AvoidPoolDeadlock(ctx)
	if err != nil {
		return nil, err
	}
	t, err := begin(ctx, c.pool, write, options)
	if err != nil {
		return nil, err
	}
	return &Tx{Tx: t.pg, conn: c, whole: t}, nil
}

// A Tx is a transaction of the user's, or a savepoint in one. All its statements go to PostgreSQL.
type Tx struct {
	pgx.Tx
	conn   *Conn
	whole  *transaction
	nested bool
	ended  bool
}

// Shared returns what lets repositories work in pg, if that is a whole transaction from a [Conn], or else nil.
func Shared(pg pgx.Tx, db *repo.DB) *repo.Tx {
	tx, ours := pg.(*Tx)
	if !ours || tx.nested || tx.conn.session.DB != db {
		return nil
	}
	return tx.whole.write.In(tx.Tx)
}

// Begin makes a savepoint.
func (tx *Tx) Begin(ctx context.Context) (pgx.Tx, error) {
	savepoint, err := tx.Tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return &Tx{Tx: savepoint, conn: tx.conn, whole: tx.whole, nested: true}, nil
}

// Commit returns once no process can serve what the transaction replaced.
func (tx *Tx) Commit(ctx context.Context) error {
	if tx.nested || tx.ended {
		return tx.Tx.Commit(ctx)
	}
	err := tx.whole.commit(ctx)
	tx.whole.write.End(ctx, "Commit", err)
	return cmp.Or(err, tx.end(ctx))
}

// Rollback is pgx's.
func (tx *Tx) Rollback(ctx context.Context) error {
	err := tx.Tx.Rollback(ctx)
	if tx.nested || tx.ended {
		return err
	}
	return cmp.Or(err, tx.end(ctx))
}

// end flushes the cache if a statement may have committed behind pgx's back.
func (tx *Tx) end(ctx context.Context) error {
	tx.ended = true
	if !tx.whole.seen.controlsTx {
		return nil
	}
	write := repo.StartDropInWrite(ctx, tx.conn.session)
	err := flushAll(ctx, tx.conn.pool, write)
	write.End(ctx, "Flush", err)
	return err
}

// expect readies the transaction for statements with the given effects. One that ends it would
// throw its news away, and the flush comes only with Commit or Rollback. That is too late if the
// process dies first, and too early after PREPARE TRANSACTION.
func (tx *Tx) expect(ctx context.Context, e effects) error {
	tx.whole.seen = tx.whole.seen.and(e)
	if !e.controlsTx {
		return nil
	}
	err := tx.whole.journalNews(ctx)
	if repo.TxHasFailed(err) { // the statement may be the ROLLBACK that it needs
		return nil
	}
	return err
}

// Exec is pgx's.
func (tx *Tx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	err := tx.expect(ctx, tx.conn.effectsOfExec(sql, args))
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	return tx.Tx.Exec(ctx, sql, args...)
}

// Query is pgx's.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	err := tx.expect(ctx, tx.conn.effectsOfQuery(sql, args))
	if err != nil {
		return failed(err)
	}
	return tx.Tx.Query(ctx, sql, tx.conn.withMode(ctx, sql, args)...)
}

// QueryRow is pgx's.
func (tx *Tx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	err := tx.expect(ctx, tx.conn.effectsOfQuery(sql, args))
	if err != nil {
		return firstRow{&replay{err: err, closed: true}}
	}
	return tx.Tx.QueryRow(ctx, sql, tx.conn.withMode(ctx, sql, args)...)
}

// SendBatch is pgx's.
func (tx *Tx) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	err := tx.expect(ctx, tx.conn.effectsOfBatch(b.QueuedQueries))
	if err != nil {
		return pgx.FailedBatchResults(b, err)
	}
	return tx.Tx.SendBatch(ctx, b)
}
