package outline

import (
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/schema"
)

// A Coding is what the runtime knows of how a column's values are held in Go.
type Coding struct {
	Exact  bool // values that PostgreSQL calls equal have one key text
	AsText bool // the column is selected as text
}

// Exact reports whether Go can tell which of c's values PostgreSQL calls equal,
// so that a value can be part of a cache key. A go_type may lose that.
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
