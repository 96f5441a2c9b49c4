package redisstore

import (
	"sync/atomic"
	"time"
)

const (
	// A lane has one more batch on the wire for each spacing of a round trip, up to
	// maxWidth. That spares a far server's callers the wait for another's round trip,
	// and sends it no more batches a second than a near one gets.
	spacing  = 150 * time.Microsecond
	maxWidth = 4
)

// A lane is the queues for one kind of traffic to one node.
type lane struct {
	store      *Store
	node       *node
	script     *script
	scriptArgs []any // go before each op's own

	queues [maxWidth]*queue
	// fastest is the shortest round trip yet, or 0. Longer ones measure load, not distance.
	fastest atomic.Int64
}

func newLane(s *Store, n *node, script *script, args []any) *lane {
	l := &lane{store: s, node: n, script: script, scriptArgs: args}
	for i := range l.queues {
		l.queues[i] = newQueue(l)
	}
	return l
}

func (l *lane) timed(trip time.Duration) {
	if fastest := l.fastest.Load(); fastest == 0 || int64(trip) < fastest {
		l.fastest.Store(int64(trip))
	}
}

// pick returns the first idle queue, or else the one that has been busy longest.
func (l *lane) pick() *queue {
	best := l.queues[0]
	for _, q := range l.queues[1:min(1+l.fastest.Load()/int64(spacing), maxWidth)] {
		if q.began.Load() < best.began.Load() {
			best = q
		}
	}
	return best
}
