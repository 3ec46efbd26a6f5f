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
	// Read, unless empty, replaces the run's declared read scopes.
	Read []string
	// Attach are documents to send unless the run holds them already. Unlike a
	// pulled read, that adds no assumption.
	Attach []string
	// Budget is the run's own if 0.
	Budget int
	// Pushed says that the runner did not ask, so its claims are not renewed.
	Pushed bool
}

// Refresh delivers the net changes that the run has not seen, first those that
// would stop it, and returns the packet. With no news it delivers nothing and
// returns nil. What does not fit stays owed, so refresh until it does. opts may
// be nil.
func (r *Run) Refresh(ctx context.Context, t Transport, opts *RefreshOptions) (*Packet, error) {
	o := lo.FromPtr(opts)
	caps, err := capabilitiesOf(t)
	var readErr, attachErr error
	o.Read, readErr = tidyScopes(o.Read, parseSelector)
	o.Attach, attachErr = cleanIDs(o.Attach)
	if err := cmp.Or(err, readErr, attachErr, checkBudget(o.Budget), checkCount("attachments", len(o.Attach), MaxPaths)); err != nil {
		return nil, err
	}

	var p *Packet
	var next *cut
	var cutAt int
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) (err error) {
		if err := run.checkResumable(); err != nil {
			return err
		}
		revision := run.Progress.Revision
		o.amend(run)
		// The cut from the snapshot stands, unless the run itself has moved on.
		if !l.locked || cutAt != revision {
			if next, err = l.cutRefresh(*run, o, caps); err != nil {
				return err
			}
			cutAt = revision
		}
		if p = nil; next != nil {
			run.Progress.Required = next.required
			p = r.c.record(l, run, next, caps)
		}
		if !o.Pushed {
			l.renew(*run)
		}
		return nil
	})
	if err != nil || p == nil {
		return nil, err
	}
	if err := r.handOver(ctx, p, t); err != nil {
		return nil, err
	}
	return p, nil
}

func (run RunState) checkResumable() error {
	if run.Mode == TaskBoundary {
		return errorf(ErrInvalid, "run %s is in task-boundary mode, and cannot be refreshed; start a new run, or one in another mode", run.ID)
	}
	return run.checkOpen()
}

// amend makes the changes to the run that the options ask for.
func (o RefreshOptions) amend(run *RunState) {
	progress := &run.Progress
	if len(o.Read) > 0 && !slices.Equal(o.Read, run.Read) {
		// The new scopes may cover changes that the old ones let pass.
		run.Read, progress.Position, progress.Rescoped = o.Read, run.StartSeq, progress.Steps+1
	}
	if o.Full {
		progress.Forgot, progress.Owed, progress.OwedOutlines = progress.Steps+1, nil, nil
	}
}

// cutRefresh returns nil if there is nothing to send, nor to put on record.
func (l *ledger) cutRefresh(run RunState, o RefreshOptions, caps Capabilities) (c *cut, err error) {
	if err := l.checkHeadings(o.Read, true); err != nil {
		return nil, err
	}
	budget := cmp.Or(o.Budget, run.Budget)
	v := l.viewpoint(run)
	if o.Full {
		changes := lo.Filter(v.survey().changes, func(c change, _ int) bool { return v.tells(c) })
		v.addEvents(changes)
		c, err = v.cutSnapshot(snapshotPlan{via: ViaSnapshot, budget: budget, attach: lo.Union(o.Attach, run.Attach), changes: changes})
		if err == nil {
			err = c.split(caps.limit(budget))
		}
	} else {
		c, err = v.cutDelta(o.Attach, budget, caps.limit(budget))
	}
	if err != nil {
		return nil, err
	}
	if rescoped := run.Progress.Rescoped > run.Progress.Steps; rescoped {
		c.notes = append(c.notes, "the read scopes were replaced")
	} else if !o.Full && len(c.items)+len(c.news) == 0 {
		return nil, nil
	}
	c.required = requiredSelectors(l.subscriptionsOf(run.ConsumerID))
	return c, nil
}

// tells reports whether a refresh brings a change. A subscription's event types
// can silence one only if it does not stop the run.
func (v *viewpoint) tells(c change) bool {
	return c.Assumption || c.InWriteScope || c.owed || len(c.subscribed) == 0 || v.policy().RefuseStale ||
		slices.ContainsFunc(c.subscribed, func(in interest) bool { return in.tells(c.types...) })
}
