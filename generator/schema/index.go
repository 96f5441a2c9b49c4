package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

var (
	indexKeys = []string{"name", "columns", "expressions", "where", "using"}

	lowerCall        = regexp.MustCompile(`(?is)^lower\s*\(\s*(.+?)\s*\)$`)
	expressionSuffix = regexp.MustCompile(`(?is)^(.*?)(?:\s+([a-z]\w*_ops))?(?:\s+(?:asc|(desc)))?$`)
)

func (t *tableReader) readIndexes() {
	for _, column := range t.table.Columns {
		if c := t.columns[column.Name]; c.flag("unique") {
			n := c.get("unique")
			t.addIndex(n, &Index{Pos: t.pos(n), Unique: true, Parts: []IndexPart{{Column: column}}})
		}
	}
	for _, key := range []string{"unique", "indexes"} {
		list := items(t.f.get(key))
		if len(list) > 1 && !slices.ContainsFunc(list, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode }) {
			t.ambiguousList(key, list)
		}
		for _, n := range list {
			if index := t.index(n, key == "unique"); index != nil {
				t.addIndex(n, index)
			}
		}
	}
}

func (t *tableReader) ambiguousList(key string, list []*yaml.Node) {
	names := make([]string, len(list))
	for i, n := range list {
		names[i] = n.Value
	}
	t.f.errorf(key, "is this one index or %d? Write `%s: [[%s]]` for one over the columns together, or `%[2]s: [[%[4]s]]` for one each",
		len(list), key, strings.Join(names, ", "), strings.Join(names, "], ["))
}

// index reads an entry of unique or indexes, or returns nil after a mistake.
func (t *tableReader) index(n *yaml.Node, unique bool) *Index {
	f := fields{r: t.reader, values: map[string]*yaml.Node{"columns": n}}
	if isMap(n) {
		f = t.fields(n, "an index", indexKeys)
	}
	index := &Index{Pos: t.pos(n), Unique: unique, Name: f.name("name"), Where: f.sql("where")}
	if using := strings.ToLower(f.name("using")); using != "btree" {
		index.Using = using
	}
	if unique && index.Using != "" {
		f.errorf("using", "a unique key is always a btree; remove using")
	}
	columns, expressions := items(f.get("columns")), items(f.get("expressions"))
	switch count := len(columns) + len(expressions); {
	case count == 0 && len(f.guessed) == 0:
		t.errorf(n, "this index has no columns; name one or more")
	case count > maxIndexParts:
		t.errorf(n, "this index has %d columns, past PostgreSQL's limit of %d; use fewer", count, maxIndexParts)
		return nil
	}
	for _, item := range columns {
		part := t.indexPart(item)
		if part.Column == nil {
			continue
		}
		if unique && slices.Contains(index.Parts, part) {
			t.errorf(item, "this key names %s twice; remove one", part.Column.Name)
		}
		index.Parts = append(index.Parts, part)
	}
	for _, item := range expressions {
		m := expressionSuffix.FindStringSubmatch(t.expression(item, "an index expression"))
		if m[1] == "" && item.Kind == yaml.ScalarNode && !isNull(item) {
			t.errorf(item, "this expression is empty; remove it")
		}
		index.Parts = append(index.Parts, IndexPart{Expr: m[1], Class: strings.ToLower(m[2]), Desc: m[3] != ""})
	}
	if len(index.Parts) == 0 || len(index.Parts) < len(columns)+len(expressions) {
		return nil
	}
	return index
}

// indexPart reads a column or lower(column). After a mistake it has no Column.
func (t *tableReader) indexPart(n *yaml.Node) IndexPart {
	text, ok := t.scalar(n, "a column of an index")
	if !ok {
		return IndexPart{}
	}
	name, desc := t.cutDirection(text)
	if t.columns[unquote(name)] != nil || !strings.Contains(name, "(") {
		return IndexPart{Column: t.column(n, name), Desc: desc}
	}
	m := lowerCall.FindStringSubmatch(name)
	if m == nil {
		t.errorf(n, "%s is not a column or lower(column); write {expressions: [%q]}", text, text)
		return IndexPart{}
	}
	c := t.column(n, m[1])
	if c != nil && c.Type.SQL != "" && !c.Type.IsText() {
		t.errorf(n, "lower is for text, and %s is %s; name the column alone", c.Name, c.Type.SQL)
	}
	return IndexPart{Column: c, Lower: true, Desc: desc}
}

// addIndex adds an index, unless it only repeats the key or an earlier one.
func (t *tableReader) addIndex(n *yaml.Node, index *Index) {
	var columns []*Column
	for _, part := range index.Parts {
		if part.Column == nil || part.Lower {
			continue
		}
		columns = append(columns, part.Column)
		if index.Using == "" {
			t.checkComparable(n, part.Column, "be in a btree index")
		}
	}
	if index.Name != "" {
		name := Name{t.table.Name.Schema, index.Name}.key()
		if first, taken := t.indexNames[name]; taken {
			t.errorf(n, "the index at line %d is also named %s; rename one", first.Line, index.Name)
		}
		t.indexNames[name] = index.Pos
	} else if t.indexed[signature(index)] {
		return
	}
	t.indexed[signature(index)] = true
	t.table.Indexes = append(t.table.Indexes, index)
	if index.Unique && index.Where == "" && len(columns) == len(index.Parts) {
		set := columnSet(columns)
		t.unique[set] = t.unique[set] || !t.softDelete
	}
}

// signature is equal for indexes that differ only in name.
func signature(index *Index) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%t %q %q", index.Unique, index.Using, index.Where)
	for _, part := range index.Parts {
		fmt.Fprintf(&b, " %p %t %q %q %t", part.Column, part.Lower, part.Expr, part.Class, part.Desc)
	}
	return b.String()
}

// columnSet is equal for the same columns in any order.
func columnSet(columns []*Column) string {
	names := columnNames(columns)
	slices.Sort(names)
	return strings.Join(names, "\x00")
}

func columnNames(columns []*Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}
