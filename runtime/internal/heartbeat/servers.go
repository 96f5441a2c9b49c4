package heartbeat

import (
	"context"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/redisstore"
	"github.com/hotrepo/hotrepo/runtime/internal/task"
)

// recordInterval keeps a server's record from expiring while it is in use.
const recordInterval = time.Minute

// checkServers flushes the stripes of any Redis node whose history has changed.
// A snapshot or a lagging replica holds values that have since been invalidated.
func (h *Heartbeat) checkServers(ctx context.Context) error {
	if h.backend.Redis == nil {
		return nil
	}
	found, err := h.backend.Redis.Probe(ctx)
	if err != nil {
		return err
	}
	renew := task.Now()-h.recorded > recordInterval
	for node, identity := range found {
		if identity == h.servers[node] && !renew {
			continue
		}
		if err := h.flushNode(ctx, node, identity); err != nil {
			return err
		}
		if err := h.backend.Redis.Record(ctx, node, identity, h.backend.Space.Names()); err != nil {
			return err
		}
		h.servers[node], h.recorded = identity, task.Now()
	}
	return nil
}

// flushNode goes by what we last saw of a node and, at first contact, by its
// record. The record alone would not do: another process may have flushed and
// recorded while we were still fencing on the old server.
func (h *Heartbeat) flushNode(ctx context.Context, node int, identity redisstore.Identity) (err error) {
	var record map[string]string
	switch h.servers[node] {
	case identity:
		return nil
	case "":
		if record, err = h.backend.Redis.Recorded(ctx, node); err != nil {
			return err
		}
	default:
		h.backend.Logger.Info("hotrepo: a Redis server has restarted or been replaced; flushing its part of the cache")
		h.backend.Resync()
	}
	var epochs []string
	for _, t := range h.backend.Tables {
		if t.Cache != nil && record[t.Name] != string(identity) {
			epochs = append(epochs, h.backend.Trust.Stripes[node].Keep(h.backend.Space.Table(t.Name).Epochs())...)
		}
	}
	return h.backend.Clear(ctx, epochs)
}
