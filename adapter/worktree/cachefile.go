package worktree

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"unsafe"
)

// cacheFile lies where git status does not look. It is "" if there is no such place.
func (f *folder) cacheFile(name string) string {
	if f.gitDir != "" {
		return filepath.Join(f.gitDir, "charter-"+name)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "charter", name+"-"+hash([]byte(f.location)))
}

// saveCache replaces a file whole, if it can.
func saveCache(file string, content []byte) {
	if file == "" || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	temp, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".")
	if err != nil {
		return
	}
	_, err = temp.Write(content)
	if errors.Join(err, binary.Write(temp, binary.LittleEndian, ^crc32.ChecksumIEEE(content)), temp.Close()) != nil || os.Rename(temp.Name(), file) != nil {
		_ = os.Remove(temp.Name())
	}
}

// loadCache returns false for a file that is missing or damaged.
func loadCache(file string) (content []byte, ok bool) {
	saved, _ := os.ReadFile(file)
	end := len(saved) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(saved[end:]) != ^crc32.ChecksumIEEE(saved[:end]) {
		return nil, false
	}
	return saved[:end:end], true
}

// asString spares the copy of a large cache, which nobody changes once it is loaded.
func asString(loaded []byte) string { return unsafe.String(unsafe.SliceData(loaded), len(loaded)) }
