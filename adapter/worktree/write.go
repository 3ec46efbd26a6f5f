package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Write implements [charter.Home].
func (h *Home) Write(ctx context.Context, tracked []charter.Tracked, writes []store.HomeWrite) (settle func(committed bool), err error) {
	l, err := h.layout(tracked)
	if err != nil {
		return nil, err
	}
	for _, w := range writes {
		if r := l.holder(w.Version.DocumentID); r != nil && r.Ref != "" {
			return nil, invalidf("%s lives at %s, which Charter never writes; change it on a branch, and merge that", w.Version.DocumentID, r.Ref)
		}
	}
	byHome := lo.GroupBy(netWrites(writes), func(w store.HomeWrite) string { return l.home(w.Version.DocumentID) })
	var journals []*journal
	defer func() {
		if settle == nil {
			lo.ForEach(journals, func(j *journal, _ int) { j.close() })
		}
	}()
	for _, location := range l.locations() {
		if len(byHome[location]) == 0 {
			continue
		}
		f, err := openFolder(l, location)
		if err != nil {
			return nil, err
		}
		j := newJournal(f)
		journals = append(journals, j)
		if err := j.plan(ctx, byHome[location]); err != nil {
			return nil, err
		}
	}
	for n, j := range journals {
		if err := j.apply(); err != nil {
			// What cannot be undone now stays in its journal, for the next scan.
			lo.ForEach(journals[:n+1], func(j *journal, _ int) { _ = j.undo() })
			return nil, err
		}
	}
	return func(committed bool) {
		for _, j := range journals {
			if committed {
				_ = j.discard() // else the next scan does
			}
			j.close()
		}
	}, nil
}

// netWrites makes one write of several to a document.
func netWrites(writes []store.HomeWrite) (net []store.HomeWrite) {
	place := map[string]int{}
	for _, w := range writes {
		if n, again := place[w.Version.DocumentID]; again {
			net[n].Version, net[n].Text = w.Version, w.Text
		} else {
			place[w.Version.DocumentID] = len(net)
			net = append(net, w)
		}
	}
	return net
}

// plan works out the journal's changes, and touches nothing.
func (j *journal) plan(ctx context.Context, writes []store.HomeWrite) error {
	if len(j.journals()) > 0 {
		return record.ErrHomeMoved
	}
	l, err := j.list(ctx)
	if err != nil {
		return err
	}
	ignored, err := l.place(ctx, j.folder, lo.Map(writes, func(w store.HomeWrite, _ int) string { return w.Version.DocumentID }))
	if err != nil {
		return err
	}
	writers := map[string]string{}
	for _, w := range writes {
		id := w.Version.DocumentID
		if ignored[id] {
			continue
		}
		if err := l.checkFree(id); err != nil {
			return j.cannotWrite(id, err)
		}
		c, err := j.planChange(ctx, w, l.names[id])
		switch {
		case l.aliases[id] && w.Replaces == "":
			err = invalidf("it differs from a file or folder only by case; use that spelling, or another name")
		case err == nil && c.Old == nil && l.sparse[id]:
			err = errSparse
		case err == nil && writers[c.Name] != "":
			err = invalidf("it is the same file as %s; write one of the two", writers[c.Name])
		}
		if err != nil {
			return j.cannotWrite(id, err)
		}
		writers[c.Name] = id
		j.changes = append(j.changes, c)
	}
	return nil
}

func (f *folder) cannotWrite(id string, err error) error {
	if _, system := errors.AsType[*fs.PathError](err); system {
		return fmt.Errorf("cannot write %s in %s: %w; check the folder's permissions and free space", id, f.location, cause(err))
	}
	return fmt.Errorf("cannot write %s in %s: %w", id, f.location, err)
}

func (f *folder) planChange(ctx context.Context, w store.HomeWrite, name string) (c change, err error) {
	c = change{Name: name, Version: w.Version}
	if f.isLinked(path.Dir(name)) {
		return c, invalidf("it lies below a symbolic link; name it by its real path")
	}
	target, _, err := f.examine(ctx, name)
	if err == nil {
		c.Old, err = f.saved(target)
	}
	switch {
	case isAbsent(err) && w.Replaces == "":
		c.content = charter.EncodeLike(w.Text, nil)
		c.NewFolders, err = f.foldersFor(name)
	case isAbsent(err):
		return c, record.ErrHomeMoved
	case err != nil:
		return c, err
	case !holdsText(c.Old.Content, w.Replaces):
		return c, record.ErrHomeMoved
	case target != name && c.Version.Deleted:
		c.Old = &savedFile{}
		c.Old.Link, err = f.root.Readlink(name)
	case target != name && f.holds(norm.NFC.String(target)):
		// That document would change with no regard to its claims, or to authority.
		return c, invalidf("it is a symbolic link to the document %s; write that instead", target)
	default:
		c.Name, c.content = target, charter.EncodeLike(w.Text, c.Old.Content)
	}
	if !c.Version.Deleted {
		c.NewSHA256 = hash(c.content)
	}
	return c, err
}

func holdsText(content []byte, sha256 string) bool {
	text, err := charter.Decode(content)
	return err == nil && hash([]byte(text)) == sha256
}

// foldersFor returns the folders that a new file lacks, innermost first.
func (f *folder) foldersFor(name string) (missing []string, err error) {
	for at := name; ; at = path.Dir(at) {
		info, err := f.root.Lstat(at)
		switch {
		case isAbsent(err):
			missing = append(missing, at)
		case err != nil:
			return nil, err
		case at == name:
			return nil, lo.Ternary(info.IsDir(), invalidf("a folder has that name; choose another"), record.ErrHomeMoved)
		case !info.IsDir():
			return nil, invalidf("%s is a file, not a folder; choose another name", at)
		default:
			return missing[1:], nil
		}
	}
}
