package server

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
)

// Redis is a Redis or Valkey server, or a Sentinel.
type Redis struct{ *Process }

// URL returns the server's address for redis.ParseURL.
func (r *Redis) URL() string { return "redis://" + r.Addr() }

// StartRedis starts Redis with arguments such as "--maxmemory", "2mb". It takes
// no snapshots by itself; one made with SAVE is loaded by [Process.Restart].
func StartRedis(args ...string) (*Redis, error) {
	return startRedis([]string{`save ""`}, args)
}

// StartSentinel starts a Sentinel with lines of configuration such as
// "sentinel monitor main 127.0.0.1 6379 1".
func StartSentinel(config ...string) (*Redis, error) {
	return startRedis(config, []string{"--sentinel"})
}

func startRedis(config, args []string) (*Redis, error) {
	path, err := find("redis", "redis-server", "valkey-server")
	if err != nil {
		return nil, err
	}
	p, err := start(program{
		path:    path,
		prepare: func(p *Process) error { return p.writeFile("redis.conf", config...) },
		args: func(p *Process) ([]string, error) {
			own := []string{filepath.Join(p.dir, "redis.conf"), "--bind", "127.0.0.1", "--port", strconv.Itoa(p.port)}
			return slices.Concat(own, args), nil
		},
		ready: regexp.MustCompile("Ready to accept connections|Sentinel ID is"),
		stop:  syscall.SIGTERM,
		crash: syscall.SIGKILL,
	})
	if err != nil {
		return nil, err
	}
	return &Redis{p}, nil
}
