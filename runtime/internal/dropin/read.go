package dropin

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// errUseThePool is the error of a step that cannot be sure to do just what the pool would.
var errUseThePool = errors.New("the pool must answer")

// A knownRead is a known read as one DB runs it.
type knownRead struct {
	conn   *Conn
	query  *repo.Query
	text   string
	params []*model.Column
	index  int // among the DB's

	described atomic.Pointer[description] // nil until its first call
}

func newKnownRead(c *Conn, query *repo.Query, k Known) *knownRead {
	r := &knownRead{conn: c, query: query, text: k.Text, index: len(c.reads)}
	for _, param := range k.Params {
		r.params = append(r.params, model.ColumnOf(param))
	}
	return r
}

// run answers from the cache if it may, and otherwise from the pool.
func (r *knownRead) run(ctx context.Context, args []any, mayCache bool) (pgx.Rows, error) {
	call := r.query.StartRead(ctx, r.conn.session)
	call.MayHoldSecret = r.query.Secret
	var rows pgx.Rows
	err := errUseThePool
	if mayCache && !r.conn.varied && len(optionsIn(args)) == 0 && ctx.Err() == nil {
		rows, err = r.cached(ctx, call, args)
	}
	if errors.Is(err, errUseThePool) {
		return r.direct(ctx, call, args)
	}
	r.end(ctx, call, err)
	if err != nil {
		return failed(err)
	}
	return rows, nil
}

// end reports the call. Only observers get the error in hotrepo's form.
func (r *knownRead) end(ctx context.Context, call *repo.Read, err error) {
	call.End(ctx, "Queries.", r.query.Name, &err)
}

func (r *knownRead) direct(ctx context.Context, call *repo.Read, args []any) (pgx.Rows, error) {
	err := call.AvoidPoolDeadlock(ctx)
	if err != nil {
		r.end(ctx, call, err)
		return failed(err)
	}
	loaded := call.CountDirect(r.query)
	end := func(err error) {
		loaded()
		r.end(ctx, call, err)
	}
	rows, err := r.conn.pool.Query(ctx, r.text, r.withMode(args)...)
	if err != nil {
		end(err)
		return rows, err
	}
	return &watchedRows{Rows: rows, closed: end}, nil
}

func (r *knownRead) cached(ctx context.Context, call *repo.Read, args []any) (pgx.Rows, error) {
	version, usable := call.CheckAssumptions(r.query)
	if !usable || len(args) != len(r.params) {
		return nil, errUseThePool
	}
	d, err := r.description(ctx, call, version)
	if err != nil {
		return nil, err
	}
	values, err := r.encode(ctx, d, args)
	if err != nil {
		return nil, err
	}
	call.Variant = d.variant
	found, err := call.Result(ctx, r.query, values)
	if mayBeOurs(err) {
		return nil, errUseThePool
	}
	if err != nil {
		return nil, err
	}
	if !d.describes(found) {
		r.described.CompareAndSwap(d, nil)
		r.conn.warn(ctx, r.query.Name, "its values came in other types or formats than were expected; register types in the pool's AfterConnect")
		return nil, errUseThePool
	}
	types, err := r.borrow(ctx, d)
	if err != nil {
		return nil, err
	}
	c := &cachedRows{left: found, count: len(found), types: types, home: r.conn.types}
	c.replay = replay{iterator: c, fields: d.fields, typeMap: types.Map, plans: types.fitted[r.index].plans}
	return &c.replay, nil
}

// mayBeOurs reports whether PostgreSQL's objection could be to hotrepo's form of the statement
// or of its arguments. If it is not, the pool will give it again, as the user's code expects it.
func mayBeOurs(err error) bool {
	if err == nil {
		return false
	}
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused {
		return errors.Is(err, repo.ErrColumns)
	}
	return strings.HasPrefix(refusal.Code, "22") || strings.HasPrefix(refusal.Code, "42") || refusal.Code == "0A000"
}

// cachedRows are the rows that the read path gave.
type cachedRows struct {
	replay
	left  []string
	count int
	types *typeMap
	home  *typeMaps
}

// next copies the row, since whoever is given its values may change them.
func (c *cachedRows) next() ([][]byte, bool) {
	if len(c.left) == 0 {
		return nil, false
	}
	row := c.left[0]
	c.left = c.left[1:]
	c.types.row = append(c.types.row[:0], row...)
	copied := c.types.row
	values := c.types.values[:0]
	for _, field := range c.fields {
		var value codec.Field
		value, row, _ = codec.Cut(row)
		if value.Null {
			values = append(values, nil)
			continue
		}
		data, _ := codec.CutRaw(value.Data, field.DataTypeOID, field.Format)
		end := len(copied) - len(row)
		values = append(values, copied[end-len(data):end:end])
	}
	c.types.values = values
	return values, true
}

var oneRow = pgconn.NewCommandTag("SELECT 1")

func (c *cachedRows) finish() (pgconn.CommandTag, error) {
	c.home.giveBack(c.types)
	if c.count == 1 {
		return oneRow, nil
	}
	return pgconn.NewCommandTag("SELECT " + strconv.Itoa(c.count)), nil
}

// watchedRows are the pool's own, whose end is reported.
type watchedRows struct {
	pgx.Rows
	closed func(error)
}

func (w *watchedRows) Next() bool {
	more := w.Rows.Next()
	if !more {
		w.Close()
	}
	return more
}

func (w *watchedRows) Close() {
	w.Rows.Close()
	if w.closed != nil {
		w.closed(w.Err())
		w.closed = nil
	}
}
