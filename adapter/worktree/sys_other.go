//go:build !unix

package worktree

import (
	"io/fs"
	"os"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/abspath"
)

// foldersHaveStamps is false, as Windows may put off changing a folder's time.
const foldersHaveStamps = false

func lstat(path string) (stamp, error) { return stampOf(os.Lstat(path)) }

func stat(path string) (stamp, error) { return stampOf(os.Stat(path)) }

// A statter takes the stamps of many names below one folder.
type statter struct {
	top         string
	followLinks bool
}

func openStatter(dir string, followLinks bool) statter { return statter{dir, followLinks} }

func (s statter) stat(name, _ string) (stamp, error) {
	return lo.Ternary(s.followLinks, stat, lstat)(abspath.Under(s.top, name))
}

func (statter) close() {}

func stampOf(info fs.FileInfo, err error) (stamp, error) {
	if err != nil {
		return stamp{}, err
	}
	return stamp{Type: info.Mode().Type(), Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

func readSmall(name string) ([]byte, error) { return os.ReadFile(name) }

// isOurs leaves it to git to say whose a checkout is.
func isOurs(...string) bool { return false }

func ownerOf(fs.FileInfo) *owner { return nil }

// syncDir does nothing, as Windows cannot flush a directory.
func syncDir(*os.Root, string) error { return nil }
