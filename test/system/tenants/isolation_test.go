package tenants

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"regexp"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotrepo/hotrepo/runtime"
)

var seeds = flag.Uint64("seeds", 2, "how many runs of random calls TestNoTenantCanTellOfAnother makes")

// Arguments are those of one call. Only own is sure not to be another tenant's key.
type arguments struct {
	own, id, other int64
	word, token    string
	maybe          *int64
}

var moment = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[^"]*"`)

func told[T any](v T, err error) string {
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Sprintf("%v %#v", err, refused)
	} else if err != nil {
		return err.Error()
	}
	return moment.ReplaceAllString(string(must(json.Marshal(v))), "time")
}

func collect[T any](rows iter.Seq2[T, error]) (all []T, _ error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

func read(ctx context.Context, r *TenantRepositories, a arguments, which int) string {
	forged := []Post{{ID: a.id, OrgID: 1, AuthorID: a.other, ReplyTo: &a.id}, {ID: a.other, OrgID: 2, AuthorID: a.id}}
	byAuthor := PostWhere{AuthorID: runtime.Some(a.id)}
	reads := []func() string{
		func() string { return told(r.Account.GetByID(ctx, a.id)) },
		func() string { return told(r.Account.GetByEmail(ctx, a.word)) },
		func() string { return told(r.Account.GetByToken(ctx, fmt.Sprint("token", a.id))) },
		func() string { s, err := r.Account.GetSecrets(ctx, a.id); return told(s.PasswordHash, err) },
		func() string { return told(r.Account.List(ctx, AccountQuery{PageSize: 2})) },
		func() string { return told(r.Account.ListByOrg(ctx, []Org{{ID: 1}, {ID: 2}})) },
		func() string { return told(r.Post.GetByIDs(ctx, []int64{a.id, a.other, a.own})) },
		func() string { return told(r.Post.GetBySlug(ctx, a.word)) },
		func() string {
			return told(r.Post.List(ctx, PostQuery{Where: byAuthor, OrderBy: []PostOrderBy{PostByViewsDesc}}))
		},
		func() string { return told(r.Post.Count(ctx, PostWhere{Slug: runtime.Some(a.word)})) },
		func() string { return told(r.Post.Count(ctx, PostWhere{})) },
		func() string { return told(collect(r.Post.All(ctx, byAuthor))) },
		func() string { return told(r.Post.LoadAuthor(ctx, forged)) },
		func() string { return told(r.Post.LoadReplyTo(ctx, forged)) },
		func() string { return told(r.Post.ListByReplyTo(ctx, forged)) },
		func() string {
			return told(r.Post.ListByAuthor(ctx, []Account{{ID: a.id, OrgID: 1}, {ID: a.other, OrgID: 2}}))
		},
		func() string { return told(r.Label.GetByID(ctx, a.word)) },
		func() string { return told(r.Label.GetByIDs(ctx, []string{"a", "b", "c"})) },
		func() string { return told(r.Label.List(ctx, LabelQuery{})) },
		func() string { return told(r.Queries.Bylines(ctx)) },
		func() string { return told(r.Queries.Authors(ctx)) },
		func() string { return told(r.Queries.PostsBy(ctx, a.id)) },
		func() string { return told(r.Queries.Accounts(ctx)) },
		func() string { return told(r.Queries.SignIn(ctx, SignInParams{a.word, a.word})) },
	}
	return reads[which%len(reads)]()
}

func write(ctx context.Context, r *TenantRepositories, a arguments, which int) string {
	account := AccountAdd{ID: a.own, Email: a.word, PasswordHash: runtime.Some(a.word), Token: &a.token}
	post := PostAdd{ID: a.own, AuthorID: a.id, ReplyTo: a.maybe, Slug: a.word}
	writes := []func() string{
		func() string { return told(r.Account.Add(ctx, account)) },
		func() string { return told(r.Account.UpsertByEmail(ctx, account, account.AsEdit())) },
		func() string { return told(r.Account.UpsertByID(ctx, account, account.AsEdit())) },
		func() string { return told(r.Account.Edit(ctx, a.id, AccountEdit{Email: runtime.Some(a.word)})) },
		func() string { return told(0, r.Account.Remove(ctx, a.id)) },
		func() string { return told(r.Post.Add(ctx, post)) },
		func() string {
			return told(r.Post.AddMany(ctx, []PostAdd{post, {ID: a.own + 10, AuthorID: a.other, ReplyTo: &a.own, Slug: a.token}}))
		},
		func() string { return told(r.Post.UpsertBySlug(ctx, post, post.AsEdit())) },
		func() string { return told(r.Post.UpsertByID(ctx, post, post.AsEdit())) },
		func() string { return told(r.Post.Edit(ctx, a.id, PostEdit{AuthorID: runtime.Some(a.other)})) },
		func() string { return told(r.Post.Edit(ctx, a.id, PostEdit{ReplyTo: runtime.Some(a.maybe)})) },
		func() string { return told(r.Post.Edit(ctx, a.id, PostEdit{ViewsBy: runtime.Some[int32](1)})) },
		func() string { return told(r.Post.Edit(ctx, a.id, PostEdit{LikesBy: runtime.Some[int32](1)})) },
		func() string {
			return told(r.Post.Edit(ctx, a.id, PostEdit{Slug: runtime.Some(a.word), IfVersion: runtime.Some[int32](2)}))
		},
		func() string { return told(r.Post.Edit(ctx, a.id, PostEdit{})) },
		func() string { return told(r.Post.GetForUpdate(ctx, a.id)) },
		func() string { return told(0, r.Post.Remove(ctx, a.id, runtime.IfVersion(1))) },
		func() string { return told(r.Post.RemoveMany(ctx, []int64{a.id, a.other})) },
		func() string { return told(r.Label.Add(ctx, LabelAdd{a.word, a.token})) },
		func() string {
			return told(r.Label.UpsertByID(ctx, LabelAdd{a.word, a.token}, LabelEdit{runtime.Some(a.token)}))
		},
		func() string { return told(r.Label.Edit(ctx, a.word, LabelEdit{runtime.Some(a.token)})) },
		func() string { return told(0, r.Label.Remove(ctx, a.word)) },
		func() string { return told(r.Label.Restore(ctx, a.word)) },
		func() string { return told(0, r.Label.Purge(ctx, a.word)) },
		func() string { return told(r.Queries.ResetViews(ctx, 0)) },
		func() string { return told(0, r.Queries.SetPassword(ctx, SetPasswordParams{a.word, a.id})) },
	}
	return writes[which%len(writes)]()
}

// Each tenant makes every call twice: in the database that it shares, and in one that it has to
// itself, without the cache. Any difference would have told it something of the other.
func TestNoTenantCanTellOfAnother(t *testing.T) {
	for seed := range *seeds {
		shared := open(t, newPool(t), newRedis(t))
		alone := map[int64]*DB{1: open(t, newPool(t), nil), 2: open(t, newPool(t), nil)}
		sources := map[runtime.Source]int{}
		counted := runtime.Observe(ctx, func(_ context.Context, e runtime.Event) { sources[e.Source]++ })
		dice := rand.New(rand.NewPCG(seed, 0))
		key := func(tenant int64) int64 { return 100*tenant + dice.Int64N(3) }
		usedEveryTier := func() bool {
			return min(sources[runtime.SourceLocal], sources[runtime.SourceCache], sources[runtime.SourceDatabase]) > 0
		}
		deadline := time.Now().Add(time.Minute)
		for step := 0; step < 900 || !usedEveryTier() && time.Now().Before(deadline); step++ {
			tenant := 1 + dice.Int64N(2)
			anyKey := func() int64 { return key([]int64{tenant, 1, 2}[dice.IntN(3)]) }
			a := arguments{own: key(tenant), id: anyKey(), other: anyKey(), word: string(rune('a' + dice.IntN(4)))}
			a.token, a.maybe = fmt.Sprint("token", a.own), []*int64{nil, nil, new(anyKey())}[dice.IntN(3)]
			kind, times, which, inTx := write, 1, dice.Int(), dice.IntN(4) == 0
			if dice.IntN(2) == 0 {
				kind, times = read, 2
			}
			run := func(ctx context.Context, db *DB) (result string) {
				if !inTx {
					return kind(ctx, &db.ForTenant(tenant).TenantRepositories, a, which)
				}
				err := db.ForTenant(tenant).Tx(ctx, func(tx *TenantTx) error {
					result = kind(ctx, &tx.TenantRepositories, a, which)
					return nil
				})
				return result + told(0, err)
			}
			want := run(runtime.Bypass(ctx), alone[tenant])
			for range times {
				if got := run(counted, shared); got != want {
					t.Fatalf("seed %d, step %d, tenant %d, %+v:\nshared: %s\nalone:  %s", seed, step, tenant, a, got, want)
				}
			}
		}
		if !usedEveryTier() {
			t.Errorf("the calls were not answered from every tier: %v", sources)
		}
	}
}
