// Package engine is what generated code calls. Programs have no need to.
//
// Generated code describes each table: its columns, its lookups, and how its
// structs map to fields. This package is the only one that knows their Go types.
// It turns values into rows of package codec and back, and decides nothing.
package engine

// Version is the newest form of generated code that this runtime supports, and
// MinVersion the oldest.
const (
	Version    = 2
	MinVersion = 1
)

// A VersionGap is a difference between versions that must not be negative.
// Generated code converts two constants to it, and so fails to compile with a
// runtime that does not support it.
type VersionGap uint
