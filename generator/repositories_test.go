package generator_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// partlyBare has a repository only for post, which refers to both keys of author.
const partlyBare = `
version: 1
repositories: false
tables:
  author:
    primary_key: id
    columns:
      id: bigint
      handle: {type: text, unique: true, filter: eq, sort: true}
      token: {type: text, secret: true, unique: true, default: t}
  post:
    repositories: true
    primary_key: id
    columns:
      id: bigint
      author_id: {type: bigint, references: author.id}
      editor: {type: text, references: author.handle, relation: Editor}
  vote:
    primary_key: [org, post_id]
    columns:
      org: {type: bigint, tenant: true}
      post_id: {type: bigint, references: post.id, on_delete: cascade}
  author_where: # with a repository, author would need this name
    columns: {note: text}
`

func TestWithoutRepositoriesOnlyGoChanges(t *testing.T) {
	text := goldenSchema(t, "library") + "\n"
	with := generate(t, text, ".")
	without := generate(t, text+"repositories: false\n", ".")
	for name, content := range without {
		switch {
		case strings.HasSuffix(name, ".sql"):
			if !bytes.Equal(content, with[name]) {
				t.Errorf("%s depends on the key", name)
			}
		case name != "hotrepo_gen.go" && (2*len(content) > len(with[name]) || bytes.Contains(content, []byte("\nfunc "))):
			t.Errorf("%s is\n%s", name, content)
		}
	}
}

func TestRESTCoversOnlyRepositories(t *testing.T) {
	files := generate(t, partlyBare, ".")
	want := []string{
		"author_gen.go", "author_where_gen.go", "hotrepo_gen.go", "openapi_gen.yaml",
		"post_gen.go", "post_rest_gen.go", "schema_gen.sql", "support_gen.sql", "vote_gen.go",
	}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Errorf("got %s", got)
	}
	if api := string(files["openapi_gen.yaml"]); !strings.Contains(api, "/post:") || strings.Contains(api, "/author") {
		t.Errorf("the description is\n%s", api)
	}
	files = generate(t, strings.Replace(partlyBare, "repositories: true", "", 1), ".")
	if files["openapi_gen.yaml"] != nil {
		t.Error("a package with no repository has an OpenAPI file")
	}
}

func TestRelationsReachATableWithoutARepository(t *testing.T) {
	m := testenv.NewModule(t)
	generateIn(t, m, "store", partlyBare)
	generateIn(t, m, "none", strings.Replace(partlyBare, "repositories: true", "", 1))
	m.Write("main.go", `package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	_ "example.com/app/none"
	"example.com/app/store"
)

func main() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, os.Args[1]))
	must(pool.Exec(ctx, store.SchemaSQL+store.SupportSQL+"INSERT INTO author VALUES (1, 'ann')"))
	db := must(store.Open(ctx, pool, nil))
	defer db.Close()
	posts := []store.Post{must(db.Post.Add(ctx, store.PostAdd{ID: 7, AuthorID: 1, Editor: "ann"}))}
	for range 2 {
		fmt.Print(*must(db.Post.LoadAuthor(ctx, posts))[0], *must(db.Post.LoadEditor(ctx, posts))[0])
	}
	hit := func() bool { return db.Stats().Tables["author"].Rows.CacheHits > 0 }
	for deadline := time.Now().Add(time.Minute); !hit() && time.Now().Before(deadline); {
		must(db.Post.LoadAuthor(ctx, posts))
	}
	fmt.Print(hit())

	must(0, db.ForTenant(1).Tx(ctx, func(tx *store.TenantTx) error {
		_, err := tx.Conn().Exec(ctx, "UPDATE post SET id = 8")
		return err
	}))
	must(0, db.Tx(ctx, func(tx *store.Tx) error {
		_, err := tx.Conn().Exec(ctx, "DELETE FROM post; UPDATE author SET handle = 'bo'")
		return err
	}))
	fmt.Print(*must(db.Post.LoadAuthor(ctx, posts))[0], must(db.Post.LoadEditor(ctx, posts)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
`)
	const want = "{1 ann} {1 ann}{1 ann} {1 ann}true{1 bo} [<nil>]"
	if got := m.Go("run", ".", testenv.Database(t)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
