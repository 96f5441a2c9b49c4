package store

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
)

// A Use is what a process asks of a server. Each includes those before it.
type Use int32

// The uses.
const (
	UseStore    Use = iota + 1
	UseAnnounce     // to another process's local tier
	UseListen       // for its own
)

//go:embed trial.lua
var trialLua string

// try sends a node each kind of command that use needs, in each way that the lanes do.
func (s *Redis) try(ctx context.Context, n *node, use Use) error {
	var first keyNames
	for i, pipelined := range []bool{false, true} {
		names, err := s.tryCommands(ctx, n, use, pipelined)
		if err != nil {
			return s.refusal(err, use)
		}
		if i == 0 {
			first = names
		}
		if !names.agreeWith(first) {
			return fmt.Errorf("%w: a hook of the client renames the keys of only some commands, so a write would miss what a read finds; %s", ErrUnfit, withoutHook)
		}
	}
	if use < UseListen {
		return nil
	}
	_, err := withProbeTimeout(ctx, func(ctx context.Context) (*redis.Pong, error) { return s.trySubscription(ctx, n) })
	return s.refusal(err, use)
}

const withoutHook = "give Open a client without that hook, and put the prefix in runtime.WithPrefix"

// keyNames are what became of one key's name in several commands.
type keyNames struct {
	sent     []string // as the client's hooks left it
	received []string // as the scripts saw it
}

func (k keyNames) agreeWith(first keyNames) bool {
	sent := slices.Compact(slices.Concat(first.sent, k.sent))
	received := slices.Compact(slices.Concat(first.received, k.received))
	return len(sent) == 1 && len(received) == 1
}

func (s *Redis) tryCommands(ctx context.Context, n *node, use Use, pipelined bool) (names keyNames, err error) {
	key := s.record() + ":trial"
	channel := ""
	if use >= UseAnnounce {
		channel = s.channel
	}
	bySource := redis.NewStringCmd(ctx, "eval", trialLua, 1, key, channel)
	bySource.SetFirstKeyPos(3)
	byHash := redis.NewStringCmd(ctx, "evalsha", redis.NewScript(trialLua).Hash(), 1, key, channel)
	byHash.SetFirstKeyPos(3)
	read := redis.NewStringSliceCmd(ctx, "mget", key)

	trips := [][]redis.Cmder{{bySource}, {byHash}, {read}}
	if pipelined {
		trips = [][]redis.Cmder{{bySource, byHash, read, redis.NewMapStringStringCmd(ctx, "hgetall", s.record())}}
	}
	for _, cmds := range trips {
		_, err = withProbeTimeout(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, process(ctx, n.client, cmds) })
		if err != nil {
			return names, err
		}
	}
	names.sent = []string{fmt.Sprint(bySource.Args()[3]), fmt.Sprint(byHash.Args()[3]), fmt.Sprint(read.Args()[1])}
	names.received = []string{bySource.Val(), byHash.Val()}
	return names, nil
}

func (s *Redis) trySubscription(ctx context.Context, n *node) (*redis.Pong, error) {
	sub := n.client.Subscribe(ctx, s.channel)
	context.AfterFunc(ctx, func() { _ = sub.Close() }) // the only way to end a Receive
	err := sub.Ping(ctx)
	for err == nil {
		var message any
		message, err = sub.Receive(ctx)
		if pong, ok := message.(*redis.Pong); ok {
			return pong, nil
		}
	}
	return nil, err
}

// refusals begin the errors that waiting will not cure.
var refusals = []string{"NOAUTH", "WRONGPASS", "NOPERM", "unknown command", "This instance has cluster support disabled"}

// refusal marks err with [ErrUnfit] if waiting will not cure it.
func (s *Redis) refusal(err error, use Use) error {
	if !slices.ContainsFunc(refusals, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) }) {
		return err
	}
	needs := "hotrepo needs a client that can run INFO and scripts"
	if use >= UseAnnounce {
		needs += ", and for the local tier the channel &" + s.channel
	}
	return fmt.Errorf("%w: %w (%s)", ErrUnfit, err, needs)
}
