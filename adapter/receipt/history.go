package receipt

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
)

// maxHistory is how many of a trunk's commits are searched for what a run saw.
const maxHistory = 5_000

type commit struct {
	id                  string
	parents             []string
	authored, committed time.Time
	author, message     string
	// edits are by id, against the first parent.
	edits map[string]edit
}

type edit struct{ old, now git.Entry }

// commits lists what git rev-list does. Plumbing heeds none of the user's
// settings for logs and diffs.
func (r *repo) commits(selection ...string) []commit {
	const format, fields = "--format=%x00%H%x00%P%x00%at%x00%ct%x00%an%x00%B%x00", 7
	out := r.run(slices.Concat([]string{"rev-list", "--encoding=none", format}, selection, []string{"--"})...)
	return lo.FilterMap(lo.Chunk(strings.Split(out, "\x00"), fields), func(f []string, _ int) (commit, bool) {
		if len(f) < fields {
			return commit{}, false
		}
		return commit{id: f[1], parents: strings.Fields(f[2]), authored: unixTime(f[3]), committed: unixTime(f[4]), author: f[5], message: f[6]}, true
	})
}

func unixTime(seconds string) time.Time {
	n, _ := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(n, 0)
}

// withEdits returns those of commits that have a parent and change a file that matters.
func (r *repo) withEdits(commits []commit) []commit {
	steps := lo.FilterMap(commits, func(c commit, _ int) (git.Step, bool) {
		return git.Step{From: lo.FirstOrEmpty(c.parents), To: c.id}, len(c.parents) > 0
	})
	changes, err := git.Changes(r.ctx, r.dir, steps, []string{"."})
	r.fail(err)
	asFile := func(e git.Entry) git.Entry { return lo.Ternary(e.Mode == git.Submodule, git.Entry{}, e) }
	return lo.FilterMap(commits, func(c commit, _ int) (commit, bool) {
		c.edits = lo.FilterSliceToMap(changes[c.id], func(change git.Change) (string, edit, bool) {
			id, ok := r.wanted(change.Name)
			return id, edit{asFile(change.Old), asFile(change.New)}, ok
		})
		return c, len(c.edits) > 0
	})
}

// past returns the commits that made a tree what it is, newest first.
func (r *repo) past(t *tree) []commit {
	if !lo.HasKey(r.pasts, t.commit) && t.commit != "" {
		r.pasts[t.commit] = r.withEdits(r.commits("--first-parent", "--max-count="+strconv.Itoa(maxHistory), t.commit))
	}
	return r.pasts[t.commit]
}

// history yields t and then its earlier states, each with the commit that ended it.
func (r *repo) history(t *tree) iter.Seq2[*tree, commit] {
	return func(yield func(*tree, commit) bool) {
		if !yield(t, commit{}) {
			return
		}
		state := t
		for _, c := range r.past(t) {
			if state = state.before(c); r.err != nil || !yield(state, c) {
				return
			}
		}
	}
}

// without returns a tree as it was before those of its last commits that are late.
func (t *tree) without(late func(commit) bool) *tree {
	then := t
	for _, c := range t.past(t) {
		if !late(c) {
			break
		}
		then = then.before(c)
	}
	return then
}
