//go:build linux

package robustness

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A disk is a folder that can run out of space: a tmpfs of its own, where the
// test has the right to mount one.
type disk struct {
	dir     string
	mounted bool
}

const roomy = "size=50%"

func newDisk(t *testing.T) disk {
	t.Helper()
	dir, err := os.MkdirTemp("", "charter-disk") //nolint:usetesting // Postgres may run as another user, who cannot enter t.TempDir
	require.NoError(t, err)
	require.NoError(t, os.Chmod(dir, 0o755))
	d := disk{dir, *mount && unix.Mount("charter-test", dir, "tmpfs", 0, roomy) == nil}
	t.Cleanup(func() {
		if d.mounted {
			require.NoError(t, unix.Unmount(dir, unix.MNT_DETACH))
		}
		require.NoError(t, os.RemoveAll(dir))
	})
	return d
}

// fill leaves the disk no free block until a call has failed for it, or a
// second has passed. Without a tmpfs, it lets the workers write to no file.
func (d disk) fill(cr *crew) {
	before := cr.count(noSpace)
	d.limit(cr, true)
	for end := time.Now().Add(time.Second); cr.count(noSpace) == before && time.Now().Before(end); {
		time.Sleep(poll)
	}
	d.limit(cr, false)
}

func (d disk) limit(cr *crew, full bool) {
	switch {
	case !d.mounted:
		for _, w := range cr.workers {
			var limit unix.Rlimit
			require.NoError(cr.t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
			if full {
				limit.Cur = 0
			}
			require.NoError(cr.t, unix.Prlimit(w.cmd.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
		}
	case full:
		// A tmpfs does not shrink below what it holds, which keeps growing.
		require.Eventually(cr.t, func() bool {
			var fs unix.Statfs_t
			return unix.Statfs(d.dir, &fs) == nil && d.remount(fmt.Sprintf("nr_blocks=%d", fs.Blocks-fs.Bfree)) == nil
		}, stall, poll)
	default:
		require.NoError(cr.t, d.remount(roomy))
	}
}

func (d disk) remount(options string) error {
	return unix.Mount("", d.dir, "", unix.MS_REMOUNT, options)
}
