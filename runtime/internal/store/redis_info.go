package store

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A serverInfo is the fields of a server's answers to INFO.
type serverInfo map[string]string

func readInfo(ctx context.Context, client *redis.Client) (serverInfo, error) {
	var sections []*redis.StringCmd
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, name := range []string{"server", "replication", "cluster"} {
			sections = append(sections, pipe.Info(ctx, name))
		}
		return nil
	})
	fields := serverInfo{}
	for _, section := range sections {
		fields.add(section.Val())
	}
	return fields, err
}

func (i serverInfo) add(text string) {
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		i[name] = value
	}
}

// check returns why the server at addr cannot be used, or nil.
func (i serverInfo) check(addr string, asCluster bool) error {
	switch {
	case i["role"] == "":
		return fmt.Errorf("%w: %s holds no data; reach a Sentinel's master with redis.NewFailoverClient", ErrUnfit, addr)
	case i["role"] != "master":
		return fmt.Errorf("%w: %s is a replica, which lags; connect to the master", ErrUnfit, addr)
	case !asCluster && i["cluster_enabled"] == "1":
		return fmt.Errorf("%w: %s is part of a Cluster; use redis.NewClusterClient", ErrUnfit, addr)
	case blank(i["run_id"]) && blank(i["master_replid"]):
		return fmt.Errorf("%w: %s reports neither a run_id nor a master_replid, so a failover to old data would go unnoticed; use a server that does", ErrUnfit, addr)
	}
	return nil
}

// dataVersion returns what changes whenever the server may have been given older data.
//
// A restart changes run_id, and a promotion master_replid. That also changes when the
// first replica arrives, as for a backup by redis-cli --rdb, and some time after the last
// has left. Those two clear master_replid2, where a promotion sets it.
func (i serverInfo) dataVersion() string {
	former, reported := i["master_replid2"]
	if reported && blank(former) && !blank(i["run_id"]) {
		return i["run_id"]
	}
	return i["run_id"] + "/" + i["master_replid"]
}

func blank(id string) bool { return strings.Trim(id, "0") == "" }

// keepsOrder reports whether the server is Redis or Valkey, which send a subscriber each
// message before the answer to any later ping. Other servers claim a redis_version too.
// They add a version of their own, or lack a detail of how Redis was compiled. KeyDB is a
// fork that does neither.
func (i serverInfo) keepsOrder() bool {
	for name := range i {
		if strings.HasSuffix(name, "_version") && !slices.Contains([]string{"redis_version", "valkey_version", "gcc_version"}, name) {
			return false
		}
	}
	return i["atomicvar_api"] != "" && !strings.Contains(path.Base(i["executable"]), "keydb")
}
