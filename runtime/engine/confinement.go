package engine

import "github.com/hotrepo/hotrepo/runtime/model"

type (
	// A Confinement says which rows of a table matter to a [Dependency].
	Confinement = model.Confinement
	// A Match is the rows in which a column has one of some values.
	Match = model.Match
	// An Argument is a value of a parameter that turns a [Confinement] off.
	Argument = model.Argument
)
