package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// When a column's type changes, PostgreSQL chooses the query's operators and functions again. Most
// such changes are harmless, and must not stop a tenant's query. This file records what the
// runtime needs to tell them from the rest.

// columnPremises returns a premise for each table that the query uses.
func (a *analysis) columnPremises(d description) (premises []model.Assumption) {
	calls := a.allCalledNames(d)
	harmless := a.harmlessFunctions(calls)
	for r := range a.uses {
		if r.isView() || r.OID < firstUserOID {
			continue
		}
		about := r.assumption(model.AssumedColumns)
		about.Only = a.typedColumns(r, d)
		if about.Only != nil {
			about.Calls = calls
			about.Harmless = harmless
		}
		premises = append(premises, about)
	}
	return premises
}

// typedColumns returns the name and the type of each column of r that the query reads or assigns to.
func (a *analysis) typedColumns(r *relation, d description) (columns []string) {
	read := a.readColumns(r)
	usesAll := a.usesNewColumns(r, a.texts(d))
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
	slices.Sort(names)
	return slices.Compact(names)
}

// harmlessFunctions returns the signatures of the user's functions that read no table, among
// those that a query with the given calls could come to run.
func (a *analysis) harmlessFunctions(calls []string) (signatures []string) {
	for _, oid := range a.overloadsOf(calls) {
		f := a.function(oid)
		if f.Extension != "" {
			continue
		}
		trial := a.blank() // a call of it alone shows what it reads
		(&level{analysis: trial}).call(oid, nil)
		if len(trial.uses) == 0 && len(trial.unseen) == 0 {
			signatures = append(signatures, f.Name+"("+f.Signature+")")
		}
	}
	slices.Sort(signatures)
	return slices.Compact(signatures)
}

// overloadsOf returns the user's functions that have one of names or serve an operator that does, and those of casts.
func (db *database) overloadsOf(names []string) (oids []uint32) {
	if db.err != nil {
		return nil
	}
	oids, db.err = catalog.Ask[[]uint32](db.ctx, db.conn, `SELECT ARRAY(
	SELECT p.oid FROM pg_proc AS p JOIN pg_namespace AS n ON n.oid = pronamespace
	WHERE p.oid >= 16384 AND (proname = ANY ($1::text[]) AND pg_function_is_visible(p.oid) OR nspname || '.' || proname = ANY ($1)
		OR p.oid IN (SELECT oprcode FROM pg_operator WHERE oprname = ANY ($1) UNION SELECT castfunc FROM pg_cast)))`, names)
	return oids
}
