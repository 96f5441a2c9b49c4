package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

type listener struct {
	ended chan error

	mu      sync.Mutex
	dropped []string
	fenced  []string
	resets  int
	heard   time.Duration
}

func (l *listener) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *listener) Drop(keys []string) { l.locked(func() { l.dropped = append(l.dropped, keys...) }) }
func (l *listener) MarkFenced(keys []string) {
	l.locked(func() { l.fenced = append(l.fenced, keys...) })
}
func (l *listener) DropAll() { l.locked(func() { l.resets++ }) }

func (l *listener) HeardUntil(t time.Duration) { l.locked(func() { l.heard = t }) }

func (*listener) Pings() <-chan struct{} { return nil }

// await returns once each of listeners has heard everything announced so far. It returns an
// error if a feed ends first, as it does when its server is silent.
func await(t *testing.T, listeners ...*listener) error {
	now := task.Now()
	for _, l := range listeners {
		caughtUp := false
		testenv.Eventually(t, "the feed catches up", func() bool {
			l.locked(func() { caughtUp = l.heard > now })
			return caughtUp || len(l.ended) > 0
		})
		if !caughtUp {
			return fmt.Errorf("the feed has ended: %w", <-l.ended)
		}
	}
	return nil
}

func (f *fixture) listen() *listener {
	l := &listener{ended: make(chan error, 1)}
	f.tasks.Go(func(ctx context.Context) { l.ended <- f.Listen(ctx, 0, l, 10*time.Millisecond) })
	return l
}

// listenUntilHeard returns a listener that has caught up with the server at addr.
func (f *fixture) listenUntilHeard(addr string) (l *listener) {
	attempt := func() error {
		l = f.listen()
		return await(f.t, l)
	}
	lapse.Repeat(f.t, func() error { return lapse.OfRedis(attempt, addr) })
	if f.t.Failed() {
		f.t.FailNow()
	}
	return l
}

func TestFeedHearsEveryMaster(t *testing.T) {
	lapse.Repeat(t, func() error {
		addrs := testenv.Cluster(t).Addrs()
		return lapse.OfRedis(func() error { return hearEveryMaster(t, addrs) }, addrs...)
	})
}

func hearEveryMaster(t *testing.T, addrs []string) error {
	client := dialCluster(t, addrs...)
	writer, reader := open(t, client, patient), open(t, client, patient)
	writer.setRecord(map[string]string{"table": writer.recover()[0].Server})
	own, other := writer.listen(), reader.listen()
	if err := await(t, own, other); err != nil {
		return err
	}

	op := cache.Op{Kind: cache.Release, Announce: true}
	for stripe := range cache.StripeCount {
		op.Keys = append(op.Keys, key(stripe))
	}
	_, err := writer.Do(t.Context(), []cache.Op{op, fence(100)}, nil, 0, nil)
	must(t, err)
	if err := await(t, own, other); err != nil {
		return err
	}
	own.locked(func() {
		if len(own.dropped) > 0 {
			t.Errorf("the writer heard its own %q", own.dropped)
		}
	})
	other.locked(func() {
		if got := slices.Compact(slices.Sorted(slices.Values(other.dropped))); !slices.Equal(got, op.Keys) || other.resets == 0 {
			t.Errorf("heard %q after %d resets", got, other.resets)
		}
	})
	return nil
}

func TestFeedTellsFencesFromReleases(t *testing.T) {
	lapse.Repeat(t, func() error {
		addr := testenv.Redis(t).Addr()
		return lapse.OfRedis(func() error { return hearFencesAndReleases(t, addr) }, addr)
	})
}

func hearFencesAndReleases(t *testing.T, addr string) error {
	writer, l := open(t, dial(t, addr), patient), open(t, dial(t, addr), patient).listen()
	if err := await(t, l); err != nil {
		return err
	}
	w := cache.NewWriter(1)
	for _, ops := range [][]cache.Op{{w.Fence([]string{key(1)})}, {w.Fence([]string{key(2), key(3)}), w.Release([]string{key(1)})}} {
		for i := range ops {
			ops[i].Announce = true
		}
		_, err := writer.Do(t.Context(), ops, nil, 0, nil)
		must(t, err)
	}
	if err := await(t, l); err != nil {
		return err
	}
	l.locked(func() {
		if !slices.Equal(l.fenced, []string{key(1), key(2), key(3)}) || !slices.Equal(l.dropped, []string{key(1)}) {
			t.Errorf("heard of fences on %q, and of releases of %q", l.fenced, l.dropped)
		}
	})
	return nil
}

func TestFeedEndsWhenAnnouncementsMayBeLost(t *testing.T) {
	server := testenv.Redis(t)
	proxy := testenv.Proxy(t, server.Addr())
	f := open(t, dial(t, proxy.Addr()), patient)
	for _, fault := range []func(){proxy.Cut, func() { must(t, server.Freeze()) }} {
		proxy.Restore()
		f.recover()
		l := f.listenUntilHeard(server.Addr())
		fault()
		if err := <-l.ended; err == nil {
			t.Error("the feed ended with no error")
		}
	}
}
