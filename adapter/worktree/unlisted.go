package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
)

// Ignored implements [charter.Home]. It picks the files that git ignores, and
// that are not tracked by name.
func (h *Home) Ignored(ctx context.Context, tracked []charter.Tracked, files []charter.File) (ignored []charter.File, err error) {
	l, err := newLayout(h.Located(tracked))
	if err != nil {
		return nil, err
	}
	files = lo.Reject(files, func(f charter.File, _ int) bool { return l.namesFile(f.Path) })
	for root, group := range lo.GroupBy(files, func(f charter.File) string { return f.Worktree }) {
		if gitDir, _ := gitDirOf(root); !exists(root) || gitDir != "" && !exists(gitDir) {
			continue // A checkout that is gone has no rules.
		}
		f, err := openFolder(l, abspath.Resolve(root))
		if err != nil {
			return nil, err
		}
		found, err := f.ignoredAmong(ctx, group)
		if f.close(); err != nil {
			return nil, err
		}
		ignored = append(ignored, found...)
	}
	return ignored, nil
}

// ignoredAmong follows links, and asks each repository that holds a file: a
// nested one of the file, and the one around it of its folder.
func (f *folder) ignoredAmong(ctx context.Context, files []charter.File) (ignored []charter.File, err error) {
	asked := map[string]map[string][]charter.File{} // by repository, and by the name there
	for _, file := range files {
		name, err := filepath.Rel(f.location, abspath.Resolve(f.abs(f.spell(file.Path))))
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		for name = filepath.ToSlash(name); name != "."; {
			top := repositoryOf(f.location, path.Dir(name))
			if top != "." || f.gitDir != "" {
				inner := "./" + strings.TrimPrefix(name, top+"/") // "./" keeps a leading colon literal.
				asked[top] = lo.CoalesceMapOrEmpty(asked[top])
				asked[top][inner] = append(asked[top][inner], file)
			}
			name = top
		}
	}
	for top, names := range asked {
		found, err := checkIgnore(ctx, f.abs(top), lo.Keys(names))
		if err != nil {
			return nil, err
		}
		for _, name := range found {
			ignored = append(ignored, names[name]...)
		}
	}
	return lo.Uniq(ignored), nil
}

// Untracked implements [charter.Home]. It looks in the checkouts that hold a
// tracked folder, the store or the process.
func (h *Home) Untracked(ctx context.Context, tracked []charter.Tracked, ids []string) (untracked []string, err error) {
	l, err := newLayout(h.Located(tracked))
	if err != nil {
		return nil, err
	}
	var held []charter.File
	for _, root := range lo.Uniq(lo.Compact(append(l.locations(), h.opts.Root, h.here(ctx)))) {
		f, err := openFolder(l, root)
		if err != nil {
			continue // A checkout that is gone has no files.
		}
		for _, id := range ids {
			switch info, err := os.Lstat(f.abs(f.spell(id))); {
			case err != nil || info.IsDir() || isPrivate(id):
			case l.holder(id) == nil:
				untracked = append(untracked, id)
			case f.holds(id) && inOtherRepository(root, path.Dir(id)) && !l.namesFile(id):
				untracked = append(untracked, id)
			case f.holds(id):
				held = append(held, charter.File{Worktree: root, Path: id})
			}
		}
		f.close()
	}
	ignored, err := h.Ignored(ctx, tracked, held)
	untracked = append(untracked, lo.Map(ignored, func(f charter.File, _ int) string { return f.Path })...)
	slices.Sort(untracked)
	return slices.Compact(untracked), err
}
