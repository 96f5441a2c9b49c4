package explained_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/generator"
	"github.com/hotrepo/hotrepo/generator/output"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A row holds the text of each value in a cache key, by column. NULL is left out.
type row map[string]string

// A change has a nil row before an insert, and after a delete.
type change struct{ before, after row }

// An observation is a write, what it did in PostgreSQL, and what it fenced.
type observation struct {
	request
	table   *table
	changes map[*table][]change
	fenced  []string
}

// A program is the generated package, at work on real servers.
type program struct {
	t           *testing.T
	explanation string
	pool        *pgxpool.Pool
	requests    *json.Encoder
	replies     *json.Decoder
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, text string) *program {
	m := testenv.NewModule(t)
	dir := filepath.Join(m.Dir, "store")
	s, err := schema.Parse("hotrepo.yaml", []byte(text))
	check(t, err)
	files, err := generator.Generate(t.Context(), s, dir)
	check(t, err)
	explanation, err := generator.Explain(t.Context(), s, dir)
	check(t, errors.Join(err, output.Write(t.Context(), dir, files)))
	m.Write("main.go", testenv.ReadFile(t, "testdata/driver/main.go"))
	m.Go("build", "-ldflags=-w", "-o", "driver")

	url := testenv.Database(t, string(files["schema_gen.sql"]), string(files["support_gen.sql"]))
	driver := exec.Command(filepath.Join(m.Dir, "driver"), url, testenv.Redis(t).Addr())
	driver.Stderr = os.Stderr
	in, errIn := driver.StdinPipe()
	out, errOut := driver.StdoutPipe()
	check(t, errors.Join(errIn, errOut, driver.Start()))
	t.Cleanup(func() { check(t, errors.Join(in.Close(), driver.Wait())) })
	return &program{t, string(explanation.Text()), testenv.Pool(t, url), json.NewEncoder(in), json.NewDecoder(out)}
}

// observe makes n writes, and returns those that changed something. The others
// missed their row or broke a constraint.
func (p *program) observe(d dice, tables []*table, n int) (all []observation) {
	known := map[*table]map[string]row{}
	for range n {
		t := pick(d, tables...)
		o := observation{request: d.write(t), table: t, changes: map[*table][]change{}}
		var reply struct {
			Invalidated []string
			Err         string
		}
		check(p.t, errors.Join(p.requests.Encode(o.request), p.replies.Decode(&reply)))
		if reply.Err != "" {
			continue
		}
		for _, t := range t.family() {
			now := p.rows(t)
			o.changes[t], known[t] = differences(known[t], now), now
		}
		if o.fenced = reply.Invalidated; o.changes[t] != nil {
			all = append(all, o)
		}
	}
	return all
}

// rows returns t's rows by their serial, which no write changes.
func (p *program) rows(t *table) map[string]row {
	pairs := join(t.columns, func(c *column) string { return fmt.Sprintf("'%s', "+c.key, c.name, c.name) })
	result, _ := p.pool.Query(p.t.Context(), "SELECT jsonb_strip_nulls(jsonb_build_object("+pairs+")) FROM "+t.name)
	list, err := pgx.CollectRows(result, pgx.RowTo[row])
	check(p.t, err)
	rows := map[string]row{}
	for _, r := range list {
		for _, c := range t.columns {
			if value, ok := r[c.name]; ok && c.hidden {
				r[c.name] = fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
			}
		}
		rows[r["serial"]] = r
	}
	return rows
}

func differences(before, after map[string]row) (changes []change) {
	for serial, r := range before {
		if !maps.Equal(r, after[serial]) {
			changes = append(changes, change{r, after[serial]})
		}
	}
	for serial, r := range after {
		if before[serial] == nil {
			changes = append(changes, change{nil, r})
		}
	}
	return changes
}
