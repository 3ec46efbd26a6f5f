package cli

import (
	"context"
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
