package promises

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/system/promises/current"
	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestAbandonedLoadsLeaveTheLine(t *testing.T) {
	w := newWorld(t)
	var begun atomic.Int64
	// A load of an item takes as long as it is allowed to.
	db := w.openOn(w.tracedPool(4, func(ctx context.Context, sql string) {
		if strings.Contains(sql, `"item"`) {
			begun.Add(1)
			<-ctx.Done()
		}
	}), w.client(w.redis.Addr()), runtime.WithMaxLoads(1), runtime.WithLoadTimeout(time.Hour))
	w.warm(func(ctx context.Context) { must(db.Note.GetByID(ctx, 1)) })

	const burst = 50
	ctx, leave := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for id := range int64(burst) {
		callers.Go(func() {
			if _, err := db.Item.GetByID(ctx, id); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the context's error", err)
			}
		})
	}
	testenv.Eventually(t, "all have missed", func() bool { return db.Stats().Tables["item"].Rows.Misses == burst && begun.Load() > 0 })
	leave()
	callers.Wait()
	must(db.Note.GetByID(t.Context(), 2))
	if n := begun.Load(); n > 2 { // one may have its turn before it sees that it is unwanted
		t.Errorf("%d of the burst's loads were begun", n)
	}
}

func TestCallOnTheDBInsideItsTransactionIsLogged(t *testing.T) {
	w := newWorld(t)
	var said log
	db := w.open(said.option())
	inside := func(f func(tx *current.Tx)) string {
		w.check(db.Tx(t.Context(), func(tx *current.Tx) error {
			f(tx)
			return nil
		}))
		return said.String()
	}
	const warning = "inside db.Tx"
	if text := inside(func(tx *current.Tx) {
		must(tx.Item.GetByID(t.Context(), 1))
		var other sync.WaitGroup
		other.Go(func() { must(db.Item.GetByID(t.Context(), 1)) })
		other.Wait()
	}); strings.Contains(text, warning) {
		t.Errorf("the transaction's own call, or another goroutine's, was logged:\n%s", text)
	}
	if text := inside(func(*current.Tx) {
		must(db.Note.GetByID(t.Context(), 1))
		must(db.Note.GetByID(t.Context(), 2))
	}); strings.Count(text, warning) != 1 || !strings.Contains(text, "table=note") {
		t.Errorf("want one warning that names the table, got:\n%s", text)
	}
}
