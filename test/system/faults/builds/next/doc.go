// Package next is a later build, with another column, unique key, scope and filter.
package next
