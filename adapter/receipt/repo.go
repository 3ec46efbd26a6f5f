package receipt

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/adapter/worktree"
)

// A repo reads one repository, for the length of one call. After a failure its
// methods give empty answers, and close returns the error.
type repo struct {
	ctx context.Context
	dir string
	err error

	// extensions are those of the files that matter besides Markdown.
	extensions map[string]bool
	editions   map[editionKey]*charter.Edition
	pasts      map[string][]commit

	files *git.Reader
}

type editionKey struct{ id, object string }

// openRepo also takes a bare repository, for which the checkout is empty.
func openRepo(ctx context.Context, dir string) (*repo, worktree.Checkout, error) {
	checkout, _, err := worktree.Locate(ctx, dir)
	dir = cmp.Or(checkout.Root, dir)
	return &repo{
		ctx: ctx, dir: dir, files: git.NewReader(ctx, dir, charter.MaxFileSize),
		extensions: map[string]bool{}, editions: map[editionKey]*charter.Edition{}, pasts: map[string][]commit{},
	}, checkout, err
}

func (r *repo) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *repo) close() error {
	r.files.Close()
	return cmp.Or(r.ctx.Err(), r.err)
}

func (r *repo) run(args ...string) string { return r.call(git.Run, "", args) }

// ask is for the commands that exit with 1 when the answer is empty.
func (r *repo) ask(stdin string, args ...string) string { return r.call(git.Ask, stdin, args) }

func (r *repo) call(command func(context.Context, string, string, ...string) (string, error), stdin string, args []string) string {
	if r.err != nil {
		return ""
	}
	out, err := command(r.ctx, r.dir, stdin, args...)
	r.fail(err)
	return strings.TrimSuffix(out, "\n")
}

// resolve returns the commit that a name stands for, or "".
func (r *repo) resolve(name string) string {
	commit, err := git.Resolve(r.ctx, r.dir, name)
	r.fail(err)
	return commit
}

// want makes the trees that are read from now on hold the files that x may name.
func (r *repo) want(x charter.Extent) {
	name, spelled := x.Path()
	if !spelled {
		name = x.String()
	}
	r.extensions[path.Ext(name)] = true
}

// wanted returns the id of the document that a file would be, if it matters and could be one.
func (r *repo) wanted(name string) (id string, ok bool) {
	if !charter.IsMarkdown(name) && !r.extensions[path.Ext(name)] || strings.Contains(name, `\`) {
		return "", false
	}
	id, err := charter.CleanID(name)
	return id, err == nil
}

// editionAt reads through a symbolic link, as a home does.
func (r *repo) editionAt(commit, id string, f git.Entry) *charter.Edition {
	if f == (git.Entry{}) {
		return nil
	}
	key := editionKey{id, lo.Ternary(f.Mode == git.Link, commit+":"+f.Name, f.Object)}
	if r.editions[key] != nil || r.err != nil {
		return r.editions[key]
	}
	var file git.File
	err := r.files.Read([]string{key.object}, func(_ int, answer git.File) { file = answer })
	if err != nil || file.Outcome == git.Missing {
		r.fail(fmt.Errorf("git cannot give the text of %s (%w); if this is a partial clone, complete it with: git fetch --refetch --no-filter", id, cmp.Or(err, fs.ErrNotExist)))
		return nil
	}
	// What has no text, such as a link that leads nowhere, gets bytes that no document holds.
	r.editions[key] = charter.NewEdition(id, lo.Ternary(file.Outcome == git.Found, file.Content, []byte("\x00"+f.Object)))
	return r.editions[key]
}
