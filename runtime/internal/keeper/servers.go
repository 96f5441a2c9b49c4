package keeper

import (
	"context"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cell"
	"github.com/hotrepo/hotrepo/runtime/internal/redisstore"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// servers is a [redisstore.Store]. engine.DB says why it is an interface.
type servers interface {
	cell.Store
	Down() bool
	Probe(context.Context) ([]redisstore.Identity, error)
	Stripes(node int) []int
	Recorded(ctx context.Context, node int) (map[string]string, error)
	Record(ctx context.Context, node int, id redisstore.Identity, tables []string) error
	Listen(ctx context.Context, l redisstore.Listener, interval time.Duration) error
}

// recordInterval keeps a server's record from expiring while it is in use.
const recordInterval = time.Minute

// checkServers flushes the stripes of any Redis node whose history has changed.
// A snapshot or a lagging replica holds values that have since been invalidated.
func (k *Keeper) checkServers(ctx context.Context) error {
	if k.redis == nil {
		return nil
	}
	found, err := k.redis.Probe(ctx)
	if err != nil {
		return err
	}
	p := &k.pulse
	if p.servers == nil {
		p.servers = make([]redisstore.Identity, len(found))
	}
	renew := task.Now()-p.recorded > recordInterval
	for node, identity := range found {
		if identity == p.servers[node] && !renew {
			continue
		}
		if err := k.flushNode(ctx, node, identity); err != nil {
			return err
		}
		if err := k.redis.Record(ctx, node, identity, k.member.tables); err != nil {
			return err
		}
		p.servers[node], p.recorded = identity, task.Now()
	}
	return nil
}

// flushNode goes by what we last saw of a node and, at first contact, by its
// record. The record alone would not do: another process may have flushed and
// recorded while we were still fencing on the old server.
func (k *Keeper) flushNode(ctx context.Context, node int, identity redisstore.Identity) (err error) {
	var record map[string]string
	switch k.pulse.servers[node] {
	case identity:
		return nil
	case "":
		if record, err = k.redis.Recorded(ctx, node); err != nil {
			return err
		}
	default:
		k.logger.Info("hotrepo: a Redis server has restarted or been replaced; flushing its part of the cache")
		if resync := k.resync.Load(); resync != nil {
			(*resync)()
		}
	}
	var epochs []string
	for _, t := range k.tables {
		if t.Keys.Cached && record[t.Keys.Name] != string(identity) {
			for _, stripe := range k.redis.Stripes(node) {
				epochs = append(epochs, t.Keys.Epoch(stripe))
			}
		}
	}
	return k.Clear(ctx, epochs)
}
