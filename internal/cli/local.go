package cli

import (
	"context"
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

// localFolderHere is localFolder for the working directory.
func localFolderHere(ctx context.Context) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return localFolder(ctx, dir)
}
