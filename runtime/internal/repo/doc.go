// Package repo runs the calls of repositories and queries. It knows no Go type of a row: package
// engine has encoded the arguments, and decodes the rows, which are strings in the form of
// package codec.
//
// A [Session] says where a call runs: on which [DB], in which transaction, and for which tenant.
// A [Call] is what every call has: a way to run statements, the final form of its error, and its
// report to observers.
//
// A [Read] is answered from the nearest tier that has a current answer, which is the local tier,
// the cache or PostgreSQL. Start at read.go.
//
// A [Write] runs its statements in a transaction. It does not work out what they have changed.
// The tables' triggers report that, and [fleet.Committer] invalidates it. Start at write.go.
package repo
