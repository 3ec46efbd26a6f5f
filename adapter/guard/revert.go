package guard

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/text/shell"
)

// revert asks git which files one of its commands would put back, and to what text.
func (p *plan) revert(ctx context.Context, w shell.Write) error {
	path := p.real(w.Path.Name)
	root := p.project.worktreeOf(ctx, folderOf(path))
	relative, err := filepath.Rel(root, path)
	if root == "" || p.project.repository == "" || err != nil {
		return nil // The path is in no worktree of the project.
	}
	r := reverting{root: root, name: lo.Ternary(w.WholeTree, ".", filepath.ToSlash(relative)), Write: w}

	var tracked, others []string
	if w.Tracked {
		tracked, err = r.changed(ctx)
	}
	if err == nil {
		others, err = r.unversioned(ctx)
	}
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		return nil // The command will fail in the same way, as for a ref that is not there.
	} else if err != nil {
		return err
	}

	for _, name := range others {
		p.add(filepath.Join(root, name), change{Whole: true, Delete: true, Means: charter.ByRevert})
	}
	reader := git.NewReader(ctx, root, charter.MaxFileSize)
	defer reader.Close()
	return reader.Read(lo.Map(tracked, func(name string, _ int) string { return w.Ref + ":./" + name }), func(i int, f git.File) {
		c := change{Whole: true, Delete: f.Outcome == git.Missing, Means: lo.Ternary(tracked[i] == r.name, "", charter.ByRevert)}
		if text, err := charter.Decode(f.Content); f.Outcome == git.Found && err == nil {
			c.Apply = constant(text)
		}
		p.add(filepath.Join(root, tracked[i]), c)
	})
}

// A reverting is a revert of a file, a folder or a pattern, named from a worktree's root.
type reverting struct {
	shell.Write
	root, name string
}

// list returns the plain files that a command of git names.
func (r reverting) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := git.Run(ctx, r.root, "", append(args, "--", lo.Ternary(r.Path.Glob, "", ":(literal)")+r.name)...)
	return lo.Filter(lo.Slice(lo.Uniq(git.Records(out)), 0, charter.MaxPaths), func(name string, _ int) bool {
		path := filepath.Join(r.root, name)
		return !strings.Contains(name, "\n") && !isFolder(path) && !isLink(path)
	}), err
}

// changed returns the tracked files that would change. Of many, it returns only those with
// uncommitted changes: the rest just go to another commit.
func (r reverting) changed(ctx context.Context) ([]string, error) {
	differing := func(ref string) ([]string, error) {
		return r.list(ctx, lo.Compact([]string{"diff", "--name-only", "-z", "--no-renames", "--end-of-options", ref})...)
	}
	names, err := differing(r.Ref)
	if err != nil || r.Ref == "" || r.Ref == "HEAD" || len(names) == 1 && names[0] == r.name {
		return names, err
	}
	uncommitted, err := differing("HEAD")
	return lo.Intersect(names, uncommitted), err
}

// unversioned returns the files that would go because git does not track them. It does not
// look into an ignored folder.
func (r reverting) unversioned(ctx context.Context) (names []string, err error) {
	others := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	if r.Untracked {
		// Only git clean leaves the folders that git knows nothing of.
		names, err = r.list(ctx, append(others, lo.Ternary(r.Recursive || r.Tracked, nil, []string{"--directory"})...)...)
	}
	if r.Ignored && err == nil {
		ignored, err := r.list(ctx, append(others, "--ignored", "--directory")...)
		return append(names, ignored...), err
	}
	return names, err
}
