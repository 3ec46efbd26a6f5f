package worktree

import (
	"bufio"
	"compress/zlib"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// A revision is a file at a commit.
type revision struct{ commit, id string }

// names are those that git may have for it, as a commit may compose its letters otherwise.
func (v revision) names() []string {
	if v.commit == "" || !isWorkingPath(v.id) {
		return nil
	}
	return lo.UniqMap([]string{v.id, norm.NFC.String(v.id), norm.NFD.String(v.id)}, func(name string, _ int) string { return v.commit + ":" + name })
}

// filesAt returns those of the revisions that exist. It takes one process for all that are new to it.
func (r *repository) filesAt(ctx context.Context, wanted []revision) (map[revision][]byte, error) {
	// An answer is empty for no file, and otherwise has a byte before the content.
	answers, fresh := map[string][]byte{}, map[string][]byte{}
	unknown := lo.Reject(lo.Uniq(lo.FlatMap(wanted, func(v revision, _ int) []string { return v.names() })), func(name string, _ int) (known bool) {
		answers[name], known = r.memo().get(name)
		return known
	})
	reader := git.NewReader(ctx, r.dir, charter.MaxFileSize)
	defer reader.Close()
	err := reader.Read(unknown, func(i int, f git.File) {
		var answer []byte
		switch f.Outcome { //nolint:exhaustive // The others are no file.
		case git.Found:
			answer = append([]byte{'+'}, f.Content...)
		case git.TooLarge:
			answer = append([]byte{'+'}, standIn(f.Digest)...)
		}
		answers[unknown[i]], fresh[unknown[i]] = answer, answer
	})
	if err != nil {
		return nil, err
	}
	r.memo().put(fresh)

	files := map[revision][]byte{}
	for _, v := range wanted {
		if name, ok := lo.Find(v.names(), func(name string) bool { return len(answers[name]) > 0 }); ok {
			files[v] = answers[name][1:]
		}
	}
	return files, nil
}

// depth changes when a shallow clone gains or loses history.
func (r *repository) depth() string {
	ends, _ := readSmall(filepath.Join(r.common, "shallow"))
	return string(ends)
}

// mergeBase returns "" if the commits share none of the history that is here.
func (r *repository) mergeBase(ctx context.Context, head, other string) (string, error) {
	// Mostly head is other with a few new commits, which git has not packed yet.
	const recent = 64
	depth := r.depth()
	for commit, n := head, 0; commit != "" && n < recent; commit, n = r.looseParent(commit), n+1 {
		if commit == other {
			return other, nil
		}
		if base, ok := r.memo().get(questionKey(depth, "merge-base", commit, other)); ok {
			if strings.TrimSpace(string(base)) == other {
				return other, nil
			}
			break
		}
	}
	base, err := r.ask(ctx, depth, "merge-base", head, other)
	return strings.TrimSpace(base), err
}

// looseParent returns the first parent of a commit that has a file of its own, and otherwise "".
func (r *repository) looseParent(commit string) string {
	if len(commit) < 2 {
		return ""
	}
	file, err := os.Open(filepath.Join(r.common, "objects", commit[:2], commit[2:]))
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	object, err := zlib.NewReader(file)
	if err != nil {
		return ""
	}
	// "commit SIZE", a NUL and "tree HASH" are the first line.
	if lines := bufio.NewScanner(object); lines.Scan() && strings.HasPrefix(lines.Text(), "commit ") && lines.Scan() {
		if parent, ok := strings.CutPrefix(lines.Text(), "parent "); ok && git.IsHash(parent) {
			return parent
		}
	}
	return ""
}

// mainBranch returns the short name of the main branch and its commit, or nothing if there is none.
func (r *repository) mainBranch(ctx context.Context, tracked []charter.Tracked) (name, tip string, err error) {
	tracked = lo.FilterMap(tracked, func(t charter.Tracked, _ int) (charter.Tracked, bool) {
		return charter.Tracked{Ref: trailOf(t).Name}, t.Ref != ""
	})
	name, tip = git.MainBranch(tracked, func(ref string) (commit string) {
		if err == nil {
			commit, err = r.commitOf(ctx, ref)
		}
		return commit
	})
	if target, linked := strings.CutPrefix(firstLine(r.common, name), "ref: "); linked && !contains(r.common, "reftable") {
		name = target
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/remotes/"), tip, err
}
