package cache_test

import (
	"context"
	"strings"
	"sync"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/internal/cache"
)

// storing returns the fences of a write that leaves value in row 1, and the row's entry.
func (w *world) storing(xid uint64, value string) (*cache.Fencing, cache.Entry) {
	e := w.entry(1)
	e.Seeds = e.Seeds[:1]
	stored := e
	stored.Value = value
	return new(cache.NewWriter(xid).Fencing([]string{w.entry(2).Key, e.Key}, &stored)), e
}

func (w *world) answers(ops []cache.Op) []string {
	w.Helper()
	answers, err := w.store.Do(w.Context(), ops, nil, 0, nil)
	if err != nil {
		w.Fatal(err)
	}
	return answers
}

func (w *world) look(e cache.Entry) cache.Entry {
	entries := []cache.Entry{e}
	w.process().ReadEntries(w.Context(), entries)
	return entries[0]
}

func soleWriterStores(w *world) {
	f, e := w.storing(1, "new")
	f.RecordAnswers(w.answers(f.OpsBeforeCommit()))
	if got := w.look(e); got.State != cache.Uncacheable {
		w.Errorf("under the fence, the entry is %+v", got)
	}
	if cache.FenceLost(w.answers(f.OpsAfterCommit())) {
		w.Error("the fences were taken for lost")
	}
	w.check(outcome{Entry: w.look(e)}, cache.Hit, "new")
	if other := w.cell(w.entry(2).Key); other != "" {
		w.Errorf("the other key has %q", other)
	}

	f, _ = w.storing(2, "rolled back")
	f.RecordAnswers(w.answers(f.OpsBeforeCommit()))
	if w.answers(f.OpsAfterRollback()); w.look(e).State == cache.Hit {
		w.Error("a write that failed left a value")
	}
	if !cache.FenceLost(w.answers(f.OpsAfterRollback())) {
		w.Error("a release that found no fence did not say so")
	}
}

func writerStoresNoLargeValue(w *world) {
	for size, stored := range map[int]bool{64 << 10: true, 64<<10 + 1: false} {
		f, e := w.storing(1, strings.Repeat("x", size))
		f.RecordAnswers(w.answers(f.OpsBeforeCommit()))
		if w.answers(f.OpsAfterCommit()); (w.look(e).State == cache.Hit) != stored {
			w.Errorf("a value of %d bytes: stored is %t", size, !stored)
		}
	}
}

func writerWhoIsNotSoleStoresNothing(w *world) {
	rival, row := cache.NewWriter(99), []string{w.key()}
	for name, c := range map[string]struct{ before, between []cache.Op }{
		"another had fenced":         {[]cache.Op{rival.Fence(row)}, []cache.Op{rival.Release(row)}},
		"another came and went":      {between: []cache.Op{rival.Fence(row), rival.Release(row)}},
		"the journal was drained":    {between: []cache.Op{cache.Writer("").Release(row)}},
		"the table was flushed":      {between: []cache.Op{cache.Writer("").Release(w.entry(1).Seeds[:1])}},
		"the table was being fenced": {[]cache.Op{rival.Fence(w.entry(1).Seeds[:1])}, []cache.Op{rival.Release(w.entry(1).Seeds[:1])}},
		"its fence was sent again":   {},
	} {
		f, e := w.storing(1, "outdated")
		w.do(c.before...)
		if f.RecordAnswers(w.answers(f.OpsBeforeCommit())); c.between == nil {
			c.between = f.OpsBeforeCommit()
		}
		for _, op := range c.between {
			w.do(op)
		}
		if w.answers(f.OpsAfterCommit()); w.look(e).State == cache.Hit || cache.IsFenced(w.cell(w.key())) {
			w.Errorf("%s, and the cell is %q", name, w.cell(w.key()))
		}
	}
}

// A slowFills is a store that holds up fills until it is closed.
type slowFills struct {
	cache.Store
	resume chan struct{}
}

func (s slowFills) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	if len(ops) > 0 && ops[0].Kind == cache.Fill {
		<-s.resume
	}
	return s.Store.Do(ctx, ops, keys, size, cells)
}

func callerDoesNotWaitForTheFill(w *world) {
	tasks, resume := w.tasks(), make(chan struct{})
	c := cache.NewCache(slowFills{w.connect(tasks), resume}, tasks)
	for _, want := range []cache.State{cache.Loaded, cache.Hit} {
		entries := []cache.Entry{w.entry(1)}
		c.ReadEntries(w.Context(), entries)
		err := c.Resolve(w.Context(), entries, w.query)
		w.check(outcome{entries[0], err}, want, "1@0")
	}
	close(resume)
	c.AwaitFills()
	w.expect(w.process(), cache.Hit, "1@0")
	w.expectQueries(1)
}

// A slowAnswers is a store that calls late between each plain read and its answer.
type slowAnswers struct {
	cache.Store
	late func()
}

func (s *slowAnswers) Do(ctx context.Context, ops []cache.Op, keys []string, size int, cells []string) ([]string, error) {
	cells, err := s.Store.Do(ctx, ops, keys, size, cells)
	if len(ops) == 0 && s.late != nil {
		s.late()
	}
	return cells, err
}

func fillEndsDuringTheNextRead(w *world) {
	tasks, resume := w.tasks(), make(chan struct{})
	store := &slowAnswers{Store: slowFills{w.connect(w.tasks()), resume}}
	c := cache.NewCache(store, tasks)
	first := []cache.Entry{w.entry(1)}
	c.ReadEntries(w.Context(), first)
	err := c.Resolve(w.Context(), first, w.query)
	w.check(outcome{first[0], err}, cache.Loaded, "1@0")

	store.late = sync.OnceFunc(func() {
		close(resume)
		tasks.Close() // it returns once the load has been filled and forgotten
	})
	next := []cache.Entry{w.entry(1)}
	c.ReadEntries(w.Context(), next)
	w.check(outcome{Entry: next[0]}, cache.Hit, "1@0")
	if next[0].Miss != runtime.MissNone {
		w.Errorf("it counts as a miss: %s", next[0].Miss)
	}
}
