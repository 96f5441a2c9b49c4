package querytest_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/hotrepo/hotrepo/example/store"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A verdict is a test that keeps its failure to itself.
type verdict struct {
	testing.TB
	failure string
}

func (v *verdict) Errorf(format string, args ...any) { v.failure = fmt.Sprintf(format, args...) }

func TestCounting(t *testing.T) {
	ctx := t.Context()
	db, err := store.Open(ctx, testenv.Pool(t, testenv.Database(t, store.SchemaSQL, store.SupportSQL)), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	count := func(ctx context.Context) {
		if _, err := db.User.Count(ctx, store.UserWhere{}); err != nil {
			t.Error(err)
		}
	}
	twoQueries := func(ctx context.Context) {
		var readers sync.WaitGroup
		for range 2 {
			readers.Go(func() { count(runtime.Bypass(ctx)) })
		}
		readers.Wait()
	}

	testenv.Eventually(t, "the count is cached", func() bool { return querytest.Count(ctx, count) == 0 })
	querytest.Exactly(ctx, t, 1, func(ctx context.Context) {
		err := db.Tx(ctx, func(tx *store.Tx) error {
			if _, err := tx.Conn().Exec(ctx, "SELECT 1"); err != nil {
				return err
			}
			_, err := tx.User.Add(ctx, store.UserAdd{Email: "a", Name: "a"})
			return err
		})
		if err != nil {
			t.Error(err)
		}
	})
	querytest.Exactly(ctx, t, 4, func(ctx context.Context) {
		querytest.Exactly(ctx, t, 2, twoQueries)
		twoQueries(ctx)
	})

	const bill = "\nusers.Count: calls 2, queries 2"
	for _, c := range []struct {
		assert func(context.Context, testing.TB, int, func(context.Context))
		n      int
		f      func(context.Context)
		want   string
	}{
		{querytest.Exactly, 1, twoQueries, "queries: got 2, want 1" + bill},
		{querytest.Exactly, 3, twoQueries, "queries: got 2, want 3" + bill},
		{querytest.AtMost, 1, twoQueries, "queries: got 2, want at most 1" + bill},
		{querytest.AtMost, 2, twoQueries, ""},
		// Code that drops the context must not pass for free.
		{querytest.Exactly, 0, func(context.Context) { twoQueries(ctx) }, "no repository was called with the function's context"},
		{querytest.AtMost, 5, func(context.Context) { twoQueries(ctx) }, "no repository was called with the function's context"},
	} {
		v := &verdict{TB: t}
		if c.assert(ctx, v, c.n, c.f); v.failure != c.want {
			t.Errorf("got the failure %q, want %q", v.failure, c.want)
		}
	}
}
