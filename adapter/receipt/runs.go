package receipt

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// runs returns those whose work the commit after last may hold, oldest first.
func (b *branch) runs(last commit, lastTrailers []Trailer) []*charter.Run {
	all, err := b.c.Runs(b.ctx, charter.RunQuery{Worktree: b.dir})
	if b.fail(err); len(all) == 0 {
		return nil
	}
	var onBranch, inCheckout time.Time
	var cutFrom []string
	if b.tip != "" {
		var movedSince bool
		onBranch, movedSince = b.lastCommitted(lo.Ternary(b.name == "", "HEAD", "refs/heads/"+b.name), last)
		if movedSince && last.authored.Before(onBranch) { // A reset may have undone that commit.
			onBranch = last.authored
		}
		inCheckout, _ = b.lastCommitted("HEAD", last)
		cutFrom = strings.Fields(b.run("", "for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", b.tip, "refs/heads/"))
	}
	due := lo.Filter(all, func(run charter.RunState, _ int) bool {
		livedAt := func(moment time.Time) bool { return run.Phase == charter.Open || !run.EndedAt.Before(moment) }
		cameAlong := slices.Contains(cutFrom, run.Branch) || namesRun(lastTrailers, run.ID)
		return run.Progress.Acknowledged > 0 && livedAt(onBranch) && (run.Branch == b.name || cameAlong && livedAt(inCheckout))
	})

	// A run speaks for those that it continues.
	continues := lo.SliceToMap(all, func(run charter.RunState) (string, string) { return run.ID, run.Continues })
	spokenFor := map[string]bool{}
	for _, run := range due {
		for id := run.Continues; id != "" && !spokenFor[id]; id = continues[id] {
			spokenFor[id] = true
		}
	}
	var runs []*charter.Run
	for _, state := range slices.Backward(due) {
		if spokenFor[state.ID] {
			continue
		}
		run, err := b.c.Run(b.ctx, state.ID)
		if b.fail(err); err != nil {
			return nil
		}
		runs = append(runs, run)
	}
	return runs
}

// lastCommitted returns when a commit was last made on a ref here or, if none
// was, when the ref appeared. HEAD's own dates would not do: a rebase or a pull
// renews them, and commits nobody's work.
func (b *branch) lastCommitted(ref string, head commit) (when time.Time, movedSince bool) {
	when = head.authored
	for entry := range strings.Lines(b.run("", "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd%x00%gs", ref, "--")) {
		selector, action, _ := strings.Cut(entry, "\x00")
		when = unixTime(strings.TrimSuffix(selector[strings.LastIndexByte(selector, '{')+1:], "}"))
		if strings.HasPrefix(action, "commit") {
			break
		}
		movedSince = true
	}
	return when, movedSince
}
