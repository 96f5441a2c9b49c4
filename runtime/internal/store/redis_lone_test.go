package store

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// quieten has the next read sent by its caller, however slow the machine.
func (f *fixture) quieten() {
	f.recover()
	l := f.lanes[0][readLane]
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lone.quiet = true
}

func TestLoneReaderLeavesAFrozenServer(t *testing.T) {
	server := testenv.Redis(t)
	// This client would wait for ever.
	f := open(t, closeLater(t, redis.NewClient(&redis.Options{Addr: server.Addr(), ReadTimeout: -1})), hasty)
	f.quieten()
	must(t, server.Freeze())
	began := time.Now()
	if _, err := f.read(1); !errors.Is(err, errTimeout) || !f.Down() {
		t.Errorf("got %v, and down is %v", err, f.Down())
	}
	t.Logf("the call took %v", time.Since(began))
	must(t, server.Thaw())
	f.recover()
}

func TestLoneReaderKeepsItsDeadline(t *testing.T) {
	server := testenv.Redis(t)
	f := open(t, dial(t, server.Addr()), time.Hour)
	f.quieten()
	must(t, server.Freeze())
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := f.Do(ctx, nil, []string{key(1)}, 0, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

// A saboteur fails each command that a caller sends.
type saboteur struct {
	tap
	before func()
}

func (s saboteur) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if _, direct := cmd.(once); direct {
			s.before()
			return errors.New("the link broke")
		}
		return next(ctx, cmd)
	}
}

func TestLoneReadersFailureIsNoOutage(t *testing.T) {
	client, failed := dial(t, testenv.Redis(t).Addr()), 0
	client.AddHook(saboteur{before: func() { failed++ }})
	must(t, client.Set(t.Context(), key(1), "value", 0).Err())
	f := open(t, client, patient)
	f.quieten()
	if got, err := f.read(1); got != "value" || err != nil || failed != 1 || f.Down() {
		t.Errorf("got %q and %v after %d failures, and down is %v", got, err, failed, f.Down())
	}
}

// The lane's index of keys is by then that of a batch which has come and gone.
func TestNobodyJoinsALoneReadersSecondTry(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	must(t, client.MSet(t.Context(), key(1), "one", key(2), "two").Err())
	f := open(t, client, patient)
	f.recover()
	client.AddHook(saboteur{before: func() {
		_, err := f.read(2)
		must(t, err)
	}})

	l := f.lanes[0][readLane]
	l.mu.Lock()
	l.fastest = time.Second
	l.join().group(0).addRead(key(1), l.index)
	l.sendHere()
	l.mu.Unlock()
	if got, err := f.read(2); got != "two" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

// A caller whose deadline comes before the store's timeout never sends for itself.
func BenchmarkLoneRead(b *testing.B) {
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(b).Addr()})
	defer client.Close()
	servers, err := ServersOf(client)
	if err != nil {
		b.Fatal(err)
	}
	tasks := task.NewGroup(time.Hour)
	defer tasks.Close()
	s := NewRedis(servers, "channel", time.Hour, slog.Default(), tasks)
	keys := []string{key(1), key(2)}
	for sender, deadline := range map[string]time.Duration{"caller": 2 * time.Hour, "goroutine": time.Hour / 2} {
		b.Run(sender, func(b *testing.B) {
			ctx, cancel := context.WithTimeout(b.Context(), deadline)
			defer cancel()
			for b.Loop() {
				if _, err := s.Do(ctx, nil, keys, 0, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestLoneClaimSurvivesTheLossOfItsScript(t *testing.T) {
	client := dial(t, testenv.Redis(t).Addr())
	f := open(t, client, patient)
	f.recover()
	for n, before := range []func(){func() {}, func() {}, func() { must(t, client.ScriptFlush(t.Context()).Err()) }} {
		before()
		l := f.lanes[0][loadLane]
		l.mu.Lock()
		l.lone.quiet = true
		l.mu.Unlock()
		cells, err := f.Do(t.Context(), []cache.Op{claim(n)}, []string{key(n)}, 0, nil)
		if err != nil || !strings.HasPrefix(cache.Token(cells[0]), "my nonce") || f.Down() {
			t.Fatalf("claim %d gave %q and %v, and down is %v", n, cells, err, f.Down())
		}
	}
}
