package repotest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/querytest"
)

func TestAWriteCausesNoMiss(t *testing.T) {
	onBoth(t, func(w *world) {
		posts, reader := w.db.Post, w.db
		if w.redis != nil {
			reader = w.open()
		}
		var id int64
		for _, write := range []func() (Post, error){
			func() (Post, error) {
				row, err := posts.Add(w.ctx, PostAdd{Slug: fmt.Sprint("a", id)})
				id = row.ID
				return row, err
			},
			func() (Post, error) { return posts.Edit(w.ctx, id, PostEdit{Slug: some("b")}) },
			func() (Post, error) { return posts.Edit(w.ctx, id, PostEdit{LikesBy: some[int32](1)}) },
			func() (Post, error) {
				return overwriting(posts.UpsertByBlogAndSlug)(w.ctx, PostAdd{Slug: "b", Rank: some[int32](1)})
			},
			func() (Post, error) {
				_, _ = posts.Restore(w.ctx, id) // after a first try
				return Post{}, posts.Remove(w.ctx, id)
			},
			func() (Post, error) {
				_ = posts.Remove(w.ctx, id)
				return posts.Restore(w.ctx, id)
			},
			func() (Post, error) {
				id = w.addPost("c").ID
				return Post{}, posts.Purge(w.ctx, id)
			},
		} {
			attempt := func() error {
				var got Post
				// A writer that does not trust its cache stores nothing. Only its own reads show that,
				// and to lose the trust and regain it between two of them takes a silent server.
				must(w.db.Country.Count(w.ctx, CountryWhere{}))
				want := must(write())
				must(w.db.Country.Count(w.ctx, CountryWhere{}))
				queries := querytest.Count(w.ctx, func(ctx context.Context) { got, _ = reader.Post.GetByID(ctx, id) })
				equal(w, "row", got, want)
				return differs("queries", queries, 0)
			}
			w.whileTrusted(func() error { return w.ofServers(attempt) }, reader)
		}
	})
}

// Each of these is made while the process runs, on a connection that has planned the edit.
func TestARowThatChangesAfterItsStatementIsNotStored(t *testing.T) {
	const again = `CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN UPDATE gauge SET ticks = 99 WHERE ticks <> 99; RETURN NULL; END';`
	t.Parallel()
	for name, sql := range map[string]string{
		"a trigger":          again + `CREATE TRIGGER again AFTER INSERT OR UPDATE ON gauge FOR EACH ROW EXECUTE FUNCTION again()`,
		"a deferred trigger": again + `CREATE CONSTRAINT TRIGGER again AFTER INSERT OR UPDATE ON gauge INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION again()`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, true)
			gauges := w.openOn(w.poolWith(w.url, func(c *pgxpool.Config) { c.MaxConns = 1 }), w.cache()).Gauge
			for id := int32(1); id <= 8; id++ {
				must(gauges.Add(w.ctx, GaugeAdd{ID: id, Name: fmt.Sprint(id)}))
				w.check(raise(w.ctx, gauges, 1))
			}
			w.exec(sql)
			w.check(raise(w.ctx, gauges, 1))
			reads(w, Gauge{ID: 1, Name: "1", Level: 9, Ticks: 99}, by(gauges.GetByID, 1))
			must(gauges.Add(w.ctx, GaugeAdd{ID: 9}))
			reads(w, Gauge{ID: 9, Ticks: 99}, by(gauges.GetByID, 9))
		})
	}
	t.Run("a later statement", func(t *testing.T) {
		w := onRedis(t)
		w.addGauges(1)
		w.check(w.db.Tx(w.ctx, func(tx *Tx) error {
			w.check(raise(w.ctx, tx.Gauge, 1))
			return errOf(tx.Conn().Exec(w.ctx, `UPDATE gauge SET ticks = 99`))
		}))
		equal(t, "ticks", must(w.db.Gauge.GetByID(w.ctx, 1)).Ticks, 99)
	})
}

func TestARowThatATriggerSoftDeletesIsStoredAsAbsent(t *testing.T) {
	w := onRedis(t)
	post := w.addPost("a")
	w.trigger("UPDATE", "post", `NEW.deleted_at = CASE WHEN NEW.rank = 1 THEN now() END; RETURN NEW`)
	w.check(w.db.Post.Remove(w.ctx, post.ID))
	equal(t, "a row whose removal was undone", must(w.db.Post.GetByID(w.ctx, post.ID)).ID, post.ID)
	must(w.db.Post.Edit(w.ctx, post.ID, PostEdit{Rank: some[int32](1)}))
	misses(w, by(w.db.Post.GetByID, post.ID))
}

// A scribe notes the first word of each statement in the batches of calls that have it.
type scribe struct {
	tap
	mu    sync.Mutex
	words []string
}

func (s *scribe) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range data.Batch.QueuedQueries {
		if ctx.Value(tapped{}) != nil {
			s.words = append(s.words, strings.ToUpper(strings.Fields(q.SQL)[0]))
		}
	}
	return ctx
}

func (*scribe) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*scribe) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}

func TestAWriteIsOneStatement(t *testing.T) {
	w, s := newWorld(t, true), new(scribe)
	posts := w.openOn(w.poolWith(w.url, func(c *pgxpool.Config) { c.ConnConfig.Tracer = s }), w.cache()).Post
	ctx := context.WithValue(w.ctx, tapped{}, true)
	for id := int64(1); id <= 2; id++ {
		must(posts.Add(ctx, PostAdd{Slug: "a"}))
		row := must(posts.Edit(ctx, id, PostEdit{Rank: some[int32](3), Note: some[*string](nil), LikesBy: some(int32(id)), IfVersion: some[int32](1)}))
		equal(t, "rank, likes and version", []int32{row.Rank, row.Likes, row.Version}, []int32{3, int32(id), 2})
		w.check(posts.Remove(ctx, id, runtime.IfVersion(2)))
		must(posts.Restore(ctx, id))
		w.check(posts.Purge(ctx, id))
	}
	var want string
	for _, verb := range strings.Fields("INSERT UPDATE UPDATE UPDATE DELETE") {
		want += "BEGIN SET " + verb + " SET SELECT " // open the news, write, run deferred triggers, and take the news
	}
	equal(t, "statements", strings.Join(s.words, " ")+" ", want+want)
}

func TestADefaultThatWritesToAnotherTable(t *testing.T) {
	w := newWorld(t, true)
	w.exec(`CREATE FUNCTION note() RETURNS bigint LANGUAGE sql AS 'INSERT INTO near_sample (shelf) VALUES (0) RETURNING id';
		ALTER TABLE gauge ALTER ticks SET DEFAULT note()`)
	events := w.opened(nil).events(func(ctx context.Context) { must(w.db.Gauge.Add(ctx, GaugeAdd{ID: 1})) })
	if !slices.Contains(events[0].Invalidated, "near_sample:row:1") {
		t.Errorf("it invalidated only %q", events[0].Invalidated)
	}
}
