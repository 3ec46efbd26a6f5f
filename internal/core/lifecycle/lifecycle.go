package lifecycle

import (
	"context"
	"maps"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Continue implements charter.Run.Continue.
func Continue(ctx context.Context, r *ledger.Handle, worktree, branch string) (*ledger.Handle, error) {
	if err := check.Place(worktree, branch); err != nil {
		return nil, err
	}
	id, successor, heir := ident.New(), "", r.Runner
	heir.Since = 0
	err := r.Update(ctx, ledger.Operation{Name: "Continue", SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		if successor = run.Progress.Successor; successor != "" {
			return nil
		}
		v, next := runview.Of(l, *run).ForRunner(r.Runner), successorOf(*run, id)
		if err := checkSessionFree(l, next); err != nil {
			return err
		}
		next.Progress.Position = v.Position
		next.Worktree, next.Branch, next.CreatedAt = worktree, branch, l.Project.Now
		next.Progress.Moved = moveOf(*run, next)
		if parent, ok := l.LatestOf(run.Parent); ok {
			next.Parent = parent.ID
		}
		for _, claim := range l.ClaimsOf(run.ID) {
			l.Claims.Remove(claim.Key())
			if claim.RunID = id; claim.TakenBy == "" {
				claim.ExpiresAt = l.Project.Now.Add(run.Lease)
			}
			l.Claims.Put(claim)
		}
		if run.Phase == record.Open {
			l.EndRun(run, record.Cancelled, "It goes on as run "+id+".")
		}
		successor, run.Progress.Successor = id, id
		l.SaveRun(run)

		l.MarkNew(id)
		for k := range l.KnowledgeOf(run.ID).All() {
			l.KnowledgeOf(id).Put(inheritedBy(v.Known(k.DocumentID), next, *run))
		}
		first := packet.NewBuilder(runview.Of(l, next).ForRunner(heir), record.ViaStart, next.Budget)
		first.Notes = []string{"continues run " + run.ID + ", whose assumptions and sightings it inherits"}
		packet.Record(r.DB, l, &next, first, record.Capabilities{Adapter: next.Adapter, Mode: next.Mode})
		packet.MarkArrived(l, &next, next.Progress.Steps)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &ledger.Handle{DB: r.DB, ID: successor, ConsumerID: r.ConsumerID, Lease: r.Lease, Runner: heir}, nil
}

// successorOf keeps the start, since what was never given is measured from there.
func successorOf(run record.RunState, id string) record.RunState {
	p := run.Progress
	return record.RunState{
		ID: id, ConsumerID: run.ConsumerID, Adapter: run.Adapter, Mode: run.Mode, Phase: record.Open,
		Session: run.Session, Parent: run.Parent, Continues: run.ID, EndsWhenIdle: run.EndsWhenIdle, EditedAt: run.EditedAt,
		WorkItemID: lo.Ternary(run.Phase.CarriesOn(), run.WorkItemID, ""),
		Attach:     run.Attach, Read: run.Read, Write: run.Write, Lease: run.Lease, Budget: run.Budget, StartSeq: run.StartSeq,
		Progress: record.Progress{
			Position: p.Position, Cursors: maps.Clone(p.Cursors), Required: p.Required, Owed: p.Owed, ToldOnce: p.ToldOnce,
			Instructions: p.Instructions, Edited: p.Edited && run.Phase.CarriesOn(), Lost: lo.Ternary(p.AwaitsSnapshot(), 2, 0),
			Turn: lo.Ternary(run.Phase == record.Open, min(p.Turn, 1), 0), FromQueue: p.FromQueue, TookItem: p.TookItem && run.Phase.CarriesOn(),
		},
	}
}

// moveOf says how a successor's place differs, if it does.
func moveOf(run, next record.RunState) string {
	on := func(branch string) string { return lo.Ternary(branch == "", "on no branch", "on the branch "+branch) }
	switch {
	case run.Worktree != next.Worktree && run.Worktree != "":
		return "you now work in the worktree " + next.Worktree + ", " + on(next.Branch)
	case run.Branch != next.Branch && run.Worktree != "":
		return "your checkout is now " + on(next.Branch) + "; it was " + on(run.Branch)
	}
	return ""
}

// inheritedBy dates each sighting before the heir's first step: at 0, or at -1
// if the runner has since lost it from its context.
func inheritedBy(k record.Knowledge, heir, run record.RunState) record.Knowledge {
	redate := func(s record.Sighting, _ int) record.Sighting {
		s.Step = lo.Ternary(s.Step >= run.Progress.Forgot, 0, -1)
		return s
	}
	k.RunID, k.File.FirstRead, k.Sightings, k.File.Texts = heir.ID, 0, lo.Map(k.Sightings, redate), lo.Map(k.File.Texts, redate)
	if k.File.BaseStep = 0; k.File.Worktree == run.Worktree {
		k.File.Worktree = heir.Worktree
	}
	return k
}

// checkSessionFree disregards the run that a new one continues.
func checkSessionFree(l *ledger.Ledger, next record.RunState) error {
	session := next.Session
	if session == "" {
		return nil
	}
	for _, run := range l.OpenRunsIn(session) {
		if run.ID != next.Continues {
			return check.Errorf(record.ErrInvalid, "the session %s has the open run %s; use that, or end it first", session, run.ID)
		}
	}
	return nil
}

// Forget implements charter.Run.Forget.
func Forget(ctx context.Context, r *ledger.Handle) error {
	return r.Update(ctx, ledger.Operation{Name: "Forget", SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		if err := check.Resumable(*run); err != nil {
			return err
		}
		run.Progress.Lost = run.Progress.Steps + 1
		l.SaveRun(run)
		return nil
	})
}

// TakeOver implements charter.Run.TakeOver.
func TakeOver(ctx context.Context, r *ledger.Handle, t check.Transport) error {
	caps, err := check.CapabilitiesOf(t)
	if err != nil {
		return err
	}
	return r.Update(ctx, ledger.Operation{Name: "TakeOver", SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		if run.Mode == record.TaskBoundary && run.Phase == record.Open {
			run.Mode = caps.Mode
			l.SaveRun(run)
		}
		return nil
	})
}

// NoteTurn implements charter.Run.NoteTurn.
func NoteTurn(ctx context.Context, r *ledger.Handle) error {
	return r.Update(ctx, ledger.Operation{Name: "NoteTurn", SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		if run.Phase == record.Open && run.Progress.Turn != run.Progress.Steps {
			run.Progress.Turn = run.Progress.Steps
			l.SaveRun(run)
		}
		return nil
	})
}

// Cancel implements charter.Run.Cancel.
func Cancel(ctx context.Context, r *ledger.Handle) error {
	return end(ctx, r, "Cancel", record.Cancelled, "")
}

// Fail implements charter.Run.Fail.
func Fail(ctx context.Context, r *ledger.Handle, reason string) error {
	return end(ctx, r, "Fail", record.Failed, words.Line(reason, words.MaxSummary))
}

func end(ctx context.Context, r *ledger.Handle, name string, phase record.Phase, report string) error {
	return r.Update(ctx, ledger.Operation{Name: name, SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		if run.Phase == record.Open {
			l.EndRun(run, phase, report)
			l.SaveRun(run)
		}
		return nil
	})
}
