package server

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	clusterMasters = 3
	clusterSlots   = 16384
)

// A Cluster is a Redis Cluster of three masters and no replicas.
type Cluster struct{ Nodes []*Redis }

// StartCluster starts a Cluster whose nodes get the arguments of [StartRedis],
// and waits until each of them serves. That takes two seconds or more.
func StartCluster(args ...string) (*Cluster, error) {
	c := &Cluster{}
	for range clusterMasters {
		node, err := StartRedis(append([]string{"--cluster-enabled", "yes"}, args...)...)
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		c.Nodes = append(c.Nodes, node)
	}
	if err := c.form(); err != nil {
		return nil, errors.Join(fmt.Errorf("forming a Redis Cluster: %w", err), c.Close())
	}
	return c, nil
}

func (c *Cluster) form() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	clients := make([]*redis.Client, len(c.Nodes))
	for i, node := range c.Nodes {
		clients[i] = redis.NewClient(&redis.Options{Addr: node.Addr()})
		defer func() { _ = clients[i].Close() }()
		first, next := i*clusterSlots/clusterMasters, (i+1)*clusterSlots/clusterMasters
		if err := clients[i].ClusterAddSlotsRange(ctx, first, next-1).Err(); err != nil {
			return err
		}
		for _, other := range c.Nodes[:i] {
			if err := clients[i].ClusterMeet(ctx, "127.0.0.1", strconv.Itoa(other.Port())).Err(); err != nil {
				return err
			}
		}
	}
	for _, client := range clients {
		for {
			info, err := client.ClusterInfo(ctx).Result()
			if err != nil {
				return err
			}
			if strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_slots_ok:"+strconv.Itoa(clusterSlots)) {
				break
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	return nil
}

// Addrs returns the host:port of each node.
func (c *Cluster) Addrs() []string {
	addrs := make([]string, len(c.Nodes))
	for i, node := range c.Nodes {
		addrs[i] = node.Addr()
	}
	return addrs
}

// Close kills the nodes and removes their files.
func (c *Cluster) Close() (err error) {
	for _, node := range c.Nodes {
		err = errors.Join(err, node.Close())
	}
	return err
}
