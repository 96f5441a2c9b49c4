// Package gotype is generated from a schema with every kind of go_type.
package gotype

// Label is in the output package, which does not compile until it has been generated.
type Label string

var _ Payment
