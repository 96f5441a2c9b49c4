package everyday

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/test/testenv"
	"github.com/hotrepo/hotrepo/test/testenv/lapse"
)

var long = flag.Bool("long", false, "run the mutants")

// Each mutant takes away one safeguard, and comes with the test that must then get a wrong answer.
var mutants = []struct{ name, caughtBy, file, old, new string }{
	{"moment_in_redis", "TestNothingIsServedPastItsMoment", "cache/entry.go", `e.Policy.HasEnded(e.Value, task.Now())`, `task.Now() < 0`},
	{"moment_of_a_copy", "TestNothingIsServedPastItsMoment", "repo/read.go", ` && !r.state.policy.IsPastItsMoment(found.Value, r.Began)`, ``},
	{"moment_of_a_joined_load", "TestSlowLoadIsNotSharedPastItsMoment", "cache/flight.go", `e.Policy.IsPastItsMoment(f.value, start)`, `false`},
	{"clock_of_the_host", "TestNothingIsServedPastItsMoment/^1_hour", "fleet/catalog_clock.go", `return last.unixMilli +`, `return time.Now().UnixMilli() +`},
	{"key_of_a_compared_secret", "TestLoginCheck", "../reach/query.go", `Digest(q.key, field)`, `Digest(q.key[:0], field)`},
}

func TestMutantsAreCaught(t *testing.T) {
	var all []testenv.Mutant
	for _, m := range mutants {
		all = append(all, testenv.Mutant{Name: m.name, File: "runtime/internal/" + m.file, Old: m.old, New: m.new})
	}
	programs := testenv.NewMutants(t, all)
	if !*long {
		return // it is enough that they still apply
	}
	for i, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			runTests := programs.Tests(t, all[i])
			lapse.Repeat(t, func() error { return checkCaught(runTests("-test.run="+m.caughtBy, "-test.failfast", "-test.v")) })
		})
	}
}

// checkCaught returns an error unless the output of a mutant's tests has a wrong answer.
func checkCaught(out string) error {
	switch {
	case strings.Contains(out, staleMark):
		return nil
	case strings.Contains(out, lapseMark):
		return fmt.Errorf("%w, and it was not caught:\n%s", lapse.Err, out)
	default:
		return fmt.Errorf("it was not caught:\n%s", out)
	}
}
