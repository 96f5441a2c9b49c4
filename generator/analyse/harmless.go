package analyse

import (
	"maps"

	"github.com/hotrepo/hotrepo/generator/catalog"
)

// A trial is the analysis of calls that a query does not make, and could come to.
type trial struct {
	*analysis
	query *analysis
}

// newTrial returns a trial with no calls yet. It does not follow the bodies of the functions that
// the query calls already, since the query's own proof covers those.
func (a *analysis) newTrial() trial {
	t := trial{analysis: a.blank(), query: a}
	maps.Copy(t.entered, a.called)
	return t
}

// tryHarmless adds to t those of the functions that read no table, and returns their signatures.
// It passes over the compiled ones and those of extensions, which the runtime judges by their declarations.
func (t trial) tryHarmless(oids []uint32) (signatures []string) {
	for _, oid := range oids {
		f := t.function(oid)
		isAggregate := f.Parts != nil
		if f.Extension != "" || f.isCompiled() && !isAggregate {
			continue
		}
		alone := t.query.newTrial()
		alone.try(f)
		if alone.readsNoTable() {
			t.try(f)
			signatures = append(signatures, f.Identity)
		}
	}
	return signatures
}

// tryChecks adds to t the checks of those domains among types whose checks read no table, and returns their names.
func (t trial) tryChecks(types []*typ) (names []string) {
	for _, domain := range types {
		if len(domain.Checks) == 0 {
			continue
		}
		alone := t.query.newTrial()
		alone.tryCastTo(domain)
		if t.query.stored[domain] { // see [level.noteStoredTypes]
			names = append(names, domain.SQL)
		} else if alone.readsNoTable() {
			t.tryCastTo(domain)
			names = append(names, domain.SQL)
		}
	}
	return names
}

func (t trial) readsNoTable() bool { return len(t.uses) == 0 && len(t.unseen) == 0 }

func (t trial) tryCastTo(domain *typ) {
	l := &level{analysis: t.analysis}
	l.followChecks(domain.OID)
}

// try records all that may run if the query comes to call f, by its name or through an operator.
func (t trial) try(f *function) {
	l := &level{analysis: t.analysis}
	for _, operator := range f.Operators {
		l.callOperator(operator, nil)
	}
	for _, input := range f.Inputs {
		l.followUses(input)
	}
	if t.query.called[f] {
		return
	}
	l.call(f.OID, nil)
	for _, input := range f.Inputs {
		l.followChecks(input)
	}
}

// overloadsOf returns the user's functions that have one of names, or serve an operator that does.
func (db *database) overloadsOf(names []string) (oids []uint32) {
	if db.err != nil {
		return nil
	}
	oids, db.err = catalog.Ask[[]uint32](db.ctx, db.conn, `SELECT ARRAY(
	SELECT p.oid FROM pg_proc AS p JOIN pg_namespace AS n ON n.oid = pronamespace
	WHERE p.oid >= 16384 AND (proname = ANY ($1::text[]) AND pg_function_is_visible(p.oid) OR nspname || '.' || proname = ANY ($1)
		OR p.oid IN (SELECT oprcode FROM pg_operator WHERE oprname = ANY ($1)))
	ORDER BY p.oid::regprocedure::text)`, names)
	return oids
}

// castFunctions returns the user's functions that serve casts among the built-in types and those named.
func (db *database) castFunctions(types []string) (oids []uint32) {
	if db.err != nil {
		return nil
	}
	oids, db.err = catalog.Ask[[]uint32](db.ctx, db.conn, `SELECT ARRAY(
	SELECT castfunc FROM pg_cast
	WHERE castfunc >= 16384 AND ARRAY[castsource, casttarget] <@ ARRAY(
		SELECT unnest(ARRAY[oid, typarray]) FROM pg_type WHERE oid < 16384 OR typname = ANY ($1::text[]))
	ORDER BY castfunc::regprocedure::text)`, types)
	return oids
}
