package analyse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/pgtree"
)

// PostgreSQL runs some of the user's code that no node of a tree names: a domain's checks when it
// makes a value, an operator class's functions when it compares two, a cast when it writes one as
// JSON, and an operator's negator or commutator in its place. This file follows those.

// passing nodes give only values that have been made, and so checked, elsewhere. A row is not
// among them: its fields go by position, so those that it must cast change with its table's columns.
var passing = strings.Fields(`VAR TARGETENTRY SUBLINK COLLATEEXPR NAMEDARGEXPR RELABELTYPE CASEEXPR CASETESTEXPR COALESCEEXPR
	MINMAXEXPR NULLIFEXPR ARRAYEXPR FIELDSELECT SUBSCRIPTINGREF AGGREF WINDOWFUNC SETOPERATIONSTMT RANGETBLENTRY
	COERCETODOMAINVALUE`)

// passingBuiltins are the functions of which that is true too.
var passingBuiltins = strings.Fields(`unnest array_append array_prepend array_cat array_remove array_replace trim_array`)

const (
	// emptyArraySize is the number of bytes in a constant array that has no elements.
	emptyArraySize = 16
	// externalParam is the kind of PARAM that $1 is. The others stand for a subquery's columns.
	externalParam = 0
)

// followTypes follows the code that the types of n's values bring with them.
func (l *level) followTypes(n *pgtree.Node) {
	for _, oid := range typesOf(n) {
		l.followUses(oid)
		if l.makesValue(n) {
			l.followChecks(oid)
		}
	}
}

// typesOf returns the type of an expression, or those of the columns that a table function or a union gives.
func typesOf(n *pgtree.Node) []uint32 {
	types := []uint32{typeOf(n)}
	for _, field := range []string{"funccoltypes", "coltypes", "colTypes"} {
		for _, item := range n.List(field) {
			types = append(types, item.OID())
		}
	}
	return slices.DeleteFunc(types, func(oid uint32) bool { return oid == 0 })
}

// makesValue reports whether n may give a value that has not been checked before.
func (l *level) makesValue(n *pgtree.Node) bool {
	switch kindOf(n) {
	case "PARAM": // in a function's body, it is a value that the caller has made
		return l.own && n.Int("paramkind") == externalParam
	case "FUNCEXPR":
		return !l.function(n.Get("funcid").OID()).onlyPasses()
	case "OPEXPR":
		return !l.function(l.operator(n.Get("opno").OID()).Function).onlyPasses()
	case "CONST":
		isEmptyArray := l.typ(typeOf(n)).Element != 0 && len(n.Get("constvalue").Bytes()) == emptyArraySize
		return !n.Bool("constisnull") && !isEmptyArray
	default:
		return !slices.Contains(passing, kindOf(n))
	}
}

// onlyPasses reports whether a call of f makes no value, other than in a body that is followed.
func (f *function) onlyPasses() bool {
	return f.Language == "sql" && f.OID >= firstUserOID || f.OID < firstUserOID && slices.Contains(passingBuiltins, f.Name)
}

// followChecks follows the checks of each domain within a type, of which the query makes a value.
func (l *level) followChecks(oid uint32) {
	if oid < firstUserOID {
		return
	}
	for _, t := range l.within(oid) {
		canHaveChecks := t.Base != 0 || t.Fields != 0
		if !canHaveChecks || l.made[t] || l.stored[t] {
			continue
		}
		l.made[t] = true
		before := len(l.unseen)
		for _, check := range t.Checks {
			l.walkApart(check)
		}
		l.locateUnseen(before, "a CHECK of "+t.Name)
	}
}

// locateUnseen says where those entries of a.unseen were found that follow the first count.
func (a *analysis) locateUnseen(count int, where string) {
	for i := count; i < len(a.unseen); i++ {
		a.unseen[i] += ", in " + where
	}
}

// noteStoredTypes notes the columns to which l assigns, and their types. Their checks are the
// table's own rules, as its constraints and triggers are. Add and Edit run them too, so they are not followed.
func (l *level) noteStoredTypes() {
	target := l.node.Get("rtable").Item(l.node.Int("resultRelation") - 1)
	table := l.relation(target.Get("relid").OID())
	if table.Kind == viewKind {
		return
	}
	for _, assigned := range l.assignments() {
		c := table.column(assigned.Int("resno"))
		l.assigned[table] = append(l.assigned[table], c)
		for _, t := range l.within(c.Type) {
			l.stored[t] = true
		}
	}
}

// followMadeBy follows the checks of the values that a call of f makes, whatever the type of the call.
func (l *level) followMadeBy(f *function, args []*pgtree.Node) {
	for _, oid := range slices.Concat([]uint32{f.Returns, f.State}, f.Outputs) {
		l.followUses(oid)
		if !f.onlyPasses() {
			l.followChecks(oid)
		}
	}
	// These fill in a row of their first argument's type. Among them are hstore's #=, and one that gives only a boolean.
	if !strings.Contains(f.Name, "populate_record") || len(args) == 0 {
		return
	}
	filled := typeOf(args[0])
	l.followChecks(filled)
	if filled == pgtype.RecordOID && args[0].Kind() != "CONST" {
		l.unfollowed("gives %s a row of no named type", f.Name)
		l.cannotSee("gives %s a row of no named type", f.Name)
	}
}

// followUses follows what may run when values of a type are compared or written as JSON, whether or not the query does so.
func (l *level) followUses(oid uint32) {
	for _, t := range l.within(oid) {
		if l.handled[t] {
			continue
		}
		l.handled[t] = true
		before := len(l.unseen)
		for _, member := range l.classMembers() {
			if l.serves(member, t) {
				l.call(member.Function, nil)
			}
		}
		l.locateUnseen(before, "an operator class of "+t.Name)
		l.callUncompiled(t.Casts[pgtype.JSONOID])
	}
}

// serves reports whether a member of an operator class can be given values of t.
func (db *database) serves(member classMember, t *typ) bool {
	function, hasCast := t.Casts[member.Type]
	isRelabelled := hasCast && function == 0
	return t.OID == member.Type || isRelabelled || db.typ(member.Type).Kind == pseudoKind
}

// callUncompiled records a call that may be made, if it is of a function that the user has written in SQL or the like.
func (l *level) callUncompiled(oid uint32) {
	if oid >= firstUserOID && !l.function(oid).isCompiled() {
		l.call(oid, nil)
	}
}

// callOperator records a call of an operator, and of those that the planner may put in its place.
func (l *level) callOperator(oid uint32, args []*pgtree.Node) {
	l.call(l.operator(oid).Function, args)
	substitutes := []uint32{oid}
	for i := 0; i < len(substitutes); i++ {
		op := l.operator(substitutes[i])
		for _, other := range []uint32{op.Negator, op.Commutator} {
			if other >= firstUserOID && !slices.Contains(substitutes, other) {
				substitutes = append(substitutes, other)
				l.callUncompiled(l.operator(other).Function)
			}
		}
	}
}

// within returns a type, and all those that its values are made of.
func (db *database) within(oid uint32) []*typ {
	if oid == 0 {
		return nil
	}
	t := db.typ(oid)
	all := append([]*typ{t}, db.within(cmp.Or(t.Base, t.Element, t.Bounds))...)
	for _, c := range db.relation(t.Fields).Columns {
		all = append(all, db.within(c.Type)...)
	}
	return all
}

// A classMember is a function of an operator class, and the type that it serves.
type classMember struct{ Type, Function uint32 }

// classMembers returns those that are not compiled. The others are taken to read no table.
func (db *database) classMembers() []classMember {
	if db.classes != nil || db.err != nil {
		return db.classes
	}
	db.classes, db.err = catalog.Ask[[]classMember](db.ctx, db.conn, `
SELECT coalesce(jsonb_agg(jsonb_build_object('type', type::int8, 'function', p.oid::int8) ORDER BY p.oid::regprocedure::text), '[]')
FROM (
	SELECT amproclefttype, amproc::oid FROM pg_amproc WHERE oid >= 16384
	UNION
	SELECT amoplefttype, oprcode::oid FROM pg_amop AS m JOIN pg_operator AS o ON o.oid = amopopr WHERE m.oid >= 16384
) AS member (type, function)
JOIN pg_proc AS p ON p.oid = member.function JOIN pg_language AS l ON l.oid = prolang
WHERE lanname NOT IN ('c', 'internal')`)
	return db.classes
}
