package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/internal/text/lazy"
	"github.com/charter/charter/internal/text/shell"
)

// edits returns what a call would do to the project's files, with one edit for each.
func (g Guard) edits(ctx context.Context, call Call) ([]charter.FileEdit, error) {
	p := newPlan(g.project(ctx), call)
	for _, e := range call.Edits {
		p.edit(e)
	}
	command := call.command()
	for _, w := range command.Writes {
		if err := p.write(ctx, w); err != nil {
			return nil, err
		}
	}
	if command.Opaque {
		p.script(ctx, command)
	}
	return p.fileEdits(ctx), ctx.Err()
}

// A plan is what the steps of one call add up to, file by file.
type plan struct {
	project project
	call    Call
	// paths are the keys of changes, which are absolute and real, in their order.
	paths   []string
	changes map[string]change
	// entries counts what the call's patterns have listed.
	entries int
}

// A change is an edit whose File is yet to be set, and whose MovedFrom is an absolute path.
type change = charter.FileEdit

func newPlan(p project, call Call) *plan {
	return &plan{project: p, call: call, changes: map[string]change{}}
}

func (p *plan) real(path string) string { return abspath.Resolve(absolute(p.call.Dir, path)) }

// add puts a step after the earlier ones of its file.
func (p *plan) add(path string, next change) {
	earlier, planned := p.changes[path]
	if !planned {
		p.paths = append(p.paths, path)
	} else if !next.Whole {
		first := lo.Ternary(earlier.Delete, constant(""), earlier.Apply)
		next.Whole, next.Apply = earlier.Whole || earlier.Delete, then(first, next.Apply)
		next.MovedFrom = lo.Ternary(next.Delete, "", earlier.MovedFrom)
	}
	p.changes[path] = next
}

type rewrite = func(text string) (string, bool)

func constant(text string) rewrite { return func(string) (string, bool) { return text, true } }

func then(first, second rewrite) rewrite {
	if first == nil || second == nil {
		return nil
	}
	return func(text string) (string, bool) {
		if text, known := first(text); known {
			return second(text)
		}
		return "", false
	}
}

// exists reports whether there is a file at this point of the call.
func (p *plan) exists(path string) bool {
	if c, planned := p.changes[path]; planned {
		return !c.Delete
	}
	return isFile(path)
}

// copyOf gives the text that a file has at this point of the call.
func (p *plan) copyOf(path string) rewrite {
	saved := func(string) (string, bool) { return textOf(path) }
	switch c, planned := p.changes[path]; {
	case !planned:
		return saved
	case c.Whole || !isFile(path):
		return then(constant(""), c.Apply)
	default:
		return then(saved, c.Apply)
	}
}

func (p *plan) edit(e Edit) {
	path := p.real(e.Path)
	if e.From == "" {
		p.add(path, change{Whole: e.Whole || e.Delete, Delete: e.Delete, Apply: e.Apply, Replaced: e.Replaced})
		return
	}
	p.move(p.real(e.From), path)
	p.add(path, change{Apply: e.Apply})
}

// move leaves the source short of a whole deletion, since its text lives on.
func (p *plan) move(from, to string) {
	if from == to {
		return
	}
	earlier := p.changes[from]
	p.add(to, change{Whole: true, Apply: p.copyOf(from), MovedFrom: lo.Ternary(earlier.Whole, earlier.MovedFrom, from)})
	p.add(from, change{Delete: true})
}

// maxNewFiles bounds the files that a script is taken to create.
const maxNewFiles = 50

// fileName is a word that would do for the name of a new file.
var fileName = lazy.Regexp(`^[\w./@+-]*[\w-]\.[A-Za-z]\w{0,4}$`)

// script adds the files that a command or a tool names, and does not plainly write.
func (p *plan) script(ctx context.Context, command shell.Command) {
	text := p.call.text()
	n := newNames(p.project, p.call.Dir, command.Dirs)
	n.arguments(ctx, p.call.Dir, command.Named)
	n.text(ctx, text)

	// Within code, only a whole string is likely to be a file that is not there yet.
	quoted := strings.FieldsFunc(text, func(r rune) bool { return r == '"' || r == '\'' })
	words := slices.Concat(
		lo.Map(command.Named, func(name shell.Path, _ int) [2]string { return [2]string{p.call.Dir, name.Name} }),
		lo.Map(lo.Slice(quoted, 0, shell.MaxWords), func(word string, _ int) [2]string { return [2]string{lo.LastOrEmpty(n.bases), word} }))
	created := lo.FilterMap(lo.Uniq(words), func(word [2]string, _ int) (string, bool) {
		if !fileName().MatchString(word[1]) {
			return "", false
		}
		path := absolute(word[0], word[1])
		_, err := os.Lstat(path)
		return path, os.IsNotExist(err) && isFolder(filepath.Dir(path))
	})

	single := slices.Concat(n.files, lo.Slice(created, 0, maxNewFiles))
	for i, path := range lo.Slice(slices.Concat(single, n.matched), 0, MaxFiles) {
		if path = abspath.Resolve(path); !lo.HasKey(p.changes, path) {
			p.add(path, change{Means: lo.Ternary(i < len(single), charter.ByScript, charter.ByPattern)})
		}
	}
}

// fileEdits leaves out the files that are not the project's.
func (p *plan) fileEdits(ctx context.Context) []charter.FileEdit {
	id := p.call.id()
	return lo.Slice(lo.FilterMap(p.paths, func(path string, _ int) (charter.FileEdit, bool) {
		e, inProject := p.changes[path], false
		if e.MovedFrom != "" {
			from, fromProject := p.project.file(ctx, e.MovedFrom)
			e.MovedFrom = lo.Ternary(fromProject && from.Worktree == p.project.worktreeOf(ctx, filepath.Dir(path)), from.Path, "")
		}
		e.File, inProject = p.project.file(ctx, path)
		e.Call, e.Read = id, func() ([]byte, error) { return content(path) }
		// A command may make a file and remove it again.
		return e, inProject && (!e.Delete || p.call.Command == "" || len(p.call.Edits) > 0 || isFile(path))
	}), 0, charter.MaxPaths)
}
