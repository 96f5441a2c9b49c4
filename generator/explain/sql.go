package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// SQL returns, for each method whose statements depend on its arguments, those of
// a typical call, and then each query as it is sent.
func (e *Explanation) SQL() (out []byte) {
	for _, t := range e.Tables {
		if !t.Repository {
			continue
		}
		for _, c := range slices.Concat(t.typicalReads(), t.typicalAdds(), t.typicalUpdates()) {
			if out != nil {
				out = append(out, '\n')
			}
			out = fmt.Appendf(out, "-- %s.%s\n", t.Model, c.method+c.note)
			for _, s := range c.statements {
				out = append(out, oneLine.Replace(strings.TrimSpace(s.SQL))+";\n"...)
			}
		}
	}
	for _, q := range e.Queries {
		out = append(out, "\n"+q.SQL+";\n"...)
	}
	return out
}

// oneLine joins the lines of a table's columns. No name has a control character.
var oneLine = strings.NewReplacer("\n\t  ", " ", "\n\t,", ",", "\n ", "\n")

// A call is what one method sends. It has no actor, and only its text is fit to use.
type call struct {
	method, note string
	statements   []statement.Statement
	upsert       *model.Lookup // the key, if it is an upsert
}

func sends(method string, statements ...statement.Statement) call {
	return call{method: method, statements: statements}
}

// typicalReads filter on the first column that offers eq, in the default order.
func (t *TableEffects) typicalReads() []call {
	table := t.Described.Table
	var query model.PageRequest
	if i := slices.IndexFunc(t.Columns, func(c *schema.Column) bool { return slices.Contains(c.Filters, schema.Eq) }); i >= 0 {
		query.Filter.Conditions = []model.Condition{{Column: table.Columns[i], Op: model.Eq}}
	}
	if table.Tenant != nil {
		query.Filter.Conditions = slices.Insert(query.Filter.Conditions, 0, model.Condition{Column: table.Tenant, Op: model.Eq})
	}
	first, _ := table.NewPage(query) // it asks for nothing that can be refused
	page := func(p *model.Page, counted bool) statement.Statement {
		if t.Cache == nil || t.Key == nil {
			return statement.Page(table, p, counted)
		}
		return statement.Page(table, p, counted).Only(slices.Concat(table.Key, p.Used))
	}
	calls := []call{sends("List", page(first, true))}
	if t.Key != nil {
		next := *first
		next.After = first.Position(t.row())
		calls = append(calls, call{method: "List", note: ", with After and SkipCount", statements: []statement.Statement{page(&next, false)}})
	}
	return append(calls, sends("Count", statement.Count(table, &query.Filter)), sends("All", statement.All(table, first)))
}

// tenant returns any tenant, if the table has them.
func (t *TableEffects) tenant() *model.Value {
	if t.Described.Tenant == nil {
		return nil
	}
	return &model.Value{Column: t.Described.Tenant, Field: codec.Field{Data: placeholder(t.Tenant())}}
}

// values gives a value to each column that is wanted.
func (t *TableEffects) values(wanted func(*schema.Column) bool) (v model.Values) {
	for i, c := range t.Columns {
		if wanted(c) {
			v.Set = append(v.Set, model.Value{Column: t.Described.Columns[i], Field: codec.Field{Data: placeholder(c)}})
		}
	}
	return v
}

// typicalAdds give every field of one row.
func (t *TableEffects) typicalAdds() []call {
	if t.View {
		return nil
	}
	table, row := t.Described.Table, t.values(outline.Settable)
	calls := []call{sends("Add", statement.Insert(table, []model.Values{row}, nil, t.tenant()))}
	key := t.values(func(c *schema.Column) bool { return outline.Settable(c) || c.Tenant })
	overwritten := t.values(func(c *schema.Column) bool { return t.Editable(c) && !c.Secret })
	lookups := slices.Concat([]*model.Lookup{table.ByID}, table.Unique)
	for i, l := range t.Unique() {
		if !l.Upsert {
			continue
		}
		edit := statement.Update{Selector: statement.ByValues(lookups[i], key), Values: overwritten, Tenant: t.tenant()}
		lock, _ := edit.Lock(table)
		edits := []statement.Statement{lock}
		if edit.Writes() {
			edits = append(edits, edit.Statement(table, nil))
		}
		inserts := statement.InsertOrLock(table, row, nil, t.tenant(), lookups[i])
		calls = append(calls, call{"UpsertBy" + l.Name, ", which inserts only if it finds no row", append(edits, inserts...), lookups[i]})
	}
	return calls
}

// typicalUpdates name one row, and an edit gives every field that sets a column.
func (t *TableEffects) typicalUpdates() []call {
	if !t.Writable() {
		return nil
	}
	table := t.Described.Table
	var id []byte
	for _, c := range t.Key {
		id = codec.Field{Data: placeholder(c)}.Append(id)
	}
	update := func(what string, u statement.Update) call {
		u.Tenant = t.tenant()
		if u.Selector == nil {
			u.Selector = statement.ByID(table, string(id))
		}
		if u.Writes() {
			return sends(what, u.Statement(table, nil))
		}
		lock, _ := u.Lock(table)
		return sends(what, lock)
	}
	calls := []call{
		update("GetForUpdate", statement.Update{}),
		update("Edit", statement.Update{Values: t.values(t.Editable)}),
		update("Remove", statement.Update{Action: statement.Remove}),
		update("RemoveMany", statement.Update{Action: statement.Remove, Selector: statement.ByIDs(table, []string{string(id)})}),
	}
	if table.Deleted == nil {
		return calls
	}
	return append(calls,
		update("Restore", statement.Update{Action: statement.Restore}),
		update("Purge", statement.Update{Action: statement.Purge}))
}
