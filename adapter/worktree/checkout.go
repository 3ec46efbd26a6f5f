package worktree

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/charter/charter/adapter/internal/git"

	"github.com/charter/charter/adapter/internal/abspath"
)

// A Checkout is a git worktree. Its paths are absolute, with no symbolic links.
type Checkout struct {
	Root string
	// CommonDir is the git directory that all of the repository's worktrees share.
	CommonDir string
}

// Locate returns the checkout that holds dir. ok is false outside any. Variables
// such as GIT_DIR, which git's hooks inherit, have no say. For an ordinary
// checkout, and outside git, it starts no process. Where git refuses to work, as
// in another user's repository, the error comes with the checkout that the
// nearest .git stands for.
func Locate(ctx context.Context, dir string) (checkout Checkout, ok bool, err error) {
	if dir, err = realPath(dir); err != nil {
		return Checkout{}, false, err
	}
	root, found := nearestDotGit(dir)
	if !found {
		return Checkout{}, false, nil
	}
	if checkout, ok = ordinaryCheckout(root, dir); ok {
		return checkout, true, nil
	}
	if checkout, ok, err = locateByGit(ctx, dir); err != nil {
		if gitDir, _ := gitDirOf(root); gitDir != "" {
			return Checkout{Root: root, CommonDir: abspath.Resolve(commonDirOf(gitDir))}, true, err
		}
	}
	return checkout, ok, err
}

func nearestDotGit(dir string) (root string, found bool) {
	if exists(filepath.Join(dir, ".git")) {
		return dir, true
	}
	if parent := filepath.Dir(dir); parent != dir {
		return nearestDotGit(parent)
	}
	return "", false
}

// ordinaryCheckout returns the checkout at root, unless there is any reason why
// git might answer otherwise for dir, or refuse to.
func ordinaryCheckout(root, dir string) (Checkout, bool) {
	gitDir, err := gitDirOf(root)
	if err != nil || gitDir == "" || os.Getenv("GIT_CEILING_DIRECTORIES") != "" {
		return Checkout{}, false
	}
	common, err := filepath.EvalSymlinks(commonDirOf(gitDir))
	if err != nil || !isOurs(dir, root, filepath.Join(root, ".git"), filepath.Join(gitDir, "HEAD")) {
		return Checkout{}, false
	}
	_, inGitDir := relative(common, dir)
	config, err := readSmall(filepath.Join(common, "config"))
	return Checkout{Root: root, CommonDir: common}, err == nil && !inGitDir && !movesWorktree(string(config))
}

// movesWorktree reports whether a repository's settings may say that it has no
// files, or has them elsewhere.
func movesWorktree(config string) bool {
	for line := range strings.Lines(strings.ToLower(config)) {
		key, value, _ := strings.Cut(line[strings.LastIndexByte(line, ']')+1:], "=")
		if key = strings.TrimSpace(key); strings.HasPrefix(key, "worktree") || key == "bare" && strings.TrimSpace(value) != "false" {
			return true
		}
	}
	return false
}

func locateByGit(ctx context.Context, dir string) (Checkout, bool, error) {
	out, err := git.Run(ctx, dir, "", "rev-parse", "--is-inside-work-tree", "--show-cdup", "--git-common-dir")
	if errors.Is(err, exec.ErrNotFound) || err != nil && strings.Contains(err.Error(), "not a git repository (or any") {
		return Checkout{}, false, nil
	}
	rest, inside := strings.CutPrefix(out, "true\n")
	if !inside {
		return Checkout{}, false, err
	}
	up, common, _ := strings.Cut(strings.TrimSuffix(rest, "\n"), "\n")
	if common, err = realPath(abspath.Under(dir, common)); err != nil {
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
		content, err := readSmall(filepath.Join(gitDir, file))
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
