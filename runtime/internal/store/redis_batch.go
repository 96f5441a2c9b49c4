package store

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// A batch's weight is its keys plus its kilobytes. It takes no more calls once that reaches maxWeight.
// That keeps a round trip short, and a script far from the 8,000 values that unpack can take.
const (
	maxWeight = 1000
	kilobyte  = 1 << 10
)

var (
	//go:embed load.lua
	loadLua string
	//go:embed write.lua
	writeLua string
)

type script struct {
	lua, hash string
	args      []any // go before each op's own
}

func newScript(lua string, args ...any) *script {
	return &script{lua, redis.NewScript(lua).Hash(), args}
}

// A batch is one round trip to a node.
type batch struct {
	groups  []*slotGroup
	weight  int
	callers int
	began   time.Duration // on the clock of task.Now
	waited  time.Duration // on the wire, not counting the time that this process was held up
	done    chan struct{}
	err     error
}

// A slotGroup is the part of a batch for one hash slot of a Cluster, or all of it for
// any other node: a script's call and then an MGET.
type slotGroup struct {
	id         int
	keys, args []any // the script's
	mget       []any // the whole command
	read       *redis.StringSliceCmd
	ran        *redis.StringSliceCmd
	answers    []string // to the MGET, or else from the script
}

func (b *batch) finish(err error) {
	b.err = err
	close(b.done)
}

func (b *batch) group(id int) *slotGroup {
	for _, g := range b.groups {
		if g.id == id {
			return g
		}
	}
	g := &slotGroup{id: id}
	b.groups = append(b.groups, g)
	return g
}

// addRead returns the place of key's cell. Readers of one table share its seeds,
// so each key is asked for once.
func (g *slotGroup) addRead(key string, index map[string]int) int {
	at, ok := index[key]
	if !ok {
		if g.mget == nil {
			g.mget = append(make([]any, 0, 32), "mget")
		}
		at = len(g.mget) - 1
		index[key] = at
		g.mget = append(g.mget, key)
	}
	return at
}

// addOp puts op in the groups of its keys, for which groupFor returns nil if they are
// another node's. A writer's op has an answer for each key. addOp records in answerAt where those
// will be, and returns the rest of answerAt.
func addOp(op cache.Op, answerAt []answerRef, groupFor func(key string, weight int) *slotGroup) []answerRef {
	if op.Kind.OfReader() {
		g := groupFor(op.Keys[0], len(op.Keys)+len(op.Value)/kilobyte)
		if g != nil {
			for _, key := range op.Keys {
				g.keys = append(g.keys, key)
			}
			g.args = append(g.args, string(op.Kind), len(op.Keys), op.Token, op.Value, millis(op.TTL), millis(op.SeedTTL))
		}
		return answerAt
	}
	if len(op.Keys) == 0 {
		return answerAt
	}
	var encoded any = encodeWriteOp(op) // converted to an interface once, for all its keys
	for i, key := range op.Keys {
		g := groupFor(key, 1+len(op.Stored)/kilobyte)
		if g == nil {
			continue
		}
		if g.keys == nil { // one allocation serves both slices
			both := make([]any, 16)
			g.keys = both[:0:8]
			g.args = both[8:8]
		}
		answerAt[i] = answerRef{g, len(g.keys)}
		g.keys = append(g.keys, key)
		g.args = append(g.args, encoded)
	}
	return answerAt[len(op.Keys):]
}

// encodeWriteOp returns op as write.lua takes it.
func encodeWriteOp(op cache.Op) string {
	if op.Kind == cache.LogReleases {
		return string(cache.LogReleases) + "." + strconv.Itoa(op.Keep) + " " + op.Value
	}
	announce := byte('.')
	if op.Announce {
		announce = '!'
	}
	text := append(make([]byte, 0, 512), byte(op.Kind), announce)
	text = append(text, op.Value...)
	if op.Kind == cache.EnsureSeed || op.Kind == cache.Put {
		text = strconv.AppendInt(text, millis(op.TTL), 10)
	}
	if op.Kind == cache.Put {
		text = append(text, ' ')
		text = append(text, op.Token...)
		text = append(text, ' ')
		text = append(text, op.Stored...)
	}
	return string(text)
}

func millis(d time.Duration) int64 { return max(1, d.Milliseconds()) }

// migrating reports whether a command's keys were split between two nodes of a Cluster,
// which is no outage.
func migrating(err error) bool { return err != nil && redis.HasErrorPrefix(err, "TRYAGAIN") }

func (l *lane) send(ctx context.Context, b *batch) error {
	err := l.sendGroups(ctx, b.groups)
	if !l.writes || !migrating(err) {
		return err
	}
	return l.sendKeyByKey(ctx, b.groups)
}

// sendKeyByKey sends a writer's groups to a slot that is migrating, where only a single key is
// sure to be on one node. The nodes may take them in any order, so the ops on release logs have a round of their own.
func (l *lane) sendKeyByKey(ctx context.Context, groups []*slotGroup) error {
	var all, logOps, others []*slotGroup
	for _, g := range groups {
		for i := range g.keys {
			single := &slotGroup{keys: g.keys[i : i+1], args: g.args[i : i+1]}
			all = append(all, single)
			if g.args[i].(string)[0] == byte(cache.LogReleases) {
				logOps = append(logOps, single)
			} else {
				others = append(others, single)
			}
		}
	}
	for _, round := range [][]*slotGroup{logOps, others} {
		err := l.sendGroups(ctx, round)
		if err != nil {
			return err
		}
	}
	for _, g := range groups {
		g.answers = make([]string, len(g.keys))
		for i := range g.answers {
			g.answers[i] = all[i].answers[0]
		}
		all = all[len(g.keys):]
	}
	return nil
}

func (l *lane) sendGroups(ctx context.Context, groups []*slotGroup) error {
	err := l.sendAs(ctx, groups, false)
	if err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") {
		err = l.sendAs(ctx, groups, true) // every op is safe to repeat
	}
	return err
}

func (l *lane) sendAs(ctx context.Context, groups []*slotGroup, withSource bool) error {
	cmds := make([]redis.Cmder, 0, 2)
	for _, g := range groups {
		cmds = l.appendCommands(ctx, cmds, g, withSource)
	}
	err := process(ctx, l.node.client, cmds)
	for _, g := range groups {
		err = cmp.Or(err, g.collect(l.writes))
	}
	return err
}

// appendCommands appends the commands of g, and leaves them in it to be collected.
func (l *lane) appendCommands(ctx context.Context, cmds []redis.Cmder, g *slotGroup, withSource bool) []redis.Cmder {
	if g.keys != nil {
		g.ran = l.script.call(ctx, g, withSource)
		cmds = append(cmds, g.ran)
	}
	if g.mget != nil {
		g.read = redis.NewStringSliceCmd(ctx, g.mget...)
		cmds = append(cmds, g.read)
	}
	return cmds
}

// collect sets g.answers from the commands that were sent.
func (g *slotGroup) collect(writes bool) error {
	want := 0
	if writes {
		g.answers = g.ran.Val()
		want = len(g.keys)
	} else if g.mget != nil {
		g.answers = g.read.Val()
		want = len(g.mget) - 1
	}
	if len(g.answers) != want {
		return errShort
	}
	return nil
}

func (s *script) call(ctx context.Context, g *slotGroup, withSource bool) *redis.StringSliceCmd {
	head := []any{"evalsha", s.hash, len(g.keys)}
	if withSource {
		head = []any{"eval", s.lua, len(g.keys)}
	}
	cmd := redis.NewStringSliceCmd(ctx, slices.Concat(head, g.keys, s.args, g.args)...)
	cmd.SetFirstKeyPos(3)
	return cmd
}

func process(ctx context.Context, client redis.UniversalClient, cmds []redis.Cmder) error {
	if len(cmds) == 1 {
		return client.Process(ctx, cmds[0])
	}
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.BatchProcess(ctx, cmds...) })
	return err
}
