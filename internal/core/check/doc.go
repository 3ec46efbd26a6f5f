// Package check validates and tidies input, and makes the errors for what is wrong.
// It never reads a store.
package check
