package worktree

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"

	"github.com/charter/charter/adapter/internal/abspath"
)

// A repository is one clone, opened for one scan. What every scan needs of it
// comes from git's files, as a process takes longer than all the rest.
type repository struct {
	dir    string // where git is run: a checkout's root, or else common
	common string // the git directory that its worktrees share
	// packedRefs is read after a ref's own file, which git removes last.
	packedRefs func() []byte
}

// repositoryAt takes the root of a checkout, or a bare repository. It returns nil for anything else.
func repositoryAt(dir string) *repository {
	gitDir, _ := gitDirOf(dir)
	common := abspath.Resolve(commonDirOf(lo.CoalesceOrEmpty(gitDir, dir)))
	if !contains(common, "HEAD") || !contains(common, "objects") {
		return nil
	}
	return &repository{dir: dir, common: common, packedRefs: sync.OnceValue(func() []byte {
		packed, _ := os.ReadFile(filepath.Join(common, "packed-refs"))
		return packed
	})}
}

func contains(dir, name string) bool { return exists(filepath.Join(dir, name)) }

// firstLine is "" for a file that cannot be read.
func firstLine(dir, name string) string {
	content, _ := readSmall(filepath.Join(dir, name))
	line, _, _ := strings.Cut(string(content), "\n")
	return strings.TrimSuffix(line, "\r")
}

// location is the place that outlasts the linked worktrees: the main checkout,
// or else the git directory.
func (r *repository) location() string {
	for _, root := range []string{r.dir, filepath.Dir(r.common)} {
		if gitDir, _ := gitDirOf(root); gitDir != "" && abspath.Resolve(gitDir) == r.common {
			return root
		}
	}
	return r.common
}

// commitOf returns the commit at a ref's full name, or "" if there is none. It
// leaves to git all but the plain cases: a tag, say, may name a tag object.
func (r *repository) commitOf(ctx context.Context, ref string) (string, error) {
	if target, linked := strings.CutPrefix(firstLine(r.common, ref), "ref: refs/"); linked {
		ref = "refs/" + target
	}
	if contains(r.common, "reftable") || strings.HasPrefix(ref, "refs/tags/") {
		return git.Resolve(ctx, r.dir, ref)
	}
	switch value := firstLine(r.common, ref); {
	case git.IsHash(value):
		return value, nil
	case !contains(r.common, ref):
		return r.packed(ref), nil
	}
	return git.Resolve(ctx, r.dir, ref)
}

func (r *repository) packed(ref string) string {
	before, _, found := bytes.Cut(r.packedRefs(), []byte(" "+ref+"\n"))
	if !found {
		return ""
	}
	return string(before[bytes.LastIndexByte(before, '\n')+1:])
}

// headOf returns the commit that a worktree is on, or "" before its first.
func (r *repository) headOf(ctx context.Context, f *folder) (string, error) {
	switch head := firstLine(f.gitDir, "HEAD"); {
	case git.IsHash(head):
		return head, nil
	case strings.HasPrefix(head, "ref: refs/") && !contains(r.common, "reftable"):
		return r.commitOf(ctx, strings.TrimPrefix(head, "ref: "))
	}
	return git.Resolve(ctx, f.location, "HEAD")
}

// worktrees returns the roots of the checkouts that are there, and have been filled.
func (r *repository) worktrees() (roots []string) {
	add := func(root, gitDir string) {
		// A folder that was removed by hand may since have become something else.
		if actual, _ := gitDirOf(root); actual != "" && abspath.Resolve(actual) == gitDir && contains(gitDir, "index") {
			roots = append(roots, abspath.Resolve(root))
		}
	}
	if !r.isBare() {
		add(r.location(), r.common)
	}
	linked, _ := os.ReadDir(filepath.Join(r.common, "worktrees"))
	for _, entry := range linked {
		gitDir := filepath.Join(r.common, "worktrees", entry.Name())
		add(filepath.Dir(abspath.Under(gitDir, firstLine(gitDir, "gitdir"))), gitDir)
	}
	// Git's record of a worktree that was moved by hand is out of date.
	if gitDir, _ := gitDirOf(r.dir); gitDir != "" && abspath.Resolve(gitDir) != r.common && !slices.Contains(roots, r.dir) {
		add(r.dir, abspath.Resolve(gitDir))
	}
	return roots
}

// isBare finds the setting as git writes it. A repository that was made bare
// afterwards keeps its index, and would pass for a checkout that lost all its files.
func (r *repository) isBare() bool {
	return slices.ContainsFunc([]string{"config", "config.worktree"}, func(name string) bool {
		config, _ := readSmall(filepath.Join(r.common, name))
		return bytes.Contains(config, []byte("\tbare = true"))
	})
}
