package fleet

import (
	"slices"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

var items = []*reach.Table{{Table: &model.Table{Spec: model.Spec{Name: "item"}}}}

// process returns a ready process with two shards, on the same terms as any other.
func process(id string) rosterProcess {
	return rosterProcess{ID: id, Ready: true, Servers: map[string]serverReport{"a": {ID: "A"}, "b": {ID: "B"}}, Terms: &processTerms{
		Root: "root", Placement: []string{"a", "b"},
		Tables: map[string]tableTerms{"item": {Rows: "rows", Plan: "plan"}},
	}}
}

// beside returns the view of a process beside another, which differs as told.
func beside(differ func(self, other *rosterProcess)) *rosterView {
	self, other := process("self"), process("other")
	differ(&self, &other)
	return newRosterView(roster{Processes: []rosterProcess{other, self}}, "self", self.Terms, items)
}

func TestDisputes(t *testing.T) {
	for name, c := range map[string]struct {
		differ func(self, other *rosterProcess)
		want   cache.StripeSet
	}{
		"none":                   {func(_, _ *rosterProcess) {}, 0},
		"other lists":            {func(_, o *rosterProcess) { o.Terms.Tables["item"] = tableTerms{Rows: "rows", Plan: "other"} }, 0},
		"a stranger to it":       {func(_, o *rosterProcess) { o.Terms.Tables = nil }, 0},
		"a server not yet known": {func(_, o *rosterProcess) { o.Servers = nil }, 0},
		"another key":            {func(_, o *rosterProcess) { o.Terms.Tables["item"] = tableTerms{Rows: "other"} }, cache.AllStripes},
		"not cached there":       {func(_, o *rosterProcess) { o.Terms.Tables["item"] = tableTerms{} }, cache.AllStripes},
		"gone, and still listed": {func(_, o *rosterProcess) { o.Gone, o.Terms.Root = true, "other" }, cache.AllStripes},
		"a moved stripe":         {func(_, o *rosterProcess) { o.Terms.Placement[1] = "c" }, 0b10},
		"one name, two servers":  {func(_, o *rosterProcess) { o.Servers["a"] = serverReport{ID: "C"} }, 0b01},
		"we are taken for gone":  {func(s, _ *rosterProcess) { s.Gone = true }, cache.AllStripes},
	} {
		if got := beside(c.differ).Tables[0].Disputed; got != c.want {
			t.Errorf("%s: %b is disputed, want %b", name, got, c.want)
		}
	}
}

func TestAPlanIsKnownOnceAReadyMemberHasIt(t *testing.T) {
	if !beside(func(s, _ *rosterProcess) { s.Ready = false }).Tables[0].PlanKnown {
		t.Error("a newcomer waits, though another has its plan")
	}
	v := beside(func(s, o *rosterProcess) {
		s.Ready, o.Terms.Tables["item"] = false, tableTerms{Rows: "rows", Plan: "other"}
	})
	if v.Tables[0].PlanKnown || !slices.Equal(v.OtherPlans["item"], []string{"other"}) {
		t.Errorf("beside another plan, the view is %+v", v)
	}
}

func TestAWriteWaitsOnlyForThoseWhoRead(t *testing.T) {
	if got := beside(func(_, o *rosterProcess) { o.Servers["b"] = serverReport{"B", true} }).ReadByNoOther; got != 0b10 {
		t.Errorf("%b is unread beside a process that is away from b", got)
	}
	if got := beside(func(_, o *rosterProcess) { o.Servers = nil }).ReadByNoOther; got != 0 {
		t.Errorf("%b is unread beside a build that does not say", got)
	}
	if got := beside(func(_, o *rosterProcess) { o.Gone = true }).ReadByNoOther; got != cache.AllStripes {
		t.Errorf("%b is unread with nobody else running", got)
	}
}

func TestWritesAreAnnouncedOnlyToLocalTiers(t *testing.T) {
	if beside(func(_, _ *rosterProcess) {}).Announce || !beside(func(_, o *rosterProcess) { o.Terms.Tables["other"] = tableTerms{Local: true} }).Announce {
		t.Error("Announce does not follow the local tiers")
	}
}

func leasing(m *rosterProcess, lease time.Duration) {
	terms := m.Terms.Tables["item"]
	terms.Local, terms.Lease = true, lease
	m.Terms.Tables["item"], m.Terms.Lease = terms, lease
}

func TestAWriteWaitsForTheLongestLeaseOfAnother(t *testing.T) {
	self, short, long, gone := process("self"), process("short"), process("long"), process("gone")
	for i, m := range []*rosterProcess{&short, &long, &gone, &self} {
		leasing(m, time.Duration(1+i))
	}
	gone.Gone = true
	if got := newRosterView(roster{Processes: []rosterProcess{long, short, gone, self}}, "self", self.Terms, items).Leases; got["item"] != 2 || len(got) != 1 {
		t.Errorf("the leases are %v", got)
	}
	if got := newRosterView(roster{Processes: []rosterProcess{self}}, "self", self.Terms, items).Leases; len(got) != 0 {
		t.Errorf("alone, it waits for %v", got)
	}
}

func TestCopiesAreServedOnlyOnceEveryWriterWaits(t *testing.T) {
	for _, ready := range []bool{true, false} {
		view := beside(func(s, _ *rosterProcess) {
			leasing(s, 1)
			s.Ready = ready
		})
		if view.Tables[0].LocalTier != ready {
			t.Errorf("Near is %t for a process whose Ready is %t", view.Tables[0].LocalTier, ready)
		}
	}
}

func TestAProcessErasesTheSecretsOfAnotherPackage(t *testing.T) {
	self, young, old := process("self"), process("young"), process("old")
	self.Terms.Tables = nil
	young.Terms.Tables["item"] = tableTerms{Secrets: []string{"token"}}
	old.Gone = true
	view := newRosterView(roster{Processes: []rosterProcess{self, young, old}}, "self", self.Terms, nil)
	if got := view.newSecrets([]rosterProcess{old}); !slices.Equal(got["root"], []string{"item"}) {
		t.Errorf("%v is exposed, want item", got)
	}
	if got := view.newSecrets([]rosterProcess{young}); len(got) != 0 {
		t.Errorf("%v is exposed by a build that kept the secret", got)
	}
}
