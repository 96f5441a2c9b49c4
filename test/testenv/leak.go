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
		for deadline := time.Now().Add(leakPatience); ; time.Sleep(5 * time.Millisecond) {
			left := goroutines()
			maps.DeleteFunc(left, func(id, _ string) bool { return before[id] != "" })
			if len(left) == 0 {
				return
			}
			if time.Now().After(deadline) {
				t.Errorf("goroutines are left:\n\n%s", strings.Join(slices.Sorted(maps.Values(left)), "\n\n"))
				return
			}
		}
	}
}

// leakPatience is short, so that a goroutine that only a timeout ends is a leak.
const leakPatience = time.Second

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
