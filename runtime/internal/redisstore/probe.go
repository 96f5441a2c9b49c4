package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

// recordTTL is how long a server remembers which tables were flushed for it.
const recordTTL = 7 * 24 * time.Hour

// ErrUnfit marks a server that answers but cannot keep the promises.
var ErrUnfit = errors.New("unfit Redis server")

// An Identity names the history of a node's data. It changes when a server
// restarts or is replaced, either of which may bring back what was deleted.
type Identity string

// Probe asks every node who it is, and opens or closes the breaker.
func (s *Store) Probe(ctx context.Context) ([]Identity, error) {
	found, err := within(ctx, func(ctx context.Context) ([]Identity, error) {
		found := make([]Identity, len(s.nodes))
		var g errgroup.Group
		for i, n := range s.nodes {
			g.Go(func() (err error) {
				found[i], err = s.identify(ctx, n)
				return err
			})
		}
		return found, g.Wait()
	})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		s.trip(err)
	case s.down.CompareAndSwap(true, false):
		s.logger.Info("hotrepo: Redis is available again")
	}
	return found, err
}

// refusals begin the errors that waiting will not cure.
var refusals = []string{"NOAUTH", "WRONGPASS", "NOPERM", "unknown command", "This instance has cluster support disabled"}

func (s *Store) identify(ctx context.Context, n *node) (_ Identity, err error) {
	defer func() {
		if slices.ContainsFunc(refusals, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) }) {
			err = fmt.Errorf("%w: hotrepo needs a client that can run INFO and scripts: %w", ErrUnfit, err)
		}
	}()
	masters, err := (&Servers{nodes: []*node{n}}).masters(ctx)
	if err != nil {
		return "", err
	}
	ids := make([]string, len(masters))
	var g errgroup.Group
	for i, master := range masters {
		g.Go(func() (err error) {
			ids[i], err = n.identifyServer(ctx, master)
			return err
		})
	}
	// A server can answer INFO and still refuse writes, so try a script's as well.
	writeErr := n.client.Eval(ctx, `return redis.call('DEL', KEYS[1])`, []string{s.channel}).Err()
	err = cmp.Or(g.Wait(), writeErr)
	slices.Sort(ids)
	return Identity(strings.Join(ids, " ")), err
}

func (n *node) identifyServer(ctx context.Context, client *redis.Client) (string, error) {
	var server, replication, cluster *redis.StringCmd
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		server, replication, cluster = pipe.Info(ctx, "server"), pipe.Info(ctx, "replication"), pipe.Info(ctx, "cluster")
		return nil
	})
	switch addr, role := client.Options().Addr, infoField(replication.Val(), "role"); {
	case err != nil:
		return "", err
	case role == "":
		return "", fmt.Errorf("%w: %s holds no data; reach a Sentinel's master with redis.NewFailoverClient", ErrUnfit, addr)
	case role != "master":
		return "", fmt.Errorf("%w: %s is a replica, which lags; connect to the master", ErrUnfit, addr)
	case n.cluster == nil && infoField(cluster.Val(), "cluster_enabled") == "1":
		return "", fmt.Errorf("%w: %s is part of a Cluster; use redis.NewClusterClient", ErrUnfit, addr)
	}
	// run_id survives a demotion and a promotion; master_replid does not.
	return infoField(server.Val(), "run_id") + "/" + infoField(replication.Val(), "master_replid"), nil
}

func infoField(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// Recorded returns, by table, the identity that a node had when the table was
// last flushed for that reason.
func (s *Store) Recorded(ctx context.Context, node int) (map[string]string, error) {
	record, err := within(ctx, func(ctx context.Context) (map[string]string, error) {
		return s.nodes[node].client.HGetAll(ctx, s.channel+":server").Result()
	})
	if redis.HasErrorPrefix(err, "WRONGTYPE") {
		return nil, nil
	}
	return record, err
}

// recordScript sets the fields and the expiry together, even on a full server.
const recordScript = `
redis.call('DEL', KEYS[2])
if redis.call('TYPE', KEYS[1]).ok ~= 'hash' then redis.call('DEL', KEYS[1]) end
for i = 3, #ARGV do redis.call('HSET', KEYS[1], ARGV[i], ARGV[2]) end
return redis.call('PEXPIRE', KEYS[1], ARGV[1])`

// Record notes on a node that tables have been flushed since it got its identity.
func (s *Store) Record(ctx context.Context, node int, id Identity, tables []string) error {
	args := []any{recordTTL.Milliseconds(), string(id)}
	for _, table := range tables {
		args = append(args, table)
	}
	_, err := within(ctx, func(ctx context.Context) (int, error) {
		return s.nodes[node].client.Eval(ctx, recordScript, []string{s.channel + ":server", s.channel}, args...).Int()
	})
	return err
}
