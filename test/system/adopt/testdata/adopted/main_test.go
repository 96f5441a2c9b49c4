// These files are copied beside a generated package, whatever its schema, and
// compare its answers with those of plain SQL. So they call it by reflection.
package store_test

import (
	"context"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"example.com/app/store"
)

type app struct {
	db      *store.DB
	sql     *pgx.Conn // gives every value as text
	catalog *catalog.Database
	tables  []*table
}

type table struct {
	*app
	*schema.Table
	live    *catalog.Table
	repo    reflect.Value
	row     reflect.Type
	lookups []*outline.Lookup
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T) *app {
	ctx, url := t.Context(), os.Getenv("DATABASE_URL")
	pool := must(pgxpool.New(ctx, url))
	t.Cleanup(pool.Close)
	rdb := redis.NewClient(must(redis.ParseURL(os.Getenv("REDIS_URL"))))
	t.Cleanup(func() { rdb.Close() })
	a := &app{
		db:  must(store.Open(ctx, pool, rdb, runtime.WithRedisTimeout(time.Minute))),
		sql: must(pgx.Connect(ctx, url+"&default_query_exec_mode=simple_protocol")),
	}
	t.Cleanup(func() {
		a.db.Close()
		a.sql.Close(context.Background())
	})
	s := must(schema.Read("hotrepo.yaml"))
	conn := must(pgx.Connect(ctx, url))
	defer conn.Close(ctx)
	a.catalog = must(catalog.Read(ctx, conn, nil))
	match := must(a.catalog.Match(ctx, conn, s))
	for _, p := range outline.New(s).Tables {
		tb := &table{app: a, Table: p.Table, live: match.Tables[p.Table], lookups: p.Lookups}
		tb.repo = valueOf(a.db).Elem().FieldByName(p.Model)
		rows, _ := tb.repo.MethodByName("List").Type().Out(0).FieldByName("Rows")
		tb.row = rows.Type.Elem()
		a.tables = append(a.tables, tb)
	}
	return a
}

var valueOf = reflect.ValueOf

func (a *app) table(model string) *table {
	return a.tables[slices.IndexFunc(a.tables, func(tb *table) bool { return tb.Model == model })]
}

// inTx runs SQL through the generated package's transaction.
func (a *app) inTx(t *testing.T, sql string, args ...any) {
	t.Helper()
	err := a.db.Tx(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Conn().Exec(t.Context(), sql, args...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// arg returns a zero value of a method's first argument after the context.
func (tb *table) arg(method string) reflect.Value {
	return reflect.New(tb.repo.MethodByName(method).Type().In(1)).Elem()
}

func (tb *table) try(ctx context.Context, method string, args ...reflect.Value) (reflect.Value, error) {
	out := tb.repo.MethodByName(method).Call(append([]reflect.Value{reflect.ValueOf(ctx)}, args...))
	err, _ := out[len(out)-1].Interface().(error)
	return out[0], err
}

func (tb *table) call(ctx context.Context, t *testing.T, method string, args ...reflect.Value) reflect.Value {
	t.Helper()
	result, err := tb.try(ctx, method, args...)
	if err != nil {
		t.Fatalf("%s.%s%+v: %v", tb.Model, method, args, err)
	}
	return result
}

// key returns what identifies a row.
func (tb *table) key(row reflect.Value) reflect.Value {
	if len(tb.Key) == 1 {
		return row.FieldByName(tb.Key[0].Field)
	}
	key := tb.arg("GetByID")
	for _, c := range tb.Key {
		key.FieldByName(c.Field).Set(row.FieldByName(c.Field))
	}
	return key
}

// give sets a field, which may be a [runtime.Opt].
func give(field, value reflect.Value) {
	if field.Type() == value.Type() {
		field.Set(value)
		return
	}
	unlocked := func(f reflect.Value) reflect.Value { return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem() }
	unlocked(field.FieldByName("value")).Set(value)
	unlocked(field.FieldByName("given")).SetBool(true)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if t.Failed() || time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
