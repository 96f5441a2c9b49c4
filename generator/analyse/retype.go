package analyse

import (
	"maps"
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// When a column's type changes, PostgreSQL chooses the query's operators and functions again. Most
// such changes are harmless, and must not stop a tenant's query. This file records what the
// runtime needs to tell them from the rest.

// retypePremises returns a premise for each table and composite type that the query uses, and
// those that keep harmless the functions to which a new type could lead it.
func (a *analysis) retypePremises(d description) []model.Assumption {
	callable := model.Assumption{Calls: a.allCalledNames(d)}
	trial := a.newTrial()
	callable.Harmless = trial.tryHarmless(a.overloadsOf(callable.Calls))
	parts := append(a.withFillingQueries(), trial.analysis)
	callable.Types = typeNames(userTypes(parts...))
	harmlessCasts := trial.tryHarmless(a.castFunctions(callable.Types))
	harmlessDomains := trial.tryChecks(userTypes(parts...))
	callable.Harmless = sortedSet(slices.Concat(callable.Harmless, harmlessCasts, harmlessDomains))

	premises := a.columnPremises(d, callable)
	hasColumns := slices.ContainsFunc(premises, func(about model.Assumption) bool { return about.Only != nil })
	if !hasColumns {
		return premises
	}
	var noQuery description
	callable.Calls = trial.allCalledNames(noQuery)
	callable.Types = typeNames(userTypes(parts...)) // the casts and checks have added theirs
	for _, about := range slices.Concat(trial.codePremises(noQuery), trial.columnPremises(noQuery, callable)) {
		about.IfRetyped = true
		premises = append(premises, about)
	}
	return premises
}

// columnPremises returns a premise for each table and composite type that a uses. They take their
// Calls, Types and Harmless from callable.
func (a *analysis) columnPremises(d description, callable model.Assumption) (premises []model.Assumption) {
	sql := a.allWords(d)
	for r, columns := range a.watchedColumns(sql) {
		about := r.assumption(model.AssumedColumns)
		if columns != nil {
			about.Only = sortedSet(columns)
			about.Mentions = a.mentions(r, about.Only, sql)
			about.Calls = callable.Calls
			about.Types = callable.Types
			about.Harmless = callable.Harmless
		}
		premises = append(premises, about)
	}
	return premises
}

// mentions returns the [model.Assumption.Mentions] for the watched columns of r.
func (a *analysis) mentions(r *relation, watched []string, sql words) []string {
	if !slices.Contains(watched, model.AllColumns) {
		return nil
	}
	if sql.has("natural") {
		return []string{model.AllColumns}
	}
	names := slices.AppendSeq(r.namesInOrder(), maps.Keys(a.rowNames))
	return sortedSet(slices.DeleteFunc(names, func(name string) bool { return !sql.hasUnqualified(name) }))
}

// watchedColumns returns the columns that matter of each table and composite type that the query uses.
func (a *analysis) watchedColumns(sql words) map[*relation][]string {
	watched := map[*relation][]string{}
	for _, part := range a.withFillingQueries() {
		for r := range a.uses {
			if !r.isView() && r.OID >= firstUserOID {
				watched[r] = append(watched[r], part.typedColumns(r, part.usesNewColumns(r, sql))...)
			}
		}
		for t := range part.handled {
			if t.Fields >= firstUserOID {
				r := a.relation(t.Fields)
				watched[r] = append(watched[r], part.typedColumns(r, true)...)
			}
		}
	}
	return watched
}

// withFillingQueries returns a, and the analysis of each materialized view that it reads.
func (a *analysis) withFillingQueries() []*analysis {
	all := []*analysis{a}
	for _, filler := range a.copies {
		all = append(all, filler.analysis)
	}
	return all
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
