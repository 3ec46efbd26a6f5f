package receipt

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/reliance"
	"github.com/charter/charter/internal/text/markdown"
)

// A repo reads one repository, for the length of one call. After a failure its
// methods give empty answers, and close returns the error.
type repo struct {
	ctx         context.Context
	dir, gitDir string
	err         error

	// extensions are those of the files that matter besides Markdown.
	extensions map[string]bool
	texts      map[textKey]*reliance.ParsedText
	pasts      map[string][]commit

	files *git.Reader
}

type textKey struct{ id, object string }

// openRepo also takes a bare repository, for which the checkout is empty.
func openRepo(ctx context.Context, dir string) (*repo, worktree.Checkout, error) {
	checkout, _, err := worktree.Locate(ctx, dir)
	return newRepo(ctx, cmp.Or(checkout.Root, dir)), checkout, err
}

func newRepo(ctx context.Context, dir string) *repo {
	return &repo{
		ctx: ctx, dir: dir, files: git.NewReader(ctx, dir, charter.MaxFileSize),
		extensions: map[string]bool{}, texts: map[textKey]*reliance.ParsedText{}, pasts: map[string][]commit{},
	}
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
func (r *repo) want(x reliance.PathScope) {
	name, spelled := x.Path()
	if !spelled {
		name = x.String()
	}
	r.extensions[path.Ext(name)] = true
}

// wanted returns the id of the document that a file would be, if it matters and could be one.
func (r *repo) wanted(name string) (id string, ok bool) {
	if !markdown.Is(name) && !r.extensions[path.Ext(name)] || strings.Contains(name, `\`) {
		return "", false
	}
	id, err := charter.CleanID(name)
	return id, err == nil
}

// textAt returns nil for the zero entry.
func (r *repo) textAt(commit, id string, f git.Entry) *reliance.ParsedText {
	if f == (git.Entry{}) {
		return nil
	}
	key := keyOf(commit, id, f)
	if r.texts[key] == nil {
		r.load(commit, map[string]git.Entry{id: f})
	}
	return r.texts[key]
}

// keyOf names a symbolic link so that it is read through, as a home does.
func keyOf(commit, id string, f git.Entry) textKey {
	if f.Mode == git.Link {
		return textKey{id, commit + ":" + f.Name}
	}
	return textKey{id, f.Object}
}

// load reads, in one exchange with git, those of a commit's files that have not been read.
func (r *repo) load(commit string, files map[string]git.Entry) {
	if r.err != nil {
		return
	}
	keys := lo.FilterMapToSlice(files, func(id string, f git.Entry) (textKey, bool) {
		key := keyOf(commit, id, f)
		return key, r.texts[key] == nil
	})
	var missing error
	err := r.files.Read(lo.Map(keys, func(key textKey, _ int) string { return key.object }), func(i int, f git.File) {
		id := keys[i].id
		if f.Outcome == git.Missing {
			missing = fmt.Errorf("it lacks the text of %s", id)
		}
		if f.Outcome != git.Found { // A link that leads nowhere, say, gets bytes that no document holds.
			f.Content = []byte("\x00" + files[id].Object)
		}
		r.texts[keys[i]] = reliance.Parse(id, f.Content)
	})
	if err = cmp.Or(missing, err); err != nil {
		r.fail(fmt.Errorf("git cannot give the documents (%w); if this is a partial clone, complete it with: git fetch --refetch --no-filter", err))
	}
}
