// Package store holds the example's tables: hot words, and a small shop.
package store

//go:generate go tool hotrepo generate --schema hotrepo.yaml --out .
