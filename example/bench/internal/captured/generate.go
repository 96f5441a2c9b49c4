// Package captured is the hotword table with capture.
package captured

//go:generate go tool hotrepo generate
