package submit

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// An Assessment is a verdict with what it takes to act on it.
type Assessment struct {
	Freshness record.RunFreshness
	writes    []Reconciliation
	faults    []record.Document
}

func assess(v *runview.View, s Submission) (Assessment, error) {
	v.Rebasing = s.rebasing
	paths := append(lo.Map(s.documents, func(d documentWrite, _ int) string { return d.id }), s.Touched...)
	v.Proposed = lo.SliceToMap(paths, func(path string) (string, bool) { return path, true })
	v.LoadTexts(lo.Map(v.DocumentsByID(paths)[:len(s.documents)], func(d record.Document, _ int) string { return d.SHA256 }))
	v.LoadClaimsOn(paths...)

	e := judge.Evidence{Phase: v.Run.Phase}
	if s.ItemDone && v.Run.WorkItemID == "" && v.Run.Phase == record.Open {
		return Assessment{}, check.Errorf(record.ErrInvalid, "run %s has no work item to complete; take one first", v.Run.ID)
	}
	if (s.Done || s.ItemDone) && v.Run.WorkItemID != "" {
		item := v.Document(v.Run.WorkItemID)
		e.Item = judge.Item{ID: item.ID, Holders: v.Rivals(item.ID).Over(item.ID, nil), BlockedBy: v.Blockers(item)[item.ID]}
		if item.CompletedBy != v.Run.ID {
			e.Item.DoneBy = item.CompletedBy
		}
	}
	var writes []Reconciliation
	for _, d := range s.documents {
		r, err := reconcile(v, d)
		if err != nil {
			return Assessment{}, err
		}
		writes, e.Effects = append(writes, r), append(e.Effects, r.Effect)
	}
	for _, doc := range v.DocumentsByID(s.Touched) {
		e.Effects = append(e.Effects, Touch(v, doc))
	}
	if err := v.CheckNewIDs(revisionsOf(writes, record.Provenance{})); err != nil {
		return Assessment{}, err
	}
	a := Weigh(v, e, writes)
	if len(a.faults) > 0 {
		return a, ledger.Unreadable(a.faults[0])
	}
	return a, nil
}

// AssessIdle judges a run that proposes nothing. One that has completed is
// still judged by its assumptions.
func AssessIdle(v *runview.View) Assessment {
	if v.Run.Phase == record.Completed {
		return Weigh(v, judge.Evidence{Phase: record.Open, Finished: true}, nil)
	}
	return Weigh(v, judge.Evidence{Phase: v.Run.Phase}, nil)
}

// Weigh completes the evidence with what has changed around the run, and judges it.
func Weigh(v *runview.View, e judge.Evidence, writes []Reconciliation) Assessment {
	return WeighChanges(v, e, v.Changes(), writes)
}

// WeighChanges is [Weigh] for a caller that has worked out the changes.
func WeighChanges(v *runview.View, e judge.Evidence, s runview.Differences, writes []Reconciliation) Assessment {
	e.Resumable, e.DeclaresWrite, e.Policy, e.Faults = v.Run.Mode != record.TaskBoundary, e.DeclaresWrite || len(v.Write) > 0, v.Policy(), s.Faults
	e.LostContext = v.Run.Phase == record.Open && (v.Run.Progress.AwaitsSnapshot() || v.Run.Progress.Lost > v.UpTo)
	e.LostClaims = lo.Filter(v.ClaimsOf(v.Run.ID), func(c record.Claim, _ int) bool { return c.TakenBy != "" })
	e.Changes = lo.Filter(s.Changes, func(c runview.Difference, _ int) bool { return c.BearsOnVerdict() })

	f := judge.Verdict(v.Ledger, e, nil)
	f.RequestID, f.BaseManifestID, f.CurrentDocumentVersions = v.Run.ID, v.BaseManifestID(), s.Versions
	if latest := v.Run.Progress.Acknowledged; v.UpTo < latest && !f.Status.Accepted() {
		f.Next += " Later deliveries count as unseen: once the work has taken them in, name the manifest " + ident.Manifest(v.Run.ID, latest) + "."
	}
	f.ChangedRelevantDocuments = present(v, e.Changes, writes, !f.Status.Accepted())
	return Assessment{f, writes, s.Faults}
}

// present lists the changes, with the diffs of those that may stop the run. A
// change that a write collides with is listed even if the run has seen it.
func present(v *runview.View, changes []runview.Difference, writes []Reconciliation, refused bool) []record.Change {
	described := lo.Slice(changes, 0, words.MaxDescribed)
	colliding := lo.Filter(writes, func(r Reconciliation, _ int) bool { return r.Collision != judge.NoCollision })
	collides := lo.KeyBy(colliding, func(r Reconciliation) string { return r.Path })
	for i, c := range described {
		if r, ok := collides[c.DocumentID]; ok {
			described[i].Stops = lo.Union(r.Contested, c.Stops)
			described[i].Spans = words.SpanNames(ledger.StopsFirst(c.Drift.Spans, described[i].Stops))
		}
	}
	runview.AddCauses(v.Ledger, described)

	for i, c := range described {
		if refused && c.Drift.Edited() && (c.Assumption || c.InWriteScope || lo.HasKey(collides, c.DocumentID)) {
			described[i].Diff = v.ShortDiff(c.Drift.Shown(), v.Current(c.Doc), c.Stops)
		}
	}
	presented := lo.Map(changes, func(c runview.Difference, _ int) record.Change { return c.Change })
	for _, r := range lo.Slice(colliding, 0, words.MaxDescribed) {
		i := slices.IndexFunc(changes, func(c runview.Difference) bool { return c.DocumentID == r.Path })
		if i < 0 {
			presented = append(presented, v.ChangeFrom(r.doc, min(r.Base, r.Version), r.From, r.Contested...))
		} else if c := &presented[i]; len(r.Contested) > 0 && r.Base < c.OldVersion && changes[i].Drift.Edited() {
			// The run has seen the start of what its write collides with.
			since := v.ChangeFrom(r.doc, r.Base, r.From, changes[i].Stops...)
			notEdits := lo.Filter(c.Events, func(e record.Event, _ int) bool { return e.NewVersion == 0 })
			c.OldVersion, c.Spans, c.Diff, c.Events = since.OldVersion, since.Spans, since.Diff, slices.Concat(since.Events, notEdits)
			slices.SortFunc(c.Events, func(a, b record.Event) int { return cmp.Compare(a.Seq, b.Seq) })
		}
	}
	return presented
}
