// Package engine is what generated code calls. Programs have no need to.
//
// Generated code describes each table: its columns, its SQL, and how its structs
// map to fields. Every caching decision is made here.
//
// Within the package a row is a string in the form of package codec, and an id
// is such a row of the key's columns. Only the methods of [Table] have types.
package engine

// Version is the newest form of generated code that this runtime supports, and
// MinVersion the oldest.
const (
	Version    = 1
	MinVersion = 1
)

// A VersionGap is a difference between versions that must not be negative.
// Generated code converts two constants to it, and so fails to compile with a
// runtime that does not support it.
type VersionGap uint
