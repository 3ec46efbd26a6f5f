package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
)

// A folder is one checkout, opened for one scan or write. A name is a path in it
// as spelled on disk, with forward slashes; an id is a name in NFC. All content
// is read and written through root, which nothing can lead out of.
type folder struct {
	location string
	gitDir   string // "" outside git
	root     *os.Root
	layout   layout
	rules    []rule // those at this location

	spellings map[string]map[string]string // by directory: NFC to the name on disk
	linked    map[string]bool              // by directory: it is reached through a link
	ignored   map[string][]string          // by repository: the files and folders that it ignores
}

func openFolder(l layout, location string) (*folder, error) {
	gitDir, err := gitDirOf(location)
	if gitDir != "" && !exists(gitDir) {
		err = errors.New("git no longer knows that worktree")
	}
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(location)
	}
	if err != nil {
		return nil, missingFolder(location, cause(err).Error())
	}
	return &folder{
		location: location, gitDir: gitDir, root: root, layout: l,
		rules:     lo.Filter(l, func(r rule, _ int) bool { return r.home == location }),
		spellings: map[string]map[string]string{}, linked: map[string]bool{}, ignored: map[string][]string{},
	}, nil
}

func (f *folder) close() { _ = f.root.Close() }

func (f *folder) holds(id string) bool { return f.layout.home(id) == f.location }

func (f *folder) abs(name string) string { return filepath.Join(f.location, filepath.FromSlash(name)) }

// entries returns a directory's names by their NFC form. Of two with one form,
// the one that is spelled so counts.
func (f *folder) entries(dir string) map[string]string {
	if f.spellings[dir] == nil {
		f.spellings[dir] = map[string]string{}
		list, _ := fs.ReadDir(f.root.FS(), dir) // what keeps it from being read will stop its files too
		for _, entry := range list {
			prefer(f.spellings[dir], norm.NFC.String(entry.Name()), entry.Name())
		}
	}
	return f.spellings[dir]
}

// prefer records name as the file of id, and returns the name that loses if
// there is another.
func prefer(names map[string]string, id, name string) (loser string) {
	held, taken := names[id]
	switch {
	case held == name:
		return ""
	case taken && name != id:
		return name
	}
	names[id] = name
	return held
}

// nameOf returns the name that id has on disk or, if not found, would get.
func (f *folder) nameOf(id string) (name string, found bool) {
	if id == "." {
		return id, true
	}
	dir, _ := f.nameOf(path.Dir(id))
	base, found := f.entries(dir)[path.Base(id)]
	return path.Join(dir, lo.Ternary(found, base, path.Base(id))), found
}

// isAlias reports whether name only seems to be there, on a file system that
// disregards case: it, or a folder above it, is spelled otherwise.
func (f *folder) isAlias(name string) bool {
	if name == "." {
		return false
	}
	base, siblings := norm.NFC.String(path.Base(name)), f.entries(path.Dir(name))
	if _, spelled := siblings[base]; !spelled {
		if _, err := f.root.Lstat(name); err == nil && slices.ContainsFunc(lo.Keys(siblings), func(s string) bool { return strings.EqualFold(s, base) }) {
			return true
		}
	}
	return f.isAlias(path.Dir(name))
}

// Faults of a file, worded to follow its name.
var (
	errIrregular = errors.New("it is not a regular file; remove or replace it")
	errTooLarge  = fmt.Errorf("the file is larger than the limit of %d MiB; split it into smaller documents", charter.MaxDocumentSize>>20)
	errSparse    = errors.New("it lies outside the sparse checkout; add it with git sparse-checkout")
)

// relative returns an absolute path from dir, with forward slashes.
func relative(dir, abs string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// examine returns the regular file that name leads to, without opening it.
func (f *folder) examine(ctx context.Context, name string) (target string, s stamp, err error) {
	if s, err = lstat(f.abs(name)); err != nil {
		return "", s, err
	}
	if target = name; s.Type == fs.ModeSymlink || f.isLinked(path.Dir(name)) {
		if target, err = f.follow(ctx, name); err != nil {
			return "", s, lo.Ternary(isAbsent(err), errDangling, err)
		}
		if s, err = lstat(f.abs(target)); err != nil {
			return "", s, err
		}
	}
	return target, s, checkFile(s.Type, s.Size)
}

func checkFile(mode fs.FileMode, size int64) error {
	switch {
	case mode.IsDir():
		return fs.ErrNotExist // a folder in a file's place is no file
	case !mode.IsRegular():
		return errIrregular
	case size > int64(charter.MaxFileSize):
		return errTooLarge
	}
	return nil
}

func (f *folder) read(name string) ([]byte, fs.FileInfo, error) {
	// A named pipe may have taken the file's place, and would block.
	file, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err == nil {
		err = checkFile(info.Mode(), info.Size())
	}
	if err != nil {
		return nil, nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, int64(charter.MaxFileSize)+1))
	return content.Bytes(), info, err
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// cause strips a system error of its operation and path.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
