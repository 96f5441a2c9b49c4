package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	mixWorkers = 8
	writeShare = 0.05
	linkDelay  = 500 * time.Microsecond // for a round trip
)

// mix reports the latency of reads and writes of rows picked by Zipf's law.
func (l *lab) mix(ctx context.Context, r *report) error {
	if err := l.mixThrough(ctx, r, "A Zipf mix on loopback", l.postgres.Addr(), l.redis.Addr()); err != nil {
		return err
	}
	l.cleanUp()

	var addrs []string
	for _, addr := range []string{l.postgres.Addr(), l.redis.Addr()} {
		link, err := l.link(addr, linkDelay)
		if err != nil {
			return err
		}
		addrs = append(addrs, link)
	}
	return l.mixThrough(ctx, r, "A Zipf mix with 0.5 ms added to each link", addrs[0], addrs[1])
}

func (l *lab) mixThrough(ctx context.Context, r *report, title, postgresAddr, redisAddr string) error {
	contenders := field()
	clients, err := l.openAll(ctx, contenders, 1, func(_ contender, s *site) { s.postgresAddr, s.redisAddr = postgresAddr, redisAddr })
	if err != nil {
		return err
	}
	rows := newZipf(l.owners)
	for _, c := range contenders {
		if err := warm(ctx, clients[c.name][0].get, 1, len(rows)); err != nil {
			return err
		}
	}
	rounds := map[string][]latencies{}
	for range l.rounds {
		for _, i := range rand.Perm(len(contenders)) {
			name := contenders[i].name
			round, err := l.mixRound(ctx, clients[name][0], rows)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			rounds[name] = append(rounds[name], round)
		}
	}

	r.table(title, "", "Read p50", "Read p99", "Write p50", "Write p99")
	for _, c := range contenders {
		cells := []string{c.name}
		for figure := range len(latencies{}) {
			var values []time.Duration
			for _, round := range rounds[c.name] {
				values = append(values, round[figure])
			}
			cells = append(cells, duration(median(values)))
		}
		r.row(cells...)
	}

	s := l.site("")
	s.redisAddr = redisAddr
	rdb := s.redisClient()
	ping, err := l.time(ctx, 1, trial{"PING", always(func(ctx context.Context) error { return rdb.Ping(ctx).Err() })})
	r.printf("\nA PING takes %s.\n", duration(ping.nanos))
	return err
}

// latencies are the p50 and p99 of reads, and then of writes.
type latencies [4]time.Duration

func (l *lab) mixRound(ctx context.Context, c client, rows zipf) (latencies, error) {
	var reads, writes [mixWorkers][]time.Duration
	_, err := repeat(ctx, mixWorkers, l.turn, func(ctx context.Context, worker int, random *rand.Rand) error {
		call, times := c.get, &reads[worker]
		if random.Float64() < writeShare {
			call, times = c.bump, &writes[worker]
		}
		id, start := rows.pick(random), time.Now()
		_, err := call(ctx, id)
		*times = append(*times, time.Since(start))
		return err
	})
	read, written := slices.Concat(reads[:]...), slices.Concat(writes[:]...)
	return latencies{median(read), quantile(read, 0.99), median(written), quantile(written, 0.99)}, err
}
