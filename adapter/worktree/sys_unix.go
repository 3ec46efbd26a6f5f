//go:build unix

package worktree

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// foldersHaveStamps says that a folder's stamp changes with its entries.
const foldersHaveStamps = true

func lstat(path string) (stamp, error) { return statAt(path, unix.AT_SYMLINK_NOFOLLOW) }

func stat(path string) (stamp, error) { return statAt(path, 0) }

func statAt(path string, flags int) (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(unix.AT_FDCWD, path, &st, flags)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(unix.AT_FDCWD, path, &st, flags)
	}
	if err != nil {
		return stamp{}, &fs.PathError{Op: "stat", Path: path, Err: err}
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

// isOurs reports whether all the paths belong to this user, on one file system.
func isOurs(paths ...string) bool {
	stats := make([]unix.Stat_t, len(paths))
	for i, path := range paths {
		if unix.Lstat(path, &stats[i]) != nil || int(stats[i].Uid) != os.Geteuid() || stats[i].Dev != stats[0].Dev {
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
