package submit

import (
	"context"
	"maps"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// Submit implements charter.Run.Submit.
func Submit(ctx context.Context, r *ledger.Handle, p record.Proposal) (record.RunFreshness, error) {
	p, err := TidyProposal(p)
	if err != nil {
		return record.RunFreshness{}, err
	}
	s := Submission{Proposal: p, documents: writesByDocument(p), SHA256: check.Fingerprint(p)}
	// A callback's error must undo this proposal alone, so it shares no commit.
	op := ledger.Operation{Name: "Submit", Alone: p.OnAccept != nil}
	return commit(ctx, r, op, func(*ledger.Ledger, *record.RunState) (Submission, error) { return s, nil })
}

// Check implements charter.Run.Check.
func Check(ctx context.Context, r *ledger.Handle) (f record.RunFreshness, err error) {
	err = r.Update(ctx, ledger.Operation{Name: "Check", Verdict: &f}, func(l *ledger.Ledger, run *record.RunState) error {
		a := AssessIdle(runview.Of(l, *run).ForRunner(r.Runner))
		if len(a.faults) > 0 {
			return ledger.Unreadable(a.faults[0])
		}
		f = a.Freshness
		l.Renew(*run)
		return nil
	})
	if err != nil {
		return record.RunFreshness{}, err
	}
	return f, check.Refusal(f)
}

// A Submission is a proposal that is ready to be judged.
type Submission struct {
	record.Proposal
	documents []documentWrite
	SHA256    string
	// again says that it is the last refused proposal, and rebasing that all of
	// it merged cleanly.
	again, rebasing bool
	// Made says that the files have changed already, and that this is on record.
	Made bool
}

func commit(ctx context.Context, r *ledger.Handle, op ledger.Operation, prepare func(*ledger.Ledger, *record.RunState) (Submission, error)) (f record.RunFreshness, err error) {
	op.Verdict = &f
	err = r.Update(ctx, op, func(l *ledger.Ledger, run *record.RunState) error {
		s, err := prepare(l, run)
		if err == nil {
			f, err = judgeAndApply(runview.Of(l, *run).ForRunner(r.Runner), run, s)
		}
		return err
	})
	if err != nil {
		return record.RunFreshness{}, err
	}
	return f, check.Refusal(f)
}

func judgeAndApply(v *runview.View, run *record.RunState, s Submission) (record.RunFreshness, error) {
	if s.Key != "" {
		if first, spent := v.SpentKey(run.ID, s.Key); spent && first.ProposalSHA256 == s.SHA256 {
			return first.Freshness, nil
		} else if spent {
			return record.RunFreshness{}, check.Errorf(record.ErrInvalid, "the key %q was spent on another proposal of this run; give each proposal a key of its own", s.Key)
		}
	}
	if s.ManifestID != "" {
		step, err := check.StepOf(*run, ident.Manifest, s.ManifestID)
		if err != nil {
			return record.RunFreshness{}, err
		}
		v = v.AsOf(step)
	}
	a, err := assess(v, s)
	if err != nil {
		return record.RunFreshness{}, err
	}
	return Conclude(v, run, s, a), nil
}

// Conclude acts on a verdict, and stores it.
func Conclude(v *runview.View, run *record.RunState, s Submission, a Assessment) record.RunFreshness {
	run.Progress.Verdicts++
	verdict := record.Verdict{RunID: run.ID, Number: run.Progress.Verdicts, Freshness: a.Freshness, Proposal: s.Proposal, ProposalSHA256: s.SHA256}
	verdict.Proposal.OnAccept = nil
	v.Renew(*run)
	if a.Freshness.Status.Accepted() {
		accept(v, run, s, a, &verdict)
	} else {
		refuse(v, run, s, &verdict)
	}
	v.SaveVerdict(verdict)
	v.SaveRun(run)
	return verdict.Freshness
}

func revisionsOf(writes []Reconciliation, by record.Provenance) []ledger.Revision {
	return lo.Map(writes, func(r Reconciliation, _ int) ledger.Revision {
		return ledger.Revision{ID: r.Path, Body: r.Result, By: by}
	})
}

func accept(v *runview.View, run *record.RunState, s Submission, a Assessment, verdict *record.Verdict) {
	f := &verdict.Freshness
	by := ledger.Provenance(*run, s.Summary)
	by.Stale = f.Status == record.Stale

	v.Revise(revisionsOf(a.writes, by))
	if len(a.writes) > 0 {
		f.Written = map[string]int{}
	}
	for _, r := range a.writes {
		f.Written[r.Path] = v.Document(r.Path).Version
		v.NoteBasis(r.Path, r.Now, r.Result)
		Learn(v, r, f.Written[r.Path])
	}
	maps.Copy(f.CurrentDocumentVersions, f.Written)
	for _, doc := range v.DocumentsByID(s.Touched) {
		if !s.Made {
			v.RecordTouch(doc, by)
		}
	}

	run.Status, run.Stale = f.Status, run.Stale || by.Stale
	run.Progress.Refusals, run.Progress.Blocked, run.Progress.NeedsOnAccept = 0, nil, false
	if len(s.Writes)+len(s.Touched) > 0 {
		run.Progress.Edited, run.EditedAt = true, v.Project.Now
		if !s.Made && run.Progress.LastEdit > 0 {
			run.Progress.LastEdit = run.Progress.Steps
		}
	}
	if s.ItemDone && !s.Done {
		v.CompleteItem(*run, by)
		v.LeaveItem(run)
	}
	if s.Done {
		verdict.Seq = v.EndRun(run, record.Completed, s.Summary)
	} else {
		verdict.Seq = v.Emit(record.Event{Type: record.EventRunAccepted, Provenance: by})
	}
	verdict.Proposal, verdict.Key = withoutTexts(verdict.Proposal), s.Key
	if s.OnAccept != nil {
		v.BeforeCommit = func(ctx context.Context) error { return s.OnAccept(ctx, *f) }
	}
}

func refuse(v *runview.View, run *record.RunState, s Submission, verdict *record.Verdict) {
	f := &verdict.Freshness
	if !s.again {
		run.Progress.ProposedAt = min(v.UpTo, run.Progress.Steps)
	}
	run.Progress.Refusals++
	run.Progress.NeedsOnAccept = s.OnAccept != nil
	if f.Outpaced = run.Progress.Refusals >= judge.PersistentRefusals && f.Status != record.Rejected; f.Outpaced {
		f.Next += judge.OutpacedAdvice
	}
	if run.Phase == record.Open {
		run.Status, run.Progress.Blocked = f.Status, set.Sorted(lo.Keys(v.Proposed))
	}
	verdict.Seq = v.Emit(record.Event{Type: record.EventRunRefused, Provenance: ledger.Provenance(*run, string(f.Status)+": "+f.Findings[0].Message)})
}
