package repotest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// queued makes n calls of f while post 1 is locked, and returns what unlocks it and
// waits for them. The first is waiting for the lock by then, and the rest for it or for the lock.
func (w *world) queued(n int, f func(i int)) (finish func()) {
	lock := must(w.pool.Begin(w.ctx))
	w.Cleanup(func() { _ = lock.Rollback(w.ctx) }) // or the pool of a test that has failed could not close
	must(lock.Exec(w.ctx, `SELECT FROM post WHERE id = 1 FOR UPDATE`))
	var calls sync.WaitGroup
	calls.Go(func() { f(0) })
	testenv.Eventually(w, "the first call waits for the lock", func() bool {
		return column[bool](w, `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)[0]
	})
	var rest []func()
	for i := 1; i < n; i++ {
		rest = append(rest, func() { f(i) })
	}
	testenv.GoUntilBlocked(w, &calls, rest...)
	return func() {
		w.check(lock.Rollback(w.ctx))
		calls.Wait()
	}
}

// whileCombining is for what holds only until an increment has waited a second for others, and goes alone.
func (w *world) whileCombining(attempt func() error) {
	w.Helper()
	lapse.Repeat(w, func() error { return ofCombining(attempt) })
}

// ofCombining returns f's error, marked as a lapse if an increment can have gone alone.
func ofCombining(f func() error) error { return lapse.OfWait(time.Second, f) }

func like(ctx context.Context, posts PostRepository, by int32) (Post, error) {
	return posts.Edit(ctx, 1, PostEdit{LikesBy: some(by)})
}

func TestIncrementsAreCombined(t *testing.T) {
	onBoth(t, func(w *world) {
		w.addPost("a")
		w.whileCombining(func() error {
			before, rows := must(w.db.Post.Edit(w.ctx, 1, PostEdit{Likes: some[int32](0)})), make([]Post, 20)
			queries := querytest.Count(w.ctx, func(ctx context.Context) {
				w.queued(len(rows), func(i int) {
					rows[i] = must(like(ctx, w.db.Post, int32(1+i)))
					rows[i].Rank = int32(1 + i)
				})()
			})
			slices.SortFunc(rows, func(a, b Post) int { return int(a.Version - b.Version) })
			for _, row := range rows {
				equal(w, "likes and version", []int32{row.Likes, row.Version}, []int32{before.Likes + row.Rank, before.Version + 1})
				before = row
			}
			before.Rank = 0
			reads(w, before, by(w.db.Post.GetByID, 1))
			return differs("queries", queries, 2)
		})
	})
}

func TestASumThatBreaksARuleFailsOnlyThoseWhoWouldHave(t *testing.T) {
	w := inMemory(t)
	w.addPost("a")
	w.exec(`UPDATE post SET likes = 10; ALTER TABLE post ADD CONSTRAINT own CHECK (likes <= 20)`)
	for _, c := range []struct {
		by, succeed int32
		refusal     func(error) bool
	}{
		{1, 10, func(err error) bool { return sqlState(err) == "23514" }},
		{-3, 6, func(err error) bool { return errors.As(err, new(*runtime.ValidationError)) }},
	} {
		var succeeded atomic.Int32
		w.queued(16, func(int) {
			if _, err := like(w.ctx, w.db.Post, c.by); err == nil {
				succeeded.Add(1)
			} else if !c.refusal(err) {
				t.Errorf("got the error %v", err)
			}
		})()
		equal(t, "increments that succeeded", succeeded.Load(), c.succeed)
	}
	equal(t, "likes", must(w.db.Post.GetByID(w.ctx, 1)).Likes, 2)
}

func TestACancelledIncrementIsNotWritten(t *testing.T) {
	w := inMemory(t)
	w.addPost("a")
	ctx, cancel := context.WithCancel(w.ctx)
	left := make(chan error)
	finish := w.queued(10, func(i int) {
		if i%2 == 0 { // the first among them
			left <- errOf(like(ctx, w.db.Post, 100))
		} else {
			w.fails(errOf(like(w.ctx, w.db.Post, 1)), nil)
		}
	})
	cancel()
	for range 5 {
		err := <-left
		equal(t, "cancelled, and sure of it", errors.Is(err, context.Canceled) && !errors.Is(err, runtime.ErrCommitUnknown), true)
	}
	finish()
	equal(t, "likes", column[int32](w, `SELECT likes FROM post`), []int32{5})
}

func TestIncrementsThatCouldBeToldFromTheirSumAreNotCombined(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{
		"a generated column": `ALTER TABLE post DROP shout, ADD shout text NOT NULL GENERATED ALWAYS AS (likes::text) STORED`,
		"a trigger": `ALTER TABLE post ALTER shout DROP EXPRESSION;
			CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.shout = NEW.likes; RETURN NEW; END';
			CREATE TRIGGER shout BEFORE INSERT OR UPDATE ON post FOR EACH ROW EXECUTE FUNCTION shout()`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, false)
			w.exec(sql)
			w.opened(nil).addPost("a")
			w.queued(6, func(int) {
				row := must(like(w.ctx, w.db.Post, 1))
				equal(t, "what follows from likes", row.Shout, fmt.Sprint(row.Likes))
			})()
		})
	}
	// Six increments of 1 pass through 3, which their sum would jump over.
	for name, sql := range map[string]string{
		"a check that is no range": `ALTER TABLE post ADD CHECK (likes <> 3)`,
		"a check of two columns":   `ALTER TABLE post ADD CHECK (likes - rank < 3 OR likes - rank > 3)`,
		"a unique index":           `INSERT INTO post (id, slug, likes, created_by) VALUES (9, 'z', 3, 1); CREATE UNIQUE INDEX ON post (likes)`,
		"a foreign key":            `CREATE TABLE allowed (n integer PRIMARY KEY); INSERT INTO allowed VALUES (0), (1), (2), (6); ALTER TABLE post ADD FOREIGN KEY (likes) REFERENCES allowed`,
		"a domain":                 `CREATE DOMAIN not_three AS integer CHECK (VALUE <> 3); ALTER TABLE post ALTER likes TYPE not_three`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, false)
			w.exec(sql)
			w.opened(nil).addPost("a")
			w.queued(6, func(int) { _, _ = like(w.ctx, w.db.Post, 1) })()
			equal(t, "likes", column[int32](w, `SELECT likes FROM post WHERE id = 1`), []int32{2})
		})
	}
	t.Run("a trigger that is made while the process runs", func(t *testing.T) {
		w := inMemory(t)
		w.addPost("a")
		w.trigger("UPDATE", "post", `INSERT INTO log VALUES (NEW.likes, ''); RETURN NEW`)
		w.queued(6, func(int) { must(like(w.ctx, w.db.Post, 1)) })()
		equal(t, "what the trigger saw", column[int32](w, `SELECT level FROM log ORDER BY 1`), []int32{1, 2, 3, 4, 5, 6})
	})
	t.Run("several actors", func(t *testing.T) {
		w := inMemory(t)
		w.addPost("a")
		w.queued(6, func(i int) {
			equal(t, "actor", *must(like(runtime.WithActor(w.ctx, int64(i%2)), w.db.Post, 1)).UpdatedBy, int64(i%2))
		})()
	})
}

// A heldFences is a connection to Redis on which each fence waits for a turn.
type heldFences struct {
	net.Conn
	turns *atomic.Pointer[chan struct{}]
}

func (c heldFences) Write(p []byte) (int, error) {
	if turns := c.turns.Load(); turns != nil && bytes.Contains(p, []byte(":post:epoch")) {
		*turns <- struct{}{}
		<-*turns
	}
	return c.Conn.Write(p)
}

func TestAnIncrementCanBeWithdrawnWhileItsSumIsFenced(t *testing.T) {
	w := onRedis(t)
	w.addPost("a")
	w.db.Close()
	var held atomic.Pointer[chan struct{}]
	withdraw := func() error {
		w.exec(`UPDATE post SET likes = 0`)
		ctx, cancel := context.WithCancel(w.ctx)
		defer cancel()
		turns, left, ended := make(chan struct{}), make(chan error, 1), make(chan struct{})
		held.Store(&turns)
		defer held.Store(nil)
		finish := w.queued(3, func(i int) {
			if i == 1 {
				left <- errOf(like(ctx, w.db.Post, 100))
			} else {
				w.fails(errOf(like(w.ctx, w.db.Post, 1)), nil)
			}
		})
		go func() {
			finish()
			close(ended)
		}()
		for fence := range 2 {
			select {
			case <-turns:
			case <-ended:
				return errors.New("the writes were not fenced")
			}
			if fence == 0 { // the first caller's
				turns <- struct{}{}
			}
		}
		held.Store(nil)
		cancel()
		err := <-left
		close(turns)
		<-ended
		equal(t, "cancelled, and sure of it", errors.Is(err, context.Canceled) && !errors.Is(err, runtime.ErrCommitUnknown), true)
		equal(t, "likes", column[int32](w, `SELECT likes FROM post`), []int32{2})
		return nil
	}
	// A process fences nothing for a while after a server was silent, so each attempt has a new one.
	attempt := func() error {
		w.db = w.openOn(w.pool, w.clientThrough(func(conn net.Conn) net.Conn { return heldFences{conn, &held} }))
		defer w.db.Close()
		return ofCombining(withdraw)
	}
	lapse.Repeat(w, func() error { return w.ofServers(attempt) })
}
