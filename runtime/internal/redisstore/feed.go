package redisstore

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A Listener hears what other processes announce.
type Listener interface {
	// Drop is told of keys that were fenced or released.
	Drop(keys []string)
	// DropAll is told that announcements may have been missed.
	DropAll()
	// HeardUntil is told that everything announced before t, on the clock of
	// [task.Now], has been passed on.
	HeardUntil(t time.Duration)
}

// Listen passes announcements to l until ctx ends or one may have been lost. It
// subscribes on every master, since a Cluster's bus drops messages silently, and
// proves each subscription alive with a ping at every interval.
func (s *Store) Listen(ctx context.Context, l Listener, interval time.Duration) error {
	masters, err := within(ctx, s.masters)
	if err != nil {
		return err
	}
	f := &feed{store: s, listener: l, interval: interval, heard: make([]time.Duration, len(masters))}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for i, master := range masters {
		// Nobody waits for these: subscribing to a frozen server ignores ctx.
		go func() { stop(f.follow(ctx, i, master)) }()
	}
	<-ctx.Done()
	f.mu.Lock() // no HeardUntil comes after this
	defer f.mu.Unlock()
	return context.Cause(ctx)
}

type feed struct {
	store    *Store
	listener Listener
	interval time.Duration

	mu    sync.Mutex
	heard []time.Duration // by server: when its last answered ping was sent
}

// silence is how long a subscription may say nothing before it is replaced.
const silence = 2 * time.Second

func (f *feed) follow(ctx context.Context, server int, master *redis.Client) error {
	sub := master.Subscribe(ctx, f.store.channel)
	context.AfterFunc(ctx, func() { _ = sub.Close() }) // the only way to end a Receive

	for subscribed := false; ; {
		message, err := sub.ReceiveTimeout(ctx, f.interval+silence)
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *redis.Subscription:
			if subscribed {
				return errors.New("the client reconnected")
			}
			subscribed = true
			f.listener.DropAll()
			go f.ping(ctx, sub)
		case *redis.Message:
			if sender, keys, _ := strings.Cut(m.Payload, "\n"); sender != f.store.sender {
				f.listener.Drop(strings.Split(keys, "\n"))
			}
		case *redis.Pong:
			f.pong(ctx, server, m.Payload)
		}
	}
}

func (f *feed) ping(ctx context.Context, sub *redis.PubSub) {
	for ok := true; ok; ok = task.Sleep(ctx, f.interval) {
		_ = sub.Ping(ctx, strconv.FormatInt(int64(task.Now()), 10)) // a failure shows as silence
	}
}

func (f *feed) pong(ctx context.Context, server int, payload string) {
	sent, _ := strconv.ParseInt(payload, 10, 64)
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() == nil {
		f.heard[server] = time.Duration(sent)
		f.listener.HeardUntil(slices.Min(f.heard))
	}
}
