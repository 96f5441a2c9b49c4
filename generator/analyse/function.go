package analyse

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotrepo/hotrepo/generator/pgtree"
)

var (
	// These follow the session's time zone, its formats or its text search configuration, and nothing else.
	readsSettings = regexp.MustCompile(`^(to_jsonb?|(array|row)_to_json|jsonb?_(build_(array|object)|(object_)?agg.*)|` +
		`concat(_ws)?|format|array_to_string|textanycat|anytextcat|quote_(literal|nullable)|` +
		`.*to_ts(vector|query)|ts_(headline|match_t[qt])|money|numeric|to_(char|date|number|timestamp)|` +
		`date(_part|_trunc|_add|_subtract)?|extract|time(stamp(tz)?)?|make_timestamptz|generate_series|in_range|overlaps|` +
		`(date|timestamp(tz)?|interval)_(eq|ne|lt|le|gt|ge|cmp|pl|mi)_(date|timestamp(tz)?|interval))$`)

	readsSession = regexp.MustCompile(`^(current_.*|(session|system)_user|getpgusername|inet_(client|server)_.*|has_.*|row_security_active|txid_.*|pg_.*|.*_to_xml.*)$`)
	readsClock   = regexp.MustCompile(`^(now|(transaction|statement|clock)_timestamp|timeofday|age)$`)
	namesCaller  = regexp.MustCompile(`(?i)\b(current_(setting|user|role)|session_user)\b`)
	onlyRandom   = regexp.MustCompile(`^(random.*|gen_random_uuid|uuidv\d)$`)
)

const dependsOnTheTime = "depends on the time, other than by comparing a column with now()"

// call records a call of a function with the given arguments.
func (l *level) call(oid uint32, args []*pgtree.Node) {
	f := l.function(oid)
	if f.Defaults != "" && len(args) < f.Count { // the planner fills them in
		l.walkApart(f.Defaults)
	}
	compiled := oid < firstUserOID || f.Parts == nil && f.isCompiled()
	if oid != 0 && compiled && !f.isContained() {
		l.cannotSee("calls %s, which may read any table", f.Name)
	}
	if oid >= firstUserOID {
		l.called[f] = true
	}
	l.followMadeBy(f, args)
	switch {
	case oid == 0:
	case oid < firstUserOID:
		l.callBuiltin(f)
	case f.Parts != nil:
		for _, part := range f.Parts {
			l.call(part, nil)
		}
	case compiled: // an extension's, which is taken at its word
		switch f.Volatility {
		case volatile:
			l.unshared("calls the volatile function %s", f.Name)
		case stable:
			l.unfollowed("calls %s, whose reads are unknown", f.Name)
		}
	default:
		if f.Volatility == volatile {
			l.Writer = true
			l.Calls = append(l.Calls, f.Name)
		}
		l.enter(f)
	}
}

// isCompiled reports whether f is in C, so that only its declaration says what it does.
func (f *function) isCompiled() bool { return f.Language == "c" || f.Language == "internal" }

func (l *level) callBuiltin(f *function) {
	switch {
	case f.Volatility == immutable && f.Name != "jsonb_object_agg": // that one follows settings, whatever it declares
	case readsSettings.MatchString(f.Name):
		l.Localized = true
	case readsClock.MatchString(f.Name):
		l.unfollowed(dependsOnTheTime)
	case onlyRandom.MatchString(f.Name):
		l.unfollowed("calls the volatile function %s", f.Name)
	case f.Volatility == volatile:
		l.unshared("calls the volatile function %s", f.Name)
	case readsSession.MatchString(f.Name):
		l.unshared("calls %s, which depends on the session", f.Name)
	default:
		l.unfollowed("calls %s, which depends on the session or the catalog", f.Name)
	}
}

// enter follows the body of a user's function. What the function declares is no proof:
// PostgreSQL lets an IMMUTABLE one read tables.
func (a *analysis) enter(f *function) {
	if a.entered[f] {
		return
	}
	a.entered[f] = true
	if f.Tree == "" && f.Language == "sql" && !f.Configured {
		f.Tree, _ = a.store(f.Arguments, f.Source, "") // a polymorphic one, for instance, is refused
		f.followsZone = f.Tree != "" && a.followsZone(f.Arguments, f.Source, f.Tree)
	}
	a.Localized = true
	if f.followsZone {
		a.Unprepared = true
		a.unfollowed("calls %s, which has a constant that depends on the time or the session's time zone", f.Name)
	}
	if f.Tree == "" || f.Configured {
		a.unfollowed("calls %s, whose reads are unknown", f.Name)
		a.cannotSee("calls %s, whose body cannot be followed", f.Name)
		if name := namesCaller.FindString(f.Source); name != "" {
			a.unshared("calls %s, which uses %s and so depends on the session", f.Name, name)
		}
		return
	}
	statements := []*pgtree.Node{a.parse(f.Tree)}
	if statements[0].Kind() == "" { // the body is not one RETURN
		statements = statements[0].Item(0).Items()
	}
	text := textOf(f.Source, f.Parameters)
	for i, statement := range statements {
		body := &level{analysis: a, node: statement, text: text}
		body.build()
		body.useAll()
		body.noteRowTypes()
		if i == len(statements)-1 {
			body.castResults(f)
		}
	}
}

// castResults records the casts from what the last statement of f gives to what f declares.
// PostgreSQL adds them when it runs the function, so they are in no tree.
func (l *level) castResults(f *function) {
	outputs := l.outputs()
	declared := []uint32{f.Returns}
	row := l.base(f.Returns)
	selectsWholeRow := len(outputs) == 1 && l.base(typeOf(outputs[0])) == row
	if len(f.Outputs) > 1 {
		declared = f.Outputs
	} else if row.Fields != 0 && !selectsWholeRow {
		declared = nil
		for _, c := range l.relation(row.Fields).Columns {
			if c.Name != "" {
				declared = append(declared, c.Type)
			}
		}
		if !l.selectsOnlyFrom(l.relation(row.Fields)) { // it builds a row, as ROW does
			l.followChecks(row.OID)
		}
	}
	if row.OID != f.Returns && row.Fields != 0 { // a domain over a composite type
		l.followChecks(f.Returns)
	}
	callerListsColumns := f.Returns == pgtype.RecordOID && len(f.Outputs) == 0
	if callerListsColumns || slices.ContainsFunc(outputs, isUnnamedRow) {
		l.castAnyValue(f)
	}
	for i := range min(len(outputs), len(declared)) {
		mayMove := len(f.Outputs) > 1 && l.text.stars != nil
		if typeOf(outputs[i]) != declared[i] || outputs[i].Kind() == "SUBLINK" || mayMove {
			l.followChecks(declared[i])
		}
		from := l.base(typeOf(outputs[i]))
		to := l.base(declared[i])
		l.call(from.Casts[to.OID], nil)
		if to.Element != 0 { // typeOf gives the elements' type for an array from a subquery
			element := l.base(cmp.Or(from.Element, from.OID))
			l.call(element.Casts[l.base(to.Element).OID], nil)
		}
	}
}

// selectsOnlyFrom reports whether each of l's outputs is a column of one of the schema's tables.
func (l *level) selectsOnlyFrom(table *relation) bool {
	for i := range l.outputs() {
		if l.outputOrigin(i+1).relation != table {
			return false
		}
	}
	return true
}

// castAnyValue records all that may run when f's result is cast in a way that its types do not show.
// That is so of a row of no named type, and of columns that only the caller lists.
func (l *level) castAnyValue(f *function) {
	for _, oid := range append([]uint32{f.Returns}, f.Outputs...) {
		l.followChecks(oid)
	}
	var casts []uint32
	for t := range l.handled {
		casts = slices.AppendSeq(casts, maps.Values(t.Casts))
	}
	slices.Sort(casts)
	for _, function := range casts {
		l.callUncompiled(function)
	}
}

// isUnnamedRow reports whether n is a row of no named type, or an array of those.
func isUnnamedRow(n *pgtree.Node) bool {
	return typeOf(n) == pgtype.RecordOID || typeOf(n) == pgtype.RecordArrayOID
}
