package lapse_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

var errCost = errors.New("it cost a query")

// A db has one query, whose misses the test counts.
type db struct{ misses runtime.MissCounts }

func (d *db) Stats() runtime.Stats {
	return runtime.Stats{Queries: map[string]runtime.ReadStats{"Feed": {Reasons: d.misses}}}
}

// A verdict is a test that only notes whether it has failed.
type verdict struct {
	testing.TB
	failed bool
}

func (v *verdict) Error(...any) { v.failed = true }

func TestOnlyALapseIsRepeated(t *testing.T) {
	for name, test := range map[string]struct {
		miss     func(*runtime.MissCounts)
		attempts int
		fails    bool
	}{
		"unavailable": {func(m *runtime.MissCounts) { m.Unavailable++ }, 2, false},
		"dropped":     {func(m *runtime.MissCounts) { m.Dropped++ }, 1, true},
	} {
		d := &db{runtime.MissCounts{Unavailable: 7}}
		got := &verdict{TB: t}
		attempts := 0
		lapse.WhileTrusted(got, func() error {
			attempts++
			if attempts > 1 {
				return nil
			}
			test.miss(&d.misses)
			return errCost
		}, d)
		if attempts != test.attempts || got.failed != test.fails {
			t.Errorf("%s: %d attempts, and failed is %t", name, attempts, got.failed)
		}
	}
}

func TestEndlessLapsesFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := &verdict{TB: t}
		lapse.Repeat(got, func() error { return lapse.OfWait(20*time.Second, failAfter(20*time.Second)) })
		if !got.failed {
			t.Error("it passed")
		}
	})
}

func TestATimelyFailureIsNoLapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, err := range []error{lapse.OfWait(time.Second, failAfter(time.Second/2)), lapse.OfPause(time.Second, failAfter(2*time.Second))} {
			if errors.Is(err, lapse.Err) || !errors.Is(err, errCost) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestOnlyASlowPingIsSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for trip, want := range map[time.Duration]bool{time.Second / 2: false, time.Second: true} {
			err := lapse.OfSilence(time.Second, func() { time.Sleep(trip) }, failAfter(3*time.Second))
			if errors.Is(err, lapse.Err) != want || !errors.Is(err, errCost) {
				t.Errorf("with pings of %v, got %v", trip, err)
			}
		}
	})
}

func failAfter(d time.Duration) func() error {
	return func() error {
		time.Sleep(d)
		return errCost
	}
}
