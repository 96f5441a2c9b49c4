package testenv

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// blockedHeader matches the stack of a goroutine that waits for a channel or the network, or
// for a sync.Cond, as pgx does after a slow write. One that waits for a mutex or a processor
// will go on by itself.
var blockedHeader = regexp.MustCompile(`^goroutine \d+ \[(select|chan |IO wait|sync\.Cond\.Wait)`)

// GoUntilBlocked starts each of calls in group, and returns once all have blocked or ended.
// It is for calls that wait where no hook or server can see them, such as in a pool's queue.
func GoUntilBlocked(t testing.TB, group *sync.WaitGroup, calls ...func()) {
	t.Helper()
	var ids []string
	for _, call := range calls {
		started := make(chan string, 1)
		group.Go(func() {
			started <- ownGoroutine()
			call()
		})
		ids = append(ids, <-started)
	}
	Eventually(t, "the calls have blocked", func() bool {
		stacks := goroutines()
		ids = slices.DeleteFunc(ids, func(id string) bool { return stacks[id] == "" || blockedHeader.MatchString(stacks[id]) })
		return len(ids) == 0
	})
}

// ownGoroutine returns the caller's key in [goroutines].
func ownGoroutine() string {
	header := make([]byte, 64)
	id, _, _ := strings.Cut(string(header[:runtime.Stack(header, false)]), " [")
	return id
}
