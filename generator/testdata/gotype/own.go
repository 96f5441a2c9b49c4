package gotype

// Label is in the output package, which does not compile until it has been generated.
type Label string

var _ Payment
