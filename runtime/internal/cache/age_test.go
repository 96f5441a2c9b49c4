package cache_test

import (
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/test/testenv"
)

// byAge leaves the entries no seeds, and returns how old one may be.
func (w *world) byAge() time.Duration {
	w.seedless, w.policy.TTL = true, 50*time.Millisecond
	return 2*w.policy.TTL + 2*time.Millisecond
}

func slowLoadIsTooOldToJoin(w *world) {
	c, limit := w.process(), w.byAge()
	owner := w.stall(w.Context(), c)
	w.version.Add(1)
	time.Sleep(limit)
	late := w.waiter(c)
	w.check(owner.finish(nil), cache.Loaded, "1@0")
	if got := <-late; got.err != nil || got.Found() && got.Value != "1@1" {
		w.Errorf("got %q and %v", got.Value, got.err)
	}
}

func lateFillIsTooOldToServe(w *world) {
	c, limit := w.process(), w.byAge()
	var value string
	testenv.Eventually(w, "the value is seen before it expires", func() bool {
		w.get(w.Context(), c, constant("old"))
		value = w.cell(w.key())
		return value != ""
	})
	w.do(cache.Writer("").Release([]string{w.key()}))
	w.do(claim(w.entry(1), ""))
	w.plant(w.key(), value)
	time.Sleep(limit)
	w.expect(w.process(), cache.Loaded, "1@0")
}
