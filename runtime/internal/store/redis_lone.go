package store

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// quickTrip is the longest round trip to which a goroutine adds enough to notice.
const quickTrip = time.Millisecond

// loneReader lets a lone reader send its own batch, of reads or of claims and fills. To wake a sender's
// goroutine and be woken by it takes about as long as a near server does to answer, as
// BenchmarkLoneRead shows.
type loneReader struct {
	quiet  bool          // the last batch had one caller, and came back quickly
	client *redis.Client // the node's, with the store's timeout
	made   time.Duration // when client was made
}

// maySendHere reports whether a caller who has found l idle should send. It
// would be deaf to its context for up to the store's timeout.
func (l *lane) maySendHere(caller context.Context) bool {
	// Shards are asked in parallel, and a Cluster's client cannot be given a timeout.
	if !l.lone.quiet || l.writes || len(l.store.owners) > 1 || caller.Err() != nil {
		return false
	}
	deadline, ok := caller.Deadline()
	return !ok || time.Until(deadline) > l.store.timeout
}

// sendHere sends the first waiting batch. If that fails, the batch waits again:
// only the failures of a lane's goroutines count against Redis. It needs no timer, which would wake
// another thread after all. l.mu is held on entry and on return.
func (l *lane) sendHere() {
	b := l.begin()
	sending := l.sending
	// Making the client is too slow for every call, and an old one would lack any
	// hook that has been added since.
	if l.lone.client == nil || b.began-l.lone.made > time.Millisecond {
		l.lone.client = l.node.single.WithTimeout(l.store.timeout)
		l.lone.made = b.began
	}
	client := l.lone.client
	g := b.groups[0]
	l.senders++
	l.mu.Unlock()
	cmds := l.appendCommands(sending, make([]redis.Cmder, 0, 2), g, false)
	for i, cmd := range cmds {
		cmds[i] = once{cmd}
	}
	err := process(sending, client, cmds)
	l.mu.Lock()
	if sending != l.sending {
		return
	}
	l.senders--
	if err == nil {
		l.end(b, g.collect(false))
		return
	}
	b.weight = maxWeight // nobody can join it, since l.index may be another batch's by now
	l.waiting = slices.Insert(l.waiting, 0, b)
	l.lone.quiet = false
	l.sent = slices.DeleteFunc(l.sent, func(other *batch) bool { return other == b })
}

// once is a command that the client does not retry.
type once struct{ redis.Cmder }

func (once) NoRetry() bool { return true }
