// Package cascade follows foreign-key actions from table to table.
package cascade

import (
	"maps"
	"slices"
)

// An Effect is what a foreign key does to a child's rows.
type Effect int

// The effects.
const (
	None    Effect = iota
	Deletes        // ON DELETE CASCADE
	Updates        // SET NULL, SET DEFAULT or ON UPDATE CASCADE
)

// A Link is a foreign key with an action.
type Link struct {
	Parent             string
	References         []string
	Child              string
	Columns            []string
	OnDelete, OnUpdate Effect
}

// A Graph holds links by their parent's name.
type Graph map[string][]Link

// Add records l.
func (g Graph) Add(l Link) { g[l.Parent] = append(g[l.Parent], l) }

// OnDelete returns the tables that deleting a row of table can change, at any
// depth and in order of name.
func (g Graph) OnDelete(table string) []string { return g.follow(event{table: table}) }

// OnUpdate returns, for each column of table that has any, the tables that
// updating it can change.
func (g Graph) OnUpdate(table string) map[string][]string {
	reached := map[string][]string{}
	for _, l := range g[table] {
		for _, column := range l.References {
			if l.OnUpdate != None && reached[column] == nil {
				reached[column] = g.follow(event{table, column})
			}
		}
	}
	return reached
}

// An event is the update of a column, or a delete if there is no column.
type event struct{ table, column string }

func (g Graph) follow(first event) []string {
	seen, reached := map[event]bool{}, map[string]bool{}
	var visit func(event)
	visit = func(e event) {
		if seen[e] {
			return
		}
		seen[e] = true
		for _, l := range g[e.table] {
			switch {
			case e.column == "" && l.OnDelete == Deletes:
				reached[l.Child] = true
				visit(event{table: l.Child})
			case e.column == "" && l.OnDelete == Updates, l.OnUpdate != None && slices.Contains(l.References, e.column):
				reached[l.Child] = true
				for _, column := range l.Columns {
					visit(event{l.Child, column})
				}
			}
		}
	}
	visit(first)
	return slices.Sorted(maps.Keys(reached))
}
