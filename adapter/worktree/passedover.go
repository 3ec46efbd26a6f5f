package worktree

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/markdown"
)

// PassedOver are the text files in a tracked folder that are no documents, as they are not Markdown.
type PassedOver struct {
	// Path and Ref are those of the [charter.Tracked].
	Path string `json:"path"`
	Ref  string `json:"ref,omitempty"`
	// Kinds has the commonest first.
	Kinds []FileKind `json:"kinds"`
}

// A FileKind counts the files with one extension, which may be empty.
type FileKind struct {
	Extension string `json:"extension"`
	Files     int    `json:"files"`
}

// samples is how many files of a kind are read to learn whether it is text.
const samples = 3

// PassedOver returns what each tracked folder passes over, if anything. It leaves
// out what git ignores, hidden files such as .gitkeep, and folders that are missing.
func (h *Home) PassedOver(ctx context.Context, tracked []charter.Tracked) (all []PassedOver, err error) {
	l, err := newLayout(h.Located(tracked))
	if err != nil {
		return nil, err
	}
	for _, r := range l {
		if !r.Folder || r.Hold.Missing {
			continue
		}
		kinds, err := lo.Ternary(r.Ref == "", passedInFolder, h.passedAtRef)(ctx, l, r)
		if err != nil {
			return nil, err
		}
		if len(kinds) > 0 {
			all = append(all, PassedOver{r.Path, r.Ref, kinds})
		}
	}
	return all, nil
}

func passedInFolder(ctx context.Context, l layout, r rule) ([]FileKind, error) {
	f, err := openFolder(l, r.Location)
	if err != nil {
		return nil, err
	}
	defer f.close()
	top, _ := f.nameOf(r.Path)
	var names []string
	if f.gitDir != "" {
		var out string
		out, err = git.Run(ctx, f.location, "", git.WithPaths([]string{top}, "ls-files", "-z", "--cached", "--others", "--exclude-standard")...)
		names = lo.Uniq(git.Records(out))
	} else {
		err = fs.WalkDir(f.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() { // A scan has warned of what cannot be read.
				names = append(names, name)
			}
			return ctx.Err()
		})
	}
	return textKinds(l, r, names, func(name string) ([]byte, bool) {
		if info, err := os.Lstat(f.abs(name)); err != nil || !info.Mode().IsRegular() || info.Size() > int64(charter.MaxFileSize) {
			return nil, false
		}
		content, err := f.root.ReadFile(name)
		return content, err == nil
	}), err
}

func (h *Home) passedAtRef(ctx context.Context, l layout, r rule) ([]FileKind, error) {
	home, _ := lo.Find(l.refHomes(), func(home refHome) bool { return home.key == r.home })
	s, err := h.sourceOf(ctx, home)
	if err != nil {
		return nil, err
	}
	entries, err := git.Tree(ctx, s.dir, s.tip, []string{r.Path})
	if err != nil {
		return nil, err
	}
	objects := lo.SliceToMap(entries, func(e git.Entry) (string, string) { return e.Name, e.Object })
	reader := git.NewReader(ctx, s.dir, charter.MaxFileSize)
	defer reader.Close()
	kinds := textKinds(l, r, lo.Map(entries, func(e git.Entry, _ int) string { return e.Name }), func(name string) (content []byte, ok bool) {
		if err == nil {
			err = reader.Read([]string{objects[name]}, func(_ int, f git.File) { content, ok = f.Content, f.Outcome == git.Found })
		}
		return content, ok
	})
	return kinds, err
}

func textKinds(l layout, r rule, names []string, read func(name string) ([]byte, bool)) (kinds []FileKind) {
	names = lo.Filter(names, func(name string, _ int) bool {
		id := norm.NFC.String(name)
		return !markdown.Is(id) && l.holder(id) == nil && !r.excepts(id) && !isPrivate(id) && path.Base(id)[0] != '.'
	})
	for extension, names := range lo.GroupBy(names, path.Ext) {
		if slices.ContainsFunc(lo.Slice(names, 0, samples), func(name string) bool {
			content, ok := read(name)
			_, err := text.Decode(string(content))
			return ok && err == nil
		}) {
			kinds = append(kinds, FileKind{extension, len(names)})
		}
	}
	slices.SortFunc(kinds, func(a, b FileKind) int { return cmp.Or(b.Files-a.Files, cmp.Compare(a.Extension, b.Extension)) })
	return kinds
}
