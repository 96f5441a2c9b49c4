// Package store is ../hotrepo.yaml as today's generator writes it.
package store
