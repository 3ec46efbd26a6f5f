package packet

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Refresh implements charter.Run.Refresh.
func Refresh(ctx context.Context, r *ledger.Handle, t check.Transport, opts *RefreshOptions) (*record.Packet, error) {
	caps, capsErr := check.CapabilitiesOf(t)
	o, err := lo.FromPtr(opts).tidied()
	if err := cmp.Or(capsErr, err); err != nil {
		return nil, err
	}

	var p *record.Packet
	var next *Builder
	var builtAt int
	err = r.Update(ctx, ledger.Operation{Name: "Refresh"}, func(l *ledger.Ledger, run *record.RunState) (err error) {
		if err := check.Resumable(*run); err != nil {
			return err
		}
		notes := o.applyTo(run)
		v := runview.Of(l, *run).ForRunner(r.Runner).Through(caps)
		v.FollowRenames(run)
		// The packet from the rehearsal stands, unless the run itself has moved on.
		if !l.Locked || builtAt != run.Progress.Revision {
			if next, err = buildRefresh(v, o, notes); err != nil {
				return err
			}
			builtAt = run.Progress.Revision
		}
		if p = nil; next != nil && next.silent {
			sweep(l, run, next)
		} else if next != nil {
			progress := &run.Progress
			if progress.Required = next.required; next.via == record.ViaSnapshot {
				progress.Forgot, progress.Owed, progress.OwedOutlines = progress.Steps+1, nil, nil
				if caps.ReadsFiles {
					// Such a runner may have been told nothing that is never cut, and still must not edit before it has this.
					progress.Lost = progress.Forgot
				}
			}
			p = Record(r.DB, l, run, next, caps)
		}
		if !o.Pushed {
			l.Renew(*run)
		}
		return nil
	})
	if err == nil && p != nil {
		err = HandOver(ctx, r, p, t)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// RefreshOptions is charter.RefreshOptions, which has the comments.
type RefreshOptions struct {
	Full   bool
	Read   []string
	Attach []string
	Budget int
	Pushed bool
}

func (o RefreshOptions) tidied() (RefreshOptions, error) {
	read, readErr := check.TidyScopes(o.Read, check.ParseSelector)
	attach, attachErr := check.CleanIDs(o.Attach)
	if o.Read = read; len(attach) > 0 {
		o.Attach = attach
	}
	return o, cmp.Or(readErr, attachErr, check.Budget(o.Budget), check.Count("attachments", len(attach), record.MaxPaths))
}

// applyTo makes the changes to the run that the options ask for, and returns them
// in words, for the record.
func (o RefreshOptions) applyTo(run *record.RunState) (notes []string) {
	progress := &run.Progress
	if len(o.Read) > 0 && !slices.Equal(o.Read, run.Read) {
		notes = append(notes, "the read scopes were replaced; they were "+words.List(run.Read))
		// The new scopes may cover changes that the old ones let pass.
		run.Read, progress.Position, progress.Rescoped = o.Read, run.StartSeq, progress.Steps+1
		progress.Owed = set.Sorted(progress.Owed, check.SpelledPaths(o.Read))
	}
	if o.Attach != nil && !slices.Equal(o.Attach, run.Attach) {
		notes = append(notes, "the attachments are now "+words.List(o.Attach))
		run.Attach, progress.Owed = o.Attach, set.Sorted(progress.Owed, lo.Without(o.Attach, run.Attach...))
	}
	return notes
}

// sweepInterval is how many events may pass before a refresh that finds no news
// among them says so in the store, to spare the next one from reading them again.
const sweepInterval = 1000

func sweep(l *ledger.Ledger, run *record.RunState, silent *Builder) {
	progress := &run.Progress
	if silent.seq-max(progress.Swept, run.StartSeq) >= sweepInterval && !silent.runner.MissedLast(*run) {
		silent.runner.Serve(run)
		progress.Swept, progress.Position = silent.seq, max(progress.Position, silent.position)
		progress.Cursors = lo.Assign(progress.Cursors, silent.reached)
		l.SaveRun(run)
	}
}

// buildRefresh returns nil, or a silent packet, if there is nothing to send nor to
// put on record.
func buildRefresh(v *runview.View, o RefreshOptions, notes []string) (b *Builder, err error) {
	caps := v.Transport
	o.Full = o.Full || v.Run.Progress.AwaitsSnapshot()
	if err := checkNewScopes(v, o); err != nil {
		return nil, err
	}
	budget, asked := cmp.Or(o.Budget, v.Run.Budget), o.Full || len(notes) > 0
	switch {
	case caps.Mode == record.PromptResident:
		b, err = buildReplacement(v, caps.Limit(budget), asked)
	case o.Full:
		if b, err = BuildSnapshot(v, planAgain(v, budget)); err == nil {
			err = b.Split(caps.Limit(budget))
		}
	default:
		b, err = buildDelta(v, budget, caps.Limit(budget))
	}
	if err != nil || b == nil {
		return nil, err
	}
	if len(o.Read) > 0 {
		WatchScopes(v, b)
	}
	b.silent = !asked && b.via == record.ViaRefresh && len(b.Items)+len(b.News) == 0
	b.Notes, b.required = append(b.Notes, notes...), runview.RequiredSelectors(v.SubscriptionsOf(v.Run.ConsumerID))
	return b, nil
}

// checkNewScopes holds new scopes and attachments to what a start would.
func checkNewScopes(v *runview.View, o RefreshOptions) error {
	for _, id := range set.Intersect(o.Attach, v.Run.Progress.Owed) {
		if _, err := v.Readable(id); err != nil && !v.Document(id).Deleted {
			return err
		}
	}
	if v.Run.Progress.Rescoped <= v.Run.Progress.Steps {
		return nil
	}
	for _, s := range v.Read {
		if doc, ok := lo.Find(v.Selected(s), func(d record.Document) bool { return d.Fault != "" }); ok {
			return ledger.Unreadable(doc)
		}
	}
	return v.CheckHeadings(o.Read, true)
}

// planAgain plans a snapshot for a run that has had packets before.
func planAgain(v *runview.View, budget int) SnapshotPlan {
	s := v.Changes()
	// A snapshot holds documents. What has changed in a file comes with the next refresh.
	s.Changes = slices.DeleteFunc(s.Changes, func(c runview.Difference) bool { return c.File != nil })
	changes := lo.Filter(s.Changes, func(c runview.Difference, _ int) bool { return tells(v, c) })
	// A snapshot may settle none of these, so they stay ahead of the position.
	position := v.Project.Seq
	for _, c := range s.Changes {
		position = min(position, c.Doc.Seq-1)
	}
	for _, doc := range s.Faults {
		position = min(position, doc.Seq-1)
	}
	runview.AddEvents(v.Ledger, lo.Slice(changes, 0, budget/minEntrySize+1), ledger.MaxChangeEvents)
	return SnapshotPlan{Via: record.ViaSnapshot, Budget: budget, changes: changes, position: position}
}

// tells reports whether a refresh brings a change. A subscription's event types
// can silence one only if it does not stop the run.
func tells(v *runview.View, c runview.Difference) bool {
	return c.Assumption || c.InWriteScope || c.Owed || len(c.Subscribed) == 0 || v.Policy().RefuseStale ||
		slices.ContainsFunc(c.Subscribed, func(sub runview.ActiveSubscription) bool { return runview.Tells(sub.Subscription, c.Types...) })
}
