package repotest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/runtime"
)

// dice make samples and queries. The values are few, so that they tie and match
// filters, and awkward.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](d dice, values ...T) T { return values[d.IntN(len(values))] }

func orNull[T any](d dice, values ...T) *T {
	if d.IntN(4) == 0 {
		return nil
	}
	return new(pick(d, values...))
}

var (
	dec    = decimal.RequireFromString
	prefix = netip.MustParsePrefix

	// In UTC it is the day before.
	eastern = time.Date(2024, 3, 1, 1, 0, 0, 0, time.FixedZone("", 13*3600))
	times   = []time.Time{noon, eastern, noon.Add(1500), {}, time.Date(-40, 3, 15, 0, 0, 0, 0, time.UTC), time.Date(12345, 1, 1, 0, 0, 0, 0, time.UTC)}
	texts   = []string{"", "a", "ab", "A", "NULL", `'"\{,} %_`, "é🙂\n"}
	codes   = []string{"", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", strings.Repeat("long", 20)}
)

func interval(months, days int32, micros int64) pgtype.Interval {
	return pgtype.Interval{Months: months, Days: days, Microseconds: micros, Valid: true}
}

func clock(micros int64) pgtype.Time { return pgtype.Time{Microseconds: micros, Valid: true} }

// add leaves out the code, which is unique.
func (d dice) add() SampleAdd {
	documents := []json.RawMessage{nil, []byte(`null`), []byte(`{"b": 1.0,  "a": "é"}`), []byte(`[]`)}
	return SampleAdd{
		Shelf:   pick[int16](d, 0, 1, math.MinInt16),
		Int:     orNull[int32](d, 0, 1, 2, math.MinInt32),
		Big:     orNull[int64](d, 0, math.MinInt64, math.MaxInt64),
		Real:    orNull(d, 0, 0.1, math.MaxFloat32, math.SmallestNonzeroFloat32, float32(math.Inf(-1))),
		Double:  orNull(d, 0, math.Copysign(0, -1), 0.1, 1.0/3, math.SmallestNonzeroFloat64, math.Inf(1)),
		Flag:    orNull(d, false, true),
		Words:   orNull(d, texts...),
		Short:   orNull(d, texts...),
		Padded:  orNull(d, "", "a", "a ", "abcd", "é"),
		Folded:  orNull(d, texts...),
		Instant: orNull(d, times...),
		Wall:    orNull(d, times...),
		Day:     orNull(d, times...),
		Amount:  orNull(d, dec("0"), dec("0.00"), dec("1.5"), dec("1.50"), dec("1e3"), dec("-123456789012345678901234567890.000000001")),
		Price:   orNull(d, dec("0"), dec("1.005"), dec("-99999999.99")),
		UUID:    orNull(d, uuid.Nil, uuid.Max, uuid.UUID{1}),
		Bytes:   pick(d, nil, []byte{}, []byte{0}, []byte("\\x\xff'")),
		JSON:    pick(d, documents...),
		Jsonb:   pick(d, documents...),
		Mood:    orNull(d, MoodSad, MoodGlad, MoodSoSo),
		Host:    orNull(d, prefix("192.0.2.1/32"), prefix("192.0.2.1/24"), prefix("2001:db8::1/128"), prefix("::ffff:192.0.2.1/128")),
		Net:     orNull(d, prefix("0.0.0.0/0"), prefix("192.0.2.0/24"), prefix("2001:db8::/32")),
		Span:    orNull(d, interval(0, 0, 0), interval(1, 0, 0), interval(0, 30, 0), interval(-14, 3, -1), interval(0, -1, 1e12)),
		Clock:   orNull(d, clock(0), clock(1), clock(24*3600e6)),
		Range:   orNull(d, "empty", "[1,2]", "(,5)"),
		Ints:    pick(d, nil, []int32{}, []int32{1}, []int32{2, 1, math.MinInt32}),
		Texts:   pick(d, nil, []string{}, []string{""}, texts),
		Moods:   pick(d, nil, []Mood{}, []Mood{MoodSoSo, MoodSad}),
	}
}

func seldom[T any](d dice, value T) (o runtime.Opt[T]) {
	if d.IntN(8) == 0 {
		return some(value)
	}
	return o
}

func (d dice) edit() SampleEdit {
	a := d.add()
	return SampleEdit{
		seldom(d, a.Shelf), seldom(d, orNull(d, codes...)), seldom(d, a.Int), seldom(d, a.Big), seldom(d, a.Real), seldom(d, a.Double),
		seldom(d, a.Flag), seldom(d, a.Words), seldom(d, a.Short), seldom(d, a.Padded), seldom(d, a.Folded), seldom(d, a.Instant),
		seldom(d, a.Wall), seldom(d, a.Day), seldom(d, a.Amount), seldom(d, a.Price), seldom(d, a.UUID), seldom(d, a.Bytes),
		seldom(d, a.JSON), seldom(d, a.Jsonb), seldom(d, a.Mood), seldom(d, a.Host), seldom(d, a.Net), seldom(d, a.Span),
		seldom(d, a.Clock), seldom(d, a.Range), seldom(d, a.Ints), seldom(d, a.Texts), seldom(d, a.Moods),
	}
}

var sorts = []SampleOrderBy{
	"int", "real", "double", "flag", "words", "padded", "folded", "instant", "wall", "day", "amount", "uuid", "bytes", "mood", "host", "span", "clock",
}

func (d dice) order() (order []SampleOrderBy) {
	for range d.IntN(3) {
		order = append(order, pick[SampleOrderBy](d, "", "-")+pick(d, sorts...))
	}
	return order
}

// orderSQL is for a table called t.
func orderSQL(order []SampleOrderBy) (sql string) {
	for _, o := range order {
		if name, desc := strings.CutPrefix(string(o), "-"); desc {
			sql += "t." + name + " DESC, "
		} else {
			sql += "t." + name + ", "
		}
	}
	return sql + "t.id"
}

// A condition is one filter, in Go and in SQL.
type condition struct {
	where SampleWhere
	sql   string
}

var conditions = []condition{
	{SampleWhere{}, `true`},
	{SampleWhere{Shelf: some[int16](0)}, `shelf = 0`},
	{SampleWhere{Shelf: some[int16](math.MinInt16), IntNe: some[int32](1)}, `shelf = -32768 AND t.int <> 1`},
	{SampleWhere{Shelf: some[int16](1), Day: some(noon)}, `shelf = 1 AND day = '2024-02-29'`},
	{SampleWhere{IntIn: some([]int32{0, 2})}, `t.int IN (0, 2)`},
	{SampleWhere{IntIsNull: some(true)}, `t.int IS NULL`},
	{SampleWhere{Real: some[float32](0.1)}, `t.real = 0.1::real`},
	{SampleWhere{RealLt: some[float32](0.1), DoubleGte: some(0.0)}, `t.real < 0.1::real AND double >= 0`},
	{SampleWhere{Flag: some(false), WordsPrefix: some("a")}, `NOT flag AND starts_with(words, 'a')`},
	{SampleWhere{WordsIn: some(texts[4:6])}, `words IN ('NULL', '''"\{,} %_')`},
	{SampleWhere{WordsContains: some("_")}, `strpos(words, '_') > 0`},
	{SampleWhere{Padded: some("a  ")}, `padded = 'a'`},
	{SampleWhere{PaddedIn: some([]string{"", "abcd"})}, `padded IN ('', 'abcd')`},
	{SampleWhere{Folded: some("A")}, `folded = 'a'`},
	{SampleWhere{FoldedIn: some([]string{"AB", "null"})}, `folded IN ('ab', 'NULL')`},
	{SampleWhere{FoldedPrefix: some("A")}, `starts_with(lower(folded::text), 'a')`},
	{SampleWhere{Instant: some(eastern)}, `instant = '2024-02-29 12:00Z'`},
	{SampleWhere{InstantLt: some(noon)}, `instant < '2024-02-29 12:00Z'`},
	{SampleWhere{WallGt: some(eastern)}, `wall > '2024-02-29 12:00'`},
	{SampleWhere{Day: some(eastern)}, `day = '2024-03-01'`},
	{SampleWhere{Day: some(times[4])}, `day = '0041-03-15 BC'`},
	{SampleWhere{Amount: some(dec("1.500"))}, `amount = 1.5`},
	{SampleWhere{Amount: some(dec("0.0"))}, `amount = 0`},
	{SampleWhere{Amount: some(dec("1000"))}, `amount = 1000`},
	{SampleWhere{AmountLte: some(dec("1.5"))}, `amount <= 1.5`},
	{SampleWhere{UUIDIn: some([]uuid.UUID{uuid.Nil})}, `uuid = '00000000-0000-0000-0000-000000000000'`},
	{SampleWhere{Bytes: some([]byte{})}, `bytes = ''`},
	{SampleWhere{BytesIn: some([][]byte{{0}, []byte("\\x\xff'")})}, `length(bytes) > 0`},
	{SampleWhere{Mood: some(MoodSoSo)}, `mood = 'so-so'`},
	{SampleWhere{MoodIn: some([]Mood{MoodSad, MoodGlad})}, `mood < 'so-so'`},
	{SampleWhere{Host: some(prefix("192.0.2.1/24"))}, `host = '192.0.2.1/24'`},
	{SampleWhere{Span: some(interval(1, 0, 0))}, `span = '30 days'`},
	{SampleWhere{ClockLt: some(clock(2))}, `clock < '00:00:01'`},
	{SampleWhere{IntsContains: some([]int32{1})}, `1 = ANY (ints)`},
	{SampleWhere{Texts: some([]string{})}, `cardinality(texts) = 0`},
	{SampleWhere{TextsContains: some([]string{"NULL", ""})}, `cardinality(texts) > 1`},
}
