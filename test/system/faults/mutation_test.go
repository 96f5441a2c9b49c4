package faults

import (
	"fmt"
	"os/exec"
	"regexp"
	"testing"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// A mutation takes one safeguard out of a file under runtime/internal.
type mutation struct {
	name, scenario string
	file, old, new string
}

var mutations = []mutation{
	{"token_check", "outages", "redisstore/load.lua",
		`if cell == '' or fenced(cell) or cell:sub(2, 17) ~= token then`, `if fenced(cell) then`},
	{"fence", "crashes", "commit/commit.go",
		`fences.Fence()...); err == nil {
		fences.Fenced(answers)`, `writer.Release(r.Cells)); err == nil {
		_ = answers`},
	{"joining_a_claimed_load", "outages", "cell/flight.go",
		`key := flightKey{e.Key, e.Token()}
		if e.claimedBy(nonce) {`, `key := flightKey{e.Key, e.Token()}
		for other, f := range c.flights {
			if other.key == e.Key {
				flights[i] = f
			}
		}
		if flights[i] != nil {
			continue
		}
		if e.claimedBy(nonce) {`},
	{"joining_an_unclaimed_load", "outages", "task/next.go",
		`if r == nil || r.cancel != nil {`, `if r == nil {`},
	// Blank rows keep the history's note that the write was journalled, so that the
	// mutant gets the full allowance.
	{"journal", "outages", "commit/commit.go",
		`err = Journal(ctx, tx, owed)`, `err = Journal(ctx, tx, make([]reach.Change, len(owed)))`},
	{"wait_of_an_unfenced_write", "outages", "commit/wait.go",
		`&& r.committer.patient`, `&& !r.committer.patient`},
	{"standby_check", "load", "call/retry.go",
		`ParameterStatus("in_hot_standby") == "on"`, `ParameterStatus("in_hot_standby") == "never"`},
	{"server_identity", "outages", "backend/history.go",
		`b.Clear(ctx, epochs);`, `b.Clear(ctx, epochs[:0]);`},
	{"plan_check", "two_builds", "keys/space.go",
		`range otherPlans[name] {`, `range otherPlans[name][:0] {`},

	{"wait_for_the_lease", "long_lease", "commit/wait.go",
		`time.Sleep(r.until - task.Now())`, ``},
	{"lease_from_the_ping", "long_lease", "redisstore/feed.go",
		`HeardUntil(sent)`, `HeardUntil(max(sent, task.Now()))`},
	{"wait_after_a_lost_fence", "long_lease", "commit/wait.go",
		`case lost:`, `case lost && !lost:`},
	{"mark_before_the_fetch", "lease", "local/tier.go",
		`mark: mark,`, `mark: t.board.Mark(),`},
	{"sole_writer", "stalls", "redisstore/write.lua",
		`redis.call('PEXPIRETIME', key) == tonumber(mark) and `, ``},
	{"release_ends_the_mark", "stalls", "redisstore/write.lua",
		`    if kind == 'p' and`, `    if not fencing and not held and not touched and all ~= '' then fences[key] = nil end
    if kind == 'p' and`},
	{"end_of_the_grace", "lease", "local/board.go",
		`int64(at + Grace)`, `int64(at + time.Hour)`},
	{"end_of_a_copy_made_under_a_fence", "lease", "local/tier.go",
		`began + Grace`, `began + time.Hour`},
	{"notice_of_the_release", "lease_and_release", "roster/view.go",
		`t.Near, t.Hasty = false, true`, `t.Hasty = true`},
	{"withdrawal_of_an_increment", "lease", "write/sum.go",
		`c.own.Confirm = b.confirm`, ``},

	{"seeds_in_other_stripes", "queries_cluster", "keys/query.go",
		`all := slices.Concat(near, far)`, `all := near`},
	{"lease_of_each_server", "lease_shards", "local/tier.go",
		` | keys.SetOf(e.Seeds)`, ``},
	{"flush_by_a_query", "queries", "write/query.go",
		`t.Followed() && !t.Captured()`, `t.Captured()`},
	{"owner_of_a_cached_row", "tenants", "read/row.go",
		`!c.Owns(c.t.Table.Table, row)`, `row == ""`},
	{"seeds_of_a_tenant", "tenants", "../reach/table.go",
		`t.listScopes = append(t.listScopes, within)`, ``},
	{"key_of_a_secret", "tenants", "read/lookup.go",
		`Digest(key, f.Data)`, `Digest(key[:0], f.Data)`},
}

// overlay returns the flag that makes the go command apply m.
func (m mutation) overlay(t *testing.T) string {
	return testenv.Overlay(t, "runtime/internal/"+m.file, m.old, m.new)
}

func TestMutationsApply(t *testing.T) {
	for _, m := range mutations {
		m.overlay(t)
	}
}

// TestMutationsAreCaught requires a broken promise, and not just any failure, of
// each mutant. Races need luck, so it has a few seeds.
func TestMutationsAreCaught(t *testing.T) {
	needLong(t)
	caught := regexp.MustCompile(`one of \d+ ` + staleMark + `: [^:\n]*`)
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			var out []byte
			for attempt := range uint64(3) {
				// Its failure is what we hope for.
				out, _ = exec.Command("go", "test", m.overlay(t), "-vet=off", "-run=TestShortRun/^"+m.scenario+"$", ".", fmt.Sprint("-seed=", *seed+attempt)).CombinedOutput()
				if found := caught.Find(out); found != nil {
					t.Logf("attempt %d: %s", attempt+1, found)
					return
				}
			}
			t.Errorf("it was not caught:\n%s", out)
		})
	}
}
