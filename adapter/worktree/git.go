package worktree

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/internal/git"
)

func realPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// gitDirOf returns the git directory of the checkout whose root is location, or
// "" if it is a plain folder. Every scan needs it, so it starts no process.
func gitDirOf(location string) (string, error) {
	dir := filepath.Join(location, ".git")
	_, err := lstat(filepath.Join(dir, "HEAD"))
	if err == nil {
		return dir, nil
	}
	if pointer, err := readSmall(dir); err == nil {
		return abspath.Under(location, strings.TrimRight(strings.TrimPrefix(string(pointer), "gitdir: "), "\r\n")), nil
	}
	return "", lo.Ternary(isAbsent(err), nil, err)
}

// commonDirOf returns the git directory that a worktree shares with the others.
func commonDirOf(gitDir string) string {
	pointer, _ := readSmall(filepath.Join(gitDir, "commondir")) // only a linked worktree has it
	return abspath.Under(gitDir, strings.TrimSpace(string(pointer)))
}

// checkIdle fails during a rebase, which takes the files through states that were
// never the truth. A merge does not: only its conflicts are held back.
func (f *folder) checkIdle() error {
	if f.gitDir != "" && (contains(f.gitDir, "rebase-merge") || contains(f.gitDir, "rebase-apply")) {
		return rebasing(f.location)
	}
	return nil
}

// namesAtHead returns HEAD's files at or below a name. There are none before the first commit.
func (f *folder) namesAtHead(ctx context.Context, name string) ([]string, error) {
	commit, err := git.Resolve(ctx, f.location, "HEAD")
	if commit == "" {
		return nil, err
	}
	tree, err := treeOf(ctx, f.location, commit, []string{name})
	return lo.Keys(tree), err
}
