package fleet

import (
	"slices"
	"time"

	"github.com/hotrepo/hotrepo/runtime/internal/cache"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A rosterView is what one process concludes from the roster at one moment.
type rosterView struct {
	// Stamp changes after the roster has. A writer that finds another value in
	// PostgreSQL may not know of everyone whose entries it must fence.
	Stamp int64
	// Self is this process, or nil if it is not on the roster.
	Self   *rosterProcess
	Others []rosterProcess // gone ones too, until they are removed

	// Announce is true if any process has a local tier.
	Announce bool
	// Elsewhere has the stripes that another running process keeps on another server of the same name.
	Elsewhere cache.StripeSet
	// ReadByNoOther has the stripes that no other process reads.
	ReadByNoOther cache.StripeSet
	// Tables has an element for each table given to [newRosterView], in that order.
	Tables []TableView
	// OtherPlans has, by table, the plans that differ from this process's.
	OtherPlans map[string][]string
	// Leases has, by table, the longest lease that another process has on its copies.
	Leases map[string]time.Duration
}

// A TableView says what may be read of one table.
type TableView struct {
	// Disputed has the stripes in which some process's writes would miss this one's entries.
	Disputed cache.StripeSet
	// PlanKnown is true once every writer knows of this build's lists and lookups.
	PlanKnown bool
	// LocalTier is true if it has a local tier, and every writer announces its writes and waits out its lease.
	LocalTier bool
}

// newRosterView returns the view of the process id, whose terms and tables are given.
func newRosterView(r roster, id string, terms *processTerms, tables []*reach.Table) *rosterView {
	v := &rosterView{
		Stamp:         r.Stamp,
		ReadByNoOther: cache.AllStripes,
		Tables:        make([]TableView, len(tables)),
		OtherPlans:    map[string][]string{},
		Leases:        map[string]time.Duration{},
	}
	for _, m := range r.Processes {
		if m.ID != id {
			v.Others = append(v.Others, m)
			v.addLeases(m)
		} else if !m.Gone {
			v.Self = &m
		}
		for name, theirs := range m.Terms.Tables {
			v.Announce = v.Announce || theirs.Local
			differs := theirs.Plan != "" && theirs.Plan != terms.Tables[name].Plan
			if differs && !slices.Contains(v.OtherPlans[name], theirs.Plan) {
				v.OtherPlans[name] = append(v.OtherPlans[name], theirs.Plan)
			}
		}
	}
	if v.Self == nil { // no writer knows of this process, so it may read nothing
		for i := range v.Tables {
			v.Tables[i].Disputed = cache.AllStripes
		}
		return v
	}
	for i, table := range tables {
		v.Tables[i].PlanKnown = v.Self.Ready
		v.Tables[i].LocalTier = v.Self.Ready && terms.Tables[table.Name].Local
	}
	for _, m := range v.Others {
		elsewhere := v.Self.elsewhere(m)
		if !m.Gone {
			v.Elsewhere |= elsewhere
			v.ReadByNoOther &= m.away()
		}
		for i, table := range tables {
			t := &v.Tables[i]
			ours := terms.Tables[table.Name]
			t.Disputed |= terms.Disputed(m.Terms, table.Name) | elsewhere
			// Writers have known of the plan for as long as any row has carried it.
			if m.Ready && m.Terms.Tables[table.Name].Plan == ours.Plan {
				t.PlanKnown = true
			}
		}
	}
	return v
}

func (v *rosterView) addLeases(m rosterProcess) {
	for name, table := range m.Terms.Tables {
		if table.Lease > 0 && !m.Gone {
			v.Leases[name] = max(v.Leases[name], table.Lease)
		}
	}
}

// resumesLocalTier reports whether v lets a local tier serve any copies that previous did not.
func (v *rosterView) resumesLocalTier(previous *rosterView) bool {
	for i, now := range v.Tables {
		was := previous.Tables[i]
		disputeEnded := was.Disputed&^now.Disputed != 0
		if now.LocalTier && (!was.LocalTier || disputeEnded) {
			return true
		}
	}
	return false
}

// needsSweep reports whether it would matter if another process had left without a word.
func (v *rosterView) needsSweep() bool {
	if v.Self == nil || !v.Self.Ready || len(v.OtherPlans) > 0 {
		return true
	}
	return slices.ContainsFunc(v.Others, func(m rosterProcess) bool { return m.Gone }) ||
		slices.ContainsFunc(v.Tables, func(t TableView) bool { return t.Disputed != 0 }) ||
		v.Self.away() != 0
}

// elsewhere returns the stripes for which m and other mean two servers by one name.
func (m *rosterProcess) elsewhere(other rosterProcess) cache.StripeSet {
	return m.stripes(func(server string) bool {
		ours := m.Servers[server].ID
		theirs := other.Servers[server].ID
		return ours != "" && theirs != "" && ours != theirs
	})
}

// away returns the stripes of the servers that m does not read.
func (m *rosterProcess) away() cache.StripeSet {
	return m.stripes(func(server string) bool { return m.Servers[server].Away })
}

// unidentified returns the stripes of the servers that m has never reached.
func (m *rosterProcess) unidentified() cache.StripeSet {
	return m.stripes(func(server string) bool { return m.Servers[server].ID == "" })
}

// stripes returns the stripes whose servers match. If m's keys are in one stripe, it stands for all.
func (m *rosterProcess) stripes(match func(server string) bool) (set cache.StripeSet) {
	for stripe, server := range m.Terms.Placement {
		if match(server) {
			set |= 1 << stripe
		}
	}
	if len(m.Terms.Placement) == 1 && set != 0 {
		return cache.AllStripes
	}
	return set
}
