package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// When a column's type changes, PostgreSQL chooses the query's operators and functions again. Most
// such changes are harmless, and must not stop a tenant's query. This file records what the
// runtime needs to tell them from the rest.

// retypePremises returns a premise for each table and composite type that the query uses, and
// those that keep harmless the functions to which a new type could lead it.
func (a *analysis) retypePremises(d description) (premises []model.Assumption) {
	calls := a.allCalledNames(d)
	harmless, trial := a.harmlessFunctions(calls)
	types := sortedSet(slices.Concat(a.userTypes(), trial.userTypes()))
	hasColumns := false
	for r, columns := range a.watchedColumns(d) {
		about := r.assumption(model.AssumedColumns)
		if columns != nil {
			hasColumns = true
			about.Only = columns
			about.Calls = calls
			about.Types = types
			about.Harmless = harmless
		}
		premises = append(premises, about)
	}
	if !hasColumns || harmless == nil {
		return premises
	}
	for _, about := range trial.codePremises(description{}) {
		about.IfRetyped = true
		premises = append(premises, about)
	}
	return premises
}

// watchedColumns returns the [model.Assumption.Only] of each table and composite type that the query uses.
func (a *analysis) watchedColumns(d description) map[*relation][]string {
	watched := map[*relation][]string{}
	for r := range a.uses {
		if !r.isView() && r.OID >= firstUserOID {
			watched[r] = a.typedColumns(r, a.usesNewColumns(r, a.texts(d)))
		}
	}
	for t := range a.handled {
		if t.Fields >= firstUserOID && !a.uses[a.relation(t.Fields)] {
			r := a.relation(t.Fields)
			watched[r] = a.typedColumns(r, true)
		}
	}
	return watched
}

// typedColumns returns the name and the type of each column of r that the query reads or assigns to.
func (a *analysis) typedColumns(r *relation, usesAll bool) (columns []string) {
	read := a.readColumns(r)
	if usesAll {
		columns = append(columns, model.AllColumns)
	}
	for _, c := range r.Columns {
		isUsed := usesAll || read[c.Name] || slices.Contains(a.assigned[r], c)
		isDropped := c.Name == ""
		if isUsed && !isDropped {
			columns = append(columns, c.Name+" "+a.typ(c.Type).SQL)
		}
	}
	slices.Sort(columns)
	return columns
}

// allCalledNames returns the name of each operator and function that the query calls. Those in
// views count, since a view made again over a changed column can have the same text, and yet call others.
func (a *analysis) allCalledNames(d description) (names []string) {
	nodes := a.textNodes(d)
	for r := range a.uses {
		if r.isView() {
			nodes = append(nodes, descendants(a.parse(r.Definition))...)
		}
	}
	for f := range a.called {
		names = append(names, f.calledAs())
		hasStoredTree := f.Source == "" && f.Tree != "" // as a view has
		if hasStoredTree {
			nodes = append(nodes, descendants(a.parse(f.Tree))...)
		}
	}
	for _, n := range nodes {
		names = append(names, a.calledNames(n)...)
	}
	return sortedSet(names)
}

// harmlessFunctions returns the signatures of the user's functions that read no table, among those
// that a query with the given calls could come to run. It also returns an analysis of calling them all.
func (a *analysis) harmlessFunctions(calls []string) (signatures []string, trial *analysis) {
	trial = a.blank()
	for _, oid := range a.overloadsOf(calls) {
		f := a.function(oid)
		if f.Extension == "" && a.isHarmless(f) {
			signatures = append(signatures, f.Identity)
			trial.try(f)
		}
	}
	return sortedSet(signatures), trial
}

// isHarmless reports whether f reads no table, and would not whatever type a column or a field is given.
func (a *analysis) isHarmless(f *function) bool {
	alone := a.blank()
	alone.try(f)
	for t := range alone.handled {
		if t.Fields >= firstUserOID {
			return false
		}
	}
	return len(alone.uses) == 0 && len(alone.unseen) == 0
}

// try records all that may run if a query comes to call f, by its name or through an operator.
func (a *analysis) try(f *function) {
	l := &level{analysis: a}
	l.call(f.OID, nil)
	for _, operator := range f.Operators {
		l.callOperator(operator, nil)
	}
	for _, input := range f.Inputs {
		l.followUses(input)
		l.followChecks(input)
	}
}

// overloadsOf returns the user's functions that have one of names or serve an operator that does, and those of casts.
func (db *database) overloadsOf(names []string) (oids []uint32) {
	if db.err != nil {
		return nil
	}
	oids, db.err = catalog.Ask[[]uint32](db.ctx, db.conn, `SELECT ARRAY(
	SELECT p.oid FROM pg_proc AS p JOIN pg_namespace AS n ON n.oid = pronamespace
	WHERE p.oid >= 16384 AND (proname = ANY ($1::text[]) AND pg_function_is_visible(p.oid) OR nspname || '.' || proname = ANY ($1)
		OR p.oid IN (SELECT oprcode FROM pg_operator WHERE oprname = ANY ($1) UNION SELECT castfunc FROM pg_cast))
	ORDER BY p.oid::regprocedure::text)`, names)
	return oids
}
