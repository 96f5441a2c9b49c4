package roster

import "slices"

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
	Tables     []TableView
	otherPlans map[string][]string
}

// A TableView says what may be read of one table.
type TableView struct {
	Disputed Stripes
	// Planned is true once every writer knows of this build's lists and lookups.
	Planned bool
}

// NewView returns the view of the process id, whose terms and tables are given.
func NewView(r Roster, id string, terms *Terms, tables []string) *View {
	v := &View{Stamp: r.Stamp, Tables: make([]TableView, len(tables)), otherPlans: map[string][]string{}}
	for _, m := range r.Members {
		if m.ID != id {
			v.Others = append(v.Others, m)
		} else if !m.Gone {
			v.Self = &m
		}
		for name, theirs := range m.Terms.Tables {
			v.Announce = v.Announce || theirs.Local
			if theirs.Plan != "" && theirs.Plan != terms.Tables[name].Plan && !slices.Contains(v.otherPlans[name], theirs.Plan) {
				v.otherPlans[name] = append(v.otherPlans[name], theirs.Plan)
			}
		}
	}
	for i, name := range tables {
		t := &v.Tables[i]
		if v.Self == nil {
			t.Disputed = AllStripes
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

// OtherPlans returns the plans for table that differ from this process's.
func (v *View) OtherPlans(table string) []string { return v.otherPlans[table] }
