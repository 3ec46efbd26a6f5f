package worktree

import (
	"context"
	"fmt"
	"os"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// Files implements [charter.Home].
func (h *Home) Files(ctx context.Context, tracked []charter.Tracked, ids []string) (files []store.HomeFile, err error) {
	l, err := h.layout(tracked)
	if err != nil {
		return nil, err
	}
	byHome := lo.GroupBy(ids, l.home)
	for _, location := range l.locations() {
		found, err := filesInFolder(ctx, l, location, byHome[location])
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	for _, home := range l.refHomes() {
		found, err := h.filesAtRef(ctx, home, byHome[home.key])
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func filesInFolder(ctx context.Context, l layout, location string, ids []string) (files []store.HomeFile, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	f, err := openFolder(l, location)
	if err != nil {
		return nil, err
	}
	defer f.close()
	for _, id := range ids {
		file := store.HomeFile{DocumentID: id, Name: f.spell(id)}
		info, err := os.Lstat(f.abs(file.Name))
		if err == nil {
			file.Mode = info.Mode()
			file.Content, err = f.contentOf(ctx, file.Name)
		}
		if err == nil {
			files = append(files, file)
		} else if !isAbsent(err) {
			return nil, fmt.Errorf("cannot read %s in %s: %w", id, location, cause(err))
		}
	}
	return files, nil
}

func (h *Home) filesAtRef(ctx context.Context, home refHome, ids []string) (files []store.HomeFile, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	s, err := h.sourceOf(ctx, home)
	if err != nil {
		return nil, err
	}
	tree, err := treeOf(ctx, s.dir, s.tip, home.layout.tops(home.key))
	if err != nil {
		return nil, err
	}
	names, _ := home.layout.namesIn(tree, home.key)
	for id, name := range lo.PickByKeys(names, ids) {
		files = append(files, store.HomeFile{DocumentID: id, Name: name, Mode: tree[name].mode})
	}
	objects := lo.Map(files, func(f store.HomeFile, _ int) string { return s.tip + ":" + f.Name })
	return files, s.readObjects(ctx, objects, func(i int, o object) { files[i].Content = o.content })
}

// spell is [folder.nameOf], and lists no folder for an id that has only one spelling.
func (f *folder) spell(id string) string {
	if searchFrom(id) == id {
		return id
	}
	name, _ := f.nameOf(id)
	return name
}

// contentOf returns what the file at name holds, which is nil only with an error.
func (f *folder) contentOf(ctx context.Context, name string) ([]byte, error) {
	target, _, err := f.examine(ctx, name)
	if err != nil {
		return nil, err
	}
	content, _, err := f.read(target)
	return content, err
}

// namesIn returns the names, by id, of a home's files among those that git lists.
func (l layout) namesIn(blobs map[string]blob, home string) (names map[string]string, warnings []string) {
	names = map[string]string{}
	for name := range blobs {
		id := norm.NFC.String(name)
		if l.home(id) != home {
			continue
		}
		if warning := unfitName(name, id); warning != "" {
			warnings = append(warnings, warning)
		} else if loser := prefer(names, id, name); loser != "" {
			warnings = append(warnings, twinWarning(loser, id))
		}
	}
	return names, warnings
}

// unfitName returns a warning if a file's name, which is id in NFC, can be no id.
func unfitName(name, id string) string {
	clean, err := charter.CleanID(id)
	if err == nil && clean == id {
		return ""
	}
	return fmt.Sprintf("%q is not tracked until it is renamed: %s", name, lo.Ternary(err != nil, fmt.Sprint(err), "an id holds no backslash"))
}

func twinWarning(name, id string) string {
	return fmt.Sprintf("%+q is not tracked until it is renamed: another file has the id %s", name, id)
}
