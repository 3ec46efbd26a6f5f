//go:build !unix

package worktree

import (
	"io/fs"
	"os"
)

// foldersHaveStamps is false, as Windows may put off changing a folder's time.
const foldersHaveStamps = false

func lstat(path string) (stamp, error) { return stampOf(os.Lstat(path)) }

func stat(path string) (stamp, error) { return stampOf(os.Stat(path)) }

func stampOf(info fs.FileInfo, err error) (stamp, error) {
	if err != nil {
		return stamp{}, err
	}
	return stamp{Type: info.Mode().Type(), Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

// isOurs leaves it to git to say whose a checkout is.
func isOurs(...string) bool { return false }

func ownerOf(fs.FileInfo) *owner { return nil }

// syncDir does nothing, as Windows cannot flush a directory.
func syncDir(*os.Root, string) error { return nil }
