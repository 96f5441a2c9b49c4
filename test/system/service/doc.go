// Package service tests what hotrepo scaffold writes, by building the server and
// holding each of its answers to the OpenAPI document that it serves.
package service
