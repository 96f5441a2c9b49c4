package testenv_test

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/test/testenv"
)

func TestDiff(t *testing.T) {
	type line int
	type node struct {
		Line line
		Next *node
		Tags []string
		More map[string]any
	}
	ring := func(change func(*node)) *node {
		n := &node{More: map[string]any{"a": 1, "b": "2", "c": nil}}
		n.Next = n
		change(n)
		return n
	}
	for want, change := range map[string]func(*node){
		"":                   func(n *node) { n.Line++ },
		"+.Next: nil":        func(n *node) { n.Next = nil },
		"+.Tags: length 0":   func(n *node) { n.Tags = []string{} },
		`+.More["a"]: int64`: func(n *node) { n.More["a"] = int64(1) },
		`+.More["b"]: "3"`:   func(n *node) { n.More["b"] = "3" },
	} {
		got := testenv.Diff(ring(func(*node) {}), ring(change), reflect.TypeFor[line]())
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

// A verdict is a test that keeps its failure to itself.
type verdict struct {
	testing.TB
	failure string
}

func (v *verdict) Errorf(format string, args ...any) { v.failure = fmt.Sprintf(format, args...) }

func TestNoLeaks(t *testing.T) {
	v, end := &verdict{TB: t}, make(chan struct{})
	check := testenv.NoLeaks(v)
	go func() { <-end }()
	if check(); !strings.Contains(v.failure, "TestNoLeaks.func") {
		t.Errorf("a blocked goroutine gave the failure %q", v.failure)
	}
	close(end)
	v.failure = ""
	if check(); v.failure != "" {
		t.Error(v.failure)
	}
}

func TestGoUntilBlocked(t *testing.T) {
	var calls sync.WaitGroup
	var arrived atomic.Bool
	end := make(chan struct{})
	testenv.GoUntilBlocked(t, &calls, func() {}, func() {
		time.Sleep(20 * time.Millisecond) // a slow start, which must not pass for blocking
		arrived.Store(true)
		<-end
	})
	if !arrived.Load() {
		t.Error("it returned before the call had blocked")
	}
	close(end)
	calls.Wait()
}
