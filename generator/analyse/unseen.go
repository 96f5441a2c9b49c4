package analyse

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/pgtree"
)

// The proofs about tenants and secrets rest on seeing every row that a query can read. The
// lists in this file name what reads none but those of the tables in its tree. Anything else
// is unseen: it may read any tenant's rows, and any secret.

// contained nodes are those that read no table, beside the inert ones. They write rows, or
// make XML and JSON.
var contained = strings.Fields(`ONCONFLICTEXPR INFERENCEELEM MERGEACTION MERGESUPPORTFUNC SETTODEFAULT FIELDSTORE
	XMLEXPR TABLEFUNC JSONFORMAT JSONRETURNING JSONVALUEEXPR JSONCONSTRUCTOREXPR JSONISPREDICATE
	JSONBEHAVIOR JSONEXPR JSONTABLEPATH JSONTABLEPATHSCAN JSONTABLESIBLINGJOIN`)

// containedBuiltins read no table, though they are not immutable. Nor do those that the
// other lists of function.go name, apart from readsSession.
var containedBuiltins = regexp.MustCompile(`^(nextval|currval|lastval|setval|setseed|array_(sample|shuffle)|enum_(first|last|range)|` +
	`jsonb?_(populate|to)_record(set|_valid)?|jsonb_path_.*_tz|convert(_from|_to)?|length|xml|timetz|timezone|` +
	`set_config|current_(setting|user|database|schemas?)|session_user|version|txid_current|` +
	`pg_(notify|sleep|typeof|backend_pid|column_size|current_xact_id|(try_)?advisory_.*))$`)

// containedExtensions have no compiled function that reads a table.
var containedExtensions = strings.Fields(`btree_gin btree_gist citext cube earthdistance fuzzystrmatch hstore intarray isn
	ltree pg_trgm pgcrypto seg unaccent uuid-ossp vector`)

// isContained reports whether a compiled function reads no table.
func (f *function) isContained() bool {
	if f.Volatility == immutable {
		return true
	}
	if f.OID >= firstUserOID {
		return slices.Contains(containedExtensions, f.Extension)
	}
	lists := []*regexp.Regexp{containedBuiltins, readsSettings, readsClock, onlyRandom}
	return slices.ContainsFunc(lists, func(list *regexp.Regexp) bool { return list.MatchString(f.Name) })
}

// cannotSee records a way in which the query may read any row. Its text completes a sentence that begins with "it".
func (a *analysis) cannotSee(format string, args ...any) {
	a.unseen = append(a.unseen, fmt.Sprintf(format, args...))
}

// findUnseen records the relations of which the schema does not say what they hold.
func (a *analysis) findUnseen() {
	filled := map[*scan]bool{} // the targets of inserts that read none of their rows
	for _, l := range a.writers {
		target := l.entry(l.node.Int("resultRelation"))
		if target.relation.Ruled {
			a.cannotSee("writes %s, which has a rule", target.relation.name)
		}
		filled[target.scan] = l.node.Int("commandType") == insertCommand && l.node.Get("onConflict").Int("action") != doUpdate
	}
	for _, s := range a.scans {
		switch {
		case s.declared != nil, s.described, filled[s], s.Kind == sequenceKind:
		case s.Kind == materializedViewKind:
			a.unseen = append(a.unseen, a.fillingQuery(s.relation).unseen...)
		default:
			a.cannotSee("reads %s, which is not in the schema", s.name)
		}
	}
}

// fillingQuery returns the query that fills a materialized view. It has an analysis of its own,
// since no write to its tables changes the view.
func (a *analysis) fillingQuery(r *relation) *level {
	if a.copies[r] != nil {
		return a.copies[r]
	}
	inner := a.blank()
	inner.uses = a.uses
	inner.called = a.called
	inner.made = a.made
	inner.copies = a.copies
	top := &level{analysis: inner, node: a.definition(r), view: r}
	a.copies[r] = top
	top.build()
	top.useAll()
	inner.findUnseen()
	inner.findSecrets()
	return top
}

// definition returns the query of a view.
func (db *database) definition(r *relation) *pgtree.Node { return db.parse(r.Definition).Item(0) }
