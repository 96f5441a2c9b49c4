package outline

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/schema"
)

// Exact reports whether Go can tell which of c's values PostgreSQL calls equal,
// so that a value can be part of a cache key.
func Exact(c *schema.Column) bool {
	switch c.Type.Kind {
	case schema.KindInt16, schema.KindInt32, schema.KindInt64, schema.KindBool, schema.KindNumeric, schema.KindUUID,
		schema.KindBytes, schema.KindEnum, schema.KindTimestamptz, schema.KindTimestamp, schema.KindDate:
		return !c.Type.Array
	case schema.KindText, schema.KindChar:
		// Any other collation may be nondeterministic.
		name := strings.Trim(strings.TrimPrefix(c.Collate, "pg_catalog."), `"`)
		return !c.Type.Array && (slices.Contains([]string{"", "default", "C", "POSIX", "ucs_basic"}, name) || strings.HasSuffix(name, "-x-icu"))
	default:
		return false
	}
}

// Exact reports whether each value that l can be asked for has one cache key.
func (l *Lookup) Exact() bool {
	return !slices.ContainsFunc(l.Parts, func(p schema.IndexPart) bool { return p.Lower || !Exact(p.Column) })
}

func (t *Table) markListed() {
	for _, c := range t.Columns {
		t.listed[c] = c.Sort || len(c.Filters) > 0
	}
	for _, s := range t.Order {
		t.listed[s.Column] = true
	}
	for _, r := range t.Relations {
		for _, c := range r.Columns {
			t.listed[c] = true
		}
	}
	for _, l := range t.Lookups {
		for _, c := range l.Columns() {
			// A go_type can make a column inexact, which only the runtime will know.
			t.listed[c] = t.listed[c] || !l.Exact() || slices.ContainsFunc(l.Columns(), func(c *schema.Column) bool { return c.GoType != "" })
		}
	}
}

// Listed reports whether some cached list depends on c.
func (t *Table) Listed(c *schema.Column) bool { return t.listed[c] }

// Keyed reports whether c's value goes into the cache keys that a change reaches.
func (t *Table) Keyed(c *schema.Column) bool {
	return c.Scope && Exact(c) || slices.ContainsFunc(t.Unique(), func(l *Lookup) bool { return l.Exact() && slices.Contains(l.Columns(), c) })
}

// Watched reports whether an update that changes c reaches more than its row.
func (t *Table) Watched(c *schema.Column) bool {
	return t.listed[c] || t.referenced[c] || c.Auto == schema.DeletedAt || t.Keyed(c)
}

// Captured reports whether triggers journal the table's changes.
func (t *Table) Captured() bool { return t.Cache != nil && t.Cache.Capture }
