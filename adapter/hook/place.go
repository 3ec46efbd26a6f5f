package hook

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/worktree"
)

// A place is where an agent works: a git checkout, or a plain folder.
type place struct {
	dir, root, branch string
	// repository is the git directory that its worktrees share, or "".
	repository string
}

func locate(ctx context.Context, dir string, project *Project) (p place, err error) {
	p.dir = dir
	checkout, inGit, err := worktree.Locate(ctx, abspath.Existing(abspath.Under(p.dir, project.Dir)))
	if err != nil {
		return p, err
	}
	if !inGit {
		p.root, err = project.plainRoot(ctx, p.dir)
		return p, err
	}
	p.root, p.repository = checkout.Root, checkout.CommonDir
	p.branch, err = checkout.Branch(ctx)
	p.branch = strings.ToValidUTF8(p.branch, "?")
	return p, err
}

// plainRoot returns the folder that ids start from, outside git.
func (p *Project) plainRoot(ctx context.Context, dir string) (string, error) {
	if p.Root != "" {
		return abspath.Resolve(abspath.Under(dir, p.Root)), nil
	}
	project, err := p.Charter.Project(ctx)
	if len(project.Tracked) == 0 {
		return abspath.Resolve(dir), err
	}
	return project.Tracked[0].Location, nil
}

// file returns a tool's path as a file of the project, which may lie in another
// worktree than the agent's own, or behind a symbolic link.
func (p place) file(ctx context.Context, path string) (f charter.File, inProject bool) {
	if path == "" {
		return f, false
	}
	path, f.Worktree = abspath.Resolve(abspath.Under(p.dir, path)), p.root
	if checkout, inGit, err := worktree.Locate(ctx, abspath.Existing(filepath.Dir(path))); err == nil && inGit && checkout.CommonDir == p.repository {
		f.Worktree = checkout.Root
	}
	relative, err := filepath.Rel(f.Worktree, path)
	if err == nil {
		f.Path, err = charter.CleanID(filepath.ToSlash(relative))
	}
	return f, err == nil
}

var errNoDocument = errors.New("not a file that could be a document")

// content returns nil if there is no file.
func (p place) content(path string) ([]byte, error) {
	path = abspath.Under(p.dir, path)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > int64(charter.MaxFileSize):
		return nil, errNoDocument
	}
	return os.ReadFile(path)
}
