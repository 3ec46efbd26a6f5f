//go:build !unix

package worktree

import (
	"io/fs"
	"os"
)

func lstat(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{Type: info.Mode().Type(), Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

func ownerOf(fs.FileInfo) *owner { return nil }

// syncDir does nothing, as Windows cannot flush a directory.
func syncDir(*os.Root, string) error { return nil }
