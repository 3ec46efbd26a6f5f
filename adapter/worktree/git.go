package worktree

import (
	"context"
	"fmt"
	"os"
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
// "" if it is a plain folder. Every look needs it, so it starts no process.
func gitDirOf(location string) (string, error) {
	dir := filepath.Join(location, ".git")
	if pointer, err := os.ReadFile(dir); err == nil {
		return abspath.Under(location, strings.TrimRight(strings.TrimPrefix(string(pointer), "gitdir: "), "\r\n")), nil
	}
	if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err != nil {
		return "", lo.Ternary(isAbsent(err), nil, err)
	}
	return dir, nil
}

// commonDirOf returns the git directory that a worktree shares with the others.
func commonDirOf(gitDir string) string {
	pointer, _ := os.ReadFile(filepath.Join(gitDir, "commondir")) // only a linked worktree has it
	return abspath.Under(gitDir, strings.TrimSpace(string(pointer)))
}

// unfinished names the operation of git's that the checkout is in the middle of, if any.
func (f *folder) unfinished() string {
	if f.gitDir == "" {
		return ""
	}
	for _, sign := range []struct{ file, operation string }{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(f.gitDir, sign.file)); err == nil {
			return sign.operation
		}
	}
	return ""
}

// A busyError says that a checkout's files are in no state to be the truth.
type busyError struct{ location, operation string }

func (e busyError) Error() string {
	return fmt.Sprintf("the checkout %s is in the middle of a %s, so its files are neither imported nor written; finish or abort that first", e.location, e.operation)
}

func (f *folder) checkIdle() error {
	if operation := f.unfinished(); operation != "" {
		return busyError{f.location, operation}
	}
	return nil
}

// head returns HEAD's commit, and the hashes of its files at or below names.
// Both are empty before the first commit.
func (f *folder) head(ctx context.Context, names []string) (commit string, blobs map[string]string, err error) {
	if commit, err = git.Resolve(ctx, f.location, "HEAD"); commit == "" {
		return "", nil, err
	}
	tree, err := treeOf(ctx, f.location, commit, names)
	return commit, lo.MapValues(tree, func(b blob, _ string) string { return b.hash }), err
}
