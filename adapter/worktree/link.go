package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charter/charter/adapter/internal/git"
)

// Faults of a symbolic link, worded to follow its name.
var (
	errLinkOut     = errors.New("it is a symbolic link, or lies below one, that leads out of the checkout's files; put a copy in its place")
	errLinkIgnored = errors.New("it is a symbolic link to a file that git ignores, which may be private; remove the link, or track that file by name")
	errDangling    = errors.New("it is a symbolic link that leads nowhere; mend or remove it")
)

func (f *folder) isLinked(dir string) bool {
	linked, known := f.linked[dir]
	if !known && dir != "." {
		if linked = f.isLinked(path.Dir(dir)); !linked {
			info, err := os.Lstat(f.abs(dir))
			linked = err == nil && info.Mode()&fs.ModeSymlink != 0
		}
		f.linked[dir] = linked
	}
	return linked
}

// follow returns the name that a path leads to, through any symbolic links. A link
// may have come with anybody's commit, so it must not lead to what is private.
func (f *folder) follow(ctx context.Context, name string) (string, error) {
	target, err := filepath.EvalSymlinks(f.abs(name))
	if err != nil {
		return "", err
	}
	top, err := filepath.EvalSymlinks(f.location)
	if err != nil {
		return "", err
	}
	target, inside := relative(top, target)
	if !inside || isPrivate(target) {
		return "", errLinkOut
	}
	if f.layout.namesFile(target) {
		return target, nil
	}
	return target, f.checkNotIgnored(ctx, target)
}

// checkNotIgnored asks each repository that holds a file, once for all its files.
func (f *folder) checkNotIgnored(ctx context.Context, name string) error {
	top := repositoryOf(f.location, path.Dir(name))
	if top == "." && f.gitDir == "" {
		return nil
	}
	ignored, known := f.ignored[top]
	if !known {
		out, err := git.Run(ctx, f.abs(top), "", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		if err != nil {
			return err
		}
		ignored = git.Records(out)
		f.ignored[top] = ignored
	}
	// The disk may disregard case.
	asFolder := func(name string) string { return strings.ToLower(name) + "/" }
	switch {
	case slices.ContainsFunc(ignored, func(at string) bool { return strings.HasPrefix(asFolder(name), asFolder(path.Join(top, at))) }):
		return errLinkIgnored
	case top == ".":
		return nil
	}
	return f.checkNotIgnored(ctx, top)
}
