package outline

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// A Query is what is generated for one query.
type Query struct{ *schema.Query }

// Given returns the parameters that a caller gives.
func (q Query) Given() []*schema.Column {
	return slices.DeleteFunc(slices.Clone(q.Params), func(c *schema.Column) bool { return c == q.Tenant })
}

// ParamsType returns the name of the struct of q's parameters, or "" if it has fewer than two.
func (q Query) ParamsType() string {
	if len(q.Given()) < 2 || q.Known() {
		return ""
	}
	return q.Name + "Params"
}

// RowType returns the name of the struct of q's results, or "" if it has only one, which
// is not sqlc.embed's.
func (q Query) RowType() string {
	if q.Known() || len(q.Results) == 0 || len(q.Results) == 1 && !q.Results[0].Embedded {
		return ""
	}
	return q.Name + "Row"
}

// Var returns the name of one of the query's unexported declarations.
func (q Query) Var(suffix string) string { return "query" + q.Name + suffix }

// ParamVar returns the name of the variable that describes a parameter.
func (q Query) ParamVar(c *schema.Column) string { return q.Var("Arg" + c.Field) }

// ResultVar returns the name of the variable that describes a result column.
func (q Query) ResultVar(c *schema.Column) string { return q.Var("Col" + c.Field) }

// Spec returns q as the runtime will see it, but with no Column in its results.
func (q Query) Spec(codingOf func(*schema.Column) Coding) *model.QuerySpec {
	spec := &model.QuerySpec{
		Name: q.Name, SQL: q.SQL, One: q.Command == schema.One,
		Cached: !q.Writer && len(q.Uncached) == 0, MaxStale: q.MaxStale, Writes: q.Writer, Secret: q.Secret,
		Unprepared: q.Unprepared, Uncached: strings.Join(q.Uncached, "; it "),
	}
	for _, r := range q.Results {
		var result model.ResultField
		if r.IsRow() {
			result = model.ResultField{Table: r.Table.Name.String(), Order: r.Order, Optional: r.Nullable, Checked: r.Checked}
		}
		spec.ResultFields = append(spec.ResultFields, result)
	}
	for _, a := range q.Assumes {
		if spec.Cached || a.Premise {
			spec.Assumes = append(spec.Assumes, a)
		}
	}
	if !spec.Cached {
		return spec
	}
	showsZone := func(r *schema.Result) bool {
		return r.GoType != "" && r.Type.Kind == schema.KindTimestamptz && codingOf(r.Column).Opaque
	}
	spec.Localized = q.Localized || slices.ContainsFunc(q.Results, showsZone)
	for _, read := range q.Reads {
		if q.MaxStale > 0 {
			read = model.Dependency{Table: read.Table}
		}
		read.By = slices.DeleteFunc(slices.Clone(read.By), func(c model.Confinement) bool { return q.hasInexactParam(c, codingOf) })
		spec.Dependencies = append(spec.Dependencies, read)
	}
	if q.MaxStale == 0 {
		spec.TracedSQL = q.TracedSQL
		spec.Expires = q.Timed != nil
	}
	return spec
}

// hasInexactParam reports whether c has a parameter whose equal values Go may spell differently.
func (q Query) hasInexactParam(c model.Confinement, codingOf func(*schema.Column) Coding) bool {
	return slices.ContainsFunc(c.Any, func(m model.Match) bool {
		number := max(m.Param, m.Array)
		if number < 1 || number > len(q.Params) { // a stale lock has no parameters
			return false
		}
		param := q.Params[number-1]
		if param.Like != nil && !codingOf(param.Like).Exact {
			return true
		}
		if m.Array == 0 {
			return !codingOf(param).Exact
		}
		element := *param
		element.Type.Array = false
		return !Exact(&element) || codingOf(param).Opaque
	})
}
