package importer

import (
	"strconv"
	"strings"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A naming is one Go name that the file can choose.
type naming struct {
	node     *node
	key      string // model, field or relation
	short    string // the key that the node's short form stands for
	what     string
	current  string
	better   []string        // to try before a number
	siblings map[string]bool // the names of its kind that are taken
}

// rename gives another name to each thing that a collision points at.
func (im *importer) rename(s *schema.Schema, collisions []outline.Collision) {
	namings := im.namings(s)
	for _, c := range collisions {
		at := culprit(c)
		n, ok := namings[at]
		if !ok {
			continue
		}
		delete(namings, at) // once in a round is enough
		name := n.next()
		n.siblings[name] = true
		n.node.asMap(n.short).set(n.key, str(name))
		im.say("%s is %s in Go, as %s led to a collision", n.what, name, n.current)
	}
}

// culprit returns the schema's element to rename, as a key of namings.
func culprit(c outline.Collision) any {
	switch {
	case c.ForeignKey != nil:
		return c.ForeignKey
	case c.Column != nil:
		return c.Column
	case c.EnumValue != nil:
		return c.EnumValue
	case c.Enum != nil:
		return c.Enum
	}
	return c.Table
}

func (n naming) next() string {
	stem := n.current
	if n.node.get(n.key) == nil {
		for _, name := range n.better {
			if !n.siblings[name] {
				return name
			}
		}
	}
	number := 1
	if n.node.get(n.key) != nil {
		stem = strings.TrimRight(stem, "0123456789")
		number, _ = strconv.Atoi(n.current[len(stem):])
	}
	for number = max(2, number+1); n.siblings[stem+strconv.Itoa(number)]; {
		number++
	}
	return stem + strconv.Itoa(number)
}

func (im *importer) namings(s *schema.Schema) map[any]naming {
	all, models := map[any]naming{}, map[string]bool{}
	add := func(element any, n naming) {
		all[element], n.siblings[n.current] = n, true
	}
	for _, e := range s.Enums {
		n, fields := im.doc.root.get("enums").keyedAt(e.Pos), map[string]bool{}
		add(e, naming{n, "model", "values", "enum " + e.Name.String(), e.Model, modelsFor(e.Name, e.Model, "Enum"), models})
		for i, v := range e.Values {
			what := "label " + strconv.Quote(v.Label) + " of " + e.Name.String()
			add(v, naming{enumValues(n).items[i], "field", "label", what, v.Field, nil, fields})
		}
	}
	for _, t := range s.Tables {
		n, fields, relations := im.doc.root.get("tables").keyedAt(t.Pos), map[string]bool{}, map[string]bool{}
		add(t, naming{n, "model", "", "table " + t.Name.String(), t.Model, modelsFor(t.Name, t.Model, "Row"), models})
		column := func(c *schema.Column) *node { return n.get("columns").keyedAt(c.Pos) }
		for _, c := range t.Columns {
			add(c, naming{column(c), "field", "type", "column " + t.Name.String() + "." + c.Name, c.Field, fieldsFor(t, c), fields})
		}
		for _, k := range t.ForeignKeys {
			holder := n.get("foreign_keys").itemAt(k.Pos)
			if holder == nil {
				holder = column(k.Columns[0])
			}
			what := "the relation from " + t.Name.String() + " to " + k.Parent.Name.String()
			better := []string{k.Parent.Model}
			if k.Relation != k.Parent.Model {
				better = append(better, k.Relation+k.Parent.Model)
			}
			add(k, naming{holder, "relation", "", what, k.Relation, better, relations})
		}
	}
	return all
}

// fieldsFor names an id that is not the key after its table, as GetByID is the key's.
func fieldsFor(t *schema.Table, c *schema.Column) []string {
	if c.Field == "ID" {
		return []string{t.Model + "ID"}
	}
	return nil
}

func modelsFor(name schema.Name, model, suffix string) []string {
	if name.Schema != "" {
		return []string{schema.GoName(name.Schema) + model, model + suffix}
	}
	return []string{model + suffix}
}
