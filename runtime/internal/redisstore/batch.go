package redisstore

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
)

// maxWeight limits a batch to about this many keys and kilobytes. That keeps a
// round trip short, and a script far from the 8,000 values that unpack can take.
const maxWeight = 1000

var (
	//go:embed load.lua
	loadSource string
	//go:embed write.lua
	writeSource string

	loadScript  = &script{loadSource, redis.NewScript(loadSource).Hash()}
	writeScript = &script{writeSource, redis.NewScript(writeSource).Hash()}
)

type script struct{ source, hash string }

// A batch is one round trip to a node.
type batch struct {
	groups  []*group
	weight  int
	callers int
	waited  time.Duration // on the wire, as tick counts
	done    chan struct{}
	err     error
}

// A group is the part of a batch for one hash slot of a Cluster, or all of it for
// any other node: a script's call and then an MGET.
type group struct {
	id         int
	keys, args []any // the script's
	mget       []any // the whole command
	cells      []string
}

func failed(err error) *batch {
	b := &batch{done: make(chan struct{})}
	b.finish(err)
	return b
}

func (b *batch) finish(err error) {
	b.err = err
	close(b.done)
}

func (b *batch) group(id int) *group {
	for _, g := range b.groups {
		if g.id == id {
			return g
		}
	}
	g := &group{id: id}
	b.groups = append(b.groups, g)
	return g
}

// addRead returns the place of key's cell. Readers of one table share its seeds,
// so each key is asked for once.
func (g *group) addRead(key string, index map[string]int) int {
	at, ok := index[key]
	if !ok {
		if g.mget == nil {
			g.mget = append(make([]any, 0, 32), "mget")
		}
		at = len(g.mget) - 1
		index[key], g.mget = at, append(g.mget, key)
	}
	return at
}

func (g *group) addLoad(op cell.Op) {
	for _, key := range op.Keys {
		g.keys = append(g.keys, key)
	}
	g.args = append(g.args, string(op.Kind), len(op.Keys), op.Token, op.Value, millis(op.TTL), millis(op.SeedTTL))
}

func millis(d time.Duration) int64 { return max(1, d.Milliseconds()) }

func writeOrder(op cell.Op) any {
	if op.Announce {
		return string(op.Kind) + "!" + op.Value
	}
	return string(op.Kind) + "." + op.Value
}

func (q *queue) send(ctx context.Context, b *batch) error {
	err := q.sendAs(ctx, b, "evalsha")
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		err = q.sendAs(ctx, b, "eval") // every op is safe to repeat
	}
	return err
}

func (q *queue) sendAs(ctx context.Context, b *batch, eval string) error {
	cmds := make([]redis.Cmder, 0, 2)
	reads := make([]*redis.StringSliceCmd, len(b.groups))
	for i, g := range b.groups {
		if g.keys != nil {
			cmds = append(cmds, q.scriptCmd(ctx, g, eval))
		}
		if g.mget != nil {
			reads[i] = redis.NewStringSliceCmd(ctx, g.mget...)
			cmds = append(cmds, reads[i])
		}
	}
	if err := q.node.process(ctx, cmds); err != nil {
		return err
	}
	for i, g := range b.groups {
		if g.mget == nil {
			continue
		}
		if err := g.take(reads[i]); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) take(read *redis.StringSliceCmd) error {
	if g.cells = read.Val(); len(g.cells) != len(g.mget)-1 {
		return fmt.Errorf("MGET of %d keys gave %d values", len(g.mget)-1, len(g.cells))
	}
	return nil
}

func (q *queue) scriptCmd(ctx context.Context, g *group, eval string) redis.Cmder {
	name := q.script.hash
	if eval == "eval" {
		name = q.script.source
	}
	args := append(make([]any, 0, 3+len(g.keys)+len(q.scriptArgs)+len(g.args)), eval, name, len(g.keys))
	cmd := redis.NewIntCmd(ctx, append(append(append(args, g.keys...), q.scriptArgs...), g.args...)...)
	cmd.SetFirstKeyPos(3)
	return cmd
}

func (n *node) process(ctx context.Context, cmds []redis.Cmder) error {
	if len(cmds) == 1 {
		return n.client.Process(ctx, cmds[0])
	}
	pipe := n.client.Pipeline()
	if err := pipe.BatchProcess(ctx, cmds...); err != nil {
		return err
	}
	_, err := pipe.Exec(ctx)
	return err
}
