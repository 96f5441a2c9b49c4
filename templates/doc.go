// Package templates holds the text from which hotrepo writes files.
package templates
