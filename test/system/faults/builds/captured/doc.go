// Package captured is the plain build with capture.
package captured
