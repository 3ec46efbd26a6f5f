package guard

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/text/shell"
)

// write adds what one part of a shell command plainly does.
func (p *plan) write(ctx context.Context, w shell.Write) error {
	if w.Kind == shell.Revert {
		return p.revert(ctx, w)
	}
	if w.Kind == shell.Configure {
		if root := p.project.worktreeOf(ctx, p.real(w.Path.Name)); root != "" {
			p.add(filepath.Join(root, charter.SettingsFileName), change{})
		}
		return nil
	}
	for _, named := range p.expand(w.Path) {
		switch path := abspath.Resolve(named); w.Kind {
		case shell.Replace:
			p.add(path, change{Whole: true, Apply: lo.Ternary(w.Foreseen, constant(w.Text), nil)})
		case shell.Append:
			if !w.Foreseen || w.Text != "" || !p.exists(path) && !isFolder(path) {
				p.add(path, change{Apply: func(text string) (string, bool) { return text + w.Text, w.Foreseen }})
			}
		case shell.Edit:
			if p.exists(path) {
				p.add(path, change{})
			}
		case shell.Delete:
			p.remove(ctx, named, w.Recursive)
		case shell.Copy, shell.Move:
			p.transfer(ctx, w, path)
		}
	}
	return nil
}

// expand returns the absolute paths that an argument stands for.
func (p *plan) expand(name shell.Path) []string {
	var matches []string
	if name.Glob {
		matches = glob(p.call.Dir, name.Name, &p.entries)
	}
	return lo.CoalesceSliceOrEmpty(matches, []string{absolute(p.call.Dir, name.Name)})
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (p *plan) remove(ctx context.Context, named string, recursive bool) {
	path := abspath.Resolve(named)
	if isBelow(p.project.root, path) {
		path = p.project.root
	}
	switch {
	case isLink(named): // What it leads to stays.
	case p.exists(path):
		p.add(path, change{Whole: true, Delete: true})
	case recursive && p.project.worktreeOf(ctx, path) != "":
		for _, file := range p.filesBelow(ctx, path) {
			p.add(file, change{Whole: true, Delete: true})
		}
	}
}

func (p *plan) transfer(ctx context.Context, w shell.Write, target string) {
	one := func(from, to string) {
		switch _, stays := p.project.file(ctx, to); {
		case from == to:
		case w.Kind == shell.Move && stays:
			p.move(from, to)
		default:
			if p.add(to, change{Whole: true, Apply: p.copyOf(from)}); w.Kind == shell.Move {
				p.add(from, change{Whole: true, Delete: true})
			}
		}
	}
	sources := p.expand(w.From)
	for _, named := range sources {
		from, to := abspath.Resolve(named), target
		if w.Into || len(sources) > 1 || isFolder(target) {
			to = abspath.Resolve(filepath.Join(target, filepath.Base(named)))
		}
		switch {
		case w.Kind == shell.Move && isLink(named):
		case !isFolder(from):
			one(from, to) // If it is not there yet, a script before this may make it.
		case w.Kind == shell.Move && p.project.worktreeOf(ctx, from) != "", (w.Kind == shell.Move || w.Recursive) && p.project.worktreeOf(ctx, to) != "":
			for _, file := range p.filesBelow(ctx, from) {
				one(file, to+strings.TrimPrefix(file, from))
			}
		}
	}
}

// filesBelow returns a folder's files at this point of the call. In git it leaves out the
// ignored ones, which can be countless.
func (p *plan) filesBelow(ctx context.Context, folder string) []string {
	var files []string
	if listed, err := git.Run(ctx, folder, "", "ls-files", "-z", "--cached", "--others", "--exclude-standard"); err == nil {
		files = lo.Map(git.Records(listed), func(name string, _ int) string { return filepath.Join(folder, name) })
	} else {
		// What cannot be listed cannot be removed or copied either.
		_ = fs.WalkDir(boundedFS{os.DirFS(folder), &p.entries}, ".", func(name string, _ fs.DirEntry, _ error) error {
			files = append(files, filepath.Join(folder, name))
			return nil
		})
	}
	planned := lo.Filter(p.paths, func(path string, _ int) bool { return isBelow(path, folder) })
	return lo.Filter(lo.Slice(lo.Union(files, planned), 0, charter.MaxPaths), func(path string, _ int) bool { return p.exists(path) && !isLink(path) })
}
