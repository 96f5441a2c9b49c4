// Package current is the build that the tests of the promises run.
package current
