package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/charter/charter/adapter/worktree"
)

// localFolder returns where this machine's records of the project around dir
// belong, whichever store it uses. The folder may not exist yet.
func localFolder(ctx context.Context, dir string) (string, error) {
	checkout, inGit, err := worktree.Locate(ctx, dir)
	if inGit {
		return filepath.Join(checkout.CommonDir, "charter"), err
	}
	return filepath.Join(nearestProject(dir), ownFolder), err
}

// nearestProject returns the closest folder upwards that has an ownFolder, or else dir.
func nearestProject(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ownFolder)); !errors.Is(err, fs.ErrNotExist) {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}
