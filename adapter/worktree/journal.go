package worktree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Files and a store cannot commit together. So before a write touches a file, it
// puts on disk how to undo itself: in a folder in the checkout's git directory,
// which git clean spares, or outside git at the root. If the store's commit does
// not follow, whoever next holds the lock finds that folder and undoes the write.
//
// Each write has a folder of its own, because it removes it after the lock has
// passed on, when the next may be making one.
const (
	journalPrefix = ".charter-undo-"
	journalFile   = "journal.json"
)

// A journal is one write's changes to one checkout.
type journal struct {
	*folder
	// dir is the name of its folder, which lies in the directory parent.
	parent, dir string
	changes     []change
}

// A change makes, replaces or removes one file.
type change struct {
	Name       string
	Version    charter.Version
	Old        *savedFile // nil if there was none
	NewSHA256  string     // of the bytes written; "" for a removal
	NewFolders []string   // innermost first

	content []byte
}

// A savedFile is a file, or a symbolic link to Link.
type savedFile struct {
	Content []byte
	Mode    fs.FileMode
	Owner   *owner
	Link    string
}

type owner struct{ User, Group int }

func newJournal(f *folder) *journal {
	return &journal{folder: f, parent: cmp.Or(f.gitDir, f.location), dir: journalPrefix + rand.Text()}
}

// journals returns those of earlier writes, yet to be read. One may lie at the
// root of a git checkout too, where an earlier release put it.
func (f *folder) journals() (found []*journal) {
	for _, parent := range lo.Compact([]string{f.gitDir, f.location}) {
		entries, _ := os.ReadDir(parent) // what keeps it from being read will stop the scan too
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), journalPrefix) {
				found = append(found, &journal{folder: f, parent: parent, dir: entry.Name()})
			}
		}
	}
	return found
}

// inParent calls do with the directory that holds the journal's folder.
func (j *journal) inParent(do func(parent *os.Root) error) error {
	parent, err := os.OpenRoot(j.parent)
	if err != nil {
		return err
	}
	return errors.Join(do(parent), parent.Close())
}

// saved returns what is at name, and does not follow it if it is a link.
func (f *folder) saved(name string) (*savedFile, error) {
	if link, err := f.root.Readlink(name); err == nil {
		return &savedFile{Link: link}, nil
	}
	content, info, err := f.read(name)
	if err != nil {
		return nil, err
	}
	return &savedFile{Content: content, Mode: info.Mode(), Owner: ownerOf(info)}, nil
}

func (j *journal) apply() error {
	if len(j.changes) == 0 {
		return nil
	}
	if err := j.inParent(j.record); err != nil {
		return j.cannotWrite("the undo journal", err)
	}
	for _, c := range j.changes {
		if err := j.make(c); err != nil {
			return j.cannotWrite(c.Version.DocumentID, err)
		}
	}
	return j.syncFolders()
}

func (j *journal) record(parent *os.Root) error {
	encoded, err := json.Marshal(j.changes)
	if err != nil {
		return err
	}
	if err := parent.Mkdir(j.dir, 0o777); err != nil {
		return err
	}
	// Whoever can read every file that it copies may read the journal, and so recover.
	mode := fs.FileMode(0o644)
	for _, c := range j.changes {
		if c.Old != nil && c.Old.Link == "" {
			mode &= c.Old.Mode | 0o600
		}
	}
	if err := j.put(parent, path.Join(j.dir, journalFile), encoded, &savedFile{Mode: mode}, func() bool { return true }); err != nil {
		return err
	}
	return errors.Join(syncDir(parent, j.dir), syncDir(parent, "."))
}

func (j *journal) make(c change) error {
	untouched := func() bool {
		now, err := j.saved(c.Name)
		if c.Old == nil {
			return isAbsent(err)
		}
		return err == nil && now.Link == c.Old.Link && bytes.Equal(now.Content, c.Old.Content)
	}
	switch {
	case !c.Version.Deleted:
		return j.put(j.root, c.Name, c.content, c.Old, untouched)
	case !untouched():
		return record.ErrHomeMoved
	case c.Old == nil:
		return nil
	}
	return j.root.Remove(c.Name)
}

// tempFor lies beside the file, which may be on another device than the journal.
func (j *journal) tempFor(name string) string { return path.Join(path.Dir(name), j.dir+".tmp") }

// put replaces a file by a rename, with the mode and owner of like. It asks
// still at the last moment, to leave an editor's save the least time to be lost in.
func (j *journal) put(root *os.Root, name string, content []byte, like *savedFile, still func() bool) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	temp := j.tempFor(name)
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, lo.Ternary[fs.FileMode](like == nil, 0o666, 0o600))
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if like != nil {
		if like.Owner != nil && file.Chown(like.Owner.User, like.Owner.Group) != nil {
			_ = file.Chown(-1, like.Owner.Group) // only root can give a file away
		}
		err = errors.Join(err, file.Chmod(like.Mode))
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = record.ErrHomeMoved
		if still() {
			err = root.Rename(temp, name)
		}
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

func (j *journal) syncFolders() error {
	var touched []string
	for _, c := range j.changes {
		touched = append(append(touched, c.Name), c.NewFolders...)
	}
	for _, dir := range lo.UniqMap(touched, func(name string, _ int) string { return path.Dir(name) }) {
		if err := syncDir(j.root, dir); err != nil && !isAbsent(err) {
			return j.cannotWrite(dir, err)
		}
	}
	return nil
}

// undo can be cut short and run again.
func (j *journal) undo() error {
	for _, c := range slices.Backward(j.changes) {
		if err := j.unmake(c); err != nil {
			return j.cannotWrite(c.Name, err)
		}
	}
	for _, c := range j.changes {
		for _, dir := range c.NewFolders {
			if info, err := j.root.Lstat(dir); err == nil && info.IsDir() && j.mayUndo(dir) {
				_ = j.root.Remove(dir) // it stays if anyone has put something in it
			}
		}
	}
	if err := j.syncFolders(); err != nil {
		return err
	}
	return j.discard()
}

// mayUndo holds a journal to the names that a write can have: one may have come
// with a clone.
func (j *journal) mayUndo(name string) bool {
	clear(j.linked) // an undo can make links
	_, err := filepath.Localize(name)
	return err == nil && !isPrivate(name) && !j.isLinked(path.Dir(name))
}

// unmake leaves alone a file that the write never reached, or that has been edited since.
func (j *journal) unmake(c change) error {
	if !j.mayUndo(c.Name) {
		return nil
	}
	_ = j.root.Remove(j.tempFor(c.Name))
	asWritten := func() bool {
		now, err := j.saved(c.Name)
		if c.Version.Deleted {
			return isAbsent(err)
		}
		return err == nil && now.Link == "" && hash(now.Content) == c.NewSHA256
	}
	var err error
	switch {
	case !asWritten():
	case c.Old == nil:
		err = j.root.Remove(c.Name)
	case c.Old.Link != "":
		err = j.root.Symlink(c.Old.Link, c.Name)
	default:
		err = j.put(j.root, c.Name, c.Old.Content, c.Old, asWritten)
	}
	return lo.Ternary(isAbsent(err) || errors.Is(err, record.ErrHomeMoved), nil, err)
}

// discard may run in two processes at once: the writer's and the lock holder's.
func (j *journal) discard() error {
	return j.inParent(func(parent *os.Root) error { return parent.RemoveAll(j.dir) })
}

// recover settles the journals of earlier writes. The caller holds the store's lock.
func (f *folder) recover(ctx context.Context, journals []*journal, r store.Reader) error {
	defer clear(f.spellings)
	defer clear(f.linked)
	for _, j := range journals {
		if err := j.recover(ctx, r); err != nil {
			return fmt.Errorf("settle the interrupted write in %s: %w; to keep the files as they are, remove that folder", filepath.Join(j.parent, j.dir), err)
		}
	}
	return nil
}

func (j *journal) recover(ctx context.Context, r store.Reader) error {
	err := j.inParent(func(parent *os.Root) error {
		encoded, err := parent.ReadFile(path.Join(j.dir, journalFile))
		if err != nil {
			return err
		}
		return json.Unmarshal(encoded, &j.changes)
	})
	if isAbsent(err) {
		return j.discard() // the write had not begun, or is being cleared away
	}
	if err != nil {
		return err
	}
	if len(j.changes) > 0 {
		// The versions were one transaction, so one speaks for all.
		want := j.changes[0].Version
		held, err := r.Versions(ctx, []store.VersionKey{{DocumentID: want.DocumentID, Number: want.Number}})
		if err != nil {
			return err
		}
		if len(held) == 0 || held[0].Seq != want.Seq || held[0].SHA256 != want.SHA256 {
			return j.undo()
		}
	}
	return j.discard()
}
