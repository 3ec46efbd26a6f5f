package receipt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/fileguard"
	"github.com/charter/charter/internal/core/reliance"
)

// A debt is a receipt of the branch that no longer holds at the main branch.
type debt struct {
	carried
	verdict Receipt
	// paid says the same of the main branch as it is now.
	paid []statement
	// files are those of the commits that carry it.
	files []string
}

// key names the debt in the main branch's present state.
func (d debt) key() string {
	return hashOf(lo.Map(d.paid, func(s statement, _ int) string { return s.String() }))
}

// debts leaves it to the check to report a branch that cannot be checked.
func (b *branch) debts() []debt {
	_, trunk := b.findTrunk("")
	if trunk == "" || b.tip == "" || trunk == b.tip {
		return nil
	}
	r := newRepo(b.ctx, b.dir)
	p := r.pullRequest(b.tip, trunk)
	debts := lo.FilterMap(p.inForce(), func(s carried, _ int) (debt, bool) {
		verdict, stands := p.judge(s)
		if !stands || verdict.Holds {
			return debt{}, false
		}
		return debt{s, verdict, p.restated(s.run, []statement{s.statement}), p.filesOf(s)}, true
	})
	return lo.Ternary(r.close() == nil, debts, nil)
}

// filesOf passes over merges, whose files are the other side's.
func (p *pullRequest) filesOf(s carried) (ids []string) {
	for _, c := range p.commits {
		if len(c.parents) == 1 && slices.ContainsFunc(p.trailers[c.id], func(t Trailer) bool { return t.owner() == s.owner() && t.scope.String() == s.scope.String() }) {
			if !lo.HasKey(p.changed, c.id) {
				p.changed[c.id] = lo.Keys(p.changes(c.parents[0], c.id, anyFile))
			}
			ids = lo.Union(ids, p.changed[c.id])
		}
	}
	slices.Sort(ids)
	return ids
}

// Tell gives a session the receipts of its branch that no longer hold, with their diffs.
// It tells each change once, unless again is set. A commit of the session then replaces
// such a receipt, if it holds a later edit to a file of that receipt's commit.
func Tell(ctx context.Context, c *charter.Charter, run *charter.Run, dir string, again bool, t charter.Transport) error {
	if _, inGit, err := worktree.Locate(ctx, dir); err != nil || !inGit {
		return nil //nolint:nilerr // There is no branch to be read.
	}
	b, err := openBranch(ctx, c, dir)
	if err != nil {
		return err
	}
	debts := b.debts()
	if err := b.close(); err != nil {
		return err
	}
	return fileguard.Tell(ctx, bridge.Handle(run), lo.Map(debts, func(d debt, _ int) fileguard.Notice { return d.notice() }), again, t)
}

func (d debt) notice() fileguard.Notice {
	const named = 8
	title := fmt.Sprintf("commit %.8s of this branch rests on %s, which has changed on the main branch, so charter ci fails", d.verdict.Commit, d.verdict.Scope)
	if len(d.files) > 0 {
		title += "; bring its work up to date (" + strings.Join(lo.Slice(d.files, 0, named), ", ") + ") and commit, or tell the user if it needs no change"
	}
	var diff strings.Builder
	for _, c := range d.verdict.Changes {
		if diff.WriteString(c.Diff); len(c.SupersededBy) > 0 {
			fmt.Fprintf(&diff, "%s is superseded by %s\n", c.DocumentID, strings.Join(c.SupersededBy, ", "))
		}
	}
	return fileguard.Notice{Key: d.key(), Title: title, Diff: diff.String()}
}

// mends returns the statements with which a run replaces receipts of its branch.
// own are those that it makes for itself.
func (b *branch) mends(debts []debt, m maker, relied reliance.Reliance, own []statement) (mends []statement) {
	holding := coverage{}
	for _, s := range own {
		if len(s.uses) == 0 && s.describes(b.trunk) {
			holding.add(s)
		}
	}
	for _, d := range debts {
		knows := holding.replaces(d.statement)
		if len(d.uses) > 0 {
			code, _ := lo.Find(relied.Code, func(c reliance.ShownCode) bool { return c.Path == pathOf(d.scope) })
			knows = slices.ContainsFunc(append(slices.Clip(code.Shown), code.Main.Declaration(d.uses[0].path)), func(shown reliance.Declaration) bool {
				return shown.Path == d.uses[0].path && d.paid[0].uses[0].fits(shown)
			})
		}
		reworked := slices.ContainsFunc(d.files, func(id string) bool {
			return lo.HasKey(m.edited, id) && (knows || fileguard.ToldBefore(m.RunState, d.key(), m.edited[id]))
		})
		// To have heard that a declaration is gone is not enough, while a line still uses it.
		gone := len(d.uses) > 0 && d.paid[0].uses[0].fits(reliance.Declaration{})
		if reworked && !gone {
			for _, s := range d.paid {
				s.by = lo.Ternary(s.run == relied.Origin, "", relied.Origin)
				mends = append(mends, s)
			}
		}
	}
	return mends
}
