package cache

import (
	"context"
	"iter"
)

// A large call goes to the store in chunks, one after another, so that other calls
// can go between them.
const (
	maxChunkLength = 500
	maxChunkBytes  = 1 << 20
)

// inChunks yields items in runs of a bounded length and size.
func inChunks[T any](items []T, size func(*T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(items) > 0 {
			var n, bytes int
			for ; n < min(len(items), maxChunkLength) && bytes < maxChunkBytes; n++ {
				bytes += size(&items[n])
			}
			if !yield(items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}

// apply sends fills. Losing one costs only a miss, so there is no error.
func (c *Cache) apply(ctx context.Context, fills []Op) {
	for chunk := range inChunks(fills, func(op *Op) int { return len(op.Value) }) {
		_, _ = c.store.Do(context.WithoutCancel(ctx), chunk, nil, 0, nil)
	}
}

// unknownSize is the size that a value is taken to have until one of its kind has been seen.
const unknownSize = 32 << 10

// size returns how many bytes e's cell is expected to have.
func (e *Entry) size() int {
	if e.Policy == nil { // it is not from the store
		return 0
	}
	if typical := e.Policy.typicalSize.Load(); typical > 0 {
		return int(typical)
	}
	return unknownSize
}

// noteSize moves the typical size toward that of a value: up quickly, and down slowly.
// Small values, which are most, leave it alone.
func (p *Policy) noteSize(value string) {
	size := int64(len(value)) + 1
	typical := p.typicalSize.Load()
	switch {
	case typical == 0:
		p.typicalSize.Store(size)
	case size > typical+1<<10:
		p.typicalSize.Store(typical + (size-typical)/4)
	case size < typical-1<<10:
		p.typicalSize.Store(typical - (typical-size)/64)
	}
}
