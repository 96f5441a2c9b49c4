package templates

import "embed"

// Starter holds the files that hotrepo init writes, in the folder starter.
//
//go:embed starter
var Starter embed.FS
