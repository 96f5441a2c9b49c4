package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

var (
	errDown    = errors.New("redis is down")
	errTimeout = errors.New("redis did not answer in time")
	errShort   = errors.New("redis gave the wrong number of values")
)

// A Redis is a [cache.Store] on Redis.
type Redis struct {
	Servers
	channel string // where fences and releases are announced
	sender  string // this process, in announcements
	timeout time.Duration
	logger  *slog.Logger
	tasks   *task.Group
	lanes   [][laneCount]*lane // by node
}

// Each node has three lanes, so that a fence never waits behind a large fill,
// nor a read behind either.
const (
	readLane = iota
	loadLane
	writeLane
	laneCount
)

// NewRedis returns a store that works until tasks is closed.
func NewRedis(servers Servers, channel string, timeout time.Duration, logger *slog.Logger, tasks *task.Group) *Redis {
	s := &Redis{Servers: servers, channel: channel, sender: rand.Text(), timeout: timeout, logger: logger, tasks: tasks}
	scripts := [laneCount]*script{
		loadLane:  newScript(loadLua),
		writeLane: newScript(writeLua, channel, s.sender, cache.FenceTTL.Milliseconds()),
	}
	s.lanes = make([][laneCount]*lane, len(servers.nodes))
	for i, n := range servers.nodes {
		b := &breaker{logger: logger}
		if n.name != "" {
			b.logger = logger.With("shard", n.name)
		}
		for kind, script := range scripts {
			s.lanes[i][kind] = &lane{store: s, node: n, breaker: b, script: script, writes: kind == writeLane, index: map[string]int{}}
		}
	}
	tasks.Go(s.watch)
	return s
}

// Do implements [cache.Store].
func (s *Redis) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	var logOps, keyCount int
	for _, op := range ops {
		keyCount += len(op.Keys)
		if op.Kind == cache.LogReleases {
			logOps++
		}
	}
	// The ops on release logs must take effect no later than the rest, so in a call that will be split they go first.
	if logOps == 0 || keyCount <= maxWeight/2 { // each node gets one batch, in which a stripe's ops are one script
		return s.do(ctx, ops, keys, size, cells)
	}
	cells, err := s.do(ctx, ops[:logOps], nil, 0, cells)
	if err != nil {
		return nil, err
	}
	return s.do(ctx, ops[logOps:], nil, 0, cells)
}

// do is Do for ops that may take effect in any order, if they are many.
func (s *Redis) do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	kind := readLane
	answers := len(keys)
	for _, op := range ops {
		if op.Kind.OfReader() {
			kind = loadLane
		} else {
			kind = writeLane
			answers += len(op.Keys)
		}
	}

	// The constant sizes keep a common call's bookkeeping on the stack.
	answerAt := append(make([]answerRef, 0, 8), make([]answerRef, answers)...)
	batches := make([]*batch, 0, 4)
	var failure error // the other nodes still get their part, which may be a fence
	for i := range s.lanes {
		var err error
		batches, err = s.lanes[i][kind].submit(ctx, batches, ops, keys, size/max(1, len(keys)), answerAt)
		failure = cmp.Or(failure, err)
	}
	for _, b := range batches {
		select {
		case <-b.done:
			failure = cmp.Or(failure, b.err)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if failure != nil {
		return nil, failure
	}
	for _, at := range answerAt {
		cells = append(cells, at.group.answers[at.index])
	}
	return cells, nil
}

// route returns the node that holds key, and which of the keys there may share a
// command with it.
func (s *Servers) route(key string) (n *node, group int) {
	if len(s.owners) == 1 {
		return s.owners[0], 0
	}
	stripe := cache.StripeOf(key)
	n = s.owners[stripe]
	if n.cluster != nil {
		return n, stripe
	}
	return n, 0
}
