package roster

import (
	"slices"

	"github.com/hotrepo/hotrepo/runtime/internal/keys"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// A View is what one process concludes from the roster at one moment.
type View struct {
	// Stamp changes after a process joins. A writer that finds another value in
	// PostgreSQL may not know of everyone whose entries it must fence.
	Stamp int64
	// Self is this process, or nil if it is not on the roster.
	Self   *Member
	Others []Member // gone ones too, until they are removed

	// Announce is true if any process has a local tier.
	Announce bool
	// Tables has an element for each table given to [NewView], in that order.
	Tables []TableView
	// OtherPlans has, by table, the plans that differ from this process's.
	OtherPlans map[string][]string
}

// A TableView says what may be read of one table.
type TableView struct {
	Disputed keys.Set
	// Planned is true once every writer knows of this build's lists and lookups.
	Planned bool
}

// NewView returns the view of the process id, whose terms and tables are given.
func NewView(r Roster, id string, terms *Terms, tables []*reach.Table) *View {
	v := &View{Stamp: r.Stamp, Tables: make([]TableView, len(tables)), OtherPlans: map[string][]string{}}
	for _, m := range r.Members {
		if m.ID != id {
			v.Others = append(v.Others, m)
		} else if !m.Gone {
			v.Self = &m
		}
		for name, theirs := range m.Terms.Tables {
			v.Announce = v.Announce || theirs.Local
			if theirs.Plan != "" && theirs.Plan != terms.Tables[name].Plan && !slices.Contains(v.OtherPlans[name], theirs.Plan) {
				v.OtherPlans[name] = append(v.OtherPlans[name], theirs.Plan)
			}
		}
	}
	for i, table := range tables {
		t, name := &v.Tables[i], table.Name
		if v.Self == nil {
			t.Disputed = keys.All
			continue
		}
		t.Planned = v.Self.Ready
		for _, m := range v.Others {
			t.Disputed |= terms.Disputed(m.Terms, name)
			// Writers have known of the plan for as long as any row has carried it.
			t.Planned = t.Planned || m.Ready && m.Terms.Tables[name].Plan == terms.Tables[name].Plan
		}
	}
	return v
}
