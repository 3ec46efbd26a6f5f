//go:build unix

package worktree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/samber/lo"
	"golang.org/x/sys/unix"
)

// foldersHaveStamps says that a folder's stamp changes with its entries.
const foldersHaveStamps = true

func lstat(name string) (stamp, error) { return statAt(unix.AT_FDCWD, name, unix.AT_SYMLINK_NOFOLLOW) }

func stat(name string) (stamp, error) { return statAt(unix.AT_FDCWD, name, 0) }

// A statter takes the stamps of many names below one folder. For those that follow one
// another in a folder, the system walks that folder's path only once.
type statter struct {
	top, flags int
	err        error
	// dir is the folder of the last name, and at is that folder once it is worth having open.
	dir string
	at  int
}

func openStatter(dir string, followLinks bool) *statter {
	s := &statter{flags: lo.Ternary(followLinks, 0, unix.AT_SYMLINK_NOFOLLOW), at: -1}
	s.top, s.err = openDir(unix.AT_FDCWD, dir)
	return s
}

func openDir(from int, dir string) (int, error) {
	return unix.Openat(from, dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
}

// stat takes a name that is soon to be asked for too.
func (s *statter) stat(name, ahead string) (stamp, error) {
	if s.err != nil {
		return stamp{}, s.err
	}
	dir, base := path.Split(name)
	if dir != s.dir {
		s.leave()
		if later, _ := path.Split(ahead); dir != "" && later == dir {
			s.at, _ = openDir(s.top, dir) // If it cannot be opened, the whole name says why.
		}
		s.dir = dir
	}
	if s.at < 0 {
		return statAt(s.top, name, s.flags)
	}
	return statAt(s.at, base, s.flags)
}

func (s *statter) leave() {
	if s.at >= 0 {
		_ = unix.Close(s.at)
	}
	s.at = -1
}

func (s *statter) close() {
	if s.leave(); s.err == nil {
		_ = unix.Close(s.top)
	}
}

func statAt(dir int, name string, flags int) (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, flags)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(dir, name, &st, flags)
	}
	if err != nil {
		return stamp{}, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	s := stamp{Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(), Inode: st.Ino}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		s.Type = fs.ModeDir
	case unix.S_IFLNK:
		s.Type = fs.ModeSymlink
	default:
		s.Type = fs.ModeIrregular
	}
	return s, nil
}

// readSmall is [os.ReadFile] with half the system calls. A hook reads dozens of git's one-line files.
func readSmall(name string) ([]byte, error) {
	file, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	for errors.Is(err, unix.EINTR) {
		file, err = unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	opened := os.NewFile(uintptr(file), name)
	defer opened.Close() //nolint:errcheck // It was only read.
	return io.ReadAll(opened)
}

// isOurs reports whether all the paths belong to this user, on one file system.
func isOurs(paths ...string) bool {
	stats := make([]unix.Stat_t, len(paths))
	for i, name := range paths {
		if unix.Lstat(name, &stats[i]) != nil || int(stats[i].Uid) != os.Geteuid() || stats[i].Dev != stats[0].Dev {
			return false
		}
	}
	return true
}

func ownerOf(info fs.FileInfo) *owner {
	st := info.Sys().(*syscall.Stat_t)
	return &owner{int(st.Uid), int(st.Gid)}
}

// syncDir makes the changes to a directory's entries last.
func syncDir(root *os.Root, dir string) error {
	file, err := root.Open(dir)
	if err != nil {
		return err
	}
	if err = file.Sync(); errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // this file system has no such thing
	}
	return errors.Join(err, file.Close())
}
