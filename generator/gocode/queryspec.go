package gocode

import (
	"github.com/dave/jennifer/jen"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// description writes what tells the engine about the query.
func (q query) description(f *jen.File) {
	f.Const().Id(q.Var("SQL")).Op("=").Add(text(q.SQL)).Line()
	for _, c := range q.Params {
		f.Var().Id(q.ParamVar(c)).Op("=").Add(q.column(c))
	}
	var results []jen.Code
	for i, r := range q.Results {
		spec := q.Spec.ResultFields[i]
		var fs fields
		if r.Many {
			f.Var().Id(q.ResultVar(r.Column)).Op("=").Add(tableVar(r.Table)).Dot("Rows").Call(jen.Lit(r.Name))
		} else if r.Table == nil {
			f.Var().Id(q.ResultVar(r.Column)).Op("=").Add(q.column(r.Column))
		}
		fs.add(!r.IsRow(), "Column", jen.Id(q.ResultVar(r.Column)))
		fs.add(r.IsRow(), "Table", jen.Lit(spec.Table))
		fs.add(spec.Order != nil, "Order", stringSlice(spec.Order))
		fs.add(spec.Optional, "Optional", jen.True())
		fs.add(spec.Checked != nil, "Checked", stringSlice(spec.Checked))
		results = append(results, jen.Values(fs...))
	}
	var fs fields
	fs.add(true, "Name", jen.Lit(q.Name))
	fs.add(true, "SQL", jen.Id(q.Var("SQL")))
	fs.add(q.Spec.One, "One", jen.True())
	fs.add(results != nil, "ResultFields", jen.Index().Add(engine("ResultField")), lines(results...))
	fs.add(q.Secret, "Secret", jen.True())
	fs.add(q.Spec.Dependencies != nil, "Dependencies", jen.Index().Add(engine("Dependency")), lines(each(q.Spec.Dependencies, dependencyLiteral)...))
	fs.add(q.Spec.TracedSQL != "", "TracedSQL", text(q.Spec.TracedSQL))
	fs.add(q.Spec.Expires, "Expires", jen.True())
	fs.add(q.Spec.Cached, "Cached", jen.True())
	fs.add(q.Spec.Uncached != "", "Uncached", jen.Lit(q.Spec.Uncached))
	fs.add(q.MaxStale > 0, "MaxStale", duration(q.MaxStale))
	fs.add(q.Spec.Assumes != nil, "Assumes", jen.Index().Add(engine("Assumption")), lines(each(q.Spec.Assumes, assumptionLiteral)...))
	fs.add(q.Spec.Localized, "Localized", jen.True())
	fs.add(q.Spec.Unprepared, "Unprepared", jen.True())
	fs.add(q.Writer, "Writes", jen.True())
	f.Line().Var().Id(q.Var("")).Op("=").Op("&").Add(engine("QuerySpec"), lines(fs...)).Line()
	if q.Results != nil && !q.Known() {
		q.decoder(f)
	}
}

func tableVar(t *schema.Table) *jen.Statement {
	return jen.Id((&outline.TableAPI{Table: t}).Var("Table"))
}

func stringSlice(texts []string) jen.Code { return jen.Index().String().Values(literals(texts)...) }

func dependencyLiteral(r model.Dependency) jen.Code {
	var fs fields
	fs.add(true, "Table", jen.Lit(r.Table))
	fs.add(len(r.Columns) > 0, "Columns", stringSlice(r.Columns))
	fs.add(len(r.By) > 0, "By", jen.Index().Add(engine("Confinement")).Values(each(r.By, confinementLiteral)...))
	return jen.Values(fs...)
}

func confinementLiteral(c model.Confinement) jen.Code {
	var fs fields
	fs.add(true, "Any", jen.Index().Add(engine("Match")).Values(each(c.Any, matchLiteral)...))
	fs.add(len(c.Unless) > 0, "Unless", jen.Index().Add(engine("Argument")).Values(each(c.Unless, argumentLiteral)...))
	return jen.Values(fs...)
}

func matchLiteral(m model.Match) jen.Code {
	var fs fields
	fs.add(true, "Column", jen.Lit(m.Column))
	fs.add(m.Param > 0, "Param", jen.Lit(m.Param))
	fs.add(m.Array > 0, "Array", jen.Lit(m.Array))
	fs.add(m.Trace > 0, "Trace", jen.Lit(m.Trace))
	fs.add(len(m.Constants) > 0, "Constants", stringSlice(m.Constants))
	return jen.Values(fs...)
}

func argumentLiteral(a model.Argument) jen.Code {
	var fs fields
	fs.add(true, "Param", jen.Lit(a.Param))
	fs.add(a.Null, "Null", jen.True())
	fs.add(a.Empty, "Empty", jen.True())
	fs.add(!a.Null && !a.Empty, "Is", jen.Lit(a.Is))
	return jen.Values(fs...)
}

func assumptionLiteral(a model.Assumption) jen.Code {
	var fs fields
	fs.add(true, "Kind", jen.Lit(a.Kind))
	fs.add(a.Schema != "", "Schema", jen.Lit(a.Schema))
	fs.add(true, "Name", jen.Lit(a.Name))
	fs.add(a.Only != nil, "Only", stringSlice(a.Only))
	fs.add(a.Forms != nil, "Forms", stringSlice(a.Forms))
	fs.add(len(a.Mentions) > 0, "Mentions", stringSlice(a.Mentions))
	fs.add(a.Calls != nil, "Calls", stringSlice(a.Calls))
	fs.add(a.Types != nil, "Types", stringSlice(a.Types))
	fs.add(a.Harmless != nil, "Harmless", stringSlice(a.Harmless))
	fs.add(true, "Digest", jen.Lit(a.Digest))
	fs.add(a.Premise, "Premise", jen.True())
	fs.add(a.IfRetyped, "IfRetyped", jen.True())
	return jen.Values(fs...)
}

func (q query) column(c *schema.Column) jen.Code {
	m := q.types.of(c)
	typ := m.base
	traits := []string(nil)
	if m.custom != nil {
		typ = m.custom
	}
	if c.Nullable {
		traits = append(traits, "Nullable")
	}
	if c.Secret {
		traits = append(traits, "Revealed")
	}
	return engine("NewColumn").Call(jen.Lit(c.Name), jen.Lit(c.Type.Bare), typ, union(enginePath, traits))
}

func (q query) decoder(f *jen.File) {
	read := func(r *schema.Result) jen.Code {
		if !r.IsRow() {
			return jen.Id(q.ResultVar(r.Column)).Dot(q.types.method(r.Column, "Read")).Call(jen.Id("r"))
		}
		table := tableVar(r.Table)
		if r.Nullable {
			return table.Dot("ReadPtr").Call(jen.Id("r"))
		}
		return table.Dot("Read").Call(jen.Id("r"))
	}
	s := f.Func().Id(q.Var("Decode")).Params(jen.Id("r").Op("*").Add(engine("Row")))
	if q.RowType() == "" {
		s.Add(q.row()).Block(jen.Return(read(q.Results[0]))).Line()
		return
	}
	s.Params(jen.Id("row").Add(q.row())).Block(append(each(q.Results, func(r *schema.Result) jen.Code {
		return jen.Id("row").Dot(r.Field).Op("=").Add(read(r))
	}), jen.Return(jen.Id("row")))...).Line()
}
