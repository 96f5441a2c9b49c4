package repo

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A Layout is the form of a query's rows. Each has a field for each of the query's
// results, and the field of a table's row holds that row.
//
// In the cache they are the fields of one value, after the byte lastPage. There a row
// that is stored by key has its id and then, as in a list, a digest in eight bytes.
type Layout struct {
	Statement *statement.Query

	one         bool
	fields      []*resultField
	storedByKey []*resultField // those of fields that are stored by key
	identity    string         // differs if anything here does
}

type resultField struct {
	at       []int  // in a record: the column, or each of the table's, with -1 for a secret
	table    *Table // nil for a column
	optional bool
	checked  []*model.Column // set if it is stored by key
}

// undeclared takes a column that the database has and the row does not.
var undeclared = &model.Column{Format: codec.Opaque.Format}

func newLayout(spec *model.QuerySpec, find func(string) *Table) Layout {
	l := Layout{one: spec.One}
	var columns []*model.Column
	for _, r := range spec.ResultFields {
		f := &resultField{optional: r.Optional}
		l.fields = append(l.fields, f)
		if r.Column != nil {
			f.at = []int{len(columns)}
			columns = append(columns, model.ColumnOf(r.Column))
			l.identity += model.ColumnOf(r.Column).Format.Name + ";"
			continue
		}
		f.table = find(r.Table)
		selected := f.table.Columns
		if r.Order != nil {
			selected = f.table.named(r.Order)
		}
		for _, c := range f.table.Columns {
			at := slices.Index(selected, c)
			if at >= 0 {
				at += len(columns)
			}
			f.at = append(f.at, at)
		}
		columns = append(columns, selected...)
		if r.Checked != nil {
			f.checked = f.table.named(r.Checked)
			l.storedByKey = append(l.storedByKey, f)
		}
		l.identity += fmt.Sprintf("%x %q;", f.table.Shape(), r.Checked)
	}
	l.Statement = statement.NewQuery(spec, columns)
	return l
}

func (t *Table) named(names []string) (columns []*model.Column) {
	for _, name := range names {
		if c := t.Column(name); c != nil && !c.Is(model.Secret) {
			columns = append(columns, c)
		} else {
			columns = append(columns, undeclared)
		}
	}
	return columns
}

// Rows returns the rows of the statement's records.
func (l *Layout) Rows(records []Record) ([]string, error) {
	if l.one {
		records = records[:min(1, len(records))]
	}
	rows := make([]string, len(records))
	var values []codec.Field
	var row []byte
	for i, r := range records {
		if r.Err != nil || len(r.Extras) > 0 {
			return nil, cmp.Or(r.Err, ErrColumns)
		}
		values = model.Split(values[:0], r.Row)
		row = row[:0]
		for _, f := range l.fields {
			row = f.append(row, values)
		}
		rows[i] = string(row)
	}
	return rows, nil
}

func (f *resultField) append(row []byte, values []codec.Field) []byte {
	value := func(i int) codec.Field {
		if i < 0 {
			return codec.Field{Null: true}
		}
		return values[i]
	}
	if f.table == nil {
		return value(f.at[0]).Append(row)
	}
	hasValue := func(i int) bool { return !value(i).Null }
	if f.optional && !slices.ContainsFunc(f.at, hasValue) { // an outer join has left the row out
		return codec.Field{Null: true}.Append(row)
	}
	start := len(row)
	for _, i := range f.at {
		row = value(i).Append(row)
	}
	return codec.Frame(row, start)
}

// replaceKeyed appends row, with what replace appends in place of each field that is stored
// by key. replace is given the field's index among those, and its data.
func (l *Layout) replaceKeyed(out []byte, row string, replace func(out []byte, field int, data string) []byte) []byte {
	start := len(out)
	field := 0
	for _, f := range l.fields {
		var value codec.Field
		value, row, _ = codec.Cut(row)
		if f.checked == nil || value.Null {
			out = value.Append(out)
		} else {
			out = codec.Frame(replace(out, field, value.Data), len(out))
		}
		if f.checked != nil {
			field++
		}
	}
	return codec.Frame(out, start)
}

// encode returns the value that stores rows.
func (l *Layout) encode(rows []string) string {
	switch {
	case l.one && len(rows) == 0:
		return "" // a null marker, with its short life
	case l.storedByKey != nil && len(rows) > runtime.MaxPageSize:
		return string(tooLong)
	}
	value := []byte{lastPage}
	for _, row := range rows {
		value = l.replaceKeyed(value, row, func(out []byte, field int, data string) []byte {
			f := l.storedByKey[field]
			out = model.Project(out, data, f.table.Key)
			return binary.BigEndian.AppendUint64(out, digestOf(data, f.checked))
		})
	}
	return string(value)
}

// parse is the [parser] of the query's results.
func (l *Layout) parse(value string) *parsedValue {
	if withoutExpiry(value) == string(tooLong) {
		return nil
	}
	parsed := &parsedValue{value: value, rows: splitRows(value), members: make([][]member, len(l.storedByKey))}
	if l.storedByKey == nil {
		return parsed
	}
	type memberKey struct {
		field int
		id    string
	}
	indexes := map[memberKey]int{}
	var scratch []byte
	for _, row := range parsed.rows {
		scratch = l.replaceKeyed(scratch[:0], row, func(out []byte, field int, data string) []byte {
			id := data[:len(data)-digestSize]
			index, seen := indexes[memberKey{field, id}]
			if !seen {
				index = len(parsed.members[field])
				indexes[memberKey{field, id}] = index
				digest := uint64At(data[len(id):])
				parsed.members[field] = append(parsed.members[field], l.storedByKey[field].table.newMember(id, digest))
			}
			parsed.uses = append(parsed.uses, index)
			return out
		})
	}
	return parsed
}

// withMembers returns the rows of a, with its members' rows in place of their keys.
func (l *Layout) withMembers(a assembly) []string {
	if l.storedByKey == nil {
		return a.rows
	}
	size := len(a.value)
	for _, row := range a.memberRows {
		size += len(row)
	}
	starts := make([]int, len(l.storedByKey)) // of each field, in memberRows
	for field := 1; field < len(starts); field++ {
		starts[field] = starts[field-1] + len(a.members[field-1])
	}
	value := append(make([]byte, 0, size), lastPage)
	uses := a.uses
	for _, row := range a.rows {
		value = l.replaceKeyed(value, row, func(out []byte, field int, _ string) []byte {
			member := a.memberRows[starts[field]+uses[0]]
			uses = uses[1:]
			return append(out, member...)
		})
	}
	return splitRows(string(value))
}

func splitRows(value string) []string {
	value = withoutExpiry(value)
	rows := make([]string, 0, runtime.DefaultPageSize)
	for rest := value[min(1, len(value)):]; rest != ""; {
		var row codec.Field
		row, rest, _ = codec.Cut(rest)
		rows = append(rows, row.Data)
	}
	return rows
}

// sameRows reports whether two values differ only in order, which SQL may leave open.
func sameRows(a, b string) bool {
	x := splitRows(a)
	y := splitRows(b)
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}
