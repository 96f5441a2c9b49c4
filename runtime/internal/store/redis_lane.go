package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

const (
	// A lane has one more batch on the wire for each spacing of a round trip, up to
	// maxWidth. That spares a far server's callers the wait for another's round trip,
	// and sends it no more batches a second than a near one gets.
	spacing  = 150 * time.Microsecond
	maxWidth = 4
	// A fence gets this many timeouts, since a write without one has far longer to wait.
	fenceTimeouts = 3
)

// A lane carries one kind of traffic to one node. A caller who finds it idle goes
// at once, and those who arrive meanwhile share the next batch. Nobody joins a
// batch that has been sent, so nobody gets an answer older than their call.
type lane struct {
	store   *Redis
	node    *node
	breaker *breaker
	script  *script // nil for reads
	writes  bool    // it carries fences and releases

	mu      sync.Mutex
	waiting []*batch
	index   map[string]int // the last waiting batch's reads, by key
	sent    []*batch
	senders int
	// sending is the senders' context. Nobody waits for one to end: go-redis ignores a
	// context while it reads, so a sender may be stuck until the client's own timeout.
	sending     context.Context
	stopSending context.CancelFunc
	fastest     time.Duration // the quickest round trip so far, or 0; slower ones measure load, not distance
	lone        loneReader
}

// An answerRef says where a key's cell or answer will be.
type answerRef struct {
	group *slotGroup
	index int
}

func (l *lane) refuses() bool { return l.breaker.open(l.writes) }

// submit queues what belongs to l's node, and appends the batches to wait for. size is
// how many bytes each key's cell is expected to have.
func (l *lane) submit(ctx context.Context, batches []*batch, ops []cache.Op, keys []string, size int, answerAt []answerRef) (_ []*batch, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := len(batches)
	refused := l.refuses()
	own := 0 // the weight of this call in its last batch
	groupFor := func(key string, weight int) *slotGroup {
		n, id := l.store.route(key)
		if n != l.node {
			return nil
		}
		if refused {
			err = errDown
			return nil
		}
		// Batches can overtake each other, so only a writer's large call is split. A reader must
		// see its own claim, and an entry together with its seeds.
		isFirstKey := len(batches) == before
		if isFirstKey || l.writes && own >= maxWeight {
			batches = append(batches, l.join())
			own = 0
		}
		own += weight
		b := batches[len(batches)-1]
		b.weight += weight
		return b.group(id)
	}
	for _, op := range ops {
		answerAt = addOp(op, answerAt, groupFor)
	}
	for i, key := range keys {
		g := groupFor(key, 1+size/kilobyte)
		if g != nil {
			answerAt[i] = answerRef{g, g.addRead(key, l.index)}
		}
	}
	if len(batches) == before {
		return batches, err
	}

	if l.sending == nil {
		l.sending, l.stopSending = context.WithCancel(redis.WithoutCache(l.store.tasks.Context()))
	}
	if l.senders == 0 && l.maySendHere(ctx) {
		l.sendHere()
	}
	idleSenders := l.senders - len(l.sent) // each is about to take a waiting batch
	width := min(1+int(l.fastest/spacing), maxWidth)
	if len(l.waiting) > idleSenders && l.senders < width {
		l.senders++
		go l.work(l.sending)
	}
	return batches, nil
}

// join adds a caller to a waiting batch that has room.
func (l *lane) join() *batch {
	if len(l.waiting) == 0 || l.waiting[len(l.waiting)-1].weight >= maxWeight {
		l.waiting = append(l.waiting, &batch{done: make(chan struct{})})
		clear(l.index)
	}
	b := l.waiting[len(l.waiting)-1]
	b.callers++
	return b
}

// work is one sender. It sends batches until none is waiting, or until abandon has replaced
// l.sending, which ctx was when it began.
func (l *lane) work(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for ctx == l.sending && ctx.Err() == nil && !l.refuses() && len(l.waiting) > 0 {
		b := l.begin()
		l.mu.Unlock()
		err := l.send(ctx, b)
		l.mu.Lock()
		if ctx.Err() == nil {
			l.end(b, err)
		}
	}
	if ctx != l.sending { // abandon has already taken this sender off the count
		return
	}
	l.senders--
	if len(l.waiting) > 0 {
		l.abandon(errDown)
	}
}

// begin puts the first waiting batch on the wire.
func (l *lane) begin() *batch {
	b := l.waiting[0]
	b.began = task.Now()
	l.waiting = slices.Delete(l.waiting, 0, 1)
	l.sent = append(l.sent, b)
	return b
}

// end takes b off the wire, and wakes its callers.
func (l *lane) end(b *batch, err error) {
	trip := task.Now() - b.began
	if err != nil && !migrating(err) {
		l.breaker.trip(err, l.writes)
	} else if l.fastest == 0 || trip < l.fastest {
		l.fastest = trip
	}
	l.lone.quiet = err == nil && b.callers == 1 && trip < quickTrip
	l.sent = slices.DeleteFunc(l.sent, func(other *batch) bool { return other == b })
	b.finish(err)
}

// tick gives up once a round trip has taken too long, or the store has closed.
func (l *lane) tick(passed time.Duration, open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.sent {
		b.waited += passed
	}
	timeout := l.store.timeout
	if l.writes {
		timeout *= fenceTimeouts
	}
	if !open {
		l.abandon(errDown)
	} else if len(l.sent) > 0 && l.sent[0].waited > timeout {
		l.breaker.trip(errTimeout, l.writes)
		l.abandon(errTimeout)
	}
}

// abandon fails every batch, and dismisses the senders.
func (l *lane) abandon(err error) {
	for _, b := range slices.Concat(l.sent, l.waiting) {
		b.finish(err)
	}
	if l.sending != nil {
		l.stopSending()
	}
	l.sent = nil
	l.waiting = nil
	l.senders = 0
	l.sending = nil
	l.lone.quiet = false
}
