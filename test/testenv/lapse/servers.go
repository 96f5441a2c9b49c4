package lapse

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
)

// No option lifts the limits behind these.
const (
	// redisSilence can fail a probe of Redis, which has 700 ms for a few round trips.
	redisSilence = 150 * time.Millisecond
	// postgresSilence can fail a heartbeat, which has a second for a few statements.
	postgresSilence = 250 * time.Millisecond
)

// OfRedis returns f's error, marked if a Redis at one of addrs was meanwhile so slow that a probe
// can have failed. A process then takes the server for lost, and journals its writes in place of
// fencing them. That outlasts the silence, so f should open the processes that it relies on.
func OfRedis(f func() error, addrs ...string) error {
	var clients []*redis.Client
	for _, addr := range addrs {
		client := redis.NewClient(&redis.Options{Addr: addr})
		defer client.Close()
		clients = append(clients, client)
	}
	ping := func() {
		for _, client := range clients {
			client.Ping(context.Background())
		}
	}
	return OfSilence(redisSilence, ping, f)
}

// OfServers is [OfRedis], and also marks the error if the PostgreSQL at url was so slow
// that a heartbeat can have failed.
func OfServers(f func() error, url string, addrs ...string) error {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()
	ping := func() { _ = pool.Ping(ctx) }
	return OfSilence(postgresSilence, ping, func() error { return OfRedis(f, addrs...) })
}
