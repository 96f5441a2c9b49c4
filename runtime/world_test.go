package runtime_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/test/notes"
	"github.com/hotrepo/hotrepo/test/testenv/server"
)

var (
	ctx       = context.Background()
	postgres  *server.Postgres
	databases int
)

func TestMain(m *testing.M) {
	postgres = must(server.StartPostgres("fsync=off"))
	code := m.Run()
	if err := postgres.Close(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newDatabase returns a pool on a new database with one note, whose id is 1.
func newDatabase() *pgxpool.Pool {
	databases++
	name, admin := fmt.Sprint("example", databases), must(pgxpool.New(ctx, postgres.URL()))
	defer admin.Close()
	must(admin.Exec(ctx, "CREATE DATABASE "+name))
	pool := must(pgxpool.New(ctx, postgres.DatabaseURL(name)))
	must(pool.Exec(ctx, notes.SchemaSQL+notes.SupportSQL+"INSERT INTO note (title) VALUES ('Ship it')"))
	return pool
}

// openNotes opens a [newDatabase].
func openNotes() (db *notes.DB, done func()) {
	pool := newDatabase()
	db = must(notes.Open(ctx, pool, nil))
	return db, func() {
		db.Close()
		pool.Close()
	}
}

// trustPeriod is how long the heartbeat in Open lets the cache be used, even if no other follows.
const trustPeriod = time.Second

// withNotes is [openNotes] for an example that prints hits. A run that outlasts trustPeriod may
// rightly have missed, so it is made again, for up to a minute. Only the last run's output is shown.
func withNotes(example func(*notes.DB)) {
	deadline := time.Now().Add(time.Minute)
	output, took := runAside(example)
	for took >= trustPeriod && time.Now().Before(deadline) {
		output, took = runAside(example)
	}
	fmt.Print(output)
}

// runAside returns what example prints on a [newDatabase], and how long it took together with Open.
func runAside(example func(*notes.DB)) (output string, took time.Duration) {
	pool := newDatabase()
	defer pool.Close()
	began := time.Now()
	db := must(notes.Open(ctx, pool, nil))
	defer db.Close()
	output = printedBy(func() { example(db) })
	return output, time.Since(began)
}

// printedBy returns what f prints, in place of showing it.
func printedBy(f func()) string {
	file := must(os.CreateTemp("", "example"))
	defer os.Remove(file.Name())
	defer file.Close()
	stdout := os.Stdout
	defer func() { os.Stdout = stdout }()
	os.Stdout = file
	f()
	return string(must(os.ReadFile(file.Name())))
}
