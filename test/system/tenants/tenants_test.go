package tenants

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

func TestForgettingTheTenantDoesNotCompile(t *testing.T) {
	for typ, absent := range map[reflect.Type]string{
		reflect.TypeFor[DB](): "Post", reflect.TypeFor[Tx](): "Post",
		reflect.TypeFor[PostAdd](): "OrgID", reflect.TypeFor[PostEdit](): "OrgID", reflect.TypeFor[PostWhere](): "OrgID",
		reflect.TypeFor[Account](): "PasswordHash",
	} {
		if _, ok := typ.FieldByName(absent); ok {
			t.Errorf("%s has %s", typ, absent)
		}
	}
	if _, ok := reflect.TypeFor[TenantQueries]().MethodByName("Sizes"); ok {
		t.Error("a tenant can count the others' posts")
	}
}

func TestAnUpsertTakesNoRowFromAnother(t *testing.T) {
	_, one, two := populated(t)
	want := must(two.Post.GetByID(ctx, 2))
	if _, err := one.Post.UpsertByID(ctx, PostAdd{ID: 2, AuthorID: 1, Slug: "mine"}, PostEdit{Slug: runtime.Some("mine")}); !errors.Is(err, runtime.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
	if got := must(two.Post.GetByID(runtime.Bypass(ctx), 2)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWritesLeaveTheOthersWarm(t *testing.T) {
	db, one, two := populated(t)
	reads := func(ctx context.Context) {
		must(two.Post.List(ctx, PostQuery{OrderBy: []PostOrderBy{PostBySlugAsc}}))
		must(two.Post.Count(ctx, PostWhere{}))
		must(two.Queries.Accounts(ctx))
		must(one.Post.Count(ctx, PostWhere{AuthorID: runtime.Some[int64](1)}))
	}
	posts := int64(2)
	lapse.WhileTrusted(t, func() error {
		testenv.Eventually(t, "the reads are cached", func() bool { return querytest.Count(ctx, reads) == 0 })
		posts++
		must(one.Account.Add(ctx, AccountAdd{ID: posts, Email: fmt.Sprint(posts, "@example.com")}))
		must(one.Post.Add(ctx, PostAdd{ID: posts, AuthorID: posts, Slug: "new"}))
		must(one.Post.Edit(ctx, posts, PostEdit{Slug: runtime.Some(fmt.Sprint("newer", posts))}))
		if n := querytest.Count(ctx, reads); n != 0 {
			return fmt.Errorf("the reads took %d queries", n)
		}
		return nil
	}, db)
	querytest.Exactly(ctx, t, 2, func(ctx context.Context) {
		if n, sizes := must(db.AllTenants().Post.Count(ctx, PostWhere{})), must(db.AllTenants().Queries.Sizes(ctx)); n != posts || len(sizes) != 2 {
			t.Errorf("all tenants have %d posts, as %v", n, sizes)
		}
	})
}

// A result names its rows by key. Here one is read after its key has gone to another tenant.
func TestAResultTakesNoRowOfAnotherTenant(t *testing.T) {
	pool, client := newPool(t), newRedis(t)
	first := open(t, pool, client)
	must(first.ForTenant(1).Account.Add(ctx, AccountAdd{ID: 1}))
	must(first.ForTenant(1).Post.Add(ctx, PostAdd{ID: 1, AuthorID: 1}))
	testenv.Eventually(t, "the result is cached", func() bool {
		return source(func(ctx context.Context) { must(first.ForTenant(1).Queries.Authors(ctx)) }) != runtime.SourceDatabase
	})
	first.Close()

	must(pool.Exec(ctx, `SET LOCAL session_replication_role = replica; DELETE FROM post; UPDATE account SET org_id = 2`))
	check(client.Del(ctx, must(client.Keys(ctx, "*:account:row:1").Result())...).Err())
	if rows := must(open(t, pool, client).ForTenant(1).Queries.Authors(ctx)); len(rows) != 0 {
		t.Errorf("got %+v", rows)
	}
}

func TestForTenantAllocatesOnce(t *testing.T) {
	db := open(t, newPool(t), nil)
	org := db.ForTenant(1)
	must(org.Account.Add(ctx, AccountAdd{ID: 1}))
	if n := testing.AllocsPerRun(100_000, func() { org = db.ForTenant(1) }); n > 1 {
		t.Errorf("ForTenant allocates %v times", n)
	}
	must(org.Account.GetByID(ctx, 1))
}

func TestSilentCounter(t *testing.T) {
	_, one, _ := populated(t)
	want := must(one.Post.GetByID(ctx, 1))
	want.Views = 5
	if got := must(one.Post.Edit(ctx, 1, PostEdit{ViewsBy: runtime.Some[int32](5)})); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	got := must(one.Post.Edit(ctx, 1, PostEdit{ViewsBy: runtime.Some[int32](1), LikesBy: runtime.Some[int32](1)}))
	if got.Version != want.Version+1 || !got.UpdatedAt.After(want.UpdatedAt) {
		t.Errorf("with another counter, got %+v after %+v", got, want)
	}
}

func TestPublicName(t *testing.T) {
	var add PostAdd
	check(json.Unmarshal([]byte(`{"id": 1, "author_id": 1, "handle": "hello"}`), &add))
	if text := string(must(json.Marshal(Post{Slug: add.Slug}))); !strings.Contains(text, `"handle":"hello"`) {
		t.Error(text)
	}
	for _, key := range []string{"slug", "org_id"} {
		if err := json.Unmarshal([]byte(`{"`+key+`": "1"}`), new(PostEdit)); err == nil {
			t.Errorf("%s was taken", key)
		}
	}
	if strings.Contains(OpenAPI, "slug:") || strings.Contains(OpenAPI, "password_hash") {
		t.Error("the OpenAPI file has a name that is not public")
	}
}

func TestCheckSchema(t *testing.T) {
	pool := newPool(t)
	must(pool.Exec(ctx, "ALTER TABLE post RENAME likes TO stars; ALTER TABLE label RENAME TO tag"))
	var log testenv.Log
	db := must(Open(ctx, pool, nil, runtime.WithLogger(log.Logger())))
	defer db.Close()
	const want = "lacks column post.likes, table label"
	if err := db.CheckSchema(ctx); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(log.String(), want) {
		t.Errorf("got %v, and the log has:\n%s", err, &log)
	}
	must(pool.Exec(ctx, "ALTER TABLE post RENAME stars TO likes; ALTER TABLE tag RENAME TO label"))
	check(db.CheckSchema(ctx))
}

func TestRetriesOutlastAWideningUnderAQuery(t *testing.T) {
	pool := newPool(t)
	org := open(t, pool, nil).ForTenant(1)
	attempts := 0
	ask := func(tx *TenantTx) error {
		attempts++
		_, err := tx.Queries.PostsBy(ctx, 1)
		return err
	}
	// Each connection prepares the query, so whichever comes next has it.
	var each func(n int32) error
	each = func(n int32) error {
		return org.Tx(ctx, func(tx *TenantTx) error {
			if err := ask(tx); err != nil || n <= 1 {
				return err
			}
			return each(n - 1)
		})
	}
	check(each(pool.Stat().MaxConns()))
	must(pool.Exec(ctx, "ALTER TABLE post ALTER views TYPE bigint"))
	attempts = 0
	if err := org.TxWith(ctx, runtime.TxOptions{Retries: 1}, ask); err != nil || attempts != 2 {
		t.Errorf("got %v after %d attempts, want success at the second", err, attempts)
	}
}
