package dropin

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime/internal/repo"
)

// A request is a call, outside any transaction of the user's, that is no known read.
type request struct {
	*Conn
	ctx    context.Context
	method string
	write  *repo.DropInWrite
	held   *pgxpool.Conn
	conn   *pgx.Conn // held's
	sender sender
	lent   bool // the user has its results, whose Close releases the connection
}

// start holds a connection for statements that have the given effects. batchable says that a batch would send
// them as the pool's method does. The caller must end the request, and then release it.
func (c *Conn) start(ctx context.Context, method string, e effects, batchable bool) (*request, error) {
	r := &request{Conn: c, ctx: ctx, method: method, write: repo.StartDropInWrite(ctx, c.session)}
	err := r.write.AvoidPoolDeadlock(ctx)
	if err == nil {
		r.held, err = c.pool.Acquire(ctx)
	}
	if err == nil {
		r.conn = r.held.Conn()
	}
	switch {
	case err != nil:
	case e.controlsTx:
		r.sender = &outsideTx{Conn: r.conn, request: r, writes: true}
	case batchable && !e.setsRole && !c.simple: // by the simple protocol, a text may have any number of results
		r.sender = &oneTrip{request: r}
	default:
		r.sender, err = r.enclose(e)
	}
	if err != nil {
		r.release()
		r.write.End(ctx, method, err)
		return nil, err
	}
	r.write.CountQuery()
	return r, nil
}

// leaveTxIfNeeded rolls back if failure says that the statements cannot run in a transaction.
// It reports whether it has, and they are then to be sent again. count is how many texts there are.
func (r *request) leaveTxIfNeeded(failure error, count int) bool {
	refusal, refused := errors.AsType[*pgconn.PgError](failure)
	_, left := r.sender.(*outsideTx)
	if !refused || left {
		return false
	}
	if refusal.Code != activeTransaction && refusal.Code != invalidTermination {
		return false
	}
	_ = r.sender.end(failure) // it returns failure again
	// What PostgreSQL keeps out of transactions, such as VACUUM, changes no row. A procedure that commits may,
	// and so may the rest of a batch.
	writes := refusal.Routine != "PreventInTransactionBlock" || count > 1
	r.sender = &outsideTx{Conn: r.conn, request: r, writes: writes}
	return true
}

const (
	activeTransaction  = "25001"
	invalidTermination = "2D000"
)

// end commits unless the statements have failed, and returns once no process can serve what they replaced.
func (r *request) end(failure error) error {
	err := r.sender.end(failure)
	if !r.lent {
		r.release() // the wait may be long
	}
	r.write.End(r.ctx, r.method, err)
	return err
}

func (r *request) release() {
	if r.held != nil {
		r.held.Release()
	}
}

func (r *request) releaseUnlessLent() {
	if !r.lent {
		r.release()
	}
}

// Exec is that of the pool.
func (c *Conn) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	// With no arguments, pgx prepares nothing.
	r, err := c.start(ctx, "Conn.Exec", c.effectsOfExec(sql, args), len(args) > 0 && c.batchable(args))
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	defer r.release()
	tag, err := r.sender.Exec(ctx, sql, args...)
	if r.leaveTxIfNeeded(err, 1) {
		tag, err = r.sender.Exec(ctx, sql, args...)
	}
	return tag, r.end(err)
}

func (c *Conn) batchable(args []any) bool { return !c.unbatched && len(optionsIn(args)) == 0 }

// CopyFrom is that of the pool.
func (c *Conn) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	r, err := c.start(ctx, "Conn.CopyFrom", effects{}, false)
	if err != nil {
		return 0, err
	}
	defer r.release()
	count, err := r.held.CopyFrom(ctx, table, columns, rows)
	return count, r.end(err)
}

// readAhead is how much of a result is read before the user has any of it. On the pool, a
// statement whose result fits in the network's buffers has committed by then, and programs rely
// on that, as when they refer to a new row from another connection inside their loop.
const readAhead = 8 << 20

func (c *Conn) queryOther(ctx context.Context, sql string, args []any, known bool) (pgx.Rows, error) {
	r, err := c.start(ctx, "Conn.Query", c.effectsOfQuery(sql, args), sql != "" && c.batchable(args))
	if err != nil {
		return &replay{err: err, closed: true}, err
	}
	read := func() *result {
		rows, err := r.sender.Query(ctx, sql, args...)
		return readResult(rows, err, readAhead)
	}
	defer r.releaseUnlessLent()
	found := read()
	if r.leaveTxIfNeeded(found.err, 1) {
		found = read()
	}
	end := func() {
		found.err = r.end(found.err)
		if !known && found.tag.Select() && len(optionsIn(args)) == 0 {
			c.warnUnknown(ctx, sql)
		}
	}
	r.lent = !found.queryFailed
	streams := found.rest != nil
	if !streams {
		end()
	}
	if found.queryFailed {
		return &replay{err: found.err, closed: true}, found.err
	}
	found.closed = func() {
		defer r.release()
		if streams {
			end()
		}
	}
	return found.replay(r.conn), nil
}
