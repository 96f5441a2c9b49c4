// Package redisstore keeps cells in Redis: one server, Sentinel, Cluster, or
// several servers chosen by consistent hashing.
//
// Concurrent calls share round trips. The store enforces its own deadline,
// whatever the client's, and after a failure it refuses every call at once until
// [Store.Probe] succeeds.
package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

var (
	errDown    = errors.New("redis is down")
	errTimeout = errors.New("redis did not answer in time")
	errShort   = errors.New("MGET gave the wrong number of values")
)

// A Store is a [cell.Store] on Redis.
type Store struct {
	Servers
	channel string // where fences and releases are announced
	sender  string // this process, in announcements
	timeout time.Duration
	logger  *slog.Logger
	tasks   *task.Group
	lanes   [][kinds]*lane // by node
	down    atomic.Bool
}

// Each node has three lanes, so that a fence never waits behind a large fill,
// nor a read behind either.
const (
	readLane = iota
	loadLane
	writeLane
	kinds
)

// New returns a store that works until tasks is closed.
func New(servers Servers, channel string, timeout time.Duration, logger *slog.Logger, tasks *task.Group) *Store {
	s := &Store{Servers: servers, channel: channel, sender: rand.Text(), timeout: timeout, logger: logger, tasks: tasks}
	scripts := [kinds]*script{loadLane: newScript(loadSource), writeLane: newScript(writeSource, channel, s.sender, cell.FenceTTL.Milliseconds())}
	s.lanes = make([][kinds]*lane, len(servers.nodes))
	for i, n := range servers.nodes {
		for kind, script := range scripts {
			s.lanes[i][kind] = &lane{store: s, node: n, script: script, index: map[string]int{}}
		}
	}
	tasks.Go(s.watch)
	return s
}

// Do implements [cell.Store].
func (s *Store) Do(ctx context.Context, ops []cell.Op, keys, cells []string) ([]string, error) {
	if s.down.Load() {
		return nil, errDown
	}
	kind := readLane
	if len(ops) > 0 {
		kind = writeLane
		if ops[0].Kind == cell.Claim || ops[0].Kind == cell.Fill {
			kind = loadLane
		}
	}

	// The constant sizes keep a common call's bookkeeping on the stack.
	tickets := append(make([]ticket, 0, 64), make([]ticket, len(keys))...)
	batches := make([]*batch, 0, 4)
	for i := range s.lanes {
		batches = s.lanes[i][kind].submit(ctx, batches, ops, keys, tickets)
	}
	for _, b := range batches {
		select {
		case <-b.done:
			if b.err != nil {
				return nil, b.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for _, t := range tickets {
		cells = append(cells, t.group.read.Val()[t.index])
	}
	return cells, nil
}

// Down reports whether the breaker is open.
func (s *Store) Down() bool { return s.down.Load() }

func (s *Store) trip(cause error) {
	if s.down.CompareAndSwap(false, true) {
		s.logger.Warn("hotrepo: Redis is unavailable; reading from PostgreSQL and journalling writes", "cause", cause)
	}
}

// route returns the node that holds key, and which of the keys there may share a
// command with it.
func (s *Servers) route(key string) (n *node, group int) {
	if len(s.owners) == 1 {
		return s.owners[0], 0
	}
	stripe := keys.StripeOf(key)
	if n = s.owners[stripe]; n.cluster != nil {
		return n, stripe
	}
	return n, 0
}
