package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/leased"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/plain"
	"github.com/hotrepo/hotrepo/test/system/faults/builds/queried"
	"github.com/hotrepo/hotrepo/test/system/faults/worker"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A lateSetUp is one of the places in which the rules for late seeds must hold.
type lateSetUp struct {
	name    string
	build   worker.Build
	servers int
}

var lateSetUps = []lateSetUp{
	{"server", worker.Queried, 1},
	{"shards", worker.Queried, 3},
	{"server_leased", worker.Leased, 1},
	{"shards_leased", worker.Leased, 3},
}

// lateMutations returns each mistake with late seeds, once for each set-up that must show it.
func lateMutations() (all []mutation) {
	for _, s := range lateSetUps {
		add := func(name, file, old, mutated string) {
			all = append(all, mutation{name + "_on_" + s.name, "TestLateSeeds/" + s.name, file, old, mutated})
		}
		add("no_recheck", "cache/late.go", `if mayHaveReleased(`, `if false && mayHaveReleased(`)
		add("recheck_first", "cache/late.go", `cells = c.take(ctx, seeds, slices.Concat(seeds, logs), e.Policy)`,
			`looked := c.take(ctx, nil, logs, e.Policy); cells = append(c.take(ctx, seeds, seeds, e.Policy), looked...)`)
		add("narrow_first", "cache/releaselog.go", `answers, err = c.store.Do(ctx, append(logOps, ops...),`,
			`defer c.store.Do(ctx, logOps, nil, 0, nil); logOps = nil; answers, err = c.store.Do(ctx, ops,`)
		add("trust_guess", "cache/fill.go", `if e.Late != nil {
			packed :=`, `if e.Late != nil && e.PackedLateSeeds() == "" {
			packed :=`)
		if s.build == worker.Leased {
			add("late_seeds_of_a_copy", "store/local.go", `c.dependOn(e.LateSeeds()...)`, ``)
		}
	}
	return all
}

// A traced page gains a row, whose seeds it cannot have predicted. A write to that row then
// falls at each of the moments at which the page could be stored without it.
func TestLateSeeds(t *testing.T) {
	for _, s := range lateSetUps {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			l := s.start(t)
			l.expectCurrent("the first read")

			l.bringToPage(4)
			l.expectCurrent("a move between shelves")
			l.write(restamp(4))
			l.expectCurrent("a write to a row that was not predicted")

			l.duringLoad(5, func(resume func()) {
				l.write(restamp(5))
				resume()
			})
			l.expectCurrent("a write between the query and its tokens")

			l.duringLoad(6, func(resume func()) {
				l.afterRelease(6, resume)
				l.write(restamp(6))
			})
			l.expectCurrent("a load that ends in the middle of a release")

			l.duringLoad(7, func(resume func()) {
				l.afterRelease(7, resume)
				l.writeOutside(restamp(7))
			})
			l.expectCurrent("a load that ends in the middle of a drain")
		})
	}
}

func restamp(row int) string {
	return fmt.Sprintf(`UPDATE item SET stamp = stamp + 1 WHERE id = %d`, row)
}

// A lateRun is a process that reads the page of one shelf, and another that writes.
type lateRun struct {
	*run
	pool           *pgxpool.Pool
	reader, writer shelves
	scripts        *scriptHook
	feeds          []*feedGate // by server
	nearest        runtime.Source
}

func (s lateSetUp) start(t *testing.T) *lateRun {
	url := testenv.Database(t, plain.SchemaSQL, tallySQL, shelfSQL,
		`INSERT INTO item SELECT n, 1, n, n, n / 4, 0, 100 - n FROM generate_series(1, 7) AS n`, s.build.SupportSQL())
	l := &lateRun{run: &run{T: t}, pool: testenv.Pool(t, url), scripts: new(scriptHook), nearest: runtime.SourceCache}
	if s.build == worker.Leased {
		l.nearest = runtime.SourceLocal
	}
	clients := map[string]*redis.Client{}
	for i := range s.servers {
		l.feeds = append(l.feeds, new(feedGate))
		client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr(), Dialer: l.feeds[i].dial})
		l.closeLater(client, nil)
		client.AddHook(l.scripts)
		clients[fmt.Sprint(i)] = client
	}
	l.reader = l.open(s.build, clients)
	l.writer = l.open(s.build, clients)
	return l
}

// shelves is the DB of either build that has queries.
type shelves struct {
	page func(context.Context) ([]byte, error)
	exec func(ctx context.Context, sql string) error
}

func (l *lateRun) open(build worker.Build, clients map[string]*redis.Client) shelves {
	options := []runtime.Option{runtime.WithLogger(slog.New(slog.DiscardHandler)), runtime.WithRedisTimeout(time.Minute)}
	var client redis.UniversalClient
	if len(clients) == 1 {
		client = clients["0"]
	} else {
		options = append(options, runtime.WithShards(clients))
	}
	if build == worker.Leased {
		db, err := leased.Open(l.Context(), l.pool, client, options...)
		l.check(err)
		l.Cleanup(db.Close)
		return shelvesOf(db.Queries.NamedShelf, db.Tx)
	}
	db, err := queried.Open(l.Context(), l.pool, client, options...)
	l.check(err)
	l.Cleanup(db.Close)
	return shelvesOf(db.Queries.NamedShelf, db.Tx)
}

func shelvesOf[Row any, Tx interface{ Conn() runtime.DBTX }](
	page func(context.Context, string) ([]Row, error), transact func(context.Context, func(Tx) error) error,
) shelves {
	return shelves{
		page: func(ctx context.Context) ([]byte, error) {
			rows, err := page(ctx, "shelf 0")
			if err != nil {
				return nil, err
			}
			return json.Marshal(rows)
		},
		exec: func(ctx context.Context, sql string) error {
			return transact(ctx, func(tx Tx) error {
				_, err := tx.Conn().Exec(ctx, sql)
				return err
			})
		},
	}
}

func (l *lateRun) write(sql string) { l.check(l.writer.exec(l.Context(), sql)) }

// writeOutside writes as another program does, and waits for the drain.
func (l *lateRun) writeOutside(sql string) {
	_, err := l.pool.Exec(l.Context(), sql)
	l.check(err)
	testenv.Eventually(l, "the journal is drained", func() (empty bool) {
		l.check(l.pool.QueryRow(l.Context(), `SELECT NOT EXISTS (SELECT FROM hotrepo_journal)`).Scan(&empty))
		return empty
	})
}

// bringToPage moves a row from another shelf. A higher id comes earlier on the page.
func (l *lateRun) bringToPage(row int) {
	l.write(fmt.Sprintf(`UPDATE item SET shelf = 0 WHERE id = %d`, row))
}

// expectCurrent reads until the nearest tier answers, and holds each answer to PostgreSQL's.
func (l *lateRun) expectCurrent(after string) {
	want, err := l.reader.page(runtime.Bypass(l.Context()))
	l.check(err)
	var source runtime.Source
	observed := runtime.Observe(l.Context(), func(_ context.Context, e runtime.Event) { source = e.Source })
	testenv.Eventually(l, "the cache answers after "+after, func() bool {
		for range 50 { // a lease lapses between polls
			got, err := l.reader.page(observed)
			l.check(err)
			if !slices.Equal(got, want) {
				l.Fatalf("one of 1 %s: the page was stale after %s: it is %s, want %s", staleMark, after, got, want)
			}
			if source <= l.nearest {
				return true
			}
		}
		return false
	})
}

// duringLoad brings row to the page, and calls f while the load that has found it there is about
// to take its tokens. f must call resume, which returns once that load has been stored.
func (l *lateRun) duringLoad(row int, f func(resume func())) {
	var held atomic.Bool
	taking, take := context.WithCancel(l.Context())
	l.scripts.before.Store(&trap{row, isTake, func() {
		held.Store(true)
		<-taking.Done()
	}})
	l.bringToPage(row)

	stored := make(chan struct{})
	go func() {
		defer close(stored)
		for last := false; !last && l.Context().Err() == nil; {
			last = held.Load() // a read waits for its process's fill of the same result
			_, _ = l.reader.page(l.Context())
		}
	}()
	testenv.Eventually(l, "a load has found the row", held.Load)
	f(func() {
		take()
		<-stored
	})
	testenv.Eventually(l, "the load has been resumed", func() bool { return taking.Err() != nil })
}

// afterRelease calls f as soon as Redis has released the seeds of row, before their writer goes on.
func (l *lateRun) afterRelease(row int, f func()) { l.scripts.after.Store(&trap{row, isRelease, f}) }

// These know an op by its argument to a script.
func isTake(arg string) bool    { return arg == "k" }
func isRelease(arg string) bool { return strings.HasPrefix(arg, "r.") || strings.HasPrefix(arg, "r!") }

// A trap is sprung by the first script that has some op, and names a seed of some row.
type trap struct {
	row    int
	isOp   func(arg string) bool
	spring func()
}

func (t *trap) matches(cmd redis.Cmder) bool {
	var op, seed bool
	for _, arg := range cmd.Args() {
		text, _ := arg.(string)
		op = op || t.isOp(text)
		seed = seed || strings.HasSuffix(text, fmt.Sprint(":id=", t.row))
	}
	return op && seed
}

// A scriptHook has a trap for just before a script is sent, and one for just after it has run.
type scriptHook struct{ before, after atomic.Pointer[trap] }

func (*scriptHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h *scriptHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return h.around(cmd, func() error { return next(ctx, cmd) })
	}
}

func (h *scriptHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return h.around(cmds[0], func() error { return next(ctx, cmds) })
	}
}

func (h *scriptHook) around(cmd redis.Cmder, send func() error) error {
	springIfMatched(&h.before, cmd)
	err := send()
	if err == nil {
		springIfMatched(&h.after, cmd)
	}
	return err
}

func springIfMatched(set *atomic.Pointer[trap], cmd redis.Cmder) {
	t := set.Load()
	if t != nil && t.matches(cmd) && set.CompareAndSwap(t, nil) {
		t.spring()
	}
}
