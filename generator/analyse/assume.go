package analyse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// assume records what the analysis took from the catalog, for the runtime to check: all that a
// cached result depends on, and the premises of the proof about tenants.
func (a *analysis) assume(d description) {
	var assumed []model.Assumption
	// A known read is SQL of the user's on db.Conn, which nothing keeps to a tenant.
	if a.schema.Tenant() != nil && a.Unconfined == nil && !a.source.Known() {
		assumed = a.premises(d)
	}
	if !a.Writer && a.source.Command.HasRows() && a.Unshared == nil {
		assumed = append(assumed, a.cacheAssumptions(d)...)
	}
	order := func(x, y model.Assumption) int {
		return cmp.Or(cmp.Compare(x.String(), y.String()), slices.Compare(x.Only, y.Only), slices.Compare(x.Calls, y.Calls))
	}
	// Of two that are about one thing, the one that always counts as a premise comes first and is kept.
	slices.SortStableFunc(assumed, order)
	assumed = slices.CompactFunc(assumed, func(x, y model.Assumption) bool { return order(x, y) == 0 })
	for i, found := range a.definitions(assumed) {
		assumed[i].Digest = found.Digest
		a.Assumes = append(a.Assumes, lock.Assumption(assumed[i]))
	}
}

// cacheAssumptions returns what must stay as it is for the query's result to be cached.
func (a *analysis) cacheAssumptions(d description) []model.Assumption {
	sql := a.allWords(d)
	assumed := slices.Concat(a.overloads(d), a.checks(), a.orders, a.unionOrders(sql), a.absentFields())
	for r := range a.uses {
		if r.OID >= firstUserOID {
			assumed = append(assumed, a.assumeRelation(r, sql))
		}
	}
	for f := range a.called {
		assumed = append(assumed, f.assumption())
	}
	return assumed
}

// premises returns what must stay as it is for the query to read no other tenant's rows. Most
// migrations change none of them, and so leave the query running.
func (a *analysis) premises(d description) []model.Assumption {
	premises := slices.Concat(a.codePremises(d), a.retypePremises(d), a.orders, a.absentFields())
	for r := range a.uses {
		if r.isView() {
			premises = append(premises, r.assumption(model.AssumedView))
			continue
		}
		premises = append(premises, a.absentColumns(r)...)
	}
	for _, k := range a.followed {
		about := k.child.assumption(model.AssumedForeignKey)
		for _, number := range k.Columns {
			about.Only = append(about.Only, k.child.column(number).Name)
		}
		premises = append(premises, about)
	}
	for i := range premises {
		premises[i].Premise = true
	}
	return premises
}

// codePremises returns the premises about the functions and checks that the query runs, and about what could take their place.
func (a *analysis) codePremises(d description) []model.Assumption {
	premises := slices.Concat(a.overloads(d), a.checks())
	for f := range a.called {
		// What an extension's compiled function reads is known by the extension's name.
		if f.Extension == "" || !f.isCompiled() {
			premises = append(premises, f.assumption())
		}
	}
	return premises
}

// textNodes returns the nodes of the SQL whose names PostgreSQL looks up again when it runs: the query's and its functions'.
func (a *analysis) textNodes(d description) []*pgtree.Node {
	nodes := descendants(d.tree)
	for f := range a.called {
		if f.Source != "" && f.Tree != "" {
			nodes = append(nodes, descendants(a.parse(f.Tree))...)
		}
	}
	return nodes
}

// overloads returns the assumption that no new function, operator, cast or operator class takes over a
// part of the query, or nil if there is no such part. A view's calls were fixed when it was made, so their
// names are left out, but its operators can still gain negators.
func (a *analysis) overloads(d description) []model.Assumption {
	nodes := a.textNodes(d)
	names := map[string]bool{}
	for _, n := range nodes {
		for _, name := range a.calledNames(n) {
			names[name] = true
		}
	}
	types := typeNames(userTypes(a))
	castsAsText := func(n *pgtree.Node) bool { return n.Kind() == "COERCEVIAIO" }
	if a.allCalledNames(d) == nil && types == nil && !slices.ContainsFunc(nodes, castsAsText) {
		return nil
	}
	if len(names) == 0 {
		names["::"] = true // casts have no name
	}
	return []model.Assumption{{
		Kind:  model.AssumedOverloads,
		Name:  strings.Join(slices.Sorted(maps.Keys(names)), " "),
		Only:  types,
		Forms: a.forms(),
	}}
}

// forms returns the [model.Assumption.Forms] of the query's types. That of an array follows from its elements'.
func (a *analysis) forms() (forms []string) {
	for _, t := range userTypes(a) {
		base := cmp.Or(t.Base, t.Bounds)
		isArray := base == 0 && t.Element != 0
		if isArray {
			continue
		}
		form := t.SQL + ": " + t.Kind
		if base != 0 {
			form += " " + a.typ(base).SQL
		}
		forms = append(forms, form)
	}
	return forms
}

// userTypes returns the user-defined types of which any of parts has values, in the order of their names.
func userTypes(parts ...*analysis) (types []*typ) {
	for _, part := range parts {
		for t := range part.handled {
			if t.OID >= firstUserOID {
				types = append(types, t)
			}
		}
	}
	slices.SortFunc(types, func(x, y *typ) int { return cmp.Compare(x.SQL, y.SQL) })
	return slices.Compact(types)
}

func typeNames(types []*typ) (names []string) {
	for _, t := range types {
		names = append(names, t.Name)
	}
	return sortedSet(names)
}

func sortedSet[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}

// calledNames returns the operators that n calls or sorts by, and the function if it is built in
// or an extension's. The assumption about any other function covers all that have its name.
func (a *analysis) calledNames(n *pgtree.Node) (names []string) {
	operators := []*pgtree.Node{n.Get("opno"), n.Get("sortop"), n.Get("eqop")}
	if kindOf(n) == "ROWCOMPAREEXPR" {
		operators = n.List("opnos")[1:]
	}
	for _, operator := range operators {
		if operator.OID() != 0 {
			names = append(names, a.operator(operator.OID()).Name)
		}
	}
	oid := cmp.Or(n.Get("funcid").OID(), n.Get("aggfnoid").OID(), n.Get("winfnoid").OID())
	if oid == 0 || isCast(n) {
		return names
	}
	f := a.function(oid)
	if oid < firstUserOID || f.Extension != "" {
		names = append(names, f.calledAs())
	}
	return names
}

// calledAs returns the name of f, after its schema unless search_path finds it.
func (f *function) calledAs() string {
	if f.Schema == "" {
		return f.Name
	}
	return f.Schema + "." + f.Name
}

// checks returns the assumptions about the checks of the types of which the query makes values.
func (a *analysis) checks() (assumed []model.Assumption) {
	for t := range a.made {
		about := model.Assumption{Kind: model.AssumedChecks, Name: t.Name}
		if !t.Visible {
			about.Schema = t.Schema
		}
		assumed = append(assumed, about)
	}
	return assumed
}

func (f *function) assumption() model.Assumption {
	about := model.Assumption{Kind: model.AssumedFunction, Schema: f.Schema, Name: f.Name}
	if f.Extension != "" { // other extensions may have functions of its name
		about.Only = []string{f.Signature}
	}
	return about
}

func (r *relation) assumption(kind string) model.Assumption {
	about := model.Assumption{Kind: kind, Name: r.Name}
	if !r.Visible {
		about.Schema = r.Schema
	}
	return about
}

// assumeRelation returns the assumption about a view, or about the columns of a table that sql reads.
func (a *analysis) assumeRelation(r *relation, sql words) model.Assumption {
	if r.isView() {
		return r.assumption(model.AssumedView)
	}
	about := r.assumption(model.AssumedTable)
	if r.declared == nil {
		about.Kind = model.AssumedRelation
	}
	if a.usesNewColumns(r, sql) {
		about.Only = []string{model.AllColumns}
		return about
	}
	read := a.readColumns(r)
	maps.Copy(read, a.capturable.keys)
	for _, name := range a.capturable.by(r) {
		read[name] = true
	}
	about.Only = slices.Sorted(maps.Keys(read))
	return about
}

// readColumns returns the names of the columns of r that the query reads.
func (a *analysis) readColumns(r *relation) map[string]bool {
	read := map[string]bool{}
	for _, s := range a.scans {
		if s.relation == r {
			for _, name := range s.columnNames() {
				read[name] = true
			}
		}
	}
	return read
}

// usesNewColumns reports whether sql may use any column that r gains.
func (a *analysis) usesNewColumns(r *relation, sql words) bool {
	read := a.readColumns(r)
	readsAll := !slices.ContainsFunc(r.Columns, func(c column) bool { return c.Name != "" && !read[c.Name] })
	starred := readsAll && sql.stars() != nil
	return a.whole[r] || starred || sql.has("natural")
}

func (db *database) definitions(assumed []model.Assumption) (found []statement.Definition) {
	if assumed == nil {
		return nil
	}
	err := db.transaction(func(tx pgx.Tx) error {
		var batch pgx.Batch
		statement.QueueDefinitions(&batch, assumed, true, &found)
		return tx.SendBatch(db.ctx, &batch).Close()
	})
	if err != nil {
		db.err = cmp.Or(db.err, fmt.Errorf("reading definitions from the catalog: %w", err))
	}
	return found
}
