// Package install tests hotrepo as a new user gets it: from a module proxy or a
// git repository, into an empty module.
package install
