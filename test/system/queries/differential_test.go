package queries

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/engine"
	"github.com/hotrepo/hotrepo/runtime/reach"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random queries and writes")
	rounds = flag.Int("rounds", 1, "how many seeds to try")
	long   = flag.Bool("long", false, "run the tests that take minutes")
)

// staleMark is in the output of a run that found a stale result.
const staleMark = "a stale result"

// Random writes seldom hit the one row that a subtle mistake leaves out, so each of these queries has a write for that row.
func TestDifferentialOfFarRows(t *testing.T) {
	const names = "SELECT string_agg(u.username, ',' ORDER BY u.id) FROM account u "
	tr := newTrial(t, rand.New(rand.NewPCG(*seed, 0)), queryFile([]string{
		names + "LEFT JOIN article a ON a.author_id = u.id AND u.id = 1",
		names + "WHERE id = ANY (@many::bigint[])",
		names + "WHERE id IN (SELECT author_id FROM article WHERE id = 1 UNION SELECT 3)",
		"SELECT id FROM (SELECT * FROM article ORDER BY rank, id LIMIT 1) a",
		"SELECT n.id, u.username FROM note n JOIN account u ON u.id = n.author_id WHERE n.article_id IN (1, 2) ORDER BY n.id LIMIT 2",
		"WITH RECURSIVE met AS (SELECT id, body FROM note WHERE id = 1 UNION SELECT n.id, n.body FROM note n JOIN met ON n.parent_id = met.id) TABLE met",
	}))
	tr.args[1] = []int64{1, 1, 1, 1, 3}
	writes := []string{
		`UPDATE note SET parent_id = nullif(id - 1, 0)`,
		`UPDATE note SET body = body || 'x' WHERE id = 4`,
		`UPDATE account SET username = username || 'x' WHERE id = 3`,
		`UPDATE article SET rank = -rank WHERE id = 1`,
		asReplica + `DELETE FROM account WHERE id = 1`,
		asReplica + `INSERT INTO account (id, username) VALUES (1, 'back')`,
	}
	for _, sql := range slices.Repeat(writes, 3) {
		err := tr.writer.Tx(t.Context(), func(tx *Tx) error { return fail(tx.Conn().Exec(t.Context(), sql)) })
		if err != nil {
			t.Fatal(err)
		}
		for range 3 { // a result may only be kept when it is loaded again
			tr.compare(sql)
		}
	}
}

// Few of the random queries have a slice of rows whose other columns nothing else reads.
func TestDifferentialOfNestedRows(t *testing.T) {
	tr := newTrial(t, rand.New(rand.NewPCG(*seed, 0)), `
		-- name: Q0 :many
		SELECT a, ARRAY(SELECT n FROM note n WHERE n.article_id = a.id ORDER BY n.id) FROM article a WHERE a.author_id = @p::bigint;
		-- name: Q1 :many
		SELECT u, array_agg(a ORDER BY a.id) FROM account u LEFT JOIN article a ON a.author_id = u.id GROUP BY u.id ORDER BY u.id LIMIT 2;
		-- name: Q2 :many
		SELECT n.id, (SELECT u FROM account u WHERE u.id = n.author_id) FROM note n WHERE n.article_id = @p::bigint;
		-- name: Q3 :many
		WITH page AS (SELECT a, author_id FROM article a ORDER BY id LIMIT 3) SELECT page.a, u FROM page JOIN account u ON u.id = author_id;`)
	tr.run(100, randomWrite, tr.compare)
}

func TestDifferential(t *testing.T) {
	var all []probe
	for round := range uint64(*rounds) {
		t.Run(fmt.Sprint("seed ", *seed+round), func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed+round, 0))
			tr := newTrial(t, random, randomQueries(random, 120))
			all = append(all, tr.probes...)
			tr.run(100, randomWrite, tr.compare)
		})
	}
	checkCoverage(t, all)
}

// A trial has one process ask some queries while it and two others write.
type trial struct {
	*testing.T
	random *rand.Rand
	probes []probe
	args   [][]int64 // of each probe: three numbers, and then an array
	// The last of these is a build that does not have the queries.
	reader, writer, older *DB
}

func newTrial(t *testing.T, random *rand.Rand, queries string) *trial {
	url := testenv.Database(t, SchemaSQL, views, deferrableKeys, `
		INSERT INTO account (id, org, username) SELECT n, 1 + n % 2, n FROM generate_series(1, 4) AS n;
		INSERT INTO article (id, author_id, title, rank) SELECT n, 1 + n % 3, n, 5 - n FROM generate_series(1, 4) AS n;
		INSERT INTO badge VALUES (1, 2), (1, 2), (2, NULL), (3, 1);
		INSERT INTO follow VALUES (1, 2), (1, 3), (2, 1), (3, 3);
		INSERT INTO note (id, article_id, author_id, org, score) SELECT n, 1 + n % 2, nullif(n, 3), n, n FROM generate_series(1, 4) AS n`)
	tr := &trial{T: t, random: random, probes: analysed(t, url, queries)}
	specs := []*engine.QuerySpec{queryRekey}
	for _, p := range tr.probes {
		specs = append(specs, p.spec)
		var args []int64
		for range 3 + pick(random, 0, 1, 2, 2, 2, 2, reach.MaxValues+1) {
			args = append(args, 1+random.Int64N(3))
		}
		tr.args = append(tr.args, args)
	}
	pool := testenv.Pool(t, url)
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()})
	t.Cleanup(func() { _ = client.Close() })
	open := func(specs ...*engine.QuerySpec) *DB {
		db := must(hotrepoSchema.WithQueries(specs...).Open(t.Context(), pool, client, patient))(t)
		t.Cleanup(db.Close)
		return &DB{hotrepoRepositories(&db.Session), db}
	}
	tr.reader = open(specs...)
	tr.writer = open(specs...)
	tr.older = open(queryRekey)
	return tr
}

// A writeFunc makes a random write, and describes it.
type writeFunc func(context.Context, *rand.Rand, *DB) (string, error)

// run makes writes, and calls check after each, until n checks have had the use of the cache throughout.
// The others must get the right answers too, but their hits and misses are not counted.
func (tr *trial) run(n int, write writeFunc, check func(what string)) {
	var total runtime.ReadStats
	for range n {
		lapse.Repeat(tr, func() error {
			what := tr.writeOnce(write)
			reads := tr.readsOf(check, what)
			if reads.Reasons.Unavailable > 0 {
				testenv.Eventually(tr, "each query can use the cache", func() bool { return tr.readsOf(check, what).Reasons.Unavailable == 0 })
				return fmt.Errorf("%w, as the cache was unavailable", lapse.Err)
			}
			total.CacheHits += reads.CacheHits
			total.Misses += reads.Misses
			return nil
		})
		if tr.Failed() {
			return
		}
	}
	tr.Logf("%.0f%% of %d results came from the cache", 100*total.HitRate(), total.CacheHits+total.Misses)
	if total.HitRate() < 0.25 {
		tr.Error("that proves little")
	}
}

// writeOnce makes one write that PostgreSQL accepts, and describes it.
func (tr *trial) writeOnce(write writeFunc) string {
	for {
		db := pick(tr.random, tr.writer, tr.writer, tr.writer, tr.writer, tr.writer, tr.reader, tr.reader, tr.older)
		what, err := write(tr.Context(), tr.random, db)
		if _, refused := errors.AsType[*runtime.ConstraintError](err); refused || errors.Is(err, runtime.ErrNotFound) || isViolation(err) {
			continue
		} else if err != nil {
			tr.Fatalf("%s: %v", what, err)
		}
		return what
	}
}

// readsOf calls check, and counts its reads. Local hits count as cache hits.
func (tr *trial) readsOf(check func(what string), what string) (sum runtime.ReadStats) {
	earlier := tr.reader.Stats().Queries
	check(what)
	for name, after := range tr.reader.Stats().Queries {
		before := earlier[name]
		sum.CacheHits += after.CacheHits - before.CacheHits
		sum.CacheHits += after.LocalHits - before.LocalHits
		sum.Misses += after.Misses - before.Misses
		sum.Reasons.Unavailable += after.Reasons.Unavailable - before.Reasons.Unavailable
	}
	return sum
}

func (tr *trial) cached(i int) []string {
	return tr.probes[i].ask(tr.Context(), tr.T, tr.reader.db, tr.args[i])
}

func (tr *trial) uncached(i int) []string {
	return tr.probes[i].ask(runtime.Bypass(tr.Context()), tr.T, tr.reader.db, tr.args[i])
}

// compare fails unless each query gives what PostgreSQL does.
func (tr *trial) compare(what string) {
	for i, p := range tr.probes {
		got := tr.cached(i)
		want := tr.uncached(i)
		if !slices.Equal(got, want) {
			tr.Fatalf("%s after %s:\n%s\nwith %v, reading %+v\n got %v\nwant %v", staleMark, what, p.spec.SQL, tr.args[i], p.spec.Dependencies, got, want)
		}
	}
}

// Each mutant narrows where it must not.
var mutants = []struct{ name, file, old, new string }{
	{"scopes", "generator/analyse/join.go", `filtered = right`, `filtered = all`},
	{"arrays", "runtime/reach/query.go", `if !element.Null {`, `if !element.Null && texts == nil {`},
	{"nested_rows", "generator/analyse/walk.go", `s.relation.declared.RowColumns()`, `s.relation.declared.Key`},
	{"first_branch", "generator/analyse/equate.go", `range other.branches {`, `range other.branches[:min(1, len(other.branches))] {`},
	{"one_round", "generator/analyse/trace.go", `= hotrepo_met.value"`, `= hotrepo_met.value AND false"`},
	{"no_unmatched", "generator/analyse/trace.go", `"NOT EXISTS (SELECT FROM %s AS p`, `"false AND EXISTS (SELECT FROM %s AS p`},
	{"two_levels", "generator/analyse/level.go", ` && !isKey(t)`, ``},
}

func TestMutantsAreCaught(t *testing.T) {
	var all []testenv.Mutant
	for _, m := range mutants {
		all = append(all, testenv.Mutant{Name: m.name, File: m.file, Old: m.old, New: m.new})
	}
	programs := testenv.NewMutants(t, all)
	if !*long {
		return // it is enough that they still apply
	}
	for _, m := range all {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			out := programs.Tests(t, m)("-test.run=TestDifferential", "-test.failfast", fmt.Sprint("-seed=", *seed))
			if !strings.Contains(out, staleMark) {
				t.Errorf("it was not caught:\n%s", out)
			}
		})
	}
}
