package gocode

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A method is one method of a repository.
type method struct {
	name, comment string
	params        []jen.Code // after the context
	results       []jen.Code
	body          []jen.Code
}

// repository writes the interface and its implementation.
func (f *tableFile) repository() {
	t := f.t
	methods := slices.Concat(f.reads(), f.lists(), f.relations(), f.writes())
	signature := func(m method) *jen.Statement {
		return jen.Id(m.name).Params(append([]jen.Code{ctxParam()}, m.params...)...).Params(m.results...)
	}
	name := t.Model + outline.RepositoryType
	f.Add(doc("%s is the way to %s. It will gain methods, so embed it in a fake, or generate a mock.", name, shown(t.Name.String()))).
		Type().Id(name).InterfaceFunc(func(g *jen.Group) {
		for _, m := range methods {
			g.Add(doc("%s %s", m.name, m.comment), signature(m))
		}
	}).Line()

	if t.Tenant() != nil {
		name := t.Model + outline.AllTenantsType
		f.Add(doc("%s is the way to every tenant's rows of %s.", name, shown(t.Name.String()))).Type().Id(name).InterfaceFunc(func(g *jen.Group) {
			for _, m := range methods {
				if slices.Contains([]string{"List", "Count", "All", "Flush"}, m.name) {
					g.Add(doc("%s %s", m.name, m.comment), signature(m))
				}
			}
		}).Line()
	}
	if !t.View {
		f.Comment("Each write shows its SQL for a call that sets every field. One that is not given is left out.")
	}
	f.Type().Id(t.Var("Repo")).Id("struct").Values(jen.Id("s").Op("*").Add(engine("Session"))).Line()
	sent := t.WriteSQL()
	for _, m := range methods {
		sql := each(sent[m.name], func(line string) jen.Code { return jen.Comment("// " + shown(line)) })
		f.Func().Params(jen.Id("r").Id(t.Var("Repo"))).Add(signature(m)).Block(append(sql, m.body...)...).Line()
	}
}

// forward returns a body that passes args on to a method of the engine's table.
func (f *tableFile) forward(name string, args ...jen.Code) []jen.Code {
	return []jen.Code{jen.Return(jen.Id(f.t.Var("Table")).Dot(name).Call(append([]jen.Code{jen.Id("ctx"), jen.Id("r.s")}, args...)...))}
}

func orError(result jen.Code) []jen.Code { return []jen.Code{result, jen.Error()} }

func (f *tableFile) row() *jen.Statement  { return jen.Id(f.t.Model) }
func (f *tableFile) rows() *jen.Statement { return jen.Index().Id(f.t.Model) }

func (f *tableFile) idType() *jen.Statement {
	switch len(f.t.ID()) {
	case 0:
		return jen.Struct()
	case 1:
		return f.types.value(f.t.ID()[0])
	}
	return jen.Id(f.t.Model + outline.KeyType)
}

func (f *tableFile) byID(more ...jen.Code) []jen.Code {
	return append([]jen.Code{jen.Id("id").Add(f.idType())}, more...)
}

func (f *tableFile) byIDs() []jen.Code { return []jen.Code{jen.Id("ids").Index().Add(f.idType())} }

func rowOptions() jen.Code { return jen.Id("options").Op("...").Add(runtime("RowOption")) }

func (f *tableFile) reads() (methods []method) {
	t := f.t
	if t.ByID != nil {
		methods = append(methods,
			method{"GetByID", "returns the row, or runtime.ErrNotFound.", f.byID(), orError(f.row()), f.forward("GetByID", jen.Id("id"))},
			method{"GetByIDs", "returns the rows in the order asked, and leaves out missing ones.", f.byIDs(), orError(f.rows()), f.forward("GetByIDs", jen.Id("ids"))})
	}
	for _, l := range t.Lookups {
		if !l.Inner {
			methods = append(methods, f.getBy(l))
		}
	}
	if len(t.Secrets()) > 0 && t.ByID != nil {
		methods = append(methods, method{"GetSecrets", "returns the row's secrets, from PostgreSQL, or runtime.ErrNotFound.", f.byID(), orError(jen.Id(t.Model + outline.SecretsType)),
			[]jen.Code{jen.Return(engine("GetSecrets").Call(jen.Id("ctx, r.s"), jen.Id(t.Var("Table")), jen.Id("id"), jen.Id(t.Var("DecodeSecrets"))))}})
	}
	if t.Writable() {
		methods = append(methods, method{"GetForUpdate", "returns the row and locks it. It is an error outside a transaction.",
			f.byID(rowOptions()), orError(f.row()), f.forward("GetForUpdate", jen.Id("id, options"))})
	}
	return methods
}

func (f *tableFile) getBy(l *outline.Lookup) method {
	m := method{name: "GetBy" + l.Name, comment: "returns the row that has " + described(l) + ", or runtime.ErrNotFound.", results: orError(f.row())}
	m.body = []jen.Code{jen.Var().Id("k").Add(engine("Key"))}
	for i, name := range f.paramNames(l.Columns()) {
		if c := l.Parts[i].Column; c.Tenant {
			m.body = append(m.body, jen.Id("k.Tenant()"))
			m.body[0] = jen.Id("k := r.s.Key()")
		} else {
			m.params = append(m.params, jen.Id(name).Add(f.types.value(c)))
			m.body = append(m.body, jen.Id(f.t.ColumnVar(c)).Dot("Key").Call(jen.Id("&k"), jen.Id(name)))
		}
	}
	m.body = append(m.body, f.forward("GetBy", jen.Id(f.t.LookupVar(l)), jen.Id("k"))...)
	return m
}

func described(l *outline.Lookup) string {
	parts := slices.DeleteFunc(slices.Clone(l.Parts), func(p schema.IndexPart) bool { return p.Column.Tenant && len(l.Parts) > 1 })
	names := make([]string, len(parts))
	for i, p := range parts {
		if names[i] = shown(p.Column.Name); p.Lower {
			names[i] += " (in any letter case)"
		}
	}
	return "this " + strings.Join(names, " and ")
}

// paramNames returns names that hide nothing that a method's body uses.
func (f *tableFile) paramNames(columns []*schema.Column) (names []string) {
	for _, c := range columns {
		name := outline.Unexported(c.Field)
		for token.IsKeyword(name) || types.Universe.Lookup(name) != nil || slices.Contains([]string{"ctx", "r", "k", "engine"}, name) ||
			slices.Contains(names, name) {
			name += "Value"
		}
		for _, suffix := range []string{"Table", "Col", "By"} {
			if strings.HasPrefix(name, f.t.Var(suffix)) {
				name = fmt.Sprint("value", len(names)+1)
			}
		}
		names = append(names, name)
	}
	return names
}

func (f *tableFile) lists() []method {
	where := []jen.Code{jen.Id("where").Id(f.t.Model + outline.WhereType)}
	query := engine("PageRequest").Add(lines(
		keyed("Filter", jen.Id("q.Where.filter()")).Op(",").Add(keyed("Order", engine("Order").Call(jen.Id("q.OrderBy")))),
		jen.Id("Page: q.Page, PageSize: q.PageSize, Offset: q.Offset, After: q.After, SkipCount: q.SkipCount"),
	))
	return []method{
		{"List", "returns one page of rows.", []jen.Code{jen.Id("q").Id(f.t.Model + outline.QueryType)},
			orError(runtime("Page").Index(f.row())), f.forward("List", query)},
		{"Count", "returns how many rows match.", where, orError(jen.Int64()), f.forward("Count", jen.Id("where.filter()"))},
		{"All", "yields each row that matches, from PostgreSQL, and ends at the first error.", where,
			[]jen.Code{jen.Qual("iter", "Seq2").Types(f.row(), jen.Error())}, f.forward("All", jen.Id("where.filter()"))},
	}
}

func (f *tableFile) relations() (methods []method) {
	for _, r := range f.t.Relations {
		follow := func(name, arg string) []jen.Code {
			return []jen.Code{jen.Return(jen.Id(f.t.RelationVar(r)).Dot(name).Call(jen.Id("ctx, r.s"), jen.Id(arg)))}
		}
		parent := shown(r.To.Name.String())
		if f.t.Tenant() != nil || r.To.Tenant() == nil { // or it could be called with no tenant
			methods = append(methods, method{"Load" + r.Relation, "returns, for each of rows, the row of " + parent + " that it refers to, or nil.",
				[]jen.Code{jen.Id("rows").Add(f.rows())}, orError(jen.Index().Op("*").Id(r.To.Model)), follow("Parents", "rows")})
		}
		methods = append(methods,
			method{"ListBy" + r.Relation, "returns, for each of parents, the rows that refer to it, in the default order.",
				[]jen.Code{jen.Id("parents").Index().Id(r.To.Model)}, orError(jen.Index().Add(f.rows())), follow("Children", "parents")})
	}
	return methods
}

func (f *tableFile) writes() []method {
	t := f.t
	if t.View {
		return nil
	}
	add := []jen.Code{jen.Id("add").Id(t.Model + outline.AddType)}
	methods := []method{
		{"Add", "inserts a row, and returns it as stored." + invalidates(t.OnAdd()), add, orError(f.row()), f.forward("Add", jen.Id("add.values()"))},
		{"AddMany", "inserts all of the rows or none, by Add's INSERT, and returns them in order." + f.besideAdd(t.OnAdd()), []jen.Code{jen.Id("adds").Index().Id(t.Model + outline.AddType)},
			orError(f.rows()), f.forward("AddMany", engine("Each").Call(jen.Id("adds"), jen.Id("(*"+t.Model+outline.AddType+").values")))},
	}
	for _, l := range t.Unique() {
		if l.Upsert {
			methods = append(methods, method{
				"UpsertBy" + l.Name,
				"adds a row, or applies edit to the row that already has " + described(l) + ".\nIt invalidates what Add or Edit does.",
				append(slices.Clip(add), jen.Id("edit").Id(t.Model+outline.EditType)),
				orError(f.row()),
				f.forward("Upsert", jen.Id(t.LookupVar(l)), jen.Id("add.values(), edit.values()")),
			}, method{
				"GetOrAddBy" + l.Name,
				"is UpsertBy" + l.Name + " with no edit, and reports whether it added the row.",
				add,
				[]jen.Code{jen.Id("row").Add(f.row()), jen.Id("added").Bool(), jen.Err().Error()},
				f.forward("GetOrAdd", jen.Id(t.LookupVar(l)), jen.Id("add.values()")),
			})
		}
	}
	onlyError, onRemove := []jen.Code{jen.Error()}, f.besideAdd(t.OnRemove())
	removes, soft := "deletes the row", t.Auto(schema.DeletedAt) != nil
	if soft {
		removes = "marks the row as deleted"
	}
	if t.Writable() {
		methods = append(methods,
			method{"Edit", "changes the row and returns it, or runtime.ErrNotFound." + f.editInvalidates(), f.byID(jen.Id("edit").Id(t.Model + outline.EditType)),
				orError(f.row()), f.forward("Edit", jen.Id("id, edit.values()"))},
			method{"Remove", removes + ", or returns runtime.ErrNotFound." + onRemove, f.byID(rowOptions()), onlyError, f.forward("Remove", jen.Id("id, options"))},
			method{"RemoveIfExists", "is Remove, but returns false and no error if there is no such row.", f.byID(),
				[]jen.Code{jen.Id("removed").Bool(), jen.Err().Error()}, f.forward("RemoveIfExists", jen.Id("id"))},
			method{"RemoveMany", "removes those of the rows that exist, and returns their number." + onRemove, f.byIDs(),
				orError(jen.Int64()), f.forward("RemoveMany", jen.Id("ids"))})
	}
	if t.Writable() && soft {
		methods = append(methods,
			method{"Restore", "brings back a removed row, or returns runtime.ErrNotFound." + onRemove, f.byID(), orError(f.row()), f.forward("Restore", jen.Id("id"))},
			method{"Purge", "deletes the row for good, whether or not it was removed." + f.besideAdd(t.OnDelete()), f.byID(), onlyError, f.forward("Purge", jen.Id("id"))})
	}
	return append(methods, method{"Flush", "drops all that is cached of the table, in every process.", nil, onlyError, f.forward("Flush")})
}
