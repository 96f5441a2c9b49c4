package repo

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

var queryKind = entryKind{needsPlan: true, countsCalls: true, same: sameRows}

// A querySource is the [entrySource] of one entry: what a query gives for some arguments.
type querySource struct {
	*Query
	args           []model.Value
	version        string // a digest of the definitions that the query assumes
	settingsDigest string // a digest of the time zone and the formats, if the result follows them
}

func (querySource) kind() *entryKind { return &queryKind }

// name returns the entry's name. variant sets apart results of the same arguments whose rows are written differently.
func (q querySource) name(variant string) string {
	name := append(make([]byte, 0, 128), q.prefix...)
	name = append(name, q.version...)
	name = append(name, q.settingsDigest...)
	name = append(name, variant...)
	name = append(name, ' ')
	start := len(name)
	for _, v := range q.args {
		name = v.Append(name)
	}
	if q.Secret {
		// The arguments are hashed with a secret, or whoever reads Redis could try guesses against the hash.
		hashSecret := q.home.db.Catalog.Opened.Key
		hashedArgs := model.Hash(hashSecret + string(name[start:]))
		return string(name[:start]) + hashedArgs
	}
	return string(name)
}

func (q querySource) place(t *Table, name string) cache.Place {
	return t.db.Backend.Keys.PlaceOfResult(name, q.seeds.ArgumentSeeds(q.args), q.seeds.TracedTables(q.args))
}

// fetch runs s, which is the query's SQL in one of its forms. It fails unless the query is
// then still known to keep tenants apart.
func (q querySource) fetch(ctx context.Context, run runner, s statement.Statement) ([]Record, error) {
	records, err := run(ctx, s)
	if err != nil {
		return nil, q.assumptions.Failure(ctx, err)
	}
	return records, q.assumptions.ConfirmTenants(ctx)
}

func (q querySource) load(ctx context.Context, _ *Read, run runner, _ []string) ([]cache.LoadedValue, error) {
	traced := q.Expires || q.seeds.IsTraced(q.args) // the moment of expiry comes in the trace too
	var s statement.Statement
	if traced {
		s = q.Statement.WithTrace(q.args)
	} else {
		s = q.Statement.With(q.args)
	}
	if q.Localized { // its result follows the connection's time zone or formats
		s.Check = func(ctx context.Context, conn *pgx.Conn) error {
			return q.sessions.Confirm(ctx, conn, q.settingsDigest)
		}
	}
	records, err := q.fetch(ctx, run, s)
	if traced && refused(err) {
		return nil, errUntraceable
	}
	if err != nil {
		return nil, err
	}

	var lateSeeds []reach.Cell
	var trace string
	if traced {
		records, trace = q.cutTrace(records)
		lateSeeds, err = q.tracedSeeds(trace)
		if err != nil {
			return nil, err
		}
	}
	rows, err := q.Rows(records)
	if err != nil {
		return nil, err
	}
	value := q.encode(rows)
	if q.Expires {
		value, err = withExpiry(value, trace)
	}
	return []cache.LoadedValue{{Value: value, LateSeeds: lateSeeds}}, err
}

// errUntraceable is the error for a query whose traced SQL has failed, where its own might not.
// The role may be allowed to read a view, for example, and not the table behind it.
var errUntraceable = errors.New("the query could not be traced")

var untraceable = unavailable("PostgreSQL refused the statement that traces it")

// refused reports whether err is PostgreSQL's objection to a statement, and not its cancellation.
func refused(err error) bool {
	_, fromPostgres := errors.AsType[*pgconn.PgError](err)
	return fromPostgres && !hasCode(err, codeQueryCanceled, codeLockNotAvailable)
}

// cutTrace splits the records of the traced SQL into the query's own and its trace, which is "" if they are not as expected.
func (q querySource) cutTrace(records []Record) (own []Record, trace string) {
	own = make([]Record, 0, len(records))
	for _, r := range records {
		if len(r.Extras) > 0 {
			return nil, ""
		}
		row, found := q.Statement.CutTrace(r.Row)
		if found == "" {
			own = append(own, Record{Row: row})
		} else {
			trace = found
		}
	}
	return own, trace
}

// tracedSeeds returns the late seeds for a trace, as PostgreSQL wrote it.
func (q querySource) tracedSeeds(text string) ([]reach.Cell, error) {
	trace, err := q.seeds.ParseTrace(text)
	if err != nil {
		return nil, errUntraceable
	}
	seeds, widened := q.seeds.TracedSeeds(q.args, trace)
	if widened { // the trace had too many values, so the result depends on more rows than it read
		q.state.widened.Add(1)
	}
	return seeds, nil
}

// CheckAssumptions keeps c from the cache unless q's assumptions stand. It returns a digest of
// the definitions that q assumes, and whether c may still use the cache.
func (c *Read) CheckAssumptions(q *Query) (version string, useCache bool) {
	version, stands := q.assumptions.Version()
	if !stands {
		c.skipCache(assumptionsChanged)
	}
	return version, c.useCache
}

// Result returns the rows that q gives for args. c is from [Query.StartRead].
func (c *Read) Result(ctx context.Context, q *Query, args []model.Value) ([]string, error) {
	version, _ := c.CheckAssumptions(q)
	from := querySource{Query: q, args: args, version: version}
	if q.Localized { // its result follows the connection's time zone or formats
		from.settingsDigest = q.sessions.SettingsDigest()
	}
	r := reader{c, from, q.state}
	defer c.countCall(q.state)

	var name string
	if c.useCache {
		name = from.name(c.Variant)
		r.skipUnlessPaying(name)
		defer r.settleCredit()
	}
	if c.useCache { // skipUnlessPaying may have cleared it
		rows, ok, err := r.cachedRows(ctx, q, name)
		switch {
		case errors.Is(err, errUntraceable):
			c.miss = untraceable
		case errors.Is(err, fleet.ErrOtherSession): // the connection had other settings, which the next call will expect
		case ok || err != nil:
			return rows, err
		}
	}
	records, err := from.fetch(ctx, r.uncachedRunner(), q.Statement.With(args))
	if err != nil {
		return nil, err
	}
	return q.Rows(records)
}

var assumptionsChanged = unavailable("the database is not known to be as hotrepo.lock says")

// cachedRows returns the rows of q's result called name, or false if the cache cannot give them.
func (r reader) cachedRows(ctx context.Context, q *Query, name string) (rows []string, ok bool, err error) {
	fields := make([]memberField, len(q.storedByKey))
	for i, f := range q.storedByKey {
		call := f.table.StartRead(ctx, r.Session)
		defer r.absorb(&call.Call)
		fields[i] = memberField{call.readerOf(rowSource{}), f.checked}
	}
	found, err := r.assemble(ctx, []string{name}, fields, q.parse)
	if err != nil {
		return nil, false, err
	}
	result := found[0]
	assembled := result.parsedValue != nil
	if !assembled || !r.ownsMembers(result, fields) {
		return nil, false, nil
	}
	return q.withMembers(result), true, nil
}

// ownsMembers reports whether the members of a are all the tenant's. A row may have been read
// later than the result, by when its key was another tenant's.
func (r reader) ownsMembers(a assembly, fields []memberField) bool {
	if r.Tenant == nil {
		return true
	}
	rows := a.memberRows
	for i, field := range fields {
		for _, row := range rows[:len(a.members[i])] {
			if !r.Owns(field.rows.t.Model(), row) {
				return false
			}
		}
		rows = rows[len(a.members[i]):]
	}
	return true
}
