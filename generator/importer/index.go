package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/schema"
)

func (e *tableEditor) updateIndexes() {
	known := map[*catalog.Index]bool{}
	for _, old := range e.old.Indexes {
		for _, x := range e.match.Indexes[old] {
			known[x] = known[x] || old.Unique || !e.unique(x)
		}
		if e.match.Indexes[old] == nil && !e.t.ReadOnly() || old.Unique && e.t.Inherited() {
			e.removeIndex(old)
		}
	}
	for _, x := range e.t.Indexes {
		isKey := x.Unique && x.Where == "" && x.Columns() != nil && slices.Equal(x.Columns(), e.key)
		switch {
		case !x.Valid:
			e.node.note("index %s: it is invalid, so it neither holds nor helps", x.Name)
			continue
		case x.Exclusion && !isKey:
			e.node.note("exclusion constraint %s: enforced by PostgreSQL alone", x.Name)
			continue
		case x.Unique && x.Deferrable:
			e.node.note("that %s is deferrable: PostgreSQL cannot upsert by such a key", x.Name)
		case x.Unique && e.t.Inherited():
			e.node.note("that %s is unique: it is not so across the tables that inherit from this one", x.Name)
		case x.NullsNotDistinct:
			e.node.note("NULLS NOT DISTINCT in %s: enforced by PostgreSQL alone", x.Name)
		}
		if x.Includes {
			e.node.note("the INCLUDE columns of %s: they do not change what it finds", x.Name)
		}
		added := !isKey && !known[x] && e.addIndex(x)
		if added {
			e.edited("added index %s", x.Name)
		}
		if added || e.isNew() || isKey && !slices.Equal(e.key, catalog.Names(e.old.Key)) {
			e.offerIndex(x)
		}
	}
}

// unique reports whether the file calls the index a unique key.
func (e *tableEditor) unique(x *catalog.Index) bool {
	return x.Unique && !x.Deferrable && !e.t.Inherited()
}

func (e *tableEditor) removeIndex(old *schema.Index) {
	if c := old.Parts[0].Column; c != nil {
		if flag := e.columns[c.Name].get("unique"); flag.itemAt(old.Pos) != nil {
			e.columns[c.Name].remove(flag)
			e.edited("column %s is no longer unique", c.Name)
		}
	}
	for _, key := range []string{"unique", "indexes"} {
		if n := e.node.get(key).itemAt(old.Pos); n != nil {
			e.removeItem(key, n)
			e.edited("removed %s from %s, as the database does not have it", n.flow(), key)
		}
	}
}

// removeItem takes n out of the table's list at key, and the list too if that empties it.
func (e *tableEditor) removeItem(key string, n *node) {
	e.node.remove(n)
	if items := e.node.get(key); items != nil && len(items.items) == 0 {
		e.node.remove(items)
	}
}

// addIndex reports whether the file lacked the index.
func (e *tableEditor) addIndex(x *catalog.Index) bool {
	unique := e.unique(x)
	var columns, expressions []string
	for _, p := range x.Parts {
		if unique && strings.HasSuffix(p.Class, "_pattern_ops") {
			p.Class = "" // it calls the same values equal
		}
		// The format puts columns before expressions.
		name, ok := e.indexColumn(p)
		switch {
		case ok && expressions == nil && p.Desc:
			columns = append(columns, "-"+name)
		case ok && expressions == nil:
			columns = append(columns, name)
		case p.Desc:
			expressions = append(expressions, strings.TrimSpace(p.Expr+" "+p.Class)+" DESC")
		default:
			expressions = append(expressions, strings.TrimSpace(p.Expr+" "+p.Class))
		}
	}
	entry := indexEntry(x, columns, expressions)
	if !unique {
		return e.node.push("indexes", entry)
	}
	if name := x.Parts[0].Column; entry.flow() == list(str(columnName(name))).flow() {
		e.set(name, "unique", word("true"))
		return true
	}
	return e.node.push("unique", entry)
}

func indexEntry(x *catalog.Index, columns, expressions []string) *node {
	if expressions == nil && x.Where == "" && x.Method == "btree" {
		return listOf(str, columns)
	}
	n := flowMap()
	if columns != nil {
		n.set("columns", listOf(str, columns))
	}
	if expressions != nil {
		n.set("expressions", listOf(str, expressions))
	}
	if x.Method != "btree" {
		n.set("using", str(x.Method))
	}
	if x.Where != "" {
		n.set("where", str(x.Where))
	}
	return n
}

var lowerCall = regexp.MustCompile(`^lower\((?:([a-z_][a-z\d_]*)|"((?:[^"]|"")+)")(?:::text)?\)$`)

// indexColumn returns a part as a column or lower(column), if it is one.
func (e *tableEditor) indexColumn(p catalog.IndexPart) (string, bool) {
	if m := lowerCall.FindStringSubmatch(p.Expr); m != nil && p.Column == "" {
		c := e.t.Column(m[1] + strings.ReplaceAll(m[2], `""`, `"`))
		if c != nil && c.SchemaType().IsText() {
			return "lower(" + part(c.Name) + ")", p.Class == ""
		}
	}
	return columnName(p.Column), p.Column != "" && p.Class == ""
}
