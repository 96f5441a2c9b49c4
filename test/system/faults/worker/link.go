package worker

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// Redis says where the cache is. One field is set.
type Redis struct {
	Single, Sentinel string
	Cluster, Shards  []string
}

// Master is the name by which a Sentinel knows its master.
const Master = "main"

// dial returns a client or else shards, with default options, whose links follow orders.
func (w *worker) dial() (client redis.UniversalClient, shards map[string]*redis.Client, hangUp func()) {
	logging.Disable()
	var all []redis.UniversalClient
	switch at := w.Redis; {
	case at.Single != "":
		client = redis.NewClient(&redis.Options{Addr: at.Single, Dialer: w.connect})
	case at.Sentinel != "":
		client = redis.NewFailoverClient(&redis.FailoverOptions{MasterName: Master, SentinelAddrs: []string{at.Sentinel}, Dialer: w.connect})
	case at.Cluster != nil:
		client = redis.NewClusterClient(&redis.ClusterOptions{Addrs: at.Cluster, Dialer: w.connect})
	default:
		shards = map[string]*redis.Client{}
		for i, addr := range at.Shards {
			shard := redis.NewClient(&redis.Options{Addr: addr, Dialer: w.connect})
			shards[string(rune('a'+i))], all = shard, append(all, shard)
		}
	}
	if client != nil {
		all = append(all, client)
	}
	for _, c := range all {
		c.AddHook(mangler{w})
	}
	return client, shards, func() {
		for _, c := range all {
			_ = c.Close()
		}
	}
}

var errCut = errors.New("the link is cut")

func (w *worker) connect(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return &link{Conn: conn, w: w, addr: addr}, nil
}

type link struct {
	net.Conn
	w          *worker
	addr       string
	subscribed atomic.Bool
}

func (l *link) Write(p []byte) (int, error) {
	if l.w.order.Load().Cut {
		return 0, errors.Join(errCut, l.Close())
	}
	if bytes.Contains(p, []byte("\r\nsubscribe\r\n")) {
		l.subscribed.Store(true)
	}
	return l.Conn.Write(p)
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	for l.w.order.Load().Deaf {
		time.Sleep(time.Millisecond)
	}
	if o := l.w.order.Load(); l.subscribed.Load() && (o.Lag || o.Laggard == l.addr) && rand.IntN(2) == 0 {
		time.Sleep(rand.N(150 * time.Millisecond))
	}
	return n, err
}

// A mangler is a hook that does to scripts what a bad network and a client's
// retries can.
type mangler struct{ *worker }

func (mangler) DialHook(next redis.DialHook) redis.DialHook { return next }

func (m mangler) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return m.mangle(ctx, []redis.Cmder{cmd}, func(ctx context.Context, cmds []redis.Cmder) error { return next(ctx, cmds[0]) })
	}
}

func (m mangler) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error { return m.mangle(ctx, cmds, next) }
}

func (m mangler) mangle(ctx context.Context, cmds []redis.Cmder, send redis.ProcessPipelineHook) error {
	if !m.order.Load().Mangle || cmds[0].Name() != "evalsha" || rand.IntN(4) > 0 {
		return send(ctx, cmds)
	}
	m.report(Report{Mangled: true})
	sendLater := func() {
		copies := make([]redis.Cmder, len(cmds))
		for i, cmd := range cmds {
			copies[i] = redis.NewCmd(ctx, slices.Clone(cmd.Args())...)
		}
		time.AfterFunc(rand.N(300*time.Millisecond), func() { _ = send(context.WithoutCancel(ctx), copies) })
	}
	// An error stops all traffic until the next heartbeat, so errors are the rarer.
	switch n := rand.IntN(20); {
	case n == 0:
		return errCut
	case n == 1:
		return errors.Join(errCut, send(ctx, cmds))
	case n == 2:
		sendLater()
		return errCut
	case n < 8:
		time.Sleep(rand.N(50 * time.Millisecond))
	default:
		sendLater()
	}
	return send(ctx, cmds)
}
