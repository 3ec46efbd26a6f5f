package guard

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/worktree"
)

// A project tells its own files from all others, for the length of one call.
type project struct {
	root string
	// repository is the git directory that its worktrees share, or "".
	repository string
	// worktrees has the answers of worktreeOf.
	worktrees map[string]string
}

func (g Guard) project(ctx context.Context) project {
	p := project{root: abspath.Resolve(g.Root), worktrees: map[string]string{}}
	checkout, _, _ := worktree.Locate(ctx, p.root) // The home reports a checkout that git refuses.
	p.repository = checkout.CommonDir
	return p
}

// worktreeOf returns the root of the project's worktree that holds a real folder, or "".
func (p project) worktreeOf(ctx context.Context, folder string) string {
	root, known := p.worktrees[folder]
	if known {
		return root
	}
	if checkout, inGit, err := worktree.Locate(ctx, folderOf(folder)); err == nil && inGit && checkout.CommonDir == p.repository {
		root = checkout.Root
	} else if isBelow(folder, p.root) {
		root = p.root
	}
	p.worktrees[folder] = root
	return root
}

// file returns an absolute path as a file of the project, which may lie in another
// worktree than the run's own, or behind a symbolic link.
func (p project) file(ctx context.Context, path string) (f charter.File, inProject bool) {
	path = abspath.Resolve(path)
	if f.Worktree = p.worktreeOf(ctx, filepath.Dir(path)); f.Worktree == "" {
		return f, false
	}
	relative, err := filepath.Rel(f.Worktree, path)
	if err == nil {
		f.Path, err = charter.CleanID(filepath.ToSlash(relative))
	}
	return f, err == nil && !slices.Contains(strings.Split(f.Path, "/"), ".git")
}

// isBelow holds for the folder itself too.
func isBelow(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// folderOf returns the nearest folder that exists, at or above a path.
func folderOf(path string) string {
	if path = abspath.Existing(path); isFolder(path) {
		return path
	}
	return filepath.Dir(path)
}

var errNoText = errors.New("not a file that could be text")

// content returns nil if there is no file.
func content(path string) ([]byte, error) {
	var saved bytes.Buffer
	switch err := readInto(&saved, path); {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return saved.Bytes(), nil
}

func readInto(saved *bytes.Buffer, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() || info.Size() > int64(charter.MaxFileSize) {
		return errNoText
	}
	if saved.Grow(int(info.Size()) + bytes.MinRead); info.Size() == 0 {
		return nil
	}
	// A named pipe may have taken the file's place, and would block.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	_, err = saved.ReadFrom(file)
	return errors.Join(err, file.Close())
}

// textOf returns false if there is no such file, or it is no text.
func textOf(path string) (string, bool) {
	saved, readErr := content(path)
	text, err := charter.Decode(saved)
	return text, saved != nil && readErr == nil && err == nil
}
