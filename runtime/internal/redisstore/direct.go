package redisstore

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// quickTrip is the longest round trip to which a worker adds enough to notice.
const quickTrip = time.Millisecond

// direct is what lets a lone reader do without the worker. Waking that and being
// woken by it takes about as long as a near server does.
type direct struct {
	quiet  bool          // the last batch had one caller, and came back quickly
	client *redis.Client // the node's, with the store's timeout
	made   time.Duration // when client was
}

// maySendHere reports whether a caller who has found q idle should send. It
// would be deaf to its context for up to the store's timeout.
func (q *queue) maySendHere(caller context.Context) bool {
	// Shards are asked in parallel, and a Cluster's client cannot be given a timeout.
	if q.script != nil || len(q.store.nodes) > 1 || q.node.single == nil {
		return false
	}
	if !q.direct.quiet || caller.Err() != nil {
		return false
	}
	deadline, ok := caller.Deadline()
	return !ok || time.Until(deadline) > q.store.timeout
}

// sendHere sends the first waiting batch. If that fails, the batch waits again:
// only the worker's failures count against Redis. q.mu is held on entry and on
// return.
func (q *queue) sendHere() {
	b := q.begin()
	err := q.attempt(q.worker, b.groups[0])
	switch {
	case q.sent != b: // given up, or closed
	case err == nil:
		q.finish(nil)
	default:
		q.waiting, q.sent, q.direct.quiet = slices.Insert(q.waiting, 0, b), nil, false
		q.began.Store(0)
	}
}

// attempt needs no timer of its own, which would wake another thread after all.
// The client's timeout limits reading, and the worker's context the rest.
func (q *queue) attempt(worker context.Context, g *group) error {
	// Making the client is too slow for every call, and an old one would lack any
	// hook that has been added since.
	if now := time.Duration(q.began.Load()); q.direct.client == nil || now-q.direct.made > time.Millisecond {
		q.direct.client, q.direct.made = q.node.single.WithTimeout(q.store.timeout), now
	}
	client := q.direct.client
	q.mu.Unlock()
	defer q.mu.Lock()
	read := redis.NewStringSliceCmd(worker, g.mget...)
	if err := client.Process(worker, once{read}); err != nil {
		return err
	}
	return g.take(read)
}

// once is a command that the client does not retry.
type once struct{ *redis.StringSliceCmd }

func (once) NoRetry() bool { return true }
