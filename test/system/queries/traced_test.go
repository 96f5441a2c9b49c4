package queries

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// A readCounter counts the round trips to Redis that read cells.
type readCounter struct{ trips atomic.Int64 }

func (*readCounter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *readCounter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		c.count(cmd)
		return next(ctx, cmd)
	}
}

func (c *readCounter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		c.count(cmds[len(cmds)-1])
		return next(ctx, cmds)
	}
}

func (c *readCounter) count(cmd redis.Cmder) {
	if cmd.Name() == "mget" {
		c.trips.Add(1)
	}
}

func TestAWarmTracedFeedIsOneRoundTrip(t *testing.T) {
	t.Parallel()
	client, counter := redis.NewClient(&redis.Options{Addr: testenv.Redis(t).Addr()}), new(readCounter)
	client.AddHook(counter)
	b := blogOn(t, client)
	b.warm(b.askFeed)
	testenv.Eventually(t, "Redis answers in one round trip", func() bool {
		// The flush ends the reader's local copies. The writer then puts the result and its rows back in Redis.
		expect(t, b.writer.Article.Flush(t.Context()), nil)
		b.warm(func(ctx context.Context) error {
			return fail(b.writer.Queries.Feed(ctx, FeedParams{Viewer: 1, PageSize: 20}))
		})
		before := counter.trips.Load()
		source := observed(t, b.askFeed).Source
		return source == runtime.SourceCache && counter.trips.Load() == before+1
	})
}

func TestALongTraceFallsBackToTheWholeTable(t *testing.T) {
	b := newBlog(t)
	bodies := func(ctx context.Context) error { return fail(b.reader.Queries.Bodies(ctx)) }
	b.warm(bodies)
	expect(t, b.reader.Stats().Queries["Bodies"].Widened, 0)

	expect(t, b.writer.Tx(t.Context(), func(tx *Tx) error {
		return fail(tx.Conn().Exec(t.Context(), `INSERT INTO article (id, author_id, title) SELECT n, 1, '' FROM generate_series(10, 600) AS n`))
	}), nil)
	b.warm(bodies)
	if b.reader.Stats().Queries["Bodies"].Widened == 0 {
		t.Error("no load counts as widened")
	}

	must(b.writer.Article.Edit(t.Context(), 600, ArticleEdit{Body: runtime.Some("the last")}))(t)
	expect(t, strings.Join(must(b.reader.Queries.Bodies(t.Context()))(t), ""), "the last")
}
