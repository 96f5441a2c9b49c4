// Package explain says what each write invalidates, and how it could be less.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/outline"
	"github.com/hotrepo/hotrepo/generator/schema"
	"github.com/hotrepo/hotrepo/internal/cascade"
)

// A report is all that is said of one table.
type report struct {
	name, summary string
	writes        []write
	advice        []string
}

// A write is one kind of change, and what it invalidates.
type write struct {
	what    string
	reaches []string
}

func reports(p *outline.Package) []report {
	e := explainer{cascade.Graph{}, map[string]*outline.Table{}}
	for _, t := range p.Tables {
		e.tables[t.Name.String()] = t
		for _, link := range t.Cascades {
			e.graph.Add(link)
		}
	}
	all := make([]report, len(p.Tables))
	for i, t := range p.Tables {
		all[i] = report{t.Name.String(), summary(t), e.writes(t), advice(t)}
	}
	return all
}

type explainer struct {
	graph  cascade.Graph
	tables map[string]*outline.Table
}

func summary(t *outline.Table) string {
	switch {
	case t.View:
		return "a view, never cached"
	case t.Key == nil:
		return "no key, never cached"
	case t.Cache == nil:
		return "cache: false"
	case t.Captured():
		return "cached, with capture"
	}
	return "cached"
}

func (e explainer) writes(t *outline.Table) (writes []write) {
	add := func(what string, own []string, children []string) {
		if t.Cache == nil {
			own = nil
		} else if !t.ByID.Exact() {
			own = []string{"the whole table"}
		}
		if reaches := slices.Concat(own, e.cascades(children)); len(reaches) > 0 {
			writes = append(writes, write{what, reaches})
		}
	}
	name := t.Name.String()
	moved := slices.Concat([]string{"the row"}, lookups(t, nil), []string{"every list and count" + within(t)})
	add("Add", moved, nil)
	if t.Auto(schema.DeletedAt) != nil {
		add("Remove, Restore", moved, nil)
		add("Purge", moved, e.graph.OnDelete(name))
	} else {
		add("Remove", moved, e.graph.OnDelete(name))
	}
	onUpdate := e.graph.OnUpdate(name)
	for _, c := range t.Columns {
		switch {
		case slices.Contains(t.Key, c) && onUpdate[c.Name] != nil:
			add("SQL that changes "+c.Name, moved, onUpdate[c.Name])
		case c.Auto == schema.UpdatedAt || c.Auto == schema.UpdatedBy || c.Auto == schema.Version:
			add("Every edit, through "+c.Name, edited(t, c), onUpdate[c.Name])
		case t.Editable(c) || c.Counter || c.Generated != "" || c.ReadOnly:
			add("Edit "+c.Name, edited(t, c), onUpdate[c.Name])
		}
	}
	return writes
}

func edited(t *outline.Table, c *schema.Column) []string {
	reaches := append([]string{"the row"}, lookups(t, c)...)
	if c.Scope && outline.Exact(c) {
		reaches = append(reaches, "every list and count of the old and the new "+c.Name)
	}
	if t.Listed(c) {
		reaches = append(reaches, "lists and counts that use "+c.Name+within(t))
	}
	return reaches
}

// lookups names the entries of the unique keys that have c, or of all of them.
func lookups(t *outline.Table, c *schema.Column) (entries []string) {
	for _, l := range t.Lookups {
		if l.Exact() && (c == nil || slices.Contains(l.Columns(), c)) {
			entries = append(entries, "GetBy"+l.Name+" of its values")
		}
	}
	return entries
}

func scopes(t *outline.Table) (names []string) {
	for _, c := range t.Columns {
		if c.Scope && outline.Exact(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

func within(t *outline.Table) string {
	if names := scopes(t); names != nil {
		return ", but for those of another " + strings.Join(names, " or ")
	}
	return ""
}

func (e explainer) cascades(children []string) (reaches []string) {
	for _, name := range children {
		if child := e.tables[name]; child.Captured() {
			reaches = append(reaches, "the rows of "+name+" that cascade")
		} else if child.Cache != nil {
			reaches = append(reaches, "all of "+name+", by cascade")
		}
	}
	return reaches
}

func advice(t *outline.Table) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if t.Cache == nil {
		return nil
	}
	if !t.ByID.Exact() {
		say("Equal keys can be spelled differently, so every write drops the whole table. An integer, uuid or text key would not.")
	}
	for _, c := range t.Columns {
		refers := slices.ContainsFunc(t.Relations, func(r *outline.Relation) bool { return slices.Contains(r.Columns, c) })
		owner := c.Auto == schema.CreatedBy && slices.Contains(c.Filters, schema.Eq)
		if c.Scope && !outline.Exact(c) {
			say("scope does nothing on %s, whose equal values can be spelled differently.", c.Name)
		} else if !c.Scope && outline.Exact(c) && (refers || owner) {
			say("`scope: true` on %s would keep the lists of one %[1]s warm through writes to another's rows.", c.Name)
		}
	}
	switch {
	case t.Captured():
	case t.Cascades != nil:
		say("`capture: true` would make a cascade from %s drop only the rows that it changes, and would follow outside writes.", t.Cascades[0].Parent)
	default:
		say("Raw SQL, triggers and other programs are not followed. If any of them writes this table, set `capture: true`.")
	}
	return lines
}
