// Package engine has the name of a package that generated code imports.
package engine

// Serial is a key.
type Serial int32
