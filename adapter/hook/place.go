package hook

import (
	"context"
	"strings"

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
