package worktree

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// A trail is what the store remembers of a ref, as its [charter.Tracked.Memo].
// Clones that share a store each have their own copy of the ref. The trail
// tells one that is behind from one that has seen a force-push.
type trail struct {
	// Name is the ref's full name.
	Name string `json:"name"`
	// Clone made the last import, at the Unix time At. Housed says that the store lay in it.
	Clone  string `json:"clone,omitempty"`
	Housed bool   `json:"housed,omitempty"`
	At     int64  `json:"at,omitempty"`
	// Dated is the time of the imported commit. Fetched is when that clone got
	// it, in nanoseconds, if its log said.
	Dated   int64 `json:"dated,omitempty"`
	Fetched int64 `json:"fetched,omitempty"`
	// Past are the latest commits that the ref has had in its history, cut short.
	Past []string `json:"past,omitempty"`
	// MDC says that the import took .mdc files for Markdown, as the first release did not.
	MDC bool `json:"mdc,omitempty"`
}

const (
	// recentCommits of the ref's history join the trail with each import. It
	// holds twice as many, so that those which a force-push drops stay a while.
	recentCommits = 32
	trailDigits   = 12
)

// trailOf returns the zero trail for a record that has none, or that git could misread.
func trailOf(t charter.Tracked) (memo trail) {
	if json.Unmarshal(t.Memo, &memo) != nil || !strings.HasPrefix(memo.Name, "refs/") || !filepath.IsLocal(memo.Name) ||
		t.Commit != "" && !git.IsHash(t.Commit) || !lo.EveryBy(memo.Past, git.IsHash) {
		return trail{}
	}
	return memo
}

func (t trail) passed(commit string) bool {
	return slices.ContainsFunc(t.Past, func(start string) bool { return strings.HasPrefix(commit, start) })
}

// identity tells clones apart, also those at one path on several machines.
func (r *repository) identity() string {
	host, _ := os.Hostname()
	return hash([]byte(host + "\x00" + r.common))[:trailDigits]
}

// extended returns the trail after an import of s.
func (t trail) extended(ctx context.Context, s source, now int64) (trail, error) {
	out, err := git.Run(ctx, s.dir, "", "rev-list", "--timestamp", "--max-count="+strconv.Itoa(recentCommits), s.tip, "--")
	if err != nil {
		return t, err
	}
	var recent []string
	for line := range strings.Lines(out) {
		date, commit, _ := strings.Cut(line, " ")
		if recent = append(recent, commit[:trailDigits]); len(recent) == 1 {
			t.Dated, _ = strconv.ParseInt(date, 10, 64)
		}
	}
	t.Clone, t.Housed, t.At, t.Fetched = s.identity(), s.housesStore, now, s.lastFetched(t.Name)
	t.Past, t.MDC = lo.Slice(lo.Union(recent, t.Past), 0, 2*recentCommits), true
	return t, nil
}

// A position is how a clone's ref relates to the last import.
type position int

const (
	stranger position = iota // it shares nothing with the trail: far behind, shallow, or another project
	behind
	level
	ahead
)

// positionOf starts no process for a ref that is level, or a little behind.
func (t trail) positionOf(ctx context.Context, s source, imported string) (position, error) {
	switch {
	case s.tip == imported:
		return level, nil
	case imported == "", t.Clone == s.identity(): // Wherever that clone's ref went, it went there later.
		return ahead, nil
	case t.Housed && s.housesStore: // The same clone, moved, unless the store was put into another.
		known, err := s.present(ctx, t.Past)
		return lo.Ternary(len(known) > 0, ahead, stranger), err
	}
	left := s.lastMoveFrom(t.Name, imported)
	if t.passed(s.tip) {
		return lo.Ternary(left.forced && left.at >= t.At, ahead, behind), nil
	}
	if left.at != 0 {
		return ahead, nil
	}
	return t.positionByHistory(ctx, s, imported)
}

func (t trail) positionByHistory(ctx context.Context, s source, imported string) (position, error) {
	known, err := s.present(ctx, t.Past)
	if err != nil || len(known) == 0 {
		return stranger, err
	}
	bases, err := s.mergeBases(ctx, known, s.tip)
	switch {
	case err != nil:
		return stranger, err
	case bases[imported] == imported:
		return ahead, nil
	case !strings.HasPrefix(t.Name, "refs/remotes/"), !lo.SomeBy(known, func(commit string) bool { return bases[commit] == commit }):
		return behind, nil
	}
	// The two lines have parted, so one of them was force-pushed over the other.
	// Whoever fetched last has the one that stands. A commit's date only hints at it.
	next, err := t.extended(ctx, s, 0)
	if next.Fetched != t.Fetched && min(next.Fetched, t.Fetched) > 0 {
		return lo.Ternary(next.Fetched > t.Fetched, ahead, behind), err
	}
	return lo.Ternary(next.Dated > t.Dated, ahead, behind), err
}
