package fileguard

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// Permit implements charter.Run.Permit.
func Permit(ctx context.Context, r *ledger.Handle, edits []record.FileEdit) (f record.RunFreshness, err error) {
	if edits, err = tidyEdits(r.DB, edits); err != nil {
		return f, err
	}
	ignored, err := ignoredAmong(ctx, r.DB, lo.FilterMap(edits, func(e record.FileEdit, _ int) (record.File, bool) { return e.File, e.Means != record.ByPattern }))
	if err != nil {
		return f, err
	}
	err = r.Update(ctx, ledger.Operation{Name: "Permit", Verdict: &f}, func(l *ledger.Ledger, run *record.RunState) error {
		v := runview.Of(l, *run).ForRunner(r.Runner)
		v.FollowRenames(run)
		ignored := slices.Concat(ignored, mayComeToBeIgnored(l, edits))
		f = ignored.named(judgeEdits(v.AsOfTurn(), run, edits, ignored))
		return nil
	})
	if err != nil {
		return record.RunFreshness{}, err
	}
	return f, check.Refusal(f)
}

func judgeEdits(v *runview.View, run *record.RunState, edits []record.FileEdit, ignored ignoredFiles) record.RunFreshness {
	intents := intentsOf(v, edits, ignored)
	writes := lo.Reject(intents, func(in intent, _ int) bool { return isScript(in.edit.Means) })
	v.Proposed = lo.FilterSliceToMap(writes, func(in intent) (string, bool, bool) {
		return in.Path, true, in.tracked || in.Collision == judge.BothTouched
	})
	changes := v.Changes()
	changes.Changes = inTheWay(changes.Changes, intents)

	// A script may not write at all, so it answers only for the files that it names.
	stopped := slices.ContainsFunc(changes.Changes, func(c runview.Difference) bool { return c.Assumption })
	if len(writes) == 0 && len(edits) > 0 && !stopped {
		f := judge.Verdict(v.Ledger, judge.Evidence{}, nil)
		if f.RequestID = run.ID; run.Phase == record.Open {
			reserve(v, run, intents, f.Status)
		}
		return f
	}
	effects := lo.Map(writes, func(in intent, _ int) judge.Effect { return in.Effect })
	a := submit.WeighChanges(v, judge.Evidence{Phase: v.Run.Phase, DeclaresWrite: len(v.MayWrite) > 0, Effects: effects, OfFiles: true}, changes, nil)
	f, obstacles := &a.Freshness, obstaclesOf(writes)
	f.ChangedRelevantDocuments = append(lo.FilterMap(f.ChangedRelevantDocuments, func(c record.Change, _ int) (record.Change, bool) {
		// An edit is made on the file as it is, so no other change stands in its way.
		c.Diff = lo.Ternary(c.Assumption, c.Diff, "")
		return c, c.Assumption || !slices.ContainsFunc(obstacles, func(o record.Change) bool { return o.DocumentID == c.DocumentID })
	}), obstacles...)
	switch judge.AdviseEdit(f); {
	case f.Status.Accepted():
		reserve(v, run, intents, f.Status)
	case f.Remedy != record.RemedyRetry:
		if stopped {
			run.Progress.Denials++
		}
		deny(v, run, intents, a)
	}
	return *f
}

// inTheWay marks as assumptions the changes that stop these edits, and only those.
func inTheWay(changes []runview.Difference, intents []intent) []runview.Difference {
	// A permit of no edit asks whether the run's assumptions hold.
	plain := len(intents) == 0 || slices.ContainsFunc(intents, func(in intent) bool { return in.edit.Means == "" })
	for i, c := range changes {
		stops := c.Assumption && plain || slices.ContainsFunc(intents, func(in intent) bool { return in.restsOn(c) })
		changes[i].Assumption, changes[i].Missing = stops, c.Missing && stops
	}
	return changes
}

// maxLagSize is how much of their diffs a denial gives for copies that are behind.
const maxLagSize = 4000

// obstaclesOf lists the changes that collide with the edits. A lag that does not
// fit goes without its diff.
func obstaclesOf(intents []intent) (obstacles []record.Change) {
	room := maxLagSize
	for _, in := range intents {
		if in.lag != nil {
			if room -= len(in.lag.Report()); room < 0 {
				in.lag.Diff = ""
			}
			obstacles = append(obstacles, *in.lag)
		}
	}
	for _, in := range intents {
		if in.undone != nil {
			obstacles = append(obstacles, *in.undone)
		}
	}
	return obstacles
}

func reserve(v *runview.View, run *record.RunState, intents []intent, status record.Status) {
	reserved := lo.Reject(intents, func(in intent, _ int) bool { return in.edit.Means == record.ByPattern })
	for _, in := range reserved {
		in.reservation.Status, in.reservation.Seq = status, v.Project.Seq
		v.KeepFile(in.Path, in.before)
		v.KeepFile(in.Path, in.after)
		v.Claims.Put(record.Claim{
			RunID: run.ID, ConsumerID: run.ConsumerID, Scope: ledger.ReservationScope(in.reservation),
			ExpiresAt: v.Project.Now.Add(ledger.ReservationTime), Reservation: &in.reservation,
		})
	}
	if len(reserved) > 0 {
		run.Progress.Denials = 0
		v.SaveRun(run)
	}
	v.Renew(*run)
}

// deny keeps the edits as a refused proposal, and notes what the denial tells.
func deny(v *runview.View, run *record.RunState, intents []intent, a submit.Assessment) {
	var p record.Proposal
	v.Proposed = map[string]bool{} // The next refresh brings these paths.
	for _, in := range lo.UniqBy(intents, func(in intent) string { return in.Path }) {
		switch {
		case in.edit.Means == record.ByPattern:
		case in.tracked && !in.reservation.Unforeseen && !in.reservation.HashOnly:
			p.Writes = append(p.Writes, record.Write{Target: in.Path, Text: in.after.Text, Delete: !in.after.Exists()})
		default:
			p.Touched = append(p.Touched, in.Path)
		}
		if doc := v.Document(in.Path); in.lag != nil {
			warned := markdown.Strings(append(warned(v, doc), in.Behind...))
			v.AmendFile(doc.ID, func(f *record.FileKnowledge) { f.Warned, f.WarnedOf = warned, doc.Version })
			if in.lag.Diff == "" {
				v.OweText(doc)
			}
		}
		if in.Once {
			v.AmendFile(in.Path, func(f *record.FileKnowledge) {
				f.BaseSHA256, f.BaseGone, f.BaseStep, f.Unread, f.Hash = "", true, 0, nil, ""
			})
		}
		switch in.Collision {
		case judge.BothTouched:
			v.Proposed[in.Path] = true
		case judge.Discards:
			v.AmendFile(in.Path, func(f *record.FileKnowledge) { f.MayDiscard = in.reservation.BeforeSHA256 })
		default:
		}
	}
	submit.Conclude(v, run, submit.Submission{Proposal: p, SHA256: check.Fingerprint(p)}, a)
}
