package fileguard

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/source"
	"github.com/charter/charter/store/record"
)

// PermitStop implements charter.Run.PermitStop.
func PermitStop(ctx context.Context, r *ledger.Handle) (f record.RunFreshness, err error) {
	err = r.Update(ctx, ledger.Operation{Name: "PermitStop", Verdict: &f}, func(l *ledger.Ledger, run *record.RunState) error {
		v := runview.Of(l, *run).ForRunner(r.Runner)
		if f = judgeStop(v, run); f.Status.Accepted() && run.Phase == record.Open {
			handBack(v)
		}
		return nil
	})
	if err != nil {
		return record.RunFreshness{}, err
	}
	return f, check.Refusal(f)
}

func judgeStop(v *runview.View, run *record.RunState) record.RunFreshness {
	e, progress := judge.Evidence{Resumable: true}, &run.Progress
	if progress.Edited && run.Phase == record.Open {
		v.FollowRenames(run)
		// The refresh that follows makes a change seen. The other causes are remembered.
		e.Changes = lo.Filter(v.Changes().Changes, func(c runview.Difference, _ int) bool { return c.Assumption && c.Type != "" })
		once := func(parts ...string) bool {
			key := ident.Derive(append(parts, "stop")...)
			isNew := !slices.Contains(progress.ToldOnce, key)
			progress.ToldOnce = lo.Union(progress.ToldOnce, []string{key})
			return isNew
		}
		e.BrokenUses = lo.Filter(brokenUses(v), func(u judge.BrokenUse, _ int) bool { return once(u.Path, u.Old.Path, u.Head) })
		e.Losses = lo.Filter(v.Losses(), func(loss record.Loss, _ int) bool { return once(loss.Path, loss.KeptAs) })
	}
	f := judge.Verdict(v.Ledger, e, lo.Map(e.Changes, func(c runview.Difference, _ int) record.Change { return c.Change }))
	if f.RequestID = run.ID; !f.Status.Accepted() {
		f.Next = "See whether your changes still hold, and mend them if not."
		progress.Denials = max(progress.Denials, packet.MaxDenials) // It is sent back once, so one packet must name all.
		v.SaveRun(run)
	}
	return f
}

// handBack makes the parent of a run that stops answer for its work.
func handBack(v *runview.View) {
	parent, ok := v.LatestOf(v.Run.Parent)
	if !ok || !parent.Phase.CarriesOn() {
		return
	}
	to := runview.Of(v.Ledger, parent)
	to.TakeOnReliance(v)
	if v.Run.Progress.Edited {
		to.TakeOnEdits(v)
		parent.Progress.Edited, parent.Progress.LastEdit, parent.EditedAt = true, parent.Progress.Steps, v.Run.EditedAt
	}
	v.SaveRun(&parent)
}

// brokenUses finds the declarations that the run's edits use, and that are no longer as
// it knew them at its last edit.
func brokenUses(v *runview.View) (broken []judge.BrokenUse) {
	for _, c := range v.AsOf(v.Run.Progress.LastEdit).Changes().Changes {
		if v.LeftAs(c.DocumentID, c.Doc.SHA256) {
			continue // The file is as it left it.
		}
		for _, head := range runview.NewHeads(c.Drift.Before, c.Drift.Now, c.Unseen) {
			users := lo.Filter(v.Users(c.DocumentID, head.Old), func(path string, _ int) bool {
				now := v.Working(record.File{Worktree: v.Known(path).File.Worktree, Path: path})
				return now.NoText || runview.Mentions(lo.Flatten(source.Uses(path, now.Text)), head.Old)
			})
			if len(users) > 0 {
				broken = append(broken, judge.BrokenUse{NewHead: head, Path: c.DocumentID, MergedIn: c.MergedIn, Users: users})
			}
		}
	}
	return broken
}
