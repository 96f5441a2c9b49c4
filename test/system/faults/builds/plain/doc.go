// Package plain is the build that most scenarios run.
package plain
