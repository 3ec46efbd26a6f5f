package receipt

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/core/reliance"
)

// inherited returns the trailers of the commits that the one being made stands in for,
// oldest first, and the last of each line of those commits.
func (b *branch) inherited(tip commit, staged []git.Change, began time.Time) (trailers []Trailer, tips []string) {
	if squashed, err := os.ReadFile(b.gitFile("SQUASH_MSG")); err == nil {
		trailers, _ = trailersIn(string(squashed))
		newest, _ := cutWord(strings.ReplaceAll(lo.NthOrEmpty(strings.SplitN(string(squashed), "\ncommit ", 2), 1), "\n", " "))
		return trailers, lo.Ternary(git.IsHash(newest), []string{newest}, nil)
	}
	// An amended commit keeps its author's date, and git gives a hook no other sign. A
	// commit in the same second as the last has that date too; [Restore] settles those.
	const justNow = 10 * time.Second
	seconds, _ := cutWord(strings.TrimPrefix(os.Getenv("GIT_AUTHOR_DATE"), "@"))
	if unixTime(seconds).Equal(tip.authored) && (len(staged) == 0 || began.Sub(tip.authored) > justNow) {
		trailers, _ = trailersIn(tip.message) // The check reports those that are malformed.
	}
	if len(staged) == 0 {
		return trailers, nil
	}
	for _, old := range b.resetFrom() {
		undone := b.commits("--topo-order", "--reverse", old, "^"+b.tip)
		if b.redoes(undone, staged) {
			tips = append(tips, old)
			for _, c := range undone {
				carried, _ := trailersIn(c.message)
				trailers = append(trailers, carried...)
			}
		}
	}
	return trailers, tips
}

// resetFrom returns where HEAD stood before each of its recent resets on this branch, oldest first.
func (b *branch) resetFrom() (commits []string) {
	if b.tip == "" {
		return nil
	}
	entries := git.Records(b.run("log", "--walk-reflogs", "-z", "--no-show-signature", "--encoding=none", "--max-count=20", "--format=%H %gs", "HEAD", "--"))
	for i := 0; i+1 < len(entries); i++ {
		to, action := cutWord(entries[i])
		if from, _ := cutWord(entries[i+1]); strings.HasPrefix(action, "reset: ") && from != to {
			commits = slices.Insert(commits, 0, from)
		} else if !strings.HasPrefix(action, "commit") && !strings.HasPrefix(action, "reset: ") {
			break
		}
	}
	return lo.Uniq(commits)
}

// redoes reports whether what is staged holds some of the work of commits that have receipts.
func (b *branch) redoes(undone []commit, staged []git.Change) bool {
	if !slices.ContainsFunc(undone, func(c commit) bool { return strings.Contains(c.message, Key) }) {
		return false
	}
	work := b.textsOf(staged, anyFile)
	edits := b.changes(lo.FirstOrEmpty(undone[0].parents), undone[len(undone)-1].id, func(id string) bool { return lo.HasKey(work, id) })
	return lo.SomeBy(lo.Entries(edits), func(e lo.Entry[string, reliance.Change]) bool { return work[e.Key].Holds(e.Value) })
}

// Restore gives the last commit the receipts that an amend or a rebase has dropped, as
// with a fixup. It is for a post-rewrite hook, whose argument is cause and whose
// standard input is rewritten. It needs no store, and returns how many it restored.
func Restore(ctx context.Context, dir, cause, rewritten string) (int, error) {
	r, _, err := openRepo(ctx, dir)
	if err != nil {
		return 0, err
	}
	var olds, news []string
	for line := range strings.Lines(rewritten) {
		if pair := strings.Fields(line); len(pair) >= 2 && git.IsHash(pair[0]) && git.IsHash(pair[1]) {
			olds, news = append(olds, pair[0]), append(news, pair[1])
		}
	}
	// A rebase reports all that it has amended, once it is over.
	if len(olds) == 0 || cause == "amend" && exists(r.gitFile("rebase-merge")) {
		return 0, r.close()
	}
	if r.isRebaseTarget(r.run("rev-parse", "HEAD")) { // Every commit was skipped, and this one is somebody else's.
		return 0, r.close()
	}
	// What is yet to be replaced, of the old commits' receipts, has to be so in the new ones.
	before, after := r.surviving(olds), r.surviving(lo.Uniq(news))
	lines := func(ss []statement) map[string]bool {
		return lo.SliceToMap(ss, func(s statement) (string, bool) { return s.String(), true })
	}
	had, has := lines(r.statementsIn(olds)), lines(after)
	fresh := coverageOf(lo.Reject(after, func(s statement, _ int) bool { return had[s.String()] }))
	lost := lo.Reject(before, func(s statement, _ int) bool { return has[s.String()] || fresh[s.owner()].replaces(s) })
	if len(lost) > 0 {
		m := message{lines: slices.Collect(strings.Lines(lo.FirstOrEmpty(r.commits("--max-count=1", "HEAD")).message))}
		m.setTrailers(append(m.trailers(), trailersOf(lost)...))
		amend := []string{"-c", "core.hooksPath=" + os.DevNull, "commit", "--quiet", "--amend", "--only", "--allow-empty", "--cleanup=verbatim", "--file=-"}
		if header, _, _ := strings.Cut(r.run("cat-file", "commit", "HEAD"), "\n\n"); strings.Contains(header, "\ngpgsig") {
			amend = append(amend, "--gpg-sign")
		}
		r.call(git.Run, m.String(), amend)
	}
	return len(lost), r.close()
}

// isRebaseTarget reports whether the rebase that is just ending was onto a commit.
func (r *repo) isRebaseTarget(commit string) bool {
	return slices.ContainsFunc([]string{"rebase-merge/onto", "rebase-apply/onto"}, func(name string) bool {
		onto, err := os.ReadFile(r.gitFile(name))
		return err == nil && strings.TrimSpace(string(onto)) == commit
	})
}

// statementsIn returns those of some commits, in their order. A group stands for its pattern.
func (r *repo) statementsIn(ids []string) (statements []statement) {
	for _, chunk := range lo.Chunk(ids, 200) {
		for _, c := range r.commits(append([]string{"--no-walk=unsorted"}, chunk...)...) {
			trailers, _ := trailersIn(c.message)
			for _, t := range trailers {
				statements = append(statements, statement{Trailer: t, scopes: []reliance.PathScope{t.scope}})
			}
		}
	}
	return statements
}

// surviving is statementsIn, less those that a later one replaces.
func (r *repo) surviving(ids []string) []statement {
	all := r.statementsIn(ids)
	return lo.Filter(all, func(s statement, i int) bool {
		return !slices.ContainsFunc(all[i+1:], func(later statement) bool {
			return later.owner() == s.owner() && (later.group == nil && later.scope.Contains(s.scope) || later.String() == s.String())
		})
	})
}
