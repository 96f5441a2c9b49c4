// Package promises holds a test for each promise that involves more than one
// healthy process: outside writes, outages, the journal, deploys and shards.
// Each forces one order of events; package faults tries them at random.
package promises

//go:generate go tool hotrepo generate --schema current/hotrepo.yaml --out current
//go:generate go tool hotrepo generate --schema next/hotrepo.yaml --out next
