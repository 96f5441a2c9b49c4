package analyse

import (
	"maps"
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
)

// A level is one SELECT, INSERT, UPDATE, DELETE or MERGE of a statement, or of a view or a
// function that it uses.
type level struct {
	*analysis
	node   *pgtree.Node
	parent *level
	own    bool      // it is in the query's own text, so its parameters are the query's
	view   *relation // set if it is that view's definition
	text   sqlText
	// described is true inside a view that the schema declares, and so says what its rows hold.
	described bool

	children []*level
	sources  []*source
	ctes     map[string]*level
	sublinks map[*pgtree.Node]*level
	used     map[int]bool
	origins  map[int]origin // of a union's columns
	nulls    map[int]bool

	leadingNoted int // the most for which noteLeadingOutputs has run
}

// A source is an entry of a level's range table. It has a scan or an inner level, or neither.
type source struct {
	node     *pgtree.Node
	relation *relation // for a table or a view
	scan     *scan
	inner    *level
	shared   bool // another source has the same inner level
	optional bool // an outer join can give NULLs in its place
	// outerJoins has the LEFT and RIGHT joins that can do so.
	outerJoins []*pgtree.Node
}

// A scan is one use of a table.
type scan struct {
	*relation
	alias string
	read  map[int]bool // the numbers of the columns that matter
	pins  map[int]int  // for a column's number, the parameter that it must equal
	// described is true inside a view that the schema declares, and so says what its rows hold.
	described bool
}

// The kinds of RANGETBLENTRY.
const (
	relationEntry = 0
	subqueryEntry = 1
	joinEntry     = 2
	functionEntry = 3
	valuesEntry   = 5
	cteEntry      = 6
	groupEntry    = 9
)

// The kinds of QUERY that write, and of ONCONFLICTEXPR.
const (
	updateCommand = 2
	insertCommand = 3
	mergeCommand  = 5

	doUpdate = 2
)

func (s *source) kind() int { return s.node.Int("rtekind") }

func (s *source) alias() string { return s.node.Get("eref").Text("aliasname") }

// width returns how many columns s has, with those that have been dropped.
func (s *source) width() int { return len(s.node.Get("eref").List("colnames")) }

// liveNames returns the names of the columns of s that have not been dropped.
func (s *source) liveNames() []string { return liveNamesIn(s.node.Get("eref")) }

// liveNamesIn returns the names that an ALIAS gives to columns. It has "" for one that has been dropped.
func liveNamesIn(alias *pgtree.Node) (names []string) {
	for _, name := range alias.List("colnames") {
		if name.String() != "" {
			names = append(names, name.String())
		}
	}
	return names
}

// columnName returns the name that a column of s, counting from 1, has in the query.
func (s *source) columnName(number int) string {
	return s.node.Get("eref").Get("colnames").Item(number - 1).String()
}

// standsFor returns the expression behind a column of a join, or of the groups.
func (s *source) standsFor(number int) *pgtree.Node {
	if s.kind() == groupEntry {
		return s.node.Get("groupexprs").Item(number - 1)
	}
	return s.node.Get("joinaliasvars").Item(number - 1)
}

// key returns the numbers of the primary key's columns, as the schema has it.
func (s *scan) key() []int {
	if s.declared == nil {
		return nil
	}
	return s.numbers(s.declared.Key)
}

func (s *scan) columnNames() (names []string) {
	for _, number := range slices.Sorted(maps.Keys(s.read)) {
		names = append(names, s.column(number).Name)
	}
	return names
}

func (l *level) child(node *pgtree.Node) *level {
	inner := &level{analysis: l.analysis, node: node, parent: l, own: l.own, text: l.text, described: l.described}
	l.children = append(l.children, inner)
	return inner
}

func (l *level) up(levels int) *level {
	for ; levels > 0 && l.parent != nil; levels-- {
		l = l.parent
	}
	return l
}

func (l *level) entry(index int) *source {
	if index < 1 || index > len(l.sources) {
		return new(source)
	}
	return l.sources[index-1]
}

// sourceOf returns where the column of a VAR is.
func (l *level) sourceOf(v *pgtree.Node) (*level, *source) {
	at := l.up(v.Int("varlevelsup"))
	return at, at.entry(v.Int("varno"))
}

func (l *level) isUnion() bool { return l.node.Get("setOperations") != nil }

func (l *level) writes() bool { return l.node.Int("resultRelation") > 0 }

// targets returns the TARGETENTRY of each column that l returns, and then any that only sort it.
func (l *level) targets() []*pgtree.Node {
	if l.writes() {
		return l.node.List("returningList")
	}
	return l.node.List("targetList")
}

// outputs returns the expression of each column that l returns.
func (l *level) outputs() (outputs []*pgtree.Node) {
	for _, t := range l.targets() {
		if !t.Bool("resjunk") {
			outputs = append(outputs, t.Get("expr"))
		}
	}
	return outputs
}

// isKey reports whether rows are sorted, grouped or partitioned by a target.
func isKey(target *pgtree.Node) bool { return target.Int("ressortgroupref") != 0 }

// output returns the expression of a column, counting from 1, or nil.
func (l *level) output(number int) *pgtree.Node {
	targets := l.targets()
	if number >= 1 && number <= len(targets) {
		return targets[number-1].Get("expr")
	}
	return nil
}

// parts returns the levels of a union.
func (l *level) parts() (parts []*level) {
	for _, s := range l.sources {
		if s.kind() == subqueryEntry {
			parts = append(parts, s.inner)
		}
	}
	return parts
}

// leaves returns the levels that have the select lists.
func (l *level) leaves() (leaves []*level) {
	if !l.isUnion() {
		return []*level{l}
	}
	for _, part := range l.parts() {
		leaves = append(leaves, part.leaves()...)
	}
	return leaves
}

// build records all that l reads, calls and writes, but for the columns that it only
// passes on. Those count when they are used.
func (l *level) build() {
	l.ctes = map[string]*level{}
	l.sublinks = map[*pgtree.Node]*level{}
	l.used = map[int]bool{}
	l.origins = map[int]origin{}
	if l.writes() {
		l.noteStoredTypes()
	}
	for _, cte := range l.node.List("cteList") {
		inner := l.child(cte.Get("ctequery"))
		l.ctes[cte.Text("ctename")] = inner
		inner.build()
		inner.noteLeadingOutputs(len(cte.List("aliascolnames")))
	}
	for _, node := range l.node.List("rtable") {
		s := &source{node: node}
		l.sources = append(l.sources, s)
		l.openSource(s)
		l.noteColumnList(s)
		l.noteValues(s)
	}
	for name, value := range l.node.Fields {
		switch name {
		case "cteList", "rtable", "rteperminfos":
		case "targetList", "returningList":
			for _, t := range value.Items() {
				passed := l.ungrouped(t.Get("expr")).Kind() == "VAR" && !isKey(t)
				if !passed {
					l.walk(t)
				}
			}
		default:
			l.walk(value)
		}
	}
	if l.text.hasEscapes {
		l.unfollowed("has a name with Unicode escapes")
		l.cannotSee("has a name with Unicode escapes")
	}
	if l.node.Get("rowMarks") != nil {
		l.unshared("locks rows")
	}
	if l.isUnion() {
		for _, part := range l.parts() {
			part.useAll()
		}
	}
	if l.writes() {
		l.written(l.entry(l.node.Int("resultRelation")))
		l.writers = append(l.writers, l)
	}
	if l.node.Int("commandType") == mergeCommand {
		l.merge()
	} else {
		l.join(l.node.Get("jointree"))
	}
	l.noteOrdinals()
	l.noteNaturalJoins()
	l.noteKeyNames()
	l.linkClauses()
	l.Unprepared = l.Unprepared || l.isShapedByArguments()
}

// ungrouped looks through the entry by which PostgreSQL 18 refers to a grouped expression.
func (l *level) ungrouped(n *pgtree.Node) *pgtree.Node {
	at, s := l.sourceOf(n)
	if n.Kind() == "VAR" && at == l && s.kind() == groupEntry {
		return s.standsFor(n.Int("varattno"))
	}
	return n
}

func (l *level) openSource(s *source) {
	switch s.kind() {
	case relationEntry:
		r := l.relation(s.node.Get("relid").OID())
		if r != l.view { // up to PostgreSQL 15, a view names itself
			l.openRelation(s, r)
		}
	case subqueryEntry:
		s.inner = l.child(s.node.Get("subquery"))
		s.inner.build()
	case cteEntry:
		owner := l.up(s.node.Int("ctelevelsup"))
		name := s.node.Text("ctename")
		s.inner = owner.ctes[name]
		s.shared = slices.ContainsFunc(owner.node.List("cteList"), func(cte *pgtree.Node) bool {
			return cte.Text("ctename") == name && (cte.Int("cterefcount") != 1 || cte.Bool("cterecursive"))
		})
		if s.inner == nil {
			l.unfollowed("has a WITH clause that hotrepo cannot follow")
			l.cannotSee("has a WITH clause that hotrepo cannot follow")
		}
	}
	for name, value := range s.node.Fields {
		if !slices.Contains([]string{"subquery", "joinaliasvars"}, name) {
			l.walk(value)
		}
	}
}

func (l *level) openRelation(s *source, r *relation) {
	s.relation = r
	l.uses[r] = true
	if r.Kind == viewKind {
		if l.viewed[r] == nil {
			l.viewed[r] = map[int]bool{}
		}
		s.inner = &level{analysis: l.analysis, node: l.definition(r), view: r, described: l.described || r.declared != nil}
		s.inner.build()
		l.views = append(l.views, s)
		return
	}
	s.scan = &scan{relation: r, alias: s.alias(), read: map[int]bool{}, pins: map[int]int{}, described: l.described}
	l.scans = append(l.scans, s.scan)
	l.noteParameters(r)
	what := map[string]string{materializedViewKind: "a materialized view", sequenceKind: "a sequence", foreignTableKind: "a foreign table"}[r.Kind]
	switch {
	case r.RowSecurity:
		l.unshared("reads %s, which is under row-level security", r.name)
	case r.OID < firstUserOID:
		l.unfollowed("reads the catalog %s", r.name)
	case what != "":
		l.unfollowed("reads %s, which is %s", r.name, what)
	case r.declared == nil:
		l.unfollowed("reads %s, which is not in the schema", r.name)
	case r.Shared:
		l.unfollowed("reads %s, which shares its rows with another table", r.name)
	case r.Unlogged:
		l.unfollowed("reads %s, which a crash would empty", r.name)
	}
}

// written records a write to s. A view's may go to any of its tables.
func (l *level) written(s *source) {
	l.Writer = true
	if s.inner != nil {
		for _, inner := range s.inner.sources {
			if !inner.shared {
				l.written(inner)
			}
		}
	} else if s.scan != nil {
		for _, oid := range s.scan.Family {
			if oid == s.scan.OID || l.declared[oid] != nil {
				l.Writes = append(l.Writes, l.relation(oid).name)
				l.uses[l.relation(oid)] = true
			}
		}
	}
}
