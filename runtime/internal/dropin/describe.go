package dropin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A description is what this database says of a known read. The lock cannot say it, since the
// OIDs of tables and of the user's types differ between databases.
type description struct {
	version   string // of the catalog
	statement *pgconn.StatementDescription
	fields    []pgconn.FieldDescription // in the formats that the pool asks for
	// variant is a part of the names of its results, so that pools which would be sent other bytes share none.
	variant  string
	uncached bool
}

// description returns r's description under a version of the catalog. It asks PostgreSQL once for each.
func (r *knownRead) description(ctx context.Context, call *repo.Read, version string) (*description, error) {
	d := r.described.Load()
	if d == nil || d.version != version {
		altered := d != nil && slices.ContainsFunc(d.types(), func(oid uint32) bool { return oid >= firstUserOID })
		if altered && r.described.CompareAndSwap(d, nil) {
			r.conn.types.outdate()
		}
		var err error
		d, err = r.describe(ctx, call, version)
		if err != nil {
			return nil, err
		}
		r.described.Store(d)
	}
	if d.uncached {
		return nil, errUseThePool
	}
	return d, nil
}

func (r *knownRead) describe(ctx context.Context, call *repo.Read, version string) (*description, error) {
	err := call.AvoidPoolDeadlock(ctx)
	if err != nil {
		return nil, err
	}
	d := &description{version: version}
	var registered []uint32 // the types that the pool's connection knows
	var encoding string
	err = r.conn.withConn(ctx, func(conn *pgx.Conn) (err error) {
		d.statement, err = conn.PgConn().Prepare(ctx, "", r.text, nil)
		if err == nil {
			registered = slices.DeleteFunc(d.types(), func(oid uint32) bool { return !knows(conn.TypeMap(), oid) })
			encoding = conn.PgConn().ParameterStatus("client_encoding")
		}
		return err
	})
	if mayBeOurs(err) {
		return nil, errUseThePool
	}
	if err != nil {
		return nil, err
	}
	types, err := r.takeTypes(ctx, d)
	if err != nil {
		return nil, err
	}
	defer r.conn.types.giveBack(types)

	d.fields = r.inFormats(d, types.Map)
	identity := encoding
	for _, f := range d.fields {
		identity += fmt.Sprint(" ", f.DataTypeOID, " ", f.Format)
	}
	d.variant = model.Hash(identity)[:16]
	reason := r.objection(d, types.Map, registered)
	if reason != "" {
		d.uncached = true
		r.conn.warn(ctx, r.query.Name, reason)
	}
	return d, nil
}

// objection returns why the cache might not give what the pool would, or "".
func (r *knownRead) objection(d *description, m *pgtype.Map, registered []uint32) string {
	if len(d.fields) != len(r.query.ResultFields) || len(d.statement.ParamOIDs) != len(r.params) {
		return "it has other columns than hotrepo.lock says; run `hotrepo generate --db URL`"
	}
	if slices.ContainsFunc(registered, func(oid uint32) bool { return !knows(m, oid) }) {
		return "it has a type that was not registered by the pool's AfterConnect"
	}
	for i, f := range d.fields {
		if f.Format == pgx.TextFormatCode && !r.query.Localized && isStyled(r.query.ResultFields[i]) {
			return "the pool gets " + f.Name + " as text, which follows the session's time zone or formats"
		}
	}
	return ""
}

// isStyled reports whether a result's text follows settings, though its binary form does not.
func isStyled(r model.ResultField) bool {
	switch strings.TrimSuffix(model.ColumnOf(r.Column).Cast, "[]") {
	case "real", "double precision", "bytea", "timestamptz", "timestamp", "date", "interval":
		return true
	}
	return false
}

// ForTextOnly returns spec as it must be on a pool that gets every value as text.
func ForTextOnly(spec *model.QuerySpec) *model.QuerySpec {
	localized := *spec
	localized.Localized = spec.Localized || spec.Cached && slices.ContainsFunc(spec.ResultFields, isStyled)
	return &localized
}

func knows(m *pgtype.Map, oid uint32) bool {
	_, known := m.TypeForOID(oid)
	return known
}

// types returns those of the parameters and the results, in a new slice.
func (d *description) types() []uint32 {
	oids := slices.Clone(d.statement.ParamOIDs)
	for _, f := range d.statement.Fields {
		oids = append(oids, f.DataTypeOID)
	}
	return oids
}

// inFormats returns d's fields as a connection with m would get them.
func (r *knownRead) inFormats(d *description, m *pgtype.Map) []pgconn.FieldDescription {
	fields := slices.Clone(d.statement.Fields)
	if r.conn.session.DB.TextOnly {
		return fields
	}
	for i := range fields {
		fields[i].Format = m.FormatCodeForOID(fields[i].DataTypeOID)
	}
	return fields
}

// describes reports whether PostgreSQL sent each value of rows in the type and the format of its field.
func (d *description) describes(rows []string) bool {
	for _, row := range rows {
		for i := range d.fields {
			value, rest, ok := codec.Cut(row)
			if ok && !value.Null {
				_, ok = codec.CutRaw(value.Data, d.fields[i].DataTypeOID, d.fields[i].Format)
			}
			if !ok {
				return false
			}
			row = rest
		}
	}
	return true
}

// takeTypes returns a map that was made while all of d's types existed.
func (r *knownRead) takeTypes(ctx context.Context, d *description) (*typeMap, error) {
	types, err := r.conn.types.takeCovering(ctx, d.types())
	if err == nil {
		return types, nil
	}
	if errors.Is(err, errTypeGone) {
		r.described.CompareAndSwap(d, nil)
	} else if ctx.Err() == nil {
		r.conn.warn(ctx, r.query.Name, "the pool's types cannot be had yet: "+err.Error())
	}
	return nil, errUseThePool
}

// borrow returns a map that encodes and scans d's values as the pool's connections do.
func (r *knownRead) borrow(ctx context.Context, d *description) (*typeMap, error) {
	types, err := r.conn.types.take(ctx)
	if err == nil && r.index < len(types.fitted) && types.fitted[r.index].description == d {
		return types, nil
	}
	if err != nil {
		return nil, errUseThePool
	}
	if !types.covers(d.types()) {
		r.conn.types.discard()
		types, err = r.takeTypes(ctx, d)
		if err != nil {
			return nil, err
		}
	}
	if !slices.Equal(d.fields, r.inFormats(d, types.Map)) { // AfterConnect no longer does what it did
		r.conn.types.discard()
		r.described.CompareAndSwap(d, nil)
		return nil, errUseThePool
	}
	if types.fitted == nil {
		types.fitted = make([]fitting, len(r.conn.reads))
	}
	types.fitted[r.index] = fitting{d, make([]scanPlan, len(d.fields))}
	return types, nil
}

func (c *Conn) withConn(ctx context.Context, f func(*pgx.Conn) error) error {
	conn, err := c.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	return f(conn.Conn())
}
