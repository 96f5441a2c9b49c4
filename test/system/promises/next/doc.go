// Package next is a later build than package current, with another column,
// unique key and scope.
package next
