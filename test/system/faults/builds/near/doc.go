// Package near is the plain build with the local tier.
package near
