package receipt

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// startedByHand returns the runs with no session whose work the next commit may hold.
// Charter need not see their edits, so it goes by when and where they lived. A cancelled run
// counts too: its edits stay in the checkout, and an MCP client that leaves ends its run that way.
// Git's times are whole seconds, so a run that ended in the second of a commit stamps the next too.
func (b *branch) startedByHand(tip commit) []charter.RunState {
	all, err := b.c.Runs(b.ctx, charter.RunQuery{Worktree: b.dir, NoSession: true})
	if b.fail(err); len(all) == 0 {
		return nil
	}
	past := b.recentPast(tip)
	return lo.Filter(all, func(run charter.RunState, _ int) bool {
		return run.Progress.Acknowledged > 0 && past.isDue(run, b.name)
	})
}

// A recentPast tells whose work is still to be committed. It is zero before the first commit.
type recentPast struct {
	tip commit
	// onBranch and inCheckout are the last commits made there.
	onBranch, inCheckout reflogEntry
	// cutFrom are the branches that stand at tip.
	cutFrom []string
}

func (b *branch) recentPast(tip commit) recentPast {
	if b.tip == "" {
		return recentPast{}
	}
	p := recentPast{
		tip:        tip,
		onBranch:   b.lastCommitted(lo.Ternary(b.name == "", "HEAD", "refs/heads/"+b.name), tip),
		inCheckout: b.lastCommitted("HEAD", tip),
		cutFrom:    strings.Fields(b.run("for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", b.tip, "refs/heads/")),
	}
	if p.onBranch.movedSince && tip.authored.Before(p.onBranch.at) { // A reset may have undone that commit.
		p.onBranch.at = tip.authored
	}
	return p
}

func (p recentPast) isDue(run charter.RunState, branch string) bool {
	livedAt := func(e reflogEntry) bool { return run.Phase == charter.Open || !run.EndedAt.Before(e.at) }
	if run.Branch == branch && livedAt(p.onBranch) {
		return true
	}
	// Work that is in no commit yet goes with the checkout, to any branch.
	uncommitted := !run.CreatedAt.Before(p.inCheckout.at) && !namesRun(p.inCheckout.messages, run.ID)
	cameAlong := uncommitted || slices.Contains(p.cutFrom, run.Branch) || namesRun(p.tip.message, run.ID)
	return uncommitted && run.Progress.Edited || cameAlong && livedAt(p.onBranch) && livedAt(p.inCheckout)
}

// A reflogEntry has the messages of all the commits of its second.
type reflogEntry struct {
	at         time.Time
	messages   string
	movedSince bool
}

// lastCommitted returns when a commit was last made on a ref here or, if none
// was, when the ref appeared. The tip's own dates would not do: a rebase or a
// pull renews them, and commits nobody's work.
func (b *branch) lastCommitted(ref string, tip commit) reflogEntry {
	e := reflogEntry{at: tip.authored}
	var found bool
	for _, record := range git.Records(b.run("log", "--walk-reflogs", "-z", "--no-show-signature", "--encoding=none", "--date=unix", "--format=%gd %gs%n%B", ref, "--")) {
		line, message, _ := strings.Cut(record, "\n")
		selector, action := cutWord(line)
		at := unixTime(strings.TrimSuffix(selector[strings.LastIndexByte(selector, '{')+1:], "}"))
		if found && !at.Equal(e.at) {
			break
		}
		if e.at = at; strings.HasPrefix(action, "commit") {
			found, e.messages = true, e.messages+message+"\n"
		}
		e.movedSince = e.movedSince || !found
	}
	return e
}
