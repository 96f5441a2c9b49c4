package analyse

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/generator/pgtree"
)

// inert nodes read nothing beyond their children, the functions that they name, and what their types bring.
var inert = strings.Fields(`ALIAS FROMEXPR JOINEXPR RANGETBLREF RANGETBLFUNCTION TARGETENTRY SETOPERATIONSTMT
	SORTGROUPCLAUSE GROUPINGSET GROUPINGFUNC WINDOWCLAUSE ROWMARKCLAUSE PARAM NAMEDARGEXPR AGGREF WINDOWFUNC
	OPEXPR DISTINCTEXPR NULLIFEXPR SCALARARRAYOPEXPR SUBSCRIPTINGREF FIELDSELECT RELABELTYPE ARRAYCOERCEEXPR
	CONVERTROWTYPEEXPR COLLATEEXPR CASEEXPR CASEWHEN CASETESTEXPR ARRAYEXPR ROWEXPR COALESCEEXPR MINMAXEXPR NULLTEST
	BOOLEANTEST COERCETODOMAIN COERCETODOMAINVALUE SUBLINK`)

// kindOf returns the kind of n by its present name, where PostgreSQL 14 has a shorter one.
func kindOf(n *pgtree.Node) string {
	kind := n.Kind()
	switch kind {
	case "COLLATE", "CASE", "ARRAY", "ROW", "COALESCE", "MINMAX", "ROWCOMPARE":
		return kind + "EXPR"
	case "WHEN":
		return "CASEWHEN"
	case "RTE":
		return "RANGETBLENTRY"
	default:
		return kind
	}
}

// walk records what any part of a level reads and calls.
func (l *level) walk(n *pgtree.Node) {
	l.followTypes(n)
	if l.isComparedTime(n) || l.isTestedSecret(n) {
		return
	}
	l.noteTimeComparison(n)
	l.noteSecretTest(n)
	kind := kindOf(n)
	switch kind {
	case "":
	case "VAR":
		l.use(n)
	case "QUERY":
		l.sublinks[n] = l.child(n)
		l.sublinks[n].build()
		return
	case "CONST":
		if l.own && !n.Bool("constisnull") && !l.isReadAlike(typeOf(n)) {
			l.hasLocalConstant = true
		}
	case "SQLVALUEFUNCTION":
		if typeOf(n) == pgtype.NameOID {
			l.unshared("depends on the session's role or schema")
		} else {
			l.unfollowed(dependsOnTheTime)
		}
	case "COERCEVIAIO":
		l.Localized = true
		if !l.isTimeless(typeOf(n)) {
			l.unfollowed("casts text to %s, and it could say now or today; use to_date or to_timestamp", l.typ(typeOf(n)).Name)
		}
		if l.isAlias(typeOf(n)) || l.isAlias(typeOf(n.Get("arg"))) {
			l.unfollowed("looks up a name in the catalog")
		}
	case "FUNCEXPR":
		l.noteRows(n)
	case "BOOLEXPR":
		l.noteComparedRows(n.List("args"))
	case "ROWCOMPAREEXPR":
		for _, op := range n.List("opnos")[1:] {
			l.callOperator(op.OID(), nil)
		}
	case "TABLESAMPLECLAUSE":
		l.unfollowed("samples a table")
	default:
		if !slices.Contains(inert, kind) {
			l.unfollowed("has an expression that hotrepo cannot follow (%s)", kind)
		}
		if !slices.Contains(inert, kind) && !slices.Contains(contained, kind) {
			l.cannotSee("has an expression that hotrepo cannot follow (%s)", kind)
		}
	}
	for name, value := range n.Fields {
		if slices.Contains([]string{"funcid", "aggfnoid", "winfnoid", "startInRangeFunc", "endInRangeFunc"}, name) {
			l.call(value.OID(), n.List("args"))
		} else if name == "opno" {
			l.callOperator(value.OID(), n.List("args"))
		}
	}
	explainOnly := n.Get("exclRelTlist") // it lists every column of an upsert's table, for EXPLAIN to name
	for _, item := range n.Items() {
		if item != explainOnly {
			l.walk(item)
		}
	}
	if n.Kind() == "SUBLINK" && n.Int("subLinkType") != existsLink {
		inner := l.sublinks[n.Get("subselect")]
		inner.useAll()
		if width := len(inner.outputs()); width > 1 {
			inner.noteLeadingOutputs(width)
		}
	}
	l.linkOperands(n)
}

// walkApart walks the tree of an expression that can name no column of the query.
func (a *analysis) walkApart(tree string) {
	apart := &level{analysis: a, sublinks: map[*pgtree.Node]*level{}}
	apart.walk(a.parse(tree))
}

// use records that the result depends on the column of a VAR.
func (l *level) use(v *pgtree.Node) {
	l.followUses(typeOf(v))
	at, s := l.sourceOf(v)
	number := v.Int("varattno")
	if at != l && number >= 0 {
		l.noteOuter(at, s, number)
	}
	if number != 0 {
		at.useColumn(s, number)
		return
	}
	if l.onlyCarries(s) {
		for _, number := range s.relation.numbers(s.relation.declared.RowColumns()) {
			at.useColumn(s, number)
		}
		return
	}
	l.rowNames[s.alias()] = true
	if s.relation != nil {
		l.whole[s.relation] = true
	}
	for i := range s.width() {
		at.useColumn(s, i+1)
	}
}

func (l *level) useColumn(s *source, number int) {
	switch {
	case number < 0:
		l.unfollowed("reads a system column, such as xmin or ctid")
	case s.scan != nil && s.scan.column(number).Name != "":
		s.scan.read[number] = true
	case s.inner != nil:
		s.inner.useOutput(number)
		if s.relation != nil {
			l.viewed[s.relation][number] = true
		}
	case s.kind() == joinEntry:
		l.walk(s.standsFor(number))
	}
}

func (l *level) useOutput(number int) {
	n := l.output(number)
	if !l.isUnion() && !l.used[number] && l.ungrouped(n).Kind() == "VAR" {
		l.used[number] = true
		l.use(l.ungrouped(n))
	}
}

func (l *level) useAll() {
	for i := range l.targets() {
		l.useOutput(i + 1)
	}
}
