package redisstore

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// A queue has one batch on the wire at a time. A caller who finds it idle goes
// at once, and those who arrive meanwhile share the next batch. Nobody joins a
// batch that has been sent, so nobody gets an answer older than their call.
type queue struct {
	*lane
	began atomic.Int64 // when sent was, on the clock of task.Now; 0 if there is none

	mu      sync.Mutex
	waiting []*batch
	index   map[string]int // the last waiting batch's reads, by key
	sent    *batch
	wake    chan struct{} // the worker's own, so that a dismissed one cannot take its signal
	worker  context.Context
	dismiss context.CancelFunc
	direct  direct
	closed  bool
}

// A ticket says where a key's cell will be.
type ticket struct {
	group *group
	index int
}

func newQueue(l *lane) *queue {
	q := &queue{lane: l, index: map[string]int{}}
	q.hire()
	return q
}

// submit queues what belongs to q's node, and appends the batches to wait for.
func (q *queue) submit(ctx context.Context, batches []*batch, ops []cell.Op, keys []string, tickets []ticket) []*batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return append(batches, failed(errDown))
	}
	before := len(batches)
	groupFor := func(key string, weight int) *group {
		n, id := q.store.route(key)
		if n != q.node {
			return nil
		}
		b := q.open(weight)
		if len(batches) == 0 || batches[len(batches)-1] != b {
			batches = append(batches, b)
			b.callers++
		}
		return b.group(id)
	}

	for _, op := range ops {
		if q.script == loadScript {
			if g := groupFor(op.Keys[0], len(op.Keys)+len(op.Value)>>10); g != nil {
				g.addLoad(op)
			}
			continue
		}
		order := writeOrder(op)
		for _, key := range op.Keys {
			if g := groupFor(key, 1); g != nil {
				g.keys, g.args = append(g.keys, key), append(g.args, order)
			}
		}
	}
	for i, key := range keys {
		if g := groupFor(key, 1); g != nil {
			tickets[i] = ticket{g, g.addRead(key, q.index)}
		}
	}

	if len(batches) == before || q.sent != nil {
		return batches
	}
	if q.maySendHere(ctx) {
		q.sendHere()
	}
	if len(q.waiting) > 0 {
		select {
		case q.wake <- struct{}{}:
		default:
		}
	}
	return batches
}

// open returns a waiting batch with room for weight more.
func (q *queue) open(weight int) *batch {
	if len(q.waiting) == 0 || q.waiting[len(q.waiting)-1].weight >= maxWeight {
		q.waiting = append(q.waiting, &batch{done: make(chan struct{})})
		clear(q.index)
	}
	b := q.waiting[len(q.waiting)-1]
	b.weight += weight
	return b
}

// hire starts a worker. Nobody waits for one to end: go-redis ignores a context
// while it reads, so a worker may be stuck until the client's own timeout.
func (q *queue) hire() {
	ctx, cancel := context.WithCancel(redis.WithoutCache(context.Background()))
	wake := make(chan struct{}, 1)
	q.worker, q.wake, q.dismiss = ctx, wake, cancel
	go func() {
		var b *batch
		var err error
		for ctx.Err() == nil {
			if b = q.advance(ctx, b, err); b != nil {
				err = q.send(ctx, b)
				continue
			}
			select {
			case <-wake:
			case <-ctx.Done():
			}
		}
	}()
}

// advance ends the worker's last batch, if it had one, and returns its next.
func (q *queue) advance(worker context.Context, last *batch, err error) *batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	if worker.Err() != nil || q.sent != last { // dismissed, or a caller is sending
		return nil
	}
	if q.sent != nil && err != nil {
		q.store.trip(err)
	}
	q.finish(err)
	if q.store.Down() {
		q.failWaiting()
	}
	if len(q.waiting) == 0 {
		return nil
	}
	return q.begin()
}

// begin puts the first waiting batch on the wire.
func (q *queue) begin() *batch {
	q.sent = q.waiting[0]
	q.began.Store(int64(task.Now()))
	q.waiting = slices.Delete(q.waiting, 0, 1)
	return q.sent
}

func (q *queue) finish(err error) {
	if q.sent == nil {
		return
	}
	trip := task.Now() - time.Duration(q.began.Swap(0))
	if err == nil {
		q.timed(trip)
	}
	q.direct.quiet = err == nil && q.sent.callers == 1 && trip < quickTrip
	q.sent.finish(err)
	q.sent = nil
}

func (q *queue) failWaiting() {
	for _, b := range q.waiting {
		b.finish(errDown)
	}
	q.waiting = nil
}

// tick replaces a worker whose round trip has taken too long.
func (q *queue) tick(passed time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.sent == nil {
		return
	}
	if q.sent.waited += passed; q.sent.waited > q.store.timeout {
		q.store.trip(errTimeout)
		q.finish(errTimeout)
		q.dismiss()
		q.hire()
	}
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.finish(errDown)
	q.failWaiting()
	q.dismiss()
}
