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

type edit struct{ old, now file }

// commits lists what git rev-list does. Plumbing heeds none of the user's
// settings for logs and diffs.
func (r *repo) commits(selection ...string) []commit {
	const format, fields = "--format=%x00%H%x00%P%x00%at%x00%ct%x00%an%x00%B%x00", 7
	out := r.run("", slices.Concat([]string{"rev-list", "--encoding=none", format}, selection, []string{"--"})...)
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
	var pairs strings.Builder
	for _, c := range commits {
		if len(c.parents) > 0 {
			pairs.WriteString(c.id + " " + c.parents[0] + "\n")
		}
	}
	if pairs.Len() == 0 {
		return nil
	}
	edits := map[string]map[string]edit{}
	var current string
	records := git.Records(r.run(pairs.String(), "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--no-abbrev"))
	for i := 0; i < len(records); i++ {
		about, isEdit := strings.CutPrefix(records[i], ":")
		if !isEdit {
			current = records[i]
			edits[current] = map[string]edit{}
			continue
		}
		i++
		if id, ok := r.wanted(records[i]); ok {
			f := strings.Fields(about)
			edits[current][id] = edit{fileOf(records[i], f[0], f[2]), fileOf(records[i], f[1], f[3])}
		}
	}
	return lo.FilterMap(commits, func(c commit, _ int) (commit, bool) {
		c.edits = edits[c.id]
		return c, len(c.edits) > 0
	})
}

func fileOf(name, mode, object string) file {
	if mode == absentMode || mode == submoduleMode {
		return file{}
	}
	return file{name, mode, object}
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

// asOf returns a tree as it was when a second began.
func (t *tree) asOf(moment time.Time) *tree {
	then := t
	for _, c := range t.past(t) {
		if c.committed.Before(moment) {
			break
		}
		then = then.before(c)
	}
	return then
}
