package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"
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
	out, err := git(ctx, dir, "", "rev-parse", "--is-inside-work-tree", "--show-cdup", "--git-common-dir")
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

// redirections would turn git to another repository, or change what a path means.
var redirections = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirections, name)
	})
	// With no protocol allowed, not even a partial clone fetches.
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=")
	return cmd
}

func git(ctx context.Context, dir, stdin string, args ...string) (string, error) {
	cmd := gitCommand(ctx, dir, args...)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	out, err := cmd.Output()
	var exit *exec.ExitError
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.As(err, &exit):
		return "", fmt.Errorf("git %s in %s: %w: %s", args[0], dir, err, bytes.TrimSpace(exit.Stderr))
	}
	return "", fmt.Errorf("%s is a git checkout, and git cannot be run (%w); install it, or add it to PATH", dir, err)
}

// askGit is for commands that exit with 1 when the answer is empty.
func askGit(ctx context.Context, dir, stdin string, args ...string) (string, error) {
	out, err := git(ctx, dir, stdin, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// withPaths limits a git command to what lies at or below these names.
func withPaths(names []string, args ...string) []string {
	args = append(args, "--")
	if !slices.Contains(names, ".") {
		for _, name := range names {
			args = append(args, ":(literal)"+name)
		}
	}
	return args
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
	commit, err = askGit(ctx, f.location, "", "rev-parse", "--quiet", "--verify", "HEAD")
	if commit = strings.TrimSpace(commit); commit == "" {
		return "", nil, err
	}
	out, err := git(ctx, f.location, "", withPaths(names, "ls-tree", "-r", "-z", commit)...)
	blobs = map[string]string{}
	for _, record := range records(out) {
		about, name, _ := strings.Cut(record, "\t")
		blobs[name] = about[strings.LastIndexByte(about, ' ')+1:]
	}
	return commit, blobs, err
}
