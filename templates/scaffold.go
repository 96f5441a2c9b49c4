package templates

import "embed"

// Scaffold holds the files that hotrepo scaffold writes, in the folder scaffold.
//
//go:embed scaffold
var Scaffold embed.FS
