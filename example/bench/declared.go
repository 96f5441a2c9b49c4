package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/example/bench/internal/blog"
	"github.com/hotrepo/hotrepo/generator"
	"github.com/hotrepo/hotrepo/generator/explain"
	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/engine"
)

// manyQueries returns n queries, which between them read each column of article under
// each column that can narrow it.
func manyQueries(n int) (file string) {
	columns := []string{"topic", "title", "words", "votes", "created_at"}
	conditions := []string{"a.topic < $1", "a.author_id = $1", "a.id = $1", "f.follower_id = $1"}
	for i := range n {
		file += fmt.Sprintf(`-- name: Query%d :many
SELECT a.%s, u.username, count(*) FROM article a JOIN account u ON u.id = a.author_id JOIN follow f ON f.followee_id = u.id
WHERE %s GROUP BY 1, 2 LIMIT %[1]d;
`, i, columns[i%len(columns)], conditions[i%len(conditions)])
	}
	return file
}

// generate does what hotrepo generate --db does for n queries, but for writing the files.
func (l *lab) generate(ctx context.Context, database string, n int) (*generator.Project, error) {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "hotrepo.yaml")
	conn, err := pgx.Connect(ctx, "postgres://postgres@"+l.postgresAddr+"/"+database+"?sslmode=disable&default_query_exec_mode=describe_exec")
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	key := "queries: many.sql"
	if n == 0 {
		key = ""
	}
	if err := errors.Join(
		os.WriteFile(path, []byte(strings.Replace(blog.YAML, "queries: ../blog.sql", key, 1)), 0o600),
		os.WriteFile(filepath.Join(dir, "many.sql"), []byte(manyQueries(n)), 0o600)); err != nil {
		return nil, err
	}
	p, err := generator.Open(ctx, path, conn)
	if err == nil {
		_, err = generator.Generate(ctx, p.Schema, dir)
	}
	return p, err
}

// openDeclaring opens the blog as a build with n queries would, on a database that has that build's triggers.
func (l *lab) openDeclaring(ctx context.Context, database string, n int) (*blog.DB, error) {
	s := l.blogSite(database)
	pool, err := s.pool(ctx, "")
	if err != nil {
		return nil, err
	}
	p, err := l.generate(ctx, database, n)
	if err != nil {
		return nil, err
	}
	_, err = pool.Exec(ctx, string(generator.SQL(p.Schema)["support_gen.sql"]))
	if err != nil {
		return nil, err
	}
	coding := func(c *schema.Column) outline.Coding { return outline.Coding{Exact: outline.Exact(c)} }
	var specs []*engine.QuerySpec
	for _, q := range explain.New(outline.New(p.Schema), coding).Queries {
		q.Spec.ResultFields = nil // a write needs only the reads
		specs = append(specs, q.Spec)
	}
	return openBlog(ctx, s, blog.OpenWith(specs...))
}

// declared measures what having many queries costs a write, and the generator.
func (l *lab) declared(ctx context.Context, r *report) error {
	queries := l.owners / 5
	none, err := l.openDeclaring(ctx, "undeclared", 0)
	if err != nil {
		return err
	}
	many, err := l.openDeclaring(ctx, "declared", queries)
	if err != nil {
		return err
	}
	r.table("Writes, with and without queries", "", "None", fmt.Sprint(queries, " queries"))
	for _, write := range []struct {
		name string
		do   func(context.Context, *blog.DB, int64, *rand.Rand) (blog.Article, error)
	}{
		{"`Edit`", func(ctx context.Context, db *blog.DB, id int64, random *rand.Rand) (blog.Article, error) {
			return db.Article.Edit(ctx, id, blog.ArticleEdit{Words: runtime.Some(random.Int32())})
		}},
		{"`Add`", func(ctx context.Context, db *blog.DB, id int64, _ *rand.Rand) (blog.Article, error) {
			return db.Article.Add(ctx, blog.ArticleAdd{AuthorID: id})
		}},
	} {
		on := func(db *blog.DB) step {
			return func(ctx context.Context, _ int, random *rand.Rand) error {
				_, err := write.do(ctx, db, 1+random.Int64N(int64(l.owners)), random)
				return err
			}
		}
		costs, err := l.race(ctx, 1, []trial{{"none", on(none)}, {"many", on(many)}})
		if err != nil {
			return err
		}
		r.row(write.name, duration(costs["none"].nanos), duration(costs["many"].nanos))
		r.atMost(fmt.Sprintf("%s with %d queries ÷ with none", write.name, queries), costs["many"].nanos/costs["none"].nanos, 1.15)
	}
	return l.generating(ctx, r, l.owners/20, l.owners/2)
}

func (l *lab) generating(ctx context.Context, r *report, few, many int) error {
	times := map[int][]time.Duration{}
	for range min(l.rounds, 5) {
		for _, n := range []int{few, many} {
			start := time.Now()
			if _, err := l.generate(ctx, "undeclared", n); err != nil {
				return err
			}
			times[n] = append(times[n], time.Since(start))
		}
	}
	r.table("generate --db", "Queries", "Time")
	r.row(fmt.Sprint(few), duration(median(times[few])))
	r.row(fmt.Sprint(many), duration(median(times[many])))
	r.atMost(fmt.Sprintf("`generate --db`, %d queries ÷ %d", many, few), float64(median(times[many]))/float64(median(times[few])), 10)
	return nil
}
