// Package abspath makes absolute and real the paths that people and tools type,
// which need not exist yet.
package abspath

import (
	"os"
	"path/filepath"
)

// Under takes path from dir, unless it is absolute.
func Under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Existing returns the path, or else the nearest folder above it that exists.
func Existing(path string) string {
	if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
		return path
	}
	return Existing(filepath.Dir(path))
}

// Resolve removes the symbolic links from as much of an absolute path as exists.
func Resolve(abs string) string {
	if target, err := filepath.EvalSymlinks(abs); err == nil {
		return target
	}
	if parent := filepath.Dir(abs); parent != abs {
		return filepath.Join(Resolve(parent), filepath.Base(abs))
	}
	return abs
}
