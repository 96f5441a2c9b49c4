// Package runtime holds the names that programs use together with a package
// that hotrepo generated.
//
// # Arguments and results
//
// An [Opt] is a value that may be left out, so that zero, "" and false can be
// written and filtered on like any other value. List returns a [Page].
//
// # Errors
//
// Test for [ErrNotFound], [ErrConflict], [ErrVersionMismatch], [ErrSkipped] and
// [ErrCommitUnknown] with [errors.Is], and for [*ValidationError] and
// [*ConstraintError] with [errors.As].
//
// # Contexts
//
// [WithActor] says who is writing, [Bypass] sends reads to PostgreSQL, and
// [Observe] reports what each call cost.
//
// # Opening
//
// The generated Open takes each [Option]. None is needed for one Redis server,
// Sentinel or Cluster; [WithShards] spreads the cache over plain servers.
//
// # Transactions
//
// [TxOptions] sets an isolation level and retries. [DBTX] runs your own SQL
// inside a transaction. [IfVersion] and [NoWait] qualify a call on one row.
//
// # Seeing the cache
//
// [Stats] has the running totals, and an [Event] describes one call.
package runtime
