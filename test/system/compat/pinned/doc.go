// Package store is ../hotrepo.yaml as the release generated it. It stands for the
// code that users have committed, so it is never generated again.
package store
