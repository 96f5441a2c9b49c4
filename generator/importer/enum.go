package importer

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// updateEnums declares the enums that the chosen tables use.
func (im *importer) updateEnums(chosen []*catalog.Table, everything bool) {
	root := im.doc.root
	used := map[*catalog.Enum]bool{}
	for _, t := range chosen {
		for _, c := range t.Columns {
			used[c.Enum] = true
		}
	}
	for _, old := range im.old.Enums {
		n := root.get("enums").keyedAt(old.Pos)
		if e := im.match.Enums[old]; e != nil {
			im.enums[e] = old.Name
			im.updateLabels(n, old, e)
		} else if everything {
			root.remove(n)
			im.say("removed enum %s, which the database does not have", old.Name)
		}
	}
	var unused []string
	// The first to want a Go name keeps it, which should be one with a bare name.
	home := slices.DeleteFunc(slices.Clone(im.db.Enums), func(e *catalog.Enum) bool { return !e.Home })
	away := slices.DeleteFunc(slices.Clone(im.db.Enums), func(e *catalog.Enum) bool { return e.Home })
	for _, e := range append(home, away...) {
		if _, declared := im.enums[e]; !declared && used[e] {
			im.addEnum(e)
		} else if !declared {
			unused = append(unused, e.ShortName().String())
		}
	}
	if everything && unused != nil {
		root.get("tables").note("%s: no imported column is of that type", named("enum", unused))
	}
}

func (im *importer) addEnum(e *catalog.Enum) {
	enums := im.doc.root.get("enums")
	if enums == nil {
		enums = im.doc.root.set("enums", blockMap())
		enums.above = []string{""}
	} else if len(enums.items) == 0 {
		enums.become(blockMap())
	}
	im.enums[e] = e.ShortName()
	values := enums.add(dotted(e.ShortName()), list())
	for _, label := range e.Labels {
		values.items = append(values.items, enumValue(label, e.Labels))
	}
	values.block = len(values.flow()) > 100
	im.changed("added enum %s", e.ShortName())
}

func (im *importer) updateLabels(n *node, old *schema.Enum, e *catalog.Enum) {
	if slices.EqualFunc(old.Values, e.Labels, func(v *schema.EnumValue, label string) bool { return v.Label == label }) {
		return
	}
	values := enumValues(n)
	var items []*node
	for _, label := range e.Labels {
		if i := slices.IndexFunc(old.Values, func(v *schema.EnumValue) bool { return v.Label == label }); i >= 0 {
			items = append(items, values.items[i])
		} else {
			items = append(items, enumValue(label, e.Labels))
		}
	}
	values.items = items
	im.say("changed the labels of enum %s", old.Name)
}

// enumValues returns the list of labels in either form of an enum.
func enumValues(n *node) *node {
	if n.kind == yaml.MappingNode {
		n = n.get("values")
	}
	return n.asList()
}

var symbols = strings.NewReplacer(
	"+", " plus ", "-", " minus ", "*", " star ", "/", " slash ", "<", " less ", ">", " greater ", "=", " equal ",
	"!", " not ", "#", " sharp ", "%", " percent ", "&", " and ", "?", " question ", "$", " dollar ", ".", " dot ",
)

// enumValue spells a label's symbols out if nothing else tells it from another,
// as with A+ and A-.
func enumValue(label string, all []string) *node {
	name, spelled := schema.GoName(label), schema.GoName(symbols.Replace(label))
	if label == "" {
		spelled = "Empty"
	}
	n := literal(label)
	if spelled != name && (name == "X" || slices.ContainsFunc(all, func(other string) bool { return other != label && schema.GoName(other) == name })) {
		n.asMap("label").set("field", str(spelled))
	}
	return n
}
