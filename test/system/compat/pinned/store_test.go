package store_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"
	store "github.com/hotrepo/hotrepo/test/system/compat/pinned"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// These tests are a user's code, and cover what package compat cannot call by name.

func TestMain(m *testing.M) { testenv.Main(m) }

func open(t *testing.T) *store.DB {
	db, err := store.Open(t.Context(), testenv.Pool(t, testenv.Database(t, store.SchemaSQL, store.SupportSQL)), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

func TestTransaction(t *testing.T) {
	ctx, db := t.Context(), open(t)
	undo := errors.New("undo")
	err := db.Tx(ctx, func(tx *store.Tx) error {
		authors, err := tx.Author.AddMany(ctx, []store.AuthorAdd{{Email: "a", Name: "A", Token: new("secret")}, {Email: "b", Name: "B"}})
		if err != nil {
			return err
		}
		if got, err := tx.Author.GetForUpdate(ctx, authors[0].ID, runtime.NoWait()); err != nil || *got.Token != "secret" {
			t.Errorf("locked %+v, %v", got, err)
		}
		err = tx.Tx(ctx, func(tx *store.Tx) error { return errors.Join(tx.Author.Purge(ctx, authors[0].ID), undo) })
		if !errors.Is(err, undo) {
			t.Errorf("the savepoint gave %v", err)
		}
		_, err = tx.Conn().Exec(ctx, `INSERT INTO post (author_id) SELECT id FROM author`)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	posts := 0
	for post, err := range db.Post.All(ctx, store.PostWhere{State: runtime.Some(store.StateDraft)}) {
		if posts++; err != nil || post.Version != 1 {
			t.Errorf("got %+v, %v", post, err)
		}
	}
	if posts != 2 {
		t.Errorf("there are %d posts, want 2", posts)
	}
	if err := db.Post.Remove(ctx, 1, runtime.IfVersion(2)); !errors.Is(err, runtime.ErrVersionMismatch) {
		t.Errorf("removing another version gave %v", err)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	ctx, db := t.Context(), open(t)
	_, err := db.Author.Add(ctx, store.AuthorAdd{Name: "A"})
	if e, ok := errors.AsType[*runtime.ValidationError](err); !ok || len(e.Fields) != 1 || e.Fields[0].Field != "email" {
		t.Errorf("an empty email gave %v", err)
	}
	_, err = db.Post.Add(ctx, store.PostAdd{AuthorID: 9})
	if e, ok := errors.AsType[*runtime.ConstraintError](err); !ok || e.Constraint != "post_author_id_fkey" {
		t.Errorf("a missing author gave %v", err)
	}
}

func TestREST(t *testing.T) {
	db := open(t)
	api, err := rest.New(func(*http.Request) (int64, error) { return 1, nil }, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	api.Handle("POST /author", rest.Create(store.AuthorREST, db.Author.Add))
	api.Handle("POST /post", rest.Create(store.PostREST, db.Post.Add))
	api.Handle("GET /post", rest.List(store.PostREST, db.Post.List))
	api.Handle("PATCH /post/{id}", rest.Edit(store.PostREST, db.Post.Edit))
	api.Handle("DELETE /post/{id}", rest.Remove(store.PostREST, db.Post.Remove))
	api.Handle("POST /visit", rest.Create(store.VisitREST, db.Visit.Add))
	api.Handle("GET /visit/{post_id}/{day}", rest.Get(store.VisitREST, db.Visit.GetByID))

	const visit = `{"post_id":1,"day":"2024-02-29","last_at":"2024-02-29T12:00:00Z"}`
	for _, c := range []struct {
		method, target, body string
		status               int
		want                 string
	}{
		{"POST", "/author", `{"email": "a", "name": "A", "token": "secret"}`, 201, `{"id":1,"email":"a","name":"A","deleted_at":null}`},
		{"POST", "/author", `{"email": ""}`, 422, `"field":"name"`},
		{"POST", "/post", `{"author_id": 1, "price": "1.50", "tags": ["a"]}`, 201, `"state":"draft","likes":0,"price":"1.5`},
		{"PATCH", "/post/1", `{"likes_by": 2, "state": "live", "if_version": 1}`, 200, `"version":2`},
		{"GET", "/post?state=live&fields=id,likes", "", 200, `"rows":[{"id":1,"likes":2}]`},
		{"POST", "/visit", visit, 201, visit},
		{"GET", "/visit/1/2024-02-29", "", 200, visit},
		{"DELETE", "/post/1", "", 204, ""},
		{"GET", "/visit/1/2024-02-29", "", 404, ""},
	} {
		r, w := httptest.NewRequestWithContext(t.Context(), c.method, c.target, strings.NewReader(c.body)), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/json")
		if api.ServeHTTP(w, r); w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.method, c.target, w.Code, w.Body, c.status, c.want)
		}
	}
}
