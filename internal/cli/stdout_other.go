//go:build !unix

package cli

// stdoutClosed has nothing to find here: a write to a closed output fails by itself.
func stdoutClosed() bool { return false }
