package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
)

// After five calls, PostgreSQL may give a prepared statement one plan for all arguments. No index
// serves "@x IS NULL OR a = @x" in that plan, nor an ORDER BY that a CASE chooses. A statement
// that is planned for its arguments loses those tests before the planner looks for an index.

// isShapedByArguments reports whether the arguments decide which of l's filters or orders apply.
func (l *level) isShapedByArguments() bool {
	parts := []*pgtree.Node{l.node.Get("jointree")}
	for _, target := range l.node.List("targetList") {
		if isKey(target) {
			parts = append(parts, l.ungrouped(target.Get("expr")))
		}
	}
	return slices.ContainsFunc(parts, hasChoice)
}

// hasChoice reports whether n has an OR, a CASE or a coalesce in which the arguments pick a branch.
// It leaves a subquery to its own level.
func hasChoice(n *pgtree.Node) bool {
	var tests []*pgtree.Node
	switch kindOf(n) {
	case "QUERY":
		return false
	case "BOOLEXPR":
		if n.Text("boolop") == "or" {
			tests = n.List("args")
		}
	case "CASEEXPR":
		tests = []*pgtree.Node{n.Get("arg")}
	case "CASEWHEN":
		tests = []*pgtree.Node{n.Get("expr")}
	case "COALESCEEXPR":
		if contains(n, "VAR") {
			tests = []*pgtree.Node{n.Get("args").Item(0)}
		}
	}
	return slices.ContainsFunc(tests, turnsOnArguments) || slices.ContainsFunc(n.Items(), hasChoice)
}

// turnsOnArguments reports whether the arguments alone can settle n, or one side of an AND in it.
func turnsOnArguments(n *pgtree.Node) bool {
	if n.Kind() == "BOOLEXPR" {
		return slices.ContainsFunc(n.List("args"), turnsOnArguments)
	}
	return contains(n, "PARAM") && !contains(n, "VAR")
}
