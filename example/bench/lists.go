package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/hotrepo/hotrepo/example/bench/internal/plain"
	"github.com/hotrepo/hotrepo/example/bench/internal/tiered"
	"github.com/hotrepo/hotrepo/runtime"
)

const (
	firstPageSQL = selectSQL + ` AND is_show = $1 ORDER BY sort DESC, id LIMIT 20`
	byTitleSQL   = selectSQL + ` AND title = $1`
)

// lists times a warm first page of all the table's rows, and a warm unique lookup.
func (l *lab) lists(ctx context.Context, r *report) error {
	t, err := l.site(noCache.name).table(ctx)
	if err != nil {
		return err
	}
	far, err := openPlainDB(ctx, l.site(hotrepo.name))
	if err != nil {
		return err
	}
	near, err := openTieredDB(ctx, l.site(hotrepoLocal.name))
	if err != nil {
		return err
	}

	const sqlPage, ourPage, title = "Page: pgx, no count", "Page: hotrepo, with its count", "hot word number 1"
	shown := runtime.Some[int16](1)
	trials := []trial{
		{sqlPage, always(func(ctx context.Context) error {
			return full(t.page(ctx, firstPageSQL, 1))
		})},
		{"Page: pgx, with its count", always(func(ctx context.Context) error {
			if err := t.QueryRow(ctx, countSQL+` AND is_show = $1`, 1).Scan(new(int64)); err != nil {
				return err
			}
			return full(t.page(ctx, firstPageSQL, 1))
		})},
		{ourPage, always(func(ctx context.Context) error {
			page, err := far.HotWord.List(ctx, plain.HotWordQuery{Where: plain.HotWordWhere{IsShow: shown}})
			return full(page.Rows, err)
		})},
		{"Page: hotrepo, local tier, with its count", always(func(ctx context.Context) error {
			page, err := near.HotWord.List(ctx, tiered.HotWordQuery{Where: tiered.HotWordWhere{IsShow: shown}})
			return full(page.Rows, err)
		})},
		{"By title: pgx", always(func(ctx context.Context) error {
			_, err := scanWord(t.QueryRow(ctx, byTitleSQL, title))
			return err
		})},
		{"By title: hotrepo", always(func(ctx context.Context) error {
			_, err := far.HotWord.GetByTitle(ctx, title)
			return err
		})},
		{"By title: hotrepo, local tier", always(func(ctx context.Context) error {
			_, err := near.HotWord.GetByTitle(ctx, title)
			return err
		})},
	}
	costs, err := l.race(ctx, 1, trials)
	if err != nil {
		return err
	}
	r.table("Warm lists and lookups", "", "Time", "Allocations")
	for _, t := range trials {
		r.row(t.name, duration(costs[t.name].nanos), whole(costs[t.name].allocs))
	}
	r.atMost("Page of 20 with its count: time ÷ SQL's with no count", costs[ourPage].nanos/costs[sqlPage].nanos, 0.9)
	return nil
}

func always(f func(context.Context) error) step {
	return func(ctx context.Context, _ int, _ *rand.Rand) error { return f(ctx) }
}

// full makes a short page an error, since it would be quicker than the real one.
func full[R any](rows []R, err error) error {
	if err == nil && len(rows) != pageSize {
		return fmt.Errorf("a page has %d rows", len(rows))
	}
	return err
}
