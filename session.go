package charter

import (
	"cmp"
	"context"
	"maps"

	"github.com/samber/lo"
)

func checkPlace(worktree, branch string) error {
	return cmp.Or(checkRemark("the worktree", worktree), checkRemark("the branch", branch))
}

// checkSessionFree disregards the run that a new one continues.
func (l *ledger) checkSessionFree(next RunState) error {
	session := next.Session
	if session == "" {
		return nil
	}
	q := RunQuery{Session: session, Phase: Open}
	l.runs.absorb(fetch(l, q, l.reader.Runs))
	for run := range l.runs.all() {
		if run.Session == session && run.Phase == Open && run.ID != next.Continues {
			return errorf(ErrInvalid, "the session %s has the open run %s; use that, or end it first", session, run.ID)
		}
	}
	return nil
}

// Forget records that the runner has lost its context, as in a compaction. The
// next refresh is a snapshot, and no proposal is accepted until that has arrived.
func (r *Run) Forget(ctx context.Context) error {
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		if err := run.checkResumable(); err != nil {
			return err
		}
		run.Progress.Lost = run.Progress.Steps + 1
		l.saveRun(run)
		return nil
	})
}

// JustReminded reports whether the run's last delivery was a snapshot in place of
// a lost context, and has arrived.
func (run RunState) JustReminded() bool {
	return run.Progress.Forgot > 0 && run.Progress.Shown == run.Progress.Steps
}

// TakeOver lets a run that started in mode [TaskBoundary] be refreshed, by giving
// it the mode of a transport that can reach its runner. It leaves any other alone.
func (r *Run) TakeOver(ctx context.Context, t Transport) error {
	caps, err := capabilitiesOf(t)
	if err != nil {
		return err
	}
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		if run.Mode == TaskBoundary && run.Phase == Open {
			run.Mode = caps.Mode
			l.saveRun(run)
		}
		return nil
	})
}

// Continue returns the run that carries on this one's work, in the given
// worktree and on the given branch. It inherits the scopes, the assumptions and
// all that was seen, but no claim and no work item. Its first packet is empty.
// This run ends, if it has not. A run has one successor, so a repeat returns that.
func (r *Run) Continue(ctx context.Context, worktree, branch string) (*Run, error) {
	if err := checkPlace(worktree, branch); err != nil {
		return nil, err
	}
	id, successor, heir := newRunID(), "", r.runner
	heir.since = 0
	err := r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		if successor = run.Progress.Successor; successor != "" {
			return nil
		}
		v, next := l.viewpoint(*run).of(r.runner), run.successor(id)
		if err := l.checkSessionFree(next); err != nil {
			return err
		}
		next.Progress.Position = v.position
		next.Worktree, next.Branch, next.CreatedAt = worktree, branch, l.project.Now
		if run.Phase == Open {
			l.endRun(run, Cancelled, "It goes on as run "+id+".")
		}
		successor, run.Progress.Successor = id, id
		l.saveRun(run)

		l.recordsOf(id).complete = true
		for k := range l.knowledgeOf(run.ID).all() {
			l.knowledgeOf(id).put(v.known(k.DocumentID).inheritedBy(id, run.Progress))
		}
		first := l.viewpoint(next).of(heir).newCut(ViaStart, next.Budget)
		first.notes = []string{"continues run " + run.ID + ", whose assumptions and sightings it inherits"}
		r.c.record(l, &next, first, Capabilities{Adapter: next.Adapter, Mode: next.Mode})
		l.acknowledge(&next, next.Progress.Steps)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Run{r.c, successor, r.consumer, r.lease, heir}, nil
}

// successor keeps the start, since what was never given is measured from there.
func (run RunState) successor(id string) RunState {
	p := run.Progress
	return RunState{
		ID: id, ConsumerID: run.ConsumerID, Adapter: run.Adapter, Mode: run.Mode, Phase: Open,
		Session: run.Session, Parent: run.Parent, Continues: run.ID,
		Attach: run.Attach, Read: run.Read, Write: run.Write, Lease: run.Lease, Budget: run.Budget, StartSeq: run.StartSeq,
		Progress: Progress{
			Position: p.Position, Cursors: maps.Clone(p.Cursors), Required: p.Required, Owed: p.Owed, Drafts: p.Drafts,
			Instructions: p.Instructions, Edited: p.Edited && run.Phase == Open, Lost: lo.Ternary(p.awaitsSnapshot(), 2, 0),
			Turn: lo.Ternary(run.Phase == Open, min(p.Turn, 1), 0),
		},
	}
}

// inheritedBy dates each sighting before the heir's first step: at 0, or at -1
// if the runner has since lost it from its context.
func (k Knowledge) inheritedBy(runID string, p Progress) Knowledge {
	k.RunID, k.File.FirstRead = runID, 0
	k.Sightings = lo.Map(k.Sightings, func(s Sighting, _ int) Sighting {
		s.Step = lo.Ternary(s.Step >= p.Forgot, 0, -1)
		return s
	})
	return k
}
