package worktree

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/store"
)

// Merged implements [store.Checkout]. A copy has no Worktree, and its Branch is the
// main branch. What git cannot tell, as in a partial clone, is a warning and no error.
func (h *Home) Merged(ctx context.Context, tracked []charter.Tracked, worktree string, paths []string) ([]store.HomeCopy, error) {
	return h.compareBranches(ctx, tracked, worktree, paths, "the main branch's changes", (*outlook).merged)
}

// Drafts implements [store.Checkout]. What git cannot tell is a warning and no error.
func (h *Home) Drafts(ctx context.Context, tracked []charter.Tracked, worktree string, paths []string) ([]store.HomeCopy, error) {
	return h.compareBranches(ctx, tracked, worktree, paths, "drafts", (*outlook).drafts)
}

// An outlook compares some files of one worktree with the rest of its repository.
type outlook struct {
	*workplace
	home      *Home
	main, tip string // the main branch, and its commit
	ids       []string
	now       time.Time
}

func (h *Home) compareBranches(ctx context.Context, tracked []charter.Tracked, worktree string, paths []string, what string,
	find func(*outlook, context.Context) ([]store.HomeCopy, error),
) (copies []store.HomeCopy, err error) {
	o := &outlook{home: h, ids: lo.Filter(lo.Uniq(paths), func(p string, _ int) bool { return isWorkingPath(p) }), now: h.now()}
	if len(o.ids) == 0 {
		return nil, nil
	}
	if o.workplace, err = openWorkplace(ctx, h.rootOf(ctx, worktree)); o.workplace != nil {
		defer o.close()
		if o.main, o.tip, err = o.repo.mainBranch(ctx, tracked); o.tip != "" && o.checkIdle() == nil {
			copies, err = find(o, ctx)
		}
	}
	if err != nil && ctx.Err() == nil {
		h.warnf("%s are not shown: %v", what, err)
	}
	return copies, ctx.Err()
}

func (o *outlook) merged(ctx context.Context) (copies []store.HomeCopy, err error) {
	base, err := o.repo.mergeBase(ctx, o.head, o.tip)
	if base == "" || base == o.tip {
		return nil, err
	}
	list, err := o.repo.ask(ctx, "", "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, o.tip, "--")
	if err != nil {
		return nil, err
	}
	changed := lo.Keyify(git.Records(norm.NFC.String(list)))
	ids := lo.Filter(o.ids, func(id string, _ int) bool {
		target, _ := o.workingName(ctx, id) // A link changes with its file.
		return lo.HasKey(changed, norm.NFC.String(id)) || lo.HasKey(changed, norm.NFC.String(target))
	})
	files, err := o.repo.filesAt(ctx, lo.FlatMap(ids, func(id string, _ int) []revision { return []revision{{o.tip, id}, {base, id}} }))
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		c := store.HomeCopy{DocumentID: id, Branch: o.main, File: files[revision{o.tip, id}], Base: files[revision{base, id}]}
		ours, _ := o.working(ctx, id, o.now) // It only hints at a conflict.
		if held, err := o.isHeldBack(ctx, id, ours); err != nil {
			return nil, err
		} else if !held && !sameText(c.File, c.Base) {
			copies = append(copies, c)
		}
	}
	return copies, nil
}

func (o *outlook) drafts(ctx context.Context) (drafts []store.HomeCopy, err error) {
	others := lo.Without(o.repo.worktrees(), o.location)
	if len(others) == 0 {
		return nil, nil
	}
	ours := o.home.hashesIn(ctx, o.folder, o.ids, o.now)
	for _, root := range others {
		found, failed := o.draftsIn(ctx, root, ours)
		drafts, err = append(drafts, found...), cmp.Or(err, failed)
	}
	return drafts, err
}

// readable leaves out the files that cannot be read, and has nil for those that are not there.
func (f *folder) readable(ctx context.Context, ids []string, now time.Time) map[string][]byte {
	return lo.FilterSliceToMap(ids, func(id string) (string, []byte, bool) {
		content, err := f.working(ctx, id, now)
		return id, content, err == nil
	})
}

func (o *outlook) draftsIn(ctx context.Context, root string, ourHashes map[string]string) (drafts []store.HomeCopy, err error) {
	other, err := openWorkplace(ctx, root)
	if other == nil {
		return nil, err
	}
	defer other.close()
	if other.checkIdle() != nil {
		return nil, nil
	}
	hashes := o.home.hashesIn(ctx, other.folder, o.ids, o.now)
	ids := o.home.changedSinceParting(ctx, other, o.head, unlike(o.ids, hashes, ourHashes), hashes)
	ours, theirs := o.readable(ctx, ids, o.now), other.readable(ctx, ids, o.now)
	ids = lo.Filter(ids, func(id string, _ int) bool { return lo.HasKey(theirs, id) && !sameText(theirs[id], ours[id]) })
	if len(ids) == 0 {
		return nil, nil
	}
	base, err := o.repo.mergeBase(ctx, o.head, other.head)
	if base == "" {
		return nil, err
	}
	files, err := o.repo.filesAt(ctx, lo.FlatMap(ids, func(id string, _ int) []revision { return []revision{{o.tip, id}, {base, id}} }))
	if err != nil {
		return nil, err
	}
	branch, err := Checkout{Root: root, CommonDir: o.repo.common}.Branch(ctx)
	if err != nil {
		return nil, err
	}
	const shortCommit = 7
	branch = cmp.Or(branch, lo.Substring(other.head, 0, shortCommit))
	var uncommitted []charter.File
	for _, id := range ids {
		c := store.HomeCopy{DocumentID: id, Worktree: root, Branch: branch, File: theirs[id], Base: files[revision{base, id}]}
		if sameText(c.File, c.Base) || sameText(c.File, files[revision{o.tip, id}]) {
			continue
		}
		if held, err := other.isHeldBack(ctx, id, c.File); err != nil {
			return nil, err
		} else if !held {
			drafts = append(drafts, c)
		}
		if c.Base == nil {
			uncommitted = append(uncommitted, charter.File{Path: id})
		}
	}
	ignored, err := other.ignoredAmong(ctx, uncommitted)
	if err != nil {
		return nil, err
	}
	return lo.Reject(drafts, func(c store.HomeCopy, _ int) bool { return slices.Contains(ignored, charter.File{Path: c.DocumentID}) }), nil
}

// isHeldBack reports whether a file has a conflict, or is only missing from a sparse checkout.
func (w *workplace) isHeldBack(ctx context.Context, id string, content []byte) (bool, error) {
	// Git leaves MERGE_MSG with every conflict of a merge, a pick or a revert, also one without markers.
	if !hasMarkers(content) && !contains(w.gitDir, "MERGE_MSG") && (content != nil || !contains(w.gitDir, "info/sparse-checkout")) {
		return false, nil
	}
	names, err := stagedIn(ctx, w.location, w.gitDir)
	tag := cmp.Or(names.tagOf(w.spell(id)), names.tagOf(norm.NFC.String(id)), names.tagOf(norm.NFD.String(id)))
	return tag == "M" || content == nil && tag == "S", err
}

// sameText disregards line ends and encodings, which git may convert. Nil is no file.
func sameText(a, b []byte) bool {
	if a == nil || b == nil || bytes.Equal(a, b) {
		return (a == nil) == (b == nil)
	}
	x, errA := charter.Decode(a)
	y, errB := charter.Decode(b)
	if errA != nil || errB != nil {
		crlf, lf := []byte("\r\n"), []byte("\n")
		return bytes.Equal(bytes.ReplaceAll(a, crlf, lf), bytes.ReplaceAll(b, crlf, lf))
	}
	return x == y
}
