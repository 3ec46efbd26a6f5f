package worktree

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// A blob is a file as a commit or an index has it.
type blob struct {
	mode fs.FileMode
	hash string
}

func blobOf(e git.Entry) blob {
	switch e.Mode {
	case "":
		return blob{}
	case git.Link:
		return blob{fs.ModeSymlink, e.Object}
	case git.Executable:
		return blob{0o755, e.Object}
	}
	return blob{0o644, e.Object}
}

func (b blob) isLink() bool { return b.mode == fs.ModeSymlink }

// holdsSameAs is false for a link, which says nothing of the text that it leads to.
func (b blob) holdsSameAs(other blob) bool {
	return b.hash == other.hash && b.hash != "" && !b.isLink() && !other.isLink()
}

// treeOf returns a commit's files at or below some names.
func treeOf(ctx context.Context, dir, commit string, names []string) (map[string]blob, error) {
	entries, err := git.Tree(ctx, dir, commit, pathsCovering(names))
	return lo.FilterSliceToMap(entries, func(e git.Entry) (string, blob, bool) { return e.Name, blobOf(e), e.Mode != git.Submodule }), err
}

// An object is the content of a file in git, or why it has none.
type object struct {
	content []byte
	err     error
}

// readObjects is [git.Reader.Read], with the errors that a folder has for the same files.
func (r *repository) readObjects(ctx context.Context, names []string, each func(i int, o object)) error {
	errs := map[git.Outcome]error{
		git.Missing: fs.ErrNotExist, git.NoFile: fs.ErrNotExist, git.TooLarge: errTooLarge, git.LinkOut: errLinkOut, git.Dangling: errDangling,
	}
	files := git.NewReader(ctx, r.dir, charter.MaxFileSize)
	defer files.Close()
	return files.Read(names, func(i int, f git.File) { each(i, object{f.Content, errs[f.Outcome]}) })
}

// mergeBases returns, by head, where each parted from tip. One that shares no history with it has none.
func (r *repository) mergeBases(ctx context.Context, heads []string, tip string) (map[string]string, error) {
	const perCall = 256 // Windows takes 32 KiB of arguments.
	bases := map[string]string{tip: tip}
	if tip == "" {
		return bases, nil
	}
	depth, fresh := r.depth(), map[string][]byte{}
	unknown := lo.Reject(lo.Without(lo.Uniq(heads), tip, ""), func(head string, _ int) bool {
		base, known := r.memo().get(questionKey(depth, "merge-base", tip, head))
		bases[head] = strings.TrimSpace(string(base))
		return known
	})
	for some := range slices.Chunk(unknown, perCall) {
		// For HEAD...TIP, git prints the two commits, and then each merge base after a caret.
		ranges := lo.Map(some, func(head string, _ int) string { return head + "..." + tip })
		out, err := git.Run(ctx, r.dir, "", slices.Concat([]string{"rev-parse"}, ranges)...)
		if err != nil {
			return nil, err
		}
		var head string
		for line := range strings.FieldsSeq(out) {
			if base, ok := strings.CutPrefix(line, "^"); ok && bases[head] == "" {
				bases[head] = base
			} else if !ok && line != tip {
				head = line
			}
		}
	}
	for _, head := range unknown {
		fresh[questionKey(depth, "merge-base", tip, head)] = []byte(bases[head])
	}
	r.memo().put(fresh)
	return bases, nil
}

// present returns those of the commits that the repository has.
func (r *repository) present(ctx context.Context, commits []string) ([]string, error) {
	out, err := git.Run(ctx, r.dir, strings.Join(commits, "\n")+"\n", "rev-list", "--no-walk", "--ignore-missing", "--stdin")
	return strings.Fields(out), err
}

// changedSince returns some of each base's files at or below some names: all that
// tip has otherwise. One that the base lacks has the zero blob. Each base is
// compared with the one before it, so those nearest to tip should come first.
func (r *repository) changedSince(ctx context.Context, bases []string, tip string, names []string) (map[string]map[string]blob, error) {
	changed := map[string]map[string]blob{}
	chain := lo.Compact(lo.Uniq(append([]string{tip}, bases...)))
	if len(chain) < 2 {
		return changed, nil
	}
	steps := lo.Map(chain[1:], func(base string, i int) git.Step { return git.Step{From: chain[i], To: base} })
	changes, err := git.Changes(ctx, r.dir, steps, pathsCovering(names))
	for _, step := range steps {
		changed[step.To] = lo.Assign(changed[step.From], lo.SliceToMap(changes[step.To], func(c git.Change) (string, blob) { return c.Name, blobOf(c.New) }))
	}
	return changed, err
}
