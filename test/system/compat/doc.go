// Package compat holds today's hotrepo to the release, which is commit 7685d9c.
// Its tests see only what another build can: the generated API, Redis, the roster
// and the journal. docs/compatibility.md says what they promise.
//
// The release wrote everything in testdata. The flag -record has it do so again,
// which is needed only when a test gains a call.
package compat

//go:generate go tool hotrepo generate --schema hotrepo.yaml --out current
