// Package adopt imports whole databases, generates a package for each, and
// compares that package's answers with those of plain SQL.
package adopt
