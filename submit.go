package charter

import (
	"context"
	"maps"

	"github.com/samber/lo"
)

// Check returns the verdict that the run would get now with nothing to write.
// It applies nothing, and renews the run's claims. Any status but [Fresh] and
// [Stale] also comes as a [*RefusalError].
func (r *Run) Check(ctx context.Context) (f RunFreshness, err error) {
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) error {
		a := l.viewpoint(*run).of(r.runner).assessIdle()
		if len(a.faults) > 0 {
			return unreadable(a.faults[0])
		}
		f = a.freshness
		l.renew(*run)
		return nil
	})
	if err != nil {
		return RunFreshness{}, err
	}
	return f, f.refusal()
}

// Submit checks a proposal and applies it, in one transaction. A refusal comes
// as a [*RefusalError]: nothing is applied, the proposal is kept, and the run
// stays open.
func (r *Run) Submit(ctx context.Context, p Proposal) (RunFreshness, error) {
	p, err := p.tidied()
	if err != nil {
		return RunFreshness{}, err
	}
	s := submission{Proposal: p, amendments: p.amendments(), sha256: p.fingerprint()}
	// A callback's error must undo this proposal alone, so it shares no commit.
	op := operation{alone: p.OnAccept != nil}
	return r.submit(ctx, op, func(*ledger, *RunState) (submission, error) { return s, nil })
}

// A submission is a proposal that is ready to be judged.
type submission struct {
	Proposal
	amendments []amendment
	sha256     string
	// again says that it is the last refused proposal, and rebasing that all of
	// it merged cleanly.
	again, rebasing bool
	// worktrees says where each path was touched, if not where the run works.
	worktrees map[string]string
}

func (r *Run) submit(ctx context.Context, op operation, prepare func(*ledger, *RunState) (submission, error)) (f RunFreshness, err error) {
	err = r.update(ctx, op, func(l *ledger, run *RunState) error {
		s, err := prepare(l, run)
		if err == nil {
			f, err = l.viewpoint(*run).of(r.runner).submit(run, s)
		}
		return err
	})
	if err != nil {
		return RunFreshness{}, err
	}
	return f, f.refusal()
}

func (v *viewpoint) submit(run *RunState, s submission) (RunFreshness, error) {
	if s.Key != "" {
		if first, spent := v.spentKey(run.ID, s.Key); spent && first.ProposalSHA256 == s.sha256 {
			return first.Freshness, nil
		} else if spent {
			return RunFreshness{}, errorf(ErrInvalid, "the key %q was spent on another proposal of this run; give each proposal a key of its own", s.Key)
		}
	}
	if s.ManifestID != "" {
		step, err := run.stepOf(manifestID, s.ManifestID)
		if err != nil {
			return RunFreshness{}, err
		}
		v = v.asOf(step)
	}
	a, err := v.assess(s)
	if err != nil {
		return RunFreshness{}, err
	}
	return v.conclude(run, s, a), nil
}

// conclude acts on a verdict, and stores it.
func (v *viewpoint) conclude(run *RunState, s submission, a assessment) RunFreshness {
	run.Progress.Verdicts++
	verdict := Verdict{RunID: run.ID, Number: run.Progress.Verdicts, Freshness: a.freshness, Proposal: s.Proposal, ProposalSHA256: s.sha256}
	verdict.Proposal.OnAccept = nil
	v.renew(*run)
	if a.freshness.Status.Accepted() {
		v.accept(run, s, a, &verdict)
	} else {
		v.refuse(run, s, &verdict)
	}
	v.appended.Verdicts = append(v.appended.Verdicts, verdict)
	v.saveRun(run)
	return verdict.Freshness
}

func revisionsOf(writes []reconciliation, by Provenance) []revision {
	return lo.Map(writes, func(r reconciliation, _ int) revision { return revision{id: r.path, body: r.result, by: by} })
}

func (v *viewpoint) accept(run *RunState, s submission, a assessment, verdict *Verdict) {
	f := &verdict.Freshness
	by := run.provenance(s.Summary)
	by.Stale = f.Status == Stale

	v.revise(revisionsOf(a.writes, by))
	if len(a.writes) > 0 {
		f.Written = map[string]int{}
	}
	for _, r := range a.writes {
		f.Written[r.path] = v.document(r.path).Version
		v.learn(r, f.Written[r.path])
	}
	maps.Copy(f.CurrentDocumentVersions, f.Written)
	for _, doc := range v.documentsByID(s.Touched) {
		v.in(s.worktrees[doc.ID]).recordTouch(doc, by)
	}

	run.Status, run.Stale = f.Status, run.Stale || by.Stale
	run.Progress.Refusals, run.Progress.Blocked, run.Progress.NeedsOnAccept = 0, nil, false
	run.Progress.Edited = run.Progress.Edited || len(s.Writes)+len(s.Touched) > 0
	if s.Done {
		verdict.Seq = v.endRun(run, Completed, s.Summary)
	} else {
		verdict.Seq = v.emit(Event{Type: EventRunAccepted, Provenance: by})
	}
	verdict.Proposal, verdict.Key = verdict.Proposal.withoutTexts(), s.Key
	if s.Key != "" {
		// For a repeat in the same shared commit.
		v.recordsOf(run.ID).spent.put(*verdict)
	}
	if s.OnAccept != nil {
		v.beforeCommit = func(ctx context.Context) error { return s.OnAccept(ctx, *f) }
	}
}

func (v *viewpoint) refuse(run *RunState, s submission, verdict *Verdict) {
	f := &verdict.Freshness
	if !s.again {
		run.Progress.ProposedAt = min(v.upTo, run.Progress.Steps)
	}
	run.Progress.Refusals++
	run.Progress.NeedsOnAccept = s.OnAccept != nil
	if f.Outpaced = run.Progress.Refusals >= persistentRefusals && f.Status != Rejected; f.Outpaced {
		f.Next += outpacedAdvice
	}
	if run.Phase == Open {
		run.Status, run.Progress.Blocked = f.Status, sortedUnion(lo.Keys(v.proposed))
	}
	verdict.Seq = v.emit(Event{Type: EventRunRefused, Provenance: run.provenance(string(f.Status) + ": " + f.Findings[0].Message)})
}
