//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// stdoutClosed reports whether the process was started without a standard
// output. Go's runtime then opens the null device in its place, for reading and
// writing; a shell's >/dev/null opens it for writing only.
// Python's DEVNULL is open for both, so it cannot be told from a closed output.
func stdoutClosed() bool {
	flags, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_ACCMODE != unix.O_RDWR {
		return false
	}
	stdout, _ := os.Stdout.Stat()
	null, _ := os.Stat(os.DevNull)
	return os.SameFile(stdout, null)
}
