package schema

import (
	"cmp"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

var (
	foreignKeyKeys = []string{"columns", "references", "on_delete", "on_update", "relation"}
	actions        = []string{"no_action", "restrict", "cascade", "set_null", "set_default"}

	tableAndColumns = regexp.MustCompile(`^((?:` + quotedName + `|[^"(])+?)\s*\((.+)\)$`)
	listedName      = regexp.MustCompile(quotedName + `|[^,\s](?:[^,]*[^,\s])?`)
	endsInUID       = regexp.MustCompile(`(?i)uid$`)
)

// readForeignKeys runs once every table has been read.
func (t *tableReader) readForeignKeys() {
	for _, column := range t.table.Columns {
		c := t.columns[column.Name]
		if c.has("references") {
			t.addForeignKey(c.get("references"), c.fields, []*Column{column})
			continue
		}
		for _, key := range []string{"on_delete", "on_update", "relation"} {
			if c.has(key) && !c.misspelled("references") {
				c.errorf(key, "%s needs a foreign key; add `references: table.column`, or remove it", key)
			}
		}
	}
	for _, n := range items(t.f.get("foreign_keys")) {
		f := t.fields(n, "a foreign key", foreignKeyKeys)
		columns := t.columnList(f.get("columns"), "a foreign key")
		if !isEmpty(f.get("columns")) && f.has("references") {
			t.addForeignKey(n, f, columns)
		} else if len(f.guessed) == 0 {
			t.errorf(n, "a foreign key needs columns and references, as in {columns: [a, b], references: [parent.a, parent.b]}")
		}
	}
}

func (t *tableReader) addForeignKey(n *yaml.Node, f fields, columns []*Column) {
	fk := &ForeignKey{Pos: t.pos(n), Columns: columns, OnDelete: f.action("on_delete"), OnUpdate: f.action("on_update")}
	relation := f.goName("relation", "")
	target := f.get("references")
	parent, references := t.target(target)
	if references == nil || columns == nil {
		return
	}
	if len(references) != len(columns) {
		t.errorf(target, "(%s) cannot refer to %s(%s); name as many columns on each side", joinNames(columns), parent.table.Name, joinNames(references))
		return
	}
	switch always, declared := parent.unique[columnSet(references)]; {
	case always || parent.keyIsBroken():
	case declared:
		t.errorf(target, "soft delete makes %s(%s) unique among live rows only, so nothing can refer to it; refer to the primary key", parent.table.Name, joinNames(references))
	default:
		t.errorf(target, "%s(%s) is not the primary key or a whole unique key; refer to one, or make it unique", parent.table.Name, joinNames(references))
	}
	for i, c := range columns {
		if to := references[i]; !canRefer(c.Type, to.Type) {
			t.errorf(target, "%s is %s, but %s.%s is %s; give them the same type", c.Name, c.Type.SQL, parent.table.Name, to.Name, to.Type.SQL)
		}
	}
	fk.Parent, fk.References = parent.table, references
	fk.Relation = cmp.Or(relation, defaultRelation(columns), parent.table.Model)
	t.table.ForeignKeys = append(t.table.ForeignKeys, fk)
}

func joinNames(columns []*Column) string { return strings.Join(columnNames(columns), ", ") }

func (f fields) action(key string) Action {
	word := choice(f.r, f.get(key), key, actions...)
	if word == "no_action" {
		return NoAction
	}
	return Action(strings.ToUpper(strings.ReplaceAll(word, "_", " ")))
}

// target reads references. After a mistake it returns no columns.
func (r *reader) target(list *yaml.Node) (parent *tableReader, columns []*Column) {
	if isEmpty(list) || isMap(list) {
		r.errorf(list, "references is %s; write table.column, or a list of them", describe(list))
		return nil, nil
	}
	for _, n := range items(list) {
		table, names := r.reference(n)
		switch {
		case table == nil:
			return nil, nil
		case parent != nil && table != parent:
			r.errorf(n, "a foreign key refers to one table, and this one began with %s; write a foreign key for each", parent.table.Name)
			return nil, nil
		case names == nil:
			if table.table.Key == nil && !table.keyIsBroken() {
				r.errorf(n, "table %s has no primary key; refer to a unique column, as in %[1]s.code", table.table.Name)
			}
			columns = append(columns, table.table.Key...)
		}
		parent = table
		for _, name := range names {
			c := table.column(n, name)
			if c == nil {
				return nil, nil
			}
			columns = append(columns, c)
		}
	}
	return parent, columns
}

// reference reads `table.column`, `table(a, b)`, or `table`, which names no columns.
func (r *reader) reference(n *yaml.Node) (table *tableReader, columns []string) {
	text, ok := r.scalar(n, "references")
	if !ok {
		return nil, nil
	}
	parts := splitName(text)
	if len(parts) > 1 {
		if table = r.findTable(parts[:len(parts)-1]); table != nil && table.columns[parts[len(parts)-1]] != nil {
			return table, []string{Quote(parts[len(parts)-1])}
		}
	}
	if whole := r.findTable(parts); whole != nil {
		return whole, nil
	}
	if m := tableAndColumns.FindStringSubmatch(text); m != nil {
		parts, columns = splitName(m[1]), listedName.FindAllString(m[2], -1)
	} else if len(parts) > 1 {
		parts, columns = parts[:len(parts)-1], []string{Quote(parts[len(parts)-1])}
	}
	if table = r.findTable(parts); table == nil {
		name := cmp.Or(strings.Join(parts, "."), text)
		r.errorf(n, "there is no table %q; %s", name, r.suggest(name, nameStrings(r.tables), "add it under `tables`, or remove the reference"))
	}
	return table, columns
}

func (r *reader) findTable(parts []string) *tableReader {
	name, ok := nameOf(parts)
	if !ok {
		return nil
	}
	return r.tables[name.key()]
}

// canRefer reports whether PostgreSQL might accept a foreign key from one type to another.
func canRefer(from, to Type) bool {
	times := []Kind{KindDate, KindTimestamp, KindTimestamptz}
	return from.Kind == KindOther || to.Kind == KindOther ||
		from.Kind == to.Kind && from.Array == to.Array && from.Enum == to.Enum ||
		from.IsInteger() && to.IsNumber() || from.IsNumber() && to.is(KindFloat32, KindFloat64) ||
		from.IsText() && to.IsText() || from.is(times...) && to.is(times...)
}

func defaultRelation(columns []*Column) string {
	var b strings.Builder
	for _, c := range columns {
		if endsInUID.MatchString(c.Name) && strings.HasSuffix(c.Field, "UID") {
			b.WriteString(c.Field) // this ID is no word of its own
		} else {
			b.WriteString(strings.TrimSuffix(c.Field, "ID"))
		}
	}
	return b.String()
}
