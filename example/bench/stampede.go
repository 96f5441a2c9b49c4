package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	herd      = 500
	slowQuery = 50 * time.Millisecond
)

// stampede sends 500 readers on 4 instances after one cold row at once.
func (l *lab) stampede(ctx context.Context, r *report) error {
	slow := &drag{delay: func() time.Duration { return slowQuery }}
	clients, err := l.openAll(ctx, caches(), 4, func(_ contender, s *site) { s.tracer = slow })
	if err != nil {
		return err
	}
	loads, tails := map[string][]int64{}, map[string][]time.Duration{}
	for round := range 1 + l.rounds { // the first opens connections
		for _, c := range caches() {
			slow.loads.Store(0)
			waits, err := rush(ctx, clients[c.name], int64(1+round))
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if round > 0 {
				loads[c.name], tails[c.name] = append(loads[c.name], slow.loads.Load()), append(tails[c.name], quantile(waits, 0.99))
			}
		}
	}
	r.table("Stampede", "", "Loads", "p99")
	for _, c := range caches() {
		r.row(c.name, fmt.Sprint(median(loads[c.name])), duration(median(tails[c.name])))
	}
	r.atMost("Stampede: loads in the worst round", float64(quantile(loads[hotrepo.name], 1)), 1)
	r.atMost("Stampede: p99 ÷ the query's time", float64(median(tails[hotrepo.name]))/float64(slowQuery), 1.2)
	return nil
}

// rush returns how long after the start each reader had the row.
func rush(ctx context.Context, instances []client, id int64) ([]time.Duration, error) {
	waits, gate := make([]time.Duration, herd), make(chan struct{})
	var start time.Time
	var g errgroup.Group
	for i := range waits {
		g.Go(func() error {
			<-gate
			_, err := instances[i%len(instances)].get(ctx, id)
			waits[i] = time.Since(start)
			return err
		})
	}
	start = time.Now()
	close(gate)
	return waits, g.Wait()
}
