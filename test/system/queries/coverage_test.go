package queries

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// tracedShapes are what the random queries must have some of, among those that are traced.
var tracedShapes = map[string]func(probe) bool{
	"a join":                        says(`[^L] JOIN [a-z]+ `),
	"an outer join":                 says(`LEFT JOIN`),
	"a subquery in the select list": says(`, \(SELECT`),
	"EXISTS":                        says(`EXISTS`),
	"IN":                            says(`IN \(SELECT`),
	"LATERAL":                       says(`LATERAL`),
	"a table with no key":           says(`badge`),
	"a nested row":                  says(`\(c\d\)\.`),
	"a slice of rows":               says(`ROW\(\(r\)`),
	"a CTE":                         says(`RECURSIVE ct`),
	"a recursion":                   func(p probe) bool { return strings.Contains(p.spec.TracedSQL, "hotrepo_met") },
	"a union in FROM":               says(`(UNION|UNION ALL|EXCEPT) SELECT \*`),
	"a union in IN":                 says(`IN \(SELECT .* UNION SELECT [^*]`),
	"CASE or coalesce":              says(`= (CASE|coalesce\(t)`),
	"an inexact equality":           func(p probe) bool { return strings.Contains(p.spec.TracedSQL, "pg_catalog.lower") },
	"NOT IN":                        says(`NOT IN`),
	"a window":                      says(`OVER`),
	"OFFSET":                        says(`OFFSET 1 LIMIT`),
	"DISTINCT":                      says(`DISTINCT [^O]`),
	"DISTINCT ON":                   says(`DISTINCT ON`),
	"a view":                        says(`_view`),
	"an aggregate":                  says(`GROUP BY`),
	"a page of groups":              func(p probe) bool { return says(`GROUP BY`)(p) && traces("the result's")(p) },
	"the returned rows":             traces("the result's"),
	"values that matched nothing":   traces("unmatched"),
	"several levels": func(p probe) bool {
		return strings.Contains(p.spec.TracedSQL, "ANY (s") || strings.Contains(p.spec.TracedSQL, "unnest(s")
	},
	"OR":                 confined(func(c model.Confinement) bool { return len(c.Any) > 1 }),
	"an optional filter": confined(func(c model.Confinement) bool { return len(c.Unless) > 0 }),
	"an array":           confined(func(c model.Confinement) bool { return c.Any[0].Array > 0 }),
	"a column that is not of any key": confined(func(c model.Confinement) bool {
		return slices.Contains([]string{"rank", "score", "votes"}, c.Any[0].Column)
	}),
}

func says(pattern string) func(probe) bool {
	compiled := regexp.MustCompile(pattern)
	return func(p probe) bool { return compiled.MatchString(p.spec.SQL) }
}

func traces(prefix string) func(probe) bool {
	return func(p probe) bool {
		return slices.ContainsFunc(p.places, func(place string) bool { return strings.HasPrefix(place, prefix) })
	}
}

func confined(by func(model.Confinement) bool) func(probe) bool {
	return func(p probe) bool {
		return slices.ContainsFunc(p.spec.Dependencies, func(r model.Dependency) bool { return slices.ContainsFunc(r.By, by) })
	}
}

// checkCoverage fails if the queries are so wide that agreeing with PostgreSQL would prove little.
func checkCoverage(t *testing.T, probes []probe) {
	traced := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return p.spec.TracedSQL == "" })
	t.Logf("%d of %d queries are traced", len(traced), len(probes))
	if len(traced) < len(probes)/2 {
		t.Error("that is too few")
	}
	for name, has := range tracedShapes {
		if !slices.ContainsFunc(traced, has) {
			t.Errorf("no traced query has %s", name)
		}
	}
}
