// Package lapse keeps a test of costs or hits from depending on how busy the machine is.
//
// The runtime has time limits that no test can lift. It stops reading a cache whose heartbeat is
// a second late, for instance, and a read then rightly costs a query. An attempt in which such a
// limit ran out has proven nothing, and is made again. Any other failure fails the test at once.
package lapse

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime"
)

// Err marks the error of an attempt that a time limit has spoiled.
var Err = errors.New("a time limit ran out")

// patience is how long [Repeat] waits for an attempt without a lapse.
const patience = time.Minute

// Repeat calls attempt until its result is not [Err], and fails the test unless that is nil.
// An attempt reports a wrong answer to t itself, since no lapse excuses that.
func Repeat(t testing.TB, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	err := attempt()
	for errors.Is(err, Err) && time.Now().Before(deadline) && !t.Failed() {
		t.Log("repeating:", err)
		err = attempt()
	}
	if err != nil {
		t.Error(err)
	}
}

// A DB is a generated DB.
type DB interface{ Stats() runtime.Stats }

// OfTrust returns f's error, marked if one of dbs found its cache unavailable meanwhile.
func OfTrust[D DB](f func() error, dbs ...D) error {
	before := unavailable(dbs)
	err := f()
	return mark(err, unavailable(dbs) > before, "the cache was unavailable")
}

// WhileTrusted is [Repeat] for an attempt that only [OfTrust] can spoil.
func WhileTrusted[D DB](t testing.TB, attempt func() error, dbs ...D) {
	t.Helper()
	Repeat(t, func() error { return OfTrust(attempt, dbs...) })
}

// unavailable counts the misses of dbs that had that reason.
func unavailable[D DB](dbs []D) (misses uint64) {
	for _, db := range dbs {
		stats := db.Stats()
		for _, t := range stats.Tables {
			for _, reads := range []runtime.ReadStats{t.Rows, t.Lookups, t.Lists, t.Counts} {
				misses += reads.Reasons.Unavailable
			}
		}
		for _, reads := range stats.Queries {
			misses += reads.Reasons.Unavailable
		}
	}
	return misses
}

// OfWait returns f's error, marked if f took so long that a wait of limit can have run out within it.
func OfWait(limit time.Duration, f func() error) error {
	began := time.Now()
	err := f()
	return mark(err, time.Since(began) >= limit, "the attempt was slow")
}

// OfPause returns f's error, marked if this process's timers were ever late by limit meanwhile.
func OfPause(limit time.Duration, f func() error) error {
	longest, err := longestDuring(f, func() {})
	return mark(err, longest >= limit, "the process was paused")
}

// OfSilence returns f's error, marked if a server left ping unanswered for limit meanwhile.
// ping needs a connection of its own. A pause of this process counts too.
func OfSilence(limit time.Duration, ping func(), f func() error) error {
	longest, err := longestDuring(f, ping)
	return mark(err, longest >= limit, "the server was silent")
}

// longestDuring repeats step while f runs, and returns the longest that it took to come round.
func longestDuring(f func() error, step func()) (time.Duration, error) {
	done := make(chan struct{})
	longest := make(chan time.Duration, 1)
	began := time.Now()
	go func() { longest <- longestRound(began, step, done) }()
	err := func() error {
		defer close(done)
		return f()
	}()
	return <-longest, err
}

func longestRound(began time.Time, step func(), done <-chan struct{}) (longest time.Duration) {
	for {
		step()
		select {
		case <-done:
			return max(longest, time.Since(began))
		case now := <-time.After(time.Millisecond):
			longest = max(longest, time.Since(began))
			began = now
		}
	}
}

func mark(err error, lapsed bool, how string) error {
	if err == nil || !lapsed {
		return err
	}
	return fmt.Errorf("%w, as %s: %w", Err, how, err)
}
