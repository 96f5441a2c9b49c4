package main

import "context"

// memory reports what Redis says that it holds for each cached row, seeds included.
func (l *lab) memory(ctx context.Context, r *report) error {
	clients, err := l.openAll(ctx, remote, 1, nil)
	if err != nil {
		return err
	}
	r.table("Redis memory", "", "Bytes per row")
	perRow := map[string]float64{}
	for _, c := range remote {
		before, err := l.redisBytes(ctx)
		if err != nil {
			return err
		}
		if err := warm(ctx, clients[c.name][0].get, 1, l.owners); err != nil {
			return err
		}
		after, err := l.redisBytes(ctx)
		if err != nil {
			return err
		}
		perRow[c.name] = float64(after-before) / float64(l.owners)
		r.row(c.name, whole(perRow[c.name]))
	}
	r.atMost("Redis memory per row ÷ JSON cache-aside's", perRow[hotrepo.name]/perRow[cacheAside.name], 1)
	return nil
}

func (l *lab) redisBytes(ctx context.Context) (total int64, err error) {
	keys, err := l.admin.Keys(ctx, "*").Result()
	if err != nil {
		return 0, err
	}
	for _, key := range keys {
		bytes, err := l.admin.MemoryUsage(ctx, key).Result()
		if err != nil {
			return 0, err
		}
		total += bytes
	}
	return total, nil
}
