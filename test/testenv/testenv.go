// Package testenv gives tests real servers, outside data and scratch modules,
// and cleans up after them. A server that is not installed fails the test.
package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/test/testenv/server"
)

var (
	started   atomic.Pointer[server.Postgres]
	databases atomic.Int64

	postgres = sync.OnceValues(func() (*server.Postgres, error) {
		pg, err := server.StartPostgres("fsync=off", "full_page_writes=off", "max_connections=300")
		started.Store(pg)
		return pg, err
	})
)

// Main runs a package's tests, and then stops its PostgreSQL server and calls
// any cleanups:
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
func Main(m *testing.M, cleanups ...func() error) {
	code := m.Run()
	if pg := started.Load(); pg != nil {
		cleanups = append(cleanups, pg.Close)
	}
	for _, cleanup := range cleanups {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// Postgres returns the server that the package's tests share, starting it on
// first use. A test that disturbs a server starts its own with package server.
func Postgres(t testing.TB) *server.Postgres {
	t.Helper()
	pg, err := postgres()
	if err != nil {
		t.Fatal(err)
	}
	return pg
}

// Database returns the URL of a new database on the shared server, after
// running the given SQL scripts in it.
func Database(t testing.TB, scripts ...string) string {
	t.Helper()
	return Postgres(t).DatabaseURL(create(t, "template1", scripts...))
}

func create(t testing.TB, template string, scripts ...string) (name string) {
	t.Helper()
	pg := Postgres(t)
	name = fmt.Sprintf("test%d", databases.Add(1))
	Exec(t, pg.URL(), "CREATE DATABASE "+name+" TEMPLATE "+template)
	Exec(t, pg.DatabaseURL(name), scripts...)
	return name
}

// A Template makes databases that begin alike, in a fraction of the time that [Database] takes.
type Template struct {
	Scripts []string // which make the support objects too

	once sync.Once
	name string
}

// Database returns the URL of a new copy, which has an identity of its own.
func (m *Template) Database(t testing.TB) string {
	t.Helper()
	m.once.Do(func() { m.name = create(t, "template1", m.Scripts...) })
	return Postgres(t).DatabaseURL(create(t, m.name, "UPDATE hotrepo_cache SET identity = gen_random_uuid()"))
}

// Exec runs SQL scripts, of any number of statements, on a connection of its own.
func Exec(t testing.TB, url string, scripts ...string) {
	t.Helper()
	ctx := context.Background() // it may be called during cleanup
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	for _, script := range scripts {
		if _, err := conn.Exec(ctx, script); err != nil {
			t.Fatalf("%v\nin: %.2000s", err, script)
		}
	}
}

// Psql runs a script as psql does, a statement at a time, and stops at the first error.
func Psql(t testing.TB, url, script string) {
	t.Helper()
	path, err := server.Psql()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(path, url, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1")
	cmd.Stdin, cmd.Env = strings.NewReader(script), append(os.Environ(), "PGCLIENTENCODING=UTF8")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("psql: %v\n%s\nin:\n%.6000s", err, out, script)
	}
}

// Pool returns a pool that is closed when the test ends. It holds up to 16
// connections.
func Pool(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	config.MaxConns = 16
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

// Redis starts a server of the test's own, with arguments for redis-server.
func Redis(t testing.TB, args ...string) *server.Redis {
	t.Helper()
	r, err := server.StartRedis(args...)
	return closeLater(t, r, err)
}

// Cluster starts a Redis Cluster of the test's own, with arguments for redis-server.
func Cluster(t testing.TB, args ...string) *server.Cluster {
	t.Helper()
	c, err := server.StartCluster(args...)
	return closeLater(t, c, err)
}

// PgBouncer starts a PgBouncer in transaction mode in front of the shared server.
func PgBouncer(t testing.TB, settings ...string) *server.Postgres {
	t.Helper()
	b, err := server.StartPgBouncer(Postgres(t).Addr(), settings...)
	return closeLater(t, b, err)
}

// Proxy starts a link to the server at addr that the test can cut and delay.
func Proxy(t testing.TB, addr string) *server.Proxy {
	t.Helper()
	p, err := server.StartProxy(addr)
	return closeLater(t, p, err)
}

func closeLater[S interface{ Close() error }](t testing.TB, s S, err error) S {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Eventually polls until done reports true, and fails the test if that takes
// more than a minute. what completes "waiting until".
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Shared returns the path of outside data, kept in the folder "shared" beside
// the project. It skips the test if that data is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); os.IsNotExist(err) {
		t.Skipf("no outside data at %s", path)
	}
	return path
}

// Support returns the SQL of the support objects, for the schema in test/notes.
func Support(t testing.TB) string {
	t.Helper()
	return ReadFile(t, filepath.Join(Root(t), "test", "notes", "support_gen.sql"))
}
