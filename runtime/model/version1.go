package model

import "strings"

// SQL is how code of version 1 describes a table's statements: as formats for
// package fmt. Only the table's name and its columns are taken from them.
type SQL struct{ List, Count, Lock, Insert, Update, Delete string }

func (t *Table) fromVersion1() {
	unescape := strings.NewReplacer("%%", "%").Replace
	// List and Count end alike: FROM table AS t WHERE [t.deleted IS NULL AND] %s.
	tail := strings.TrimPrefix(t.SQL.Count, "SELECT count(*) ")
	t.Select = unescape(strings.TrimSuffix(strings.TrimPrefix(t.SQL.List, "SELECT"), tail))
	end := " AS t WHERE %s"
	if t.Deleted != nil {
		end = " AS t WHERE t." + t.Deleted.Quoted
	}
	tail = unescape(tail)
	t.From = tail[len("FROM "):strings.LastIndex(tail, end)]
}
