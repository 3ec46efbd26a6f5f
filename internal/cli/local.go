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
	if repository, bare := bareRepository(dir); bare {
		return filepath.Join(repository, "charter"), err
	}
	return filepath.Join(nearestProject(dir), ownFolder), err
}

// bareRepository returns the git directory that dir lies in, which no checkout holds.
func bareRepository(dir string) (string, bool) {
	return nearest(dir, func(at string) bool {
		return exists(filepath.Join(at, "HEAD")) && exists(filepath.Join(at, "objects")) && exists(filepath.Join(at, "refs"))
	})
}

// nearestProject returns the closest folder upwards that has an ownFolder, or else dir.
func nearestProject(dir string) string {
	project, _ := nearest(dir, func(at string) bool { return exists(filepath.Join(at, ownFolder)) })
	return project
}

// nearest returns the closest folder upwards that fits, or else dir.
func nearest(dir string, fits func(at string) bool) (_ string, found bool) {
	for at := dir; ; at = filepath.Dir(at) {
		if fits(at) {
			return at, true
		}
		if at == filepath.Dir(at) {
			return dir, false
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
