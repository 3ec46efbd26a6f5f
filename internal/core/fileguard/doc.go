// Package fileguard applies the rules to files that a runner reads and edits with its
// own tools. It notes reads, permits or denies edits, and records those that were made.
// It never writes a file.
package fileguard
