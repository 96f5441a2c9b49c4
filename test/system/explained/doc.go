// Package explained checks that what hotrepo explain says is what the runtime
// fences, no more and no less, and that it names each cached table that PostgreSQL
// changed. It draws a schema, generates and compiles its package, and makes random
// writes through it. To try another schema:
//
//	go test ./explained -seed 7
package explained
