package testenv_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/server"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func count(t *testing.T, url string) (n int) {
	t.Helper()
	must(t, testenv.Pool(t, url).QueryRow(t.Context(), "SELECT count(*) FROM t").Scan(&n))
	return n
}

func TestPostgresKeepsItsDataThroughFaults(t *testing.T) {
	pg, err := server.StartPostgres("fsync=off")
	must(t, err)
	testenv.Exec(t, pg.URL(), "CREATE TABLE t AS SELECT 1")

	conn, err := pgx.Connect(t.Context(), pg.URL())
	must(t, err)
	must(t, pg.Freeze())
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if conn.Ping(ctx) == nil {
		t.Error("a frozen backend answered")
	}
	for _, fault := range []func() error{pg.Thaw, pg.Kill, pg.Freeze, pg.Stop} {
		must(t, fault())
		must(t, pg.Restart())
		if n := count(t, pg.URL()); n != 1 {
			t.Errorf("%d rows after a restart, want 1", n)
		}
	}
	must(t, pg.Close())
	if _, err := os.Stat(pg.Dir()); !os.IsNotExist(err) {
		t.Errorf("the folder is left: %v", err)
	}
}

func TestPgBouncer(t *testing.T) {
	url := testenv.Database(t, "CREATE TABLE t AS SELECT 1")
	url = strings.Replace(url, testenv.Postgres(t).Addr(), testenv.PgBouncer(t).Addr(), 1)
	if n := count(t, url); n != 1 {
		t.Errorf("%d rows, want 1", n)
	}
}

func TestRedisRestartsFromItsSnapshot(t *testing.T) {
	r := testenv.Redis(t)
	client := redis.NewClient(&redis.Options{Addr: r.Addr()})
	defer func() { _ = client.Close() }()
	must(t, client.Set(t.Context(), "k", "old", 0).Err())
	must(t, client.Save(t.Context()).Err())
	must(t, client.Set(t.Context(), "k", "new", 0).Err())
	must(t, r.Kill())
	must(t, r.Restart())
	if got, err := client.Get(t.Context(), "k").Result(); got != "old" {
		t.Errorf("got %q, %v, want old", got, err)
	}
}

func TestSentinel(t *testing.T) {
	r := testenv.Redis(t)
	s, err := server.StartSentinel(fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", r.Port()))
	must(t, err)
	defer func() { must(t, s.Close()) }()
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "main", SentinelAddrs: []string{s.Addr()}})
	defer func() { _ = client.Close() }()
	must(t, client.Ping(t.Context()).Err())
}

func TestProxy(t *testing.T) {
	proxy := testenv.Proxy(t, testenv.Redis(t).Addr())
	client := redis.NewClient(&redis.Options{Addr: proxy.Addr(), MaxRetries: -1})
	defer func() { _ = client.Close() }()
	must(t, client.Ping(t.Context()).Err())
	proxy.Cut()
	if client.Set(t.Context(), "k", 1, 0).Err() == nil {
		t.Error("a write crossed a cut link")
	}
	proxy.Restore()
	proxy.Delay(time.Hour)
	if client.WithTimeout(50*time.Millisecond).Set(t.Context(), "k", 1, 0).Err() == nil {
		t.Error("a write was not delayed")
	}
	proxy.Restore()
	if n, err := client.Exists(t.Context(), "k").Result(); n != 0 || err != nil {
		t.Errorf("EXISTS = %d, %v, want 0", n, err)
	}
}

func TestServerDiesWithItsParent(t *testing.T) {
	if os.Getenv("TESTENV_PARENT") != "" {
		pg := testenv.Postgres(t)
		must(t, pg.Freeze())
		fmt.Println(pg.Addr(), pg.Dir())
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "TESTENV_PARENT=1")
	_, err := parent.StdinPipe()
	must(t, err)
	out, err := parent.StdoutPipe()
	must(t, err)
	must(t, parent.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	addr, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	_, err = os.Stat(dir)
	must(t, err)
	must(t, parent.Process.Kill())
	_ = parent.Wait()

	testenv.Eventually(t, "the folder is gone and the port is free", func() bool {
		if _, err := os.Stat(dir); err == nil {
			return false
		}
		listener, err := net.Listen("tcp", addr)
		return err == nil && listener.Close() == nil
	})
}

func TestModuleBuildsOffline(t *testing.T) {
	m := testenv.NewModule(t)
	m.Env = []string{"GOPROXY=off"}
	m.Write("main.go", `package main

import "github.com/hotrepo/hotrepo/generator/schema"

func main() { print(schema.Quote("a")) }
`)
	if got := m.Go("run", "."); got != `"a"` {
		t.Errorf("got %q", got)
	}
}
