package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/store"
)

var _ store.Checkout = (*Home)(nil)

// Read implements [store.Checkout].
func (h *Home) Read(file charter.File) ([]byte, error) {
	ctx := context.Background()
	f, err := openFolder(nil, h.rootOf(ctx, file.Worktree))
	if err != nil {
		return nil, nil // A checkout that is gone has no files.
	}
	defer f.close()
	content, err := f.working(ctx, file.Path, h.now())
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in %s: %w", file.Path, f.location, cause(err))
	}
	return content, nil
}

// rootOf takes "" for the checkout where the process works.
func (h *Home) rootOf(ctx context.Context, worktree string) string {
	if worktree != "" {
		return worktree
	}
	return cmp.Or(h.here(ctx), h.opts.Root, h.opts.Dir)
}

// isWorkingPath reports whether a path lies among a checkout's files, and fits on a line to git.
func isWorkingPath(p string) bool {
	return fs.ValidPath(p) && p != "." && !isPrivate(p) && !strings.ContainsAny(p, "\x00\r\n")
}

// working returns a file as [Home.Read] does.
func (f *folder) working(ctx context.Context, id string, now time.Time) ([]byte, error) {
	name, err := f.workingName(ctx, id)
	if name == "" {
		return nil, err
	}
	content, _, err := f.read(name)
	switch {
	case errors.Is(err, errTooLarge) || len(content) > charter.MaxFileSize:
		return f.oversized(name, now)
	case isAbsent(err) || errors.Is(err, errIrregular):
		return nil, nil
	}
	return content, err
}

// workingName returns the regular file that an id leads to, or "" if there is none that may be shown.
func (f *folder) workingName(ctx context.Context, id string) (string, error) {
	if !isWorkingPath(id) {
		return "", nil
	}
	name := f.spell(id)
	s, err := lstat(f.abs(name))
	if err == nil && (s.Type == fs.ModeSymlink || f.isLinked(path.Dir(name))) {
		target, broken := filepath.EvalSymlinks(f.abs(name))
		var inside bool
		if name, inside = relative(abspath.Resolve(f.location), target); broken != nil || !inside || isPrivate(name) {
			return "", nil //nolint:nilerr // A link that leads nowhere is no file.
		}
		if ignored, err := f.ignoredAmong(ctx, []charter.File{{Path: name}}); err != nil || len(ignored) > 0 {
			return "", err
		}
		s, err = lstat(target)
	}
	if err != nil || !s.Type.IsRegular() {
		return "", lo.Ternary(isAbsent(err), nil, err)
	}
	return name, nil
}

// oversized returns what stands for a file that is too large to be held.
func (f *folder) oversized(name string, now time.Time) ([]byte, error) {
	digest := func() (string, error) {
		file, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
		return git.Digest(file)
	}
	var sum string
	s, err := lstat(f.abs(name))
	if repo := repositoryAt(f.location); err == nil && repo != nil && s.settledBy(now) {
		sum, err = repo.memo().recall(fmt.Sprint("digest ", f.abs(name), s), digest)
	} else {
		sum, err = digest()
	}
	if err != nil {
		return nil, lo.Ternary(isAbsent(err), nil, err)
	}
	return standIn(sum), nil
}

func standIn(digest string) []byte { return []byte("\x00" + digest) }

// A workplace is a worktree with a commit, opened for one call.
type workplace struct {
	*folder
	repo *repository
	head string
}

// openWorkplace returns nil for a checkout that is missing, outside git, or before its first commit.
func openWorkplace(ctx context.Context, root string) (*workplace, error) {
	if root == "" {
		return nil, nil
	}
	f, err := openFolder(nil, abspath.Resolve(root))
	if err != nil {
		return nil, nil //nolint:nilerr // It is missing.
	}
	w := &workplace{folder: f, repo: repositoryAt(f.location)}
	if w.repo != nil && f.gitDir != "" {
		w.head, err = w.repo.headOf(ctx, f)
	}
	if w.head == "" {
		f.close()
		return nil, err
	}
	return w, nil
}

// Committed implements [store.Checkout].
func (h *Home) Committed(ctx context.Context, files []charter.File) (map[charter.File][]byte, error) {
	committed := map[charter.File][]byte{}
	for root, group := range lo.GroupBy(files, func(f charter.File) string { return f.Worktree }) {
		w, err := openWorkplace(ctx, h.rootOf(ctx, root))
		if err != nil {
			return nil, err
		} else if w == nil {
			continue
		}
		w.close()
		found, err := w.repo.filesAt(ctx, lo.Map(group, func(f charter.File, _ int) revision { return revision{w.head, f.Path} }))
		if err != nil {
			return nil, err
		}
		for at, content := range found {
			committed[charter.File{Worktree: root, Path: at.id}] = content
		}
	}
	return committed, nil
}
