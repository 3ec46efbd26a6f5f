// Package jazztest runs the tests of adapter/jazz, which are in TypeScript,
// where Jazz can reach nothing but loopback.
package jazztest
