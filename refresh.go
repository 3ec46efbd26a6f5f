package charter

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"
)

// RefreshOptions adjust [Run.Refresh]. The zero value asks for what has changed.
type RefreshOptions struct {
	// Full sends a snapshot, for a runner that has lost its context.
	Full bool
	// Read, unless empty, replaces the run's declared read scopes, and sends the
	// documents that they name unless the run holds them.
	Read []string
	// Attach, unless nil, replaces the run's attachments, and sends the new ones.
	// Unlike a pulled read, that adds no assumption.
	Attach []string
	// Budget is the run's own if 0.
	Budget int
	// Pushed says that the runner did not ask, so its claims are not renewed.
	Pushed bool
}

// Refresh delivers the net changes that the run has not seen, first those that
// would stop it, and returns the packet. With no news it delivers nothing and
// returns nil. What does not fit stays owed, and later refreshes bring it.
// opts may be nil.
//
// To a [PromptResident] transport each delivery replaces the last, so news
// comes as a whole snapshot, which is never split.
func (r *Run) Refresh(ctx context.Context, t Transport, opts *RefreshOptions) (*Packet, error) {
	caps, capsErr := capabilitiesOf(t)
	o, err := lo.FromPtr(opts).tidied()
	if err := cmp.Or(capsErr, err); err != nil {
		return nil, err
	}

	var p *Packet
	var next *cut
	var cutAt int
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) (err error) {
		if err := run.checkResumable(); err != nil {
			return err
		}
		amendments := o.amend(run)
		// The cut from the snapshot stands, unless the run itself has moved on.
		if !l.locked || cutAt != run.Progress.Revision {
			if next, err = l.viewpoint(*run).of(r.runner).through(caps).cutRefresh(o, amendments); err != nil {
				return err
			}
			cutAt = run.Progress.Revision
		}
		if p = nil; next != nil && next.silent {
			l.sweep(run, next)
		} else if next != nil {
			progress := &run.Progress
			if progress.Required = next.required; next.via == ViaSnapshot {
				progress.Forgot, progress.Owed, progress.OwedOutlines = progress.Steps+1, nil, nil
				if caps.ReadsFiles {
					// Such a runner may have been told nothing that is never cut, and still must not edit blind.
					progress.Lost = progress.Forgot
				}
			}
			p = r.c.record(l, run, next, caps)
		}
		if !o.Pushed {
			l.renew(*run)
		}
		return nil
	})
	if err == nil && p != nil {
		err = r.handOver(ctx, p, t)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (o RefreshOptions) tidied() (RefreshOptions, error) {
	read, readErr := tidyScopes(o.Read, parseSelector)
	attach, attachErr := cleanIDs(o.Attach)
	if o.Read = read; len(attach) > 0 {
		o.Attach = attach
	}
	return o, cmp.Or(readErr, attachErr, checkBudget(o.Budget), checkCount("attachments", len(attach), MaxPaths))
}

func (run RunState) checkResumable() error {
	if run.Mode == TaskBoundary {
		return errorf(ErrInvalid, "run %s is in task-boundary mode, and cannot be refreshed; start a new run, or one in another mode", run.ID)
	}
	return run.checkOpen()
}

// amend makes the changes to the run that the options ask for, and returns them
// in words, for the record.
func (o RefreshOptions) amend(run *RunState) (amendments []string) {
	progress := &run.Progress
	if len(o.Read) > 0 && !slices.Equal(o.Read, run.Read) {
		amendments = append(amendments, "the read scopes were replaced; they were "+listOf(run.Read))
		// The new scopes may cover changes that the old ones let pass.
		run.Read, progress.Position, progress.Rescoped = o.Read, run.StartSeq, progress.Steps+1
		progress.Owed = sortedUnion(progress.Owed, spelledPaths(o.Read))
	}
	if o.Attach != nil && !slices.Equal(o.Attach, run.Attach) {
		amendments = append(amendments, "the attachments are now "+listOf(o.Attach))
		run.Attach, progress.Owed = o.Attach, sortedUnion(progress.Owed, lo.Without(o.Attach, run.Attach...))
	}
	return amendments
}

// sweepInterval is how many events may pass before a refresh that finds no news
// among them says so in the store, to spare the next one from reading them again.
const sweepInterval = 1000

func (l *ledger) sweep(run *RunState, silent *cut) {
	progress := &run.Progress
	if silent.seq-max(progress.Swept, run.StartSeq) >= sweepInterval && !silent.runner.missedLast(*run) {
		silent.runner.serve(run)
		progress.Swept, progress.Position = silent.seq, max(progress.Position, silent.position)
		progress.Cursors = lo.Assign(progress.Cursors, silent.reached)
		l.saveRun(run)
	}
}

// cutRefresh returns nil, or a silent cut, if there is nothing to send nor to
// put on record.
func (v *viewpoint) cutRefresh(o RefreshOptions, amendments []string) (c *cut, err error) {
	caps := v.transport
	o.Full = o.Full || v.run.Progress.awaitsSnapshot()
	if err := v.checkAmendments(o); err != nil {
		return nil, err
	}
	budget, asked := cmp.Or(o.Budget, v.run.Budget), o.Full || len(amendments) > 0
	switch {
	case caps.Mode == PromptResident:
		c, err = v.cutReplacement(caps.limit(budget), asked)
	case o.Full:
		if c, err = v.cutSnapshot(v.planAgain(budget)); err == nil {
			err = c.split(caps.limit(budget))
		}
	default:
		c, err = v.cutDelta(budget, caps.limit(budget))
	}
	if err != nil || c == nil {
		return nil, err
	}
	c.silent = !asked && c.via == ViaRefresh && len(c.items)+len(c.news) == 0
	c.notes, c.required = append(c.notes, amendments...), requiredSelectors(v.subscriptionsOf(v.run.ConsumerID))
	return c, nil
}

// checkAmendments holds new scopes and attachments to what a start would.
func (v *viewpoint) checkAmendments(o RefreshOptions) error {
	for _, id := range intersect(o.Attach, v.run.Progress.Owed) {
		if _, err := v.readable(id); err != nil && !v.document(id).Deleted {
			return err
		}
	}
	if v.run.Progress.Rescoped <= v.run.Progress.Steps {
		return nil
	}
	for _, s := range v.read {
		if doc, ok := lo.Find(v.selected(s), func(d Document) bool { return d.Fault != "" }); ok {
			return unreadable(doc)
		}
	}
	return v.checkHeadings(o.Read, true)
}

// planAgain plans a snapshot for a run that has had packets before.
func (v *viewpoint) planAgain(budget int) snapshotPlan {
	s := v.survey()
	changes := lo.Filter(s.changes, func(c change, _ int) bool { return v.tells(c) })
	// A snapshot may settle none of these, so they stay ahead of the position.
	position := v.project.Seq
	for _, doc := range append(lo.Map(s.changes, func(c change, _ int) Document { return c.doc }), s.faults...) {
		position = min(position, doc.Seq-1)
	}
	v.addEvents(lo.Slice(changes, 0, budget/minEntrySize+1), maxChangeEvents)
	return snapshotPlan{via: ViaSnapshot, budget: budget, changes: changes, position: position}
}

// tells reports whether a refresh brings a change. A subscription's event types
// can silence one only if it does not stop the run.
func (v *viewpoint) tells(c change) bool {
	return c.Assumption || c.InWriteScope || c.owed || len(c.subscribed) == 0 || v.policy().RefuseStale ||
		slices.ContainsFunc(c.subscribed, func(in interest) bool { return in.tells(c.types...) })
}
