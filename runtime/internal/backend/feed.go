package backend

import (
	"context"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/task"
	"github.com/hotrepo/hotrepo/runtime/internal/trust"
)

// feedInterval is the longest time between the feed's pings.
const feedInterval = 200 * time.Millisecond

// Listen keeps the local tier's feed running, and waits a moment for its start.
func (b *Backend) Listen(ctx context.Context) {
	if b.Board == nil {
		return
	}
	b.Tasks.Go(func(ctx context.Context) {
		for ok := true; ok; ok = task.Sleep(ctx, feedInterval) {
			feed, cancel := context.WithCancel(ctx)
			b.resync.Store(&cancel)
			err := b.Redis.Listen(feed, b.Board, b.interval)
			b.Board.HeardUntil(0)
			cancel()
			b.Logger.Debug("hotrepo: the local tier's feed ended", "cause", err)
		}
	})
	for start := task.Now(); !b.Board.Hearing(task.Now(), trust.Lease) && !b.Redis.Down() && task.Now()-start < trust.Lease; {
		if !task.Sleep(ctx, time.Millisecond) {
			return
		}
	}
}
