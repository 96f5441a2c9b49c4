package statement

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A Query is SQL of the user's, which is sent as it is.
type Query struct {
	mode pgx.QueryExecMode // 0 for the pool's

	plain, traced queryText
	secret        bool
	// Batchable is true if the formats that pgx chooses will do, as a batch cannot ask for others.
	Batchable bool
}

// A queryText is a query's SQL, with or without its trace.
type queryText struct {
	sql     string
	columns []*model.Column
	formats pgx.QueryResultFormats
}

// traceColumn follows the columns of a traced query.
var traceColumn = &model.Column{Name: "trace", Format: codec.Text.Format, Traits: model.Nullable}

// NewQuery returns the query whose SQL selects columns.
func NewQuery(spec *model.QuerySpec, columns []*model.Column) *Query {
	q := &Query{secret: spec.Secret, Batchable: true}
	var formats pgx.QueryResultFormats
	// No cast can be added to the SQL, so the protocol is asked for text instead. Binary
	// is for what is quicker so, or has a text that follows the session's settings.
	for _, c := range columns {
		switch c.Format.Name {
		case codec.Raw.Name: // it is for pgx to scan, so pgx chooses its format, and those of the rest
		case "integer", "float32", "float64", "bytes", "uuid", "timestamptz", "timestamp", "date", "time", "interval":
			formats = append(formats, pgx.BinaryFormatCode)
		case "text", "char", "json", "bool":
			formats = append(formats, pgx.TextFormatCode)
		default:
			formats = append(formats, pgx.TextFormatCode)
			q.Batchable = q.Batchable && c.Nested != nil // nested rows are cast to text
		}
	}
	if q.Batchable && slices.ContainsFunc(columns, func(c *model.Column) bool { return c.Styled(false) }) {
		formats = nil // so that it can share a batch with what pins the styles
	}
	q.plain = queryText{spec.SQL, columns, formats}
	q.traced = queryText{spec.TracedSQL, append(slices.Clip(columns), traceColumn), nil}
	if formats != nil {
		q.traced.formats = append(slices.Clip(formats), pgx.TextFormatCode)
	}
	return q
}

// Unprepare keeps connections that have config from holding q as a prepared statement.
func (q *Query) Unprepare(config *pgx.ConnConfig) {
	if config.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return // no other mode holds one
	}
	if config.DescriptionCacheCapacity == 0 {
		// That leaves only DescribeExec, between whose two trips a pooler may change the server.
		return
	}
	q.mode = pgx.QueryExecModeCacheDescribe
	q.Batchable = false // a batch always has the pool's mode
}

// Mode returns the mode in which q must be sent, or 0 if the pool's will do.
func (q *Query) Mode() pgx.QueryExecMode { return q.mode }

// With returns the statement for the given arguments. It cannot be sent in a batch.
func (q *Query) With(args []model.Value) Statement { return q.alone(q.plain, args) }

// InBatch is With for a batch. q must be Batchable.
func (q *Query) InBatch(args []model.Value) Statement { return q.bind(q.plain, args) }

// WithTrace is With for [model.QuerySpec.TracedSQL]. Pass each of its rows to CutTrace.
func (q *Query) WithTrace(args []model.Value) Statement { return q.alone(q.traced, args) }

// CutTrace returns either a row of the query's own or the trace, whichever a row of Traced is.
func (q *Query) CutTrace(row string) (own, trace string) {
	rest := row
	for range q.plain.columns {
		_, rest, _ = codec.Cut(rest)
	}
	last, _, _ := codec.Cut(rest)
	if last.Null {
		return row[:len(row)-len(rest)], ""
	}
	return "", last.Data
}

// alone is bind for a statement that is in no batch, and so can have options for pgx.
func (q *Query) alone(text queryText, args []model.Value) Statement {
	s := q.bind(text, args)
	if text.formats != nil {
		s.Args = append([]any{text.formats}, s.Args...)
	}
	if q.mode != 0 {
		s.Args = append([]any{q.mode}, s.Args...)
	}
	return s
}

func (q *Query) bind(text queryText, args []model.Value) Statement {
	s := Statement{SQL: text.sql, Columns: text.columns, secret: q.secret}
	for _, v := range args {
		s.value(v)
	}
	return s
}
