package sqlc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/sqlc/app"
	"github.com/hotrepo/hotrepo/test/sqlc/byhand"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// An outcome is all that a caller of Query can see.
type outcome struct {
	Fields []pgconn.FieldDescription
	Raw    [][][]byte
	Values []string
	Tag    string
	Err    string
}

// describeError gives an error's type and text. Only where a statement was prepared alone does pgx add a PrepareError.
func describeError(err error) string {
	unprepared, ok := errors.AsType[*pgconn.PrepareError](err)
	if ok {
		err = unprepared.Unwrap()
	}
	return fmt.Sprintf("%T %v", err, err)
}

func observe(ctx context.Context, conn runtime.DBTX, sql string, args ...any) (o outcome) {
	rows, _ := conn.Query(ctx, sql, args...) // Err has the error
	for rows.Next() {
		raw := slices.Clone(rows.RawValues())
		for i := range raw {
			raw[i] = slices.Clone(raw[i])
		}
		o.Raw = append(o.Raw, raw)
		values, err := rows.Values()
		o.Values = append(o.Values, fmt.Sprintf("%+v %v", values, err))
	}
	o.Err = describeError(rows.Err())
	if rows.Err() == nil {
		o.Fields = append(o.Fields, rows.FieldDescriptions()...)
		o.Tag = rows.CommandTag().String()
	}
	return o
}

// pools are set up in each way that changes what pgx sends or is sent.
var pools = map[string]func(*pgxpool.Config){
	"default":        func(*pgxpool.Config) {},
	"without types":  withoutTypes,
	"cache describe": inMode(pgx.QueryExecModeCacheDescribe),
	"describe exec":  inMode(pgx.QueryExecModeDescribeExec),
	"exec":           inMode(pgx.QueryExecModeExec),
	"simple":         inMode(pgx.QueryExecModeSimpleProtocol),
	"exec in Tokyo": func(c *pgxpool.Config) {
		inMode(pgx.QueryExecModeExec)(c)
		c.ConnConfig.RuntimeParams["TimeZone"] = "Asia/Tokyo"
	},
}

// onEachPool runs test on one database and one cache, so that each pool meets what the others have stored.
func onEachPool(t *testing.T, test func(w *world, name string)) {
	t.Parallel()
	first := newWorld(t)
	for name, configure := range pools {
		t.Run(name, func(t *testing.T) {
			here := *first
			here.TB = t
			w := here.another(configure)
			w.name(ann)
			test(w, name)
		})
	}
}

// same checks that a call gives what it does on the pool, cold and warm.
func same[T any](w *world, what string, cached bool, call func(context.Context, runtime.DBTX) T) {
	w.Helper()
	want := call(w.ctx, w.pool)
	compare := func(ctx context.Context) { equal(w, what, call(ctx, w.conn), want) }
	compare(w.ctx)
	compare(w.ctx)
	if cached && !w.Failed() {
		w.warm(compare)
	}
}

type (
	roman int32
	pair  struct {
		Word   *string
		Number int32
	}
)

// String is what pgx sends for a roman as text, but not in binary.
func (roman) String() string { return "VII" }

var moment = time.Date(2020, 1, 2, 23, 4, 5, 678901999, time.FixedZone("", -3*3600))

// echoes has, for each type, values that must be cached, and others that need only be right.
var echoes = []struct {
	sql          string
	usual, other []any
}{
	{byhand.EchoInt2, []any{int16(-32768), 7, nil}, []any{70000, "x", " 7", "+7", "0x10", roman(7), 1.5}},
	{byhand.EchoInt4, []any{int32(7), pgtype.Int4{}, "7", new(8)}, []any{"1_000", true}},
	{byhand.EchoInt8, []any{int64(math.MinInt64), int64(math.MaxInt64)}, []any{uint64(math.MaxUint64)}},
	{byhand.EchoFloat4, []any{float32(0.1), float32(math.Inf(1))}, []any{0.1, "1.00000005960464477539062500001", 1e300}},
	{byhand.EchoFloat8, []any{0.1, 0.0, math.Copysign(0, -1), math.SmallestNonzeroFloat64}, []any{math.Float64frombits(0x7ff8 << 48), "1e999", "0x1p2"}},
	{byhand.EchoNumeric, []any{pgtype.Numeric{Int: big.NewInt(150), Exp: -2, Valid: true}, pgtype.Numeric{Int: big.NewInt(15), Exp: -1, Valid: true}, decimal.New(15, 3), 7},
		[]any{pgtype.Numeric{Int: new(big.Int), Exp: -2, Valid: true}, pgtype.Numeric{Int: big.NewInt(10000), Exp: -8, Valid: true}, pgtype.Numeric{NaN: true, Valid: true}, "1.0e1", "0.00", "-0"}},
	{byhand.EchoBool, []any{true, false}, []any{"yes", "tr", "maybe"}},
	{byhand.EchoText, []any{"", "é 'x' \\", "NULL", nil, pgtype.Text{String: "a", Valid: true}}, []any{"\x00\xff", "a\x00", "\xff", []byte("a"), 7}},
	{byhand.EchoVarchar, []any{"a ", "a"}, nil},
	{byhand.EchoChar, []any{"a", "a  ", "too long"}, nil},
	{byhand.EchoBytea, []any{[]byte{0, 255}, []byte{}, []byte(nil)}, []any{"abc", `\x00`, `\\`}},
	{byhand.EchoUUID, []any{annsHandle, pgtype.UUID{Bytes: annsHandle, Valid: true}, annsHandle.String()}, []any{"00000000x0000x0000x0000x00000000000a", "{" + annsHandle.String() + "}"}},
	{byhand.EchoJSON, []any{`{"a":  1}`, `{"a": 1}`, "null"}, []any{"{", []byte(`[1]`), map[string]int{"a": 1}}},
	{byhand.EchoJSONB, []any{`{"b": 1.0, "a": 2}`}, []any{`"\u0000"`, []byte(nil)}},
	{byhand.EchoDate, []any{pgtype.Date{Time: moment, Valid: true}}, []any{moment, pgtype.Date{InfinityModifier: pgtype.Infinity, Valid: true}, "epoch", "2020-02-31", "01/02/03", time.Date(-5, 1, 1, 0, 0, 0, 0, time.UTC)}},
	{byhand.EchoTime, []any{pgtype.Time{Microseconds: 1, Valid: true}}, []any{moment, "allballs", "24:00:00", "01:02:03.9999999"}},
	{byhand.EchoTimestamp, []any{pgtype.Timestamp{Time: moment, Valid: true}}, []any{moment, "2020-01-02 03:04:05.9999999", "2020-01-02 03:04:05+09"}},
	{byhand.EchoTimestamptz, []any{moment, pgtype.Timestamptz{Time: moment, Valid: true}}, []any{time.Time{}, "2020-01-02 03:04:05", "2020-01-02 03:04:05.9999999+00", pgtype.Timestamptz{InfinityModifier: pgtype.NegativeInfinity, Valid: true}}},
	{byhand.EchoInterval, []any{pgtype.Interval{Months: -1, Days: 2, Microseconds: -3, Valid: true}, time.Hour}, []any{"1 week", "1.5 days", "P1D"}},
	{byhand.EchoInet, []any{netip.MustParseAddr("10.0.0.1"), netip.MustParsePrefix("10.0.0.1/8")}, []any{netip.MustParseAddr("::ffff:1.2.3.4"), net.ParseIP("1.2.3.4"), "10.1"}},
	{byhand.EchoCidr, []any{netip.MustParsePrefix("10.0.0.0/8")}, []any{netip.MustParsePrefix("10.0.0.1/8"), "10.1", "10.0.0.0"}},
	{byhand.EchoMacaddr, []any{"08:00:2b:01:02:03"}, []any{net.HardwareAddr{8, 0, 43, 1, 2, 3}}},
	{byhand.EchoBits, []any{pgtype.Bits{Bytes: []byte{0xa0}, Len: 3, Valid: true}}, []any{pgtype.Bits{Bytes: []byte{0xff}, Len: 3, Valid: true}}},
	{byhand.EchoPoint, []any{pgtype.Point{P: pgtype.Vec2{X: 0.1, Y: -2}, Valid: true}}, nil},
	{byhand.EchoRange, []any{"[1,5]"}, []any{pgtype.Range[int32]{Lower: 1, LowerType: pgtype.Inclusive, UpperType: pgtype.Unbounded, Valid: true}}},
	{byhand.EchoMood, []any{app.MoodCalmthencross, app.NullMood{}}, []any{"sad"}},
	{byhand.EchoQuantity, []any{7}, []any{-1, "07"}},
	{byhand.EchoPair, []any{`(a,1)`}, []any{pair{new(`a "b" \`), 1}, pair{nil, 2}, pair{new(""), 2}, "(a"}},
	{byhand.EchoPairs, nil, []any{[]pair{{new("a,b"), 1}, {}}, []*pair{nil}}},
	{byhand.EchoInts, []any{[]int32{1, -2}, []int64{}, []int32(nil)}, []any{[][]int32{{1, 2}, {3, 4}}, []*int32{nil}, "{1, 2}", "[0:1]={1,2}", []roman{7}}},
	{byhand.EchoTexts, []any{[]string{"", "NULL", `a"\`, " b ", "{c,d}"}, []string{"a,b"}, []string{"a", "b"}}, []any{[]*string{nil}, "{a, b }", "{null}", `{a\,b}`, []string{"\x00"}}},
	{byhand.EchoUUIDs, nil, []any{[]uuid.UUID{annsHandle}}},
	{byhand.EchoMoments, []any{[]time.Time{moment}}, []any{`{"2020-01-02 03:04:05"}`}},
	{byhand.EchoMoods, nil, []any{[]app.Mood{app.MoodCalmthencross}, "{calm}"}},
	{byhand.EchoBoxes, nil, []any{[]pgtype.Box{{Valid: true}, {Valid: true}}, "{(1,1),(0,0);(2,2),(0,0)}"}},
}

func TestArgumentsOfEveryType(t *testing.T) {
	onEachPool(t, func(w *world, _ string) {
		for _, echo := range echoes {
			for i, arg := range slices.Concat(echo.usual, echo.other) {
				same(w, fmt.Sprintf("%s with %T %[2]v", echo.sql, arg), i < len(echo.usual), func(ctx context.Context, conn runtime.DBTX) outcome {
					return observe(ctx, conn, echo.sql, arg)
				})
			}
		}
	})
}

func TestRegisteredArgumentsAreCached(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for sql, arg := range map[string]any{
		byhand.EchoPair: pair{new(`a "b" \`), 1}, byhand.EchoPairs: []pair{{new("a,b"), 1}, {}},
		byhand.EchoUUIDs: []uuid.UUID{annsHandle}, byhand.EchoMoods: []app.Mood{app.MoodCalmthencross},
		byhand.EchoRange: pgtype.Range[int32]{Lower: 1, LowerType: pgtype.Inclusive, UpperType: pgtype.Unbounded, Valid: true},
	} {
		same(w, sql, true, func(ctx context.Context, conn runtime.DBTX) outcome { return observe(ctx, conn, sql, arg) })
	}
}

// A recorder is a DBTX that shows all of each result that sqlc's code asks Query for.
type recorder struct {
	runtime.DBTX
	seen *outcome
}

func (r recorder) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	*r.seen = observe(ctx, r.DBTX, sql, args...)
	return r.DBTX.Query(ctx, sql, args...)
}

func TestResultsOfEveryType(t *testing.T) {
	onEachPool(t, func(w *world, name string) {
		same(w, "Samples", true, func(ctx context.Context, conn runtime.DBTX) (seen outcome) {
			_, _ = app.New(recorder{conn, &seen}).Samples(ctx) // GetSample shows what is scanned
			return seen
		})
		for id := range int32(6) {
			same(w, fmt.Sprint("GetSample ", id), true, func(ctx context.Context, conn runtime.DBTX) []any {
				sample, err := app.New(conn).GetSample(ctx, id)
				if name == "default" && 1 <= id && id <= 3 {
					w.check(err)
				}
				return []any{sample, describeError(err)}
			})
		}
	})
}

func TestWaysToScan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	scanOne := func(dest ...any) func(context.Context, runtime.DBTX) []any {
		return func(ctx context.Context, conn runtime.DBTX) []any {
			return []any{describeError(conn.QueryRow(ctx, byhand.EchoInt4, 7).Scan(dest...)), fmt.Sprint(len(dest))}
		}
	}
	for what, call := range map[string]func(context.Context, runtime.DBTX) []any{
		"too few": scanOne(), "too many": scanOne(new(int), new(int)), "nil": scanOne(nil), "no pointer": scanOne(7),
		"wrong type": scanOne(new(time.Time)), "driver bytes": scanOne(new(pgtype.DriverBytes)),
		"by name": func(ctx context.Context, conn runtime.DBTX) []any {
			return []any{must(pgx.CollectRows(must(conn.Query(ctx, byhand.Star)), pgx.RowToStructByName[app.Book]))}
		},
		"to a map": func(ctx context.Context, conn runtime.DBTX) []any {
			return []any{must(pgx.CollectOneRow(must(conn.Query(ctx, byhand.Star)), pgx.RowToMap))}
		},
		"closed early": func(ctx context.Context, conn runtime.DBTX) []any {
			rows := must(conn.Query(ctx, byhand.Star))
			rows.Close()
			rows.Close()
			_, err := rows.Values()
			return []any{rows.Next(), rows.CommandTag().String(), describeError(err), describeError(rows.Scan())}
		},
		"spoiled by the caller": func(ctx context.Context, conn runtime.DBTX) []any {
			rows := must(conn.Query(ctx, byhand.EchoText, "abc"))
			defer rows.Close()
			rows.Next()
			raw := string(rows.RawValues()[0])
			clear(rows.RawValues()[0])
			return []any{raw}
		},
		"named": func(ctx context.Context, conn runtime.DBTX) []any {
			return []any{observe(ctx, conn, byhand.Named, pgx.NamedArgs{"other": "x", "id": ann}), observe(ctx, conn, byhand.Named, pgx.StrictNamedArgs{"other": "x", "id": bob})}
		},
	} {
		same(w, what, true, call)
	}
	for _, args := range [][]any{
		{}, {1, 2}, {pgx.QueryResultFormats{0}, 7}, {pgx.QueryResultFormatsByOID{}, 7}, {pgx.QueryExecModeExec, 7}, {pgx.StrictNamedArgs{"x": 1}},
	} {
		same(w, fmt.Sprint(args), false, func(ctx context.Context, conn runtime.DBTX) outcome {
			return observe(ctx, conn, byhand.EchoInt4, args...)
		})
	}
}

func TestArgumentsThatEncodeAlikeShareAnEntry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for sql, alike := range map[string][]any{
		byhand.EchoInt8:        {int64(7), int8(7), new(7), "7", pgtype.Int8{Int64: 7, Valid: true}},
		byhand.EchoUUID:        {annsHandle, annsHandle.String(), [16]byte(annsHandle), pgtype.UUID{Bytes: annsHandle, Valid: true}},
		byhand.EchoTimestamptz: {moment, moment.UTC(), pgtype.Timestamptz{Time: moment, Valid: true}},
		byhand.EchoInts:        {[]int32{1, 2}, []int{1, 2}, "{1,2}"},
	} {
		for _, arg := range alike[1:] {
			w.costs(0, func(ctx context.Context) { observe(ctx, w.conn, sql, alike[0]) }, func(ctx context.Context) { observe(ctx, w.conn, sql, arg) })
		}
	}
}

// TestRandomCalls has one program write while it and another read.
func TestRandomCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	other := w.another(withoutTypes)
	dice := rand.New(rand.NewPCG(23, 1))
	id := func() int64 { return 1 + dice.Int64N(3) }
	word := func() string { return string(rune('a' + dice.IntN(3))) }
	writes := []func(*app.Queries){
		func(q *app.Queries) { _, _ = q.Rename(w.ctx, app.RenameParams{ID: id(), Name: word()}) },
		func(q *app.Queries) {
			_, _ = q.SetMood(w.ctx, app.SetMoodParams{ID: id(), Mood: []app.Mood{app.MoodCalm, app.MoodCross}[dice.IntN(2)]})
		},
		func(q *app.Queries) { _, _ = q.AddBook(w.ctx, app.AddBookParams{AuthorID: id(), Title: word()}) },
		func(q *app.Queries) {
			_, _ = q.CopyBooks(w.ctx, []app.CopyBooksParams{{AuthorID: id(), Title: word()}})
		},
		func(q *app.Queries) {
			q.Reprice(w.ctx, []app.RepriceParams{{Title: word(), Price: decimal.New(id(), 0)}}).Exec(nil)
		},
		func(q *app.Queries) { _ = q.RemoveBooks(w.ctx) },
	}
	readAll := func(ctx context.Context, q *app.Queries) (all []string) {
		add := func(v any, err error) { all = append(all, fmt.Sprint(v, err)) }
		for n, word := range []string{"a", "b", "c"} {
			add(q.GetName(ctx, int64(n)))
			add(q.BooksOf(ctx, int64(n)))
			add(q.GetBook(ctx, word))
			add(q.AuthorsByIDs(ctx, []int64{int64(n), 3}))
			add(q.SearchAuthors(ctx, app.SearchAuthorsParams{Name: pgtype.Text{String: word, Valid: n > 0}, Tags: []string{}, PageSize: 5}))
		}
		add(q.AuthorsByMood(ctx, app.MoodCalm))
		return all
	}
	attempt := func() error {
		var queries int
		const rounds = 60
		for round := range rounds {
			write := writes[dice.IntN(len(writes))]
			if dice.IntN(3) > 0 {
				write(w.q)
			} else {
				_ = pgx.BeginFunc(w.ctx, w.conn, func(tx pgx.Tx) error { // a write may be refused
					write(w.q.WithTx(tx))
					return nil
				})
			}
			want := readAll(w.ctx, app.New(w.pool))
			for _, reader := range []*world{other, w} {
				queries += querytest.Count(w.ctx, func(ctx context.Context) { equal(w, fmt.Sprint("round ", round), readAll(ctx, reader.q), want) })
				if round == 0 {
					reader.warm(func(ctx context.Context) { readAll(ctx, reader.q) })
				}
			}
		}
		if reads := rounds * 2 * 16; queries > reads*3/4 {
			return fmt.Errorf("%d reads cost %d queries, so the cache was hardly tested", reads, queries)
		}
		return nil
	}
	lapse.WhileTrusted(t, attempt, w.db, other.db)
}
