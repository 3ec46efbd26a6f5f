package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
)

// A Checkout is a git worktree. Its paths are absolute, with no symbolic links.
type Checkout struct {
	Root string
	// CommonDir is the git directory that all of the repository's worktrees share.
	CommonDir string
}

// Locate returns the checkout that holds dir. ok is false outside any, or if git
// is not installed. Variables such as GIT_DIR, which git's hooks inherit, have
// no say.
func Locate(ctx context.Context, dir string) (checkout Checkout, ok bool, err error) {
	if dir, err = realPath(dir); err != nil {
		return Checkout{}, false, err
	}
	out, err := git.Run(ctx, dir, "", "rev-parse", "--is-inside-work-tree", "--show-cdup", "--git-common-dir")
	if errors.Is(err, exec.ErrNotFound) || err != nil && strings.Contains(err.Error(), "not a git repository (or any") {
		return Checkout{}, false, nil
	}
	if err != nil {
		return Checkout{}, false, err
	}
	rest, inside := strings.CutPrefix(out, "true\n")
	if !inside {
		return Checkout{}, false, nil
	}
	up, common, _ := strings.Cut(strings.TrimSuffix(rest, "\n"), "\n")
	if common, err = realPath(under(dir, common)); err != nil {
		return Checkout{}, false, err
	}
	return Checkout{Root: filepath.Join(dir, up), CommonDir: common}, true, nil
}

// Branch returns the short name of the branch that is checked out, or that is
// being rebased. It is "" if HEAD is detached.
func (c Checkout) Branch(ctx context.Context) (string, error) {
	gitDir, err := gitDirOf(c.Root)
	if err != nil {
		return "", err
	}
	for _, file := range []string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"} {
		content, err := os.ReadFile(filepath.Join(gitDir, file))
		ref := strings.TrimPrefix(string(content), "ref: ")
		if ref == "refs/heads/.invalid\n" { // The refs are in a reftable, which only git reads.
			ref, err = git.Ask(ctx, c.Root, "", "symbolic-ref", "--quiet", "HEAD")
		}
		if err != nil && !isAbsent(err) {
			return "", err
		}
		if branch, ok := strings.CutPrefix(strings.TrimSpace(ref), "refs/heads/"); ok {
			return branch, nil
		}
	}
	return "", nil
}

func realPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// under takes path from dir, unless it is absolute.
func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// gitDirOf returns the git directory of the checkout whose root is location, or
// "" if it is a plain folder. Every look needs it, so it starts no process.
func gitDirOf(location string) (string, error) {
	dir := filepath.Join(location, ".git")
	if pointer, err := os.ReadFile(dir); err == nil {
		return under(location, strings.TrimRight(strings.TrimPrefix(string(pointer), "gitdir: "), "\r\n")), nil
	}
	if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err != nil {
		return "", lo.Ternary(isAbsent(err), nil, err)
	}
	return dir, nil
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
	commit, err = git.Ask(ctx, f.location, "", "rev-parse", "--quiet", "--verify", "HEAD")
	if commit = strings.TrimSpace(commit); commit == "" {
		return "", nil, err
	}
	out, err := git.Run(ctx, f.location, "", git.WithPaths(names, "ls-tree", "-r", "-z", commit)...)
	blobs = map[string]string{}
	for _, record := range git.Records(out) {
		about, name, _ := strings.Cut(record, "\t")
		blobs[name] = about[strings.LastIndexByte(about, ' ')+1:]
	}
	return commit, blobs, err
}
