package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
)

const (
	heavyQuery = 40 * time.Millisecond
	patience   = 300 * time.Millisecond // a caller's deadline
	capacity   = poolSize * int(time.Second/heavyQuery)
)

// overload offers a cold cache more reads than the pool can serve, and counts those
// that are answered in time.
func (l *lab) overload(ctx context.Context, r *report) error {
	s := l.site(hotrepo.name)
	s.tracer = &drag{delay: func() time.Duration { return heavyQuery }}
	c, err := openPlain(ctx, s)
	if err != nil {
		return err
	}
	r.table("Overload: reads answered in time, each second", "Offered", "With the cache", "With `Bypass`")
	popular := newZipf(s.rows)
	for _, load := range []struct {
		name  string
		times int
		pick  func(*rand.Rand) int64
	}{
		{"by Zipf's law", 4, popular.pick},
		{"never the same row", 2, (*rand.Rand).Int64},
		{"never the same row", 4, (*rand.Rand).Int64},
	} {
		bypassed := l.goodput(runtime.Bypass(ctx), c.get, load.times*capacity, load.pick)
		cached := l.goodput(ctx, c.get, load.times*capacity, load.pick)
		offered := fmt.Sprint(load.times*capacity, ", ", load.name)
		r.row(offered, whole(cached), whole(bypassed))
		r.atLeast("Overload, "+offered+": answers ÷ those with `Bypass`", cached/max(1, bypassed), 1)
	}
	return ctx.Err()
}

// goodput makes rate calls a second, however slow the answers, and returns how many a
// second were in time.
func (l *lab) goodput(ctx context.Context, get rowFunc, rate int, pick func(*rand.Rand) int64) float64 {
	var calls sync.WaitGroup
	var answered atomic.Int64
	random, length := rand.New(rand.NewPCG(rand.Uint64(), 0)), time.Duration(l.rounds)*l.turn
	for start, made := time.Now(), 0; time.Since(start) < length; time.Sleep(time.Millisecond) {
		for ; float64(made) < time.Since(start).Seconds()*float64(rate); made++ {
			id := pick(random)
			calls.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, patience)
				defer cancel()
				if _, err := get(ctx, id); ctx.Err() == nil && (err == nil || errors.Is(err, runtime.ErrNotFound)) {
					answered.Add(1)
				}
			})
		}
	}
	calls.Wait()
	return float64(answered.Load()) / length.Seconds()
}
