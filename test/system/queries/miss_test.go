package queries

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

// missed returns an error unless the last call that f makes has the given reason for a miss.
func (b *blog) missed(want string, f func(context.Context) error) error {
	e := observed(b.T, f)
	if got := e.Miss.String(); !strings.HasPrefix(got, want) || (got == "") != (want == "") || (got == "") != (e.Source < runtime.SourceDatabase) {
		return fmt.Errorf("%s.%s came from %s with the miss %q, want %q", e.Table, e.Method, e.Source, got, want)
	}
	return nil
}

func TestWhyItMissed(t *testing.T) {
	whileTrusted(t, func(b *blog) error {
		ctx, q, w := b.Context(), b.reader.Queries, b.writer
		b.warm(func(ctx context.Context) error { return fail(q.Usernames(ctx, []Person{1})) })
		bodies := func(ctx context.Context) error { return fail(q.Bodies(ctx)) }
		note := func(ctx context.Context) error { return fail(b.reader.Note.GetByID(ctx, 1)) }
		setBody := func(body string) func() error {
			return func() error { return fail(w.Article.Edit(ctx, 1, ArticleEdit{Body: runtime.Some(body)})) }
		}
		addArticle := func(id int64) func() error {
			return func() error { return fail(w.Article.Add(ctx, ArticleAdd{ID: id, AuthorID: 1})) }
		}
		for _, step := range []struct {
			write func() error
			read  func(context.Context) error
			want  string
		}{
			{nil, bodies, "first read"},
			{nil, bodies, ""},
			{setBody("new"), bodies, "dropped by article.body"},
			{addArticle(9), bodies, "dropped by article"},
			{setBody(strings.Repeat("x", 1<<20)), bodies, "dropped by article.body"},
			{nil, func(ctx context.Context) error { return b.untilTooLarge(ctx, bodies) }, "too large"},
			{func() error { return cmp.Or(setBody("small")(), addArticle(10)()) }, bodies, "dropped by article"},
			{nil, bodies, ""},
			{nil, func(ctx context.Context) error { return bodies(runtime.Bypass(ctx)) }, "never cached: its context is from runtime.Bypass"},
			{nil, func(ctx context.Context) error { return fail(q.Visits(ctx)) }, "never cached: it reads"},
			{nil, func(ctx context.Context) error { return fail(b.reader.Visit.Count(ctx, VisitWhere{})) }, "never cached: the table is not cached"},
			{nil, note, "first read"},
			{nil, note, ""},
			{func() error { return w.Article.Remove(ctx, 3) }, note, ""},
			{func() error { return w.Tx(ctx, b.editNotes) }, note, "dropped by note"},
			{nil, note, ""},
			{func() error { return w.Note.Flush(ctx) }, note, "dropped by a flush of note"},
		} {
			if step.write != nil {
				must(0, step.write())(b)
			}
			err := b.missed(step.want, step.read)
			if err != nil {
				return err
			}
		}

		stats := b.reader.Stats().Queries
		got := stats["Bodies"]
		if got.Reasons.FirstRead != 1 || got.Reasons.Dropped != 4 || got.Reasons.TooLarge != 1 || got.LocalHits+got.CacheHits < 2 || got.LoadTime <= 0 {
			return fmt.Errorf("the totals are %+v", got)
		}
		got = stats["Visits"]
		if got.Misses != 1 || got.Reasons.NeverCached != 1 || got.Loads != 1 || got.LoadTime <= 0 || got.HitRate() != 0 {
			return fmt.Errorf("the totals of an uncached query are %+v", got)
		}
		return nil
	})
}

// untilTooLarge reads for as long as the last load, whose caller had the value, is being stored.
func (b *blog) untilTooLarge(ctx context.Context, read func(context.Context) error) (err error) {
	missed := false
	ctx = runtime.Observe(ctx, func(_ context.Context, e runtime.Event) { missed = e.Source == runtime.SourceDatabase })
	testenv.Eventually(b, "it is no longer at hand", func() bool {
		err = read(ctx)
		return missed || err != nil
	})
	return err
}

// editNotes changes several notes, which leaves none of them in the cache.
func (b *blog) editNotes(tx *Tx) error {
	_, err := tx.Conn().Exec(b.Context(), `UPDATE note SET body = 'a'`)
	return err
}

// reasonOnceAvailable calls f until it finds the cache available, and returns why that call missed.
func (b *blog) reasonOnceAvailable(f func(context.Context) error) (reason runtime.MissReason) {
	b.Helper()
	testenv.Eventually(b, "the cache is available", func() bool {
		reason = observed(b.T, f).Miss.Reason
		return reason != runtime.MissUnavailable
	})
	return reason
}

func TestAQueryThatNeverHitsStopsUsingTheCache(t *testing.T) {
	b := newBlog(t)
	id := Person(100)
	askAnew := func(ctx context.Context) error {
		id++
		return fail(b.reader.Queries.Usernames(ctx, []Person{id}))
	}
	b.warm(func(ctx context.Context) error { return fail(b.reader.Queries.Bodies(ctx)) })
	for misses := 0; b.reasonOnceAvailable(askAnew) != runtime.MissNotPaying; misses++ {
		if misses >= 2900 {
			t.Fatal("it still uses the cache")
		}
	}
	lapse.WhileTrusted(t, func() error {
		before := b.reader.Stats().Queries["Usernames"].Reasons
		for range 512 {
			observed(t, askAnew)
		}
		after := b.reader.Stats().Queries["Usernames"].Reasons
		if skipped := after.NotPaying - before.NotPaying; skipped != 512-4 {
			return fmt.Errorf("%d of 512 calls skipped the cache, want all but a sample of 4", skipped)
		}
		return nil
	}, b.reader)

	// It comes back as soon as its arguments repeat.
	b.warm(func(ctx context.Context) error { return fail(b.reader.Queries.Usernames(ctx, []Person{1})) })
	expect(t, b.reasonOnceAvailable(askAnew), runtime.MissFirstRead)
}

func TestAListThatIsAlwaysDroppedStopsUsingTheCache(t *testing.T) {
	b := newBlog(t)
	count := func(ctx context.Context) error { return fail(b.reader.Note.Count(ctx, NoteWhere{})) }
	b.warm(count)
	for id := int64(100); b.reasonOnceAvailable(count) != runtime.MissNotPaying; id++ {
		must(b.reader.Note.Add(t.Context(), NoteAdd{ID: id, ArticleID: 1}))(t)
		if id > 3000 {
			t.Fatal("it still uses the cache")
		}
	}
	b.warm(count) // a sample finds that the writes have stopped
}
