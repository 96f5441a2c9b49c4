package testenv

import (
	"bytes"
	"maps"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"
)

// NoLeaks returns a function that fails the test unless every goroutine started
// in the meantime ends. It is of no use beside parallel tests.
//
//	defer testenv.NoLeaks(t)()
func NoLeaks(t testing.TB) func() {
	before := goroutines()
	return func() {
		t.Helper()
		for waited := time.Duration(0); ; waited += leakPoll {
			left := goroutines()
			maps.DeleteFunc(left, func(id, _ string) bool { return before[id] != "" })
			if len(left) == 0 {
				return
			}
			if waited >= leakPatience {
				t.Errorf("goroutines are left:\n\n%s", strings.Join(slices.Sorted(maps.Values(left)), "\n\n"))
				return
			}
			time.Sleep(leakPoll)
		}
	}
}

const (
	// leakPatience is short, so that a goroutine that only a timeout ends is a leak. It is
	// counted in polls, so that a stall of the whole process does not use it up.
	leakPatience = time.Second
	leakPoll     = 5 * time.Millisecond
)

// goroutines returns the stack of each goroutine, by its number.
func goroutines() map[string]string {
	var dump bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // a buffer cannot fail
	stacks := map[string]string{}
	for stack := range strings.SplitSeq(dump.String(), "\n\n") {
		id, _, _ := strings.Cut(stack, " [")
		stacks[id] = stack
	}
	return stacks
}
