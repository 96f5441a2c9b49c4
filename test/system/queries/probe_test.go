package queries

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/generator"
	"github.com/hotrepo/hotrepo/generator/explain"
	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/generator/support"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/engine"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A probe is a random query, described as generated code would, but for its columns being text.
type probe struct {
	spec    *engine.QuerySpec
	places  []string
	params  []func(*engine.Values, []int64)
	readers []func(*engine.Row) any
}

var rowReaders = map[string]func(*engine.Row) any{
	"account": func(r *engine.Row) any { return accountTable.ReadPtr(r) },
	"article": func(r *engine.Row) any { return articleTable.ReadPtr(r) },
	"badge":   func(r *engine.Row) any { return badgeTable.ReadPtr(r) },
	"follow":  func(r *engine.Row) any { return followTable.ReadPtr(r) },
	"note":    func(r *engine.Row) any { return noteTable.ReadPtr(r) },
}

var nestedReaders = map[string]func() (model.Ref, func(*engine.Row) any){
	"account": nestedReader(accountTable), "article": nestedReader(articleTable), "badge": nestedReader(badgeTable),
	"follow": nestedReader(followTable), "note": nestedReader(noteTable),
}

func nestedReader[R, K any](t *engine.Table[R, K]) func() (model.Ref, func(*engine.Row) any) {
	return func() (model.Ref, func(*engine.Row) any) {
		rows := t.Rows("rows")
		return rows, func(r *engine.Row) any { return rows.Read(r) }
	}
}

// analysed has the generator analyse a file of queries, and installs the triggers for them.
func analysed(t *testing.T, url, file string) (probes []probe) {
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, "hotrepo.yaml"), testenv.ReadFile(t, "hotrepo.yaml"))
	testenv.WriteFile(t, filepath.Join(dir, "sql", "random.sql"), file)
	conn := must(pgx.Connect(t.Context(), url))(t)
	defer conn.Close(t.Context())
	project := must(generator.Open(t.Context(), filepath.Join(dir, "hotrepo.yaml"), conn))(t)
	testenv.Exec(t, url, string(support.SQL(project.Schema)))
	for _, q := range explain.New(outline.New(project.Schema), func(c *schema.Column) outline.Coding { return outline.Coding{Exact: outline.Exact(c)} }).Queries {
		if !q.Spec.Cached {
			t.Fatalf("%s\nis not cached: %v", q.SQL, q.Uncached)
		}
		p := probe{spec: q.Spec, places: q.Places}
		for _, c := range q.Params {
			one := engine.NewColumn(c.Name, "bigint", codec.Int64, engine.Nullable)
			many := engine.NewColumn(c.Name, "bigint[]", codec.Array(codec.Int64), engine.Ordinary)
			word := engine.NewColumn(c.Name, "text", codec.Text, engine.Ordinary)
			p.params = append(p.params, func(v *engine.Values, args []int64) {
				switch {
				case c.Name == "word":
					word.Set(v, fmt.Sprint(args[0]))
				case c.Name == "letter":
					word.Set(v, "A")
				case c.Type.Array:
					many.Set(v, args[3:])
				case c.Name == "maybe" && args[2] == 3:
					one.SetPtr(v, nil)
				default:
					one.Set(v, args[slices.Index([]string{"p", "q", "maybe"}, c.Name)])
				}
			})
		}
		for i, r := range q.Results {
			if r.Many {
				column, read := nestedReaders[r.Table.Name.Name]()
				p.spec.ResultFields[i].Column = column
				p.readers = append(p.readers, read)
				continue
			}
			if r.Table != nil {
				p.readers = append(p.readers, rowReaders[r.Table.Name.Name])
				continue
			}
			// A NULL that the analysis ruled out is an error.
			c := engine.NewColumn(r.Name, "text", codec.Opaque, map[bool]engine.Traits{true: engine.Nullable}[r.Nullable])
			p.spec.ResultFields[i].Column, p.readers = c, append(p.readers, func(r *engine.Row) any { return c.ReadPtr(r) })
		}
		probes = append(probes, p)
	}
	return probes
}

func (p probe) ask(ctx context.Context, t *testing.T, db *engine.DB, args []int64) []string {
	var v engine.Values
	for _, set := range p.params {
		set(&v, args)
	}
	rows, err := engine.Many(ctx, &db.Session, p.spec, v, func(r *engine.Row) string {
		var values []any
		for _, read := range p.readers {
			values = append(values, read(r))
		}
		return string(must(json.Marshal(values))(t))
	})
	if err != nil {
		t.Fatalf("%s\n%v", p.spec.SQL, err)
	}
	isOrdered := strings.Contains(p.spec.SQL, "LIMIT 2") || strings.Contains(p.spec.SQL, " ASC")
	if !isOrdered {
		slices.Sort(rows)
	}
	return rows
}
