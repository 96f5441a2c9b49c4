package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// A Caveat is a rule or a trigger under which a generated method cannot do all that it says.
type Caveat struct{ Cause, Effect string }

var returnsNull = regexp.MustCompile(`(?i)\breturn\s+null\b`)

// Caveats returns those of a table.
func (db *Database) Caveats(t *Table) (caveats []Caveat) {
	for _, rule := range t.Rewrites {
		if refused := t.refusedUnder(rule); refused != nil {
			caveats = append(caveats, Caveat{"rewrite rule " + rule.Name, "makes PostgreSQL refuse " + strings.Join(refused, ", and ")})
		}
	}
	const skips = Before | EachRow | Insert
	for _, p := range t.Family() {
		for _, g := range p.Triggers {
			caveat := Caveat{"trigger " + g.Name, "may skip or redirect an insert, which then returns ErrSkipped and no row"}
			if g.Events&skips == skips && g.Enabled != "D" && returnsNull.MatchString(db.Functions[g.Function]) && !slices.Contains(caveats, caveat) {
				caveats = append(caveats, caveat)
			}
		}
	}
	return caveats
}

// refusedUnder names the generated writes that fail because of rule. Each has a
// RETURNING clause, which only a rule with one of its own can stand in for.
func (t *Table) refusedUnder(rule Rewrite) (writes []string) {
	returns := func(r Rewrite) bool { return r.Event == rule.Event && r.Returns }
	if rule.Instead && !slices.ContainsFunc(t.Rewrites, returns) {
		writes = append(writes, "every generated "+rule.Event+" for want of a RETURNING clause")
	}
	if rule.Event != "DELETE" {
		writes = append(writes, "an upsert that has to insert")
	}
	return writes
}
