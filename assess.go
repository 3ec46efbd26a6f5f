package charter

import (
	"slices"

	"github.com/samber/lo"
)

// An assessment is a verdict with what it takes to act on it.
type assessment struct {
	freshness RunFreshness
	writes    []reconciliation
	faults    []Document
}

// assessIdle judges a run that proposes nothing. One that has completed is
// still judged by its assumptions.
func (v *viewpoint) assessIdle() assessment {
	finished := v.run.Phase == Completed
	return v.weigh(evidence{phase: lo.Ternary(finished, Open, v.run.Phase), finished: finished}, nil)
}

func (v *viewpoint) assess(s submission) (assessment, error) {
	v.rebasing = s.rebasing
	paths := append(lo.Map(s.amendments, func(d amendment, _ int) string { return d.id }), s.Touched...)
	v.proposed = lo.SliceToMap(paths, func(path string) (string, bool) { return path, true })
	v.loadTexts(lo.Map(v.documentsByID(paths)[:len(s.amendments)], func(d Document, _ int) string { return d.SHA256 }))

	e := evidence{phase: v.run.Phase}
	if s.Done && v.run.WorkItemID != "" {
		item := v.document(v.run.WorkItemID)
		e.itemHolders = v.rivals().over(item.ID, nil)
		if item.CompletedSeq > v.run.StartSeq && item.CompletedBy != v.run.ID {
			e.itemDoneBy = item.CompletedBy
		}
	}
	var writes []reconciliation
	for _, d := range s.amendments {
		r, err := v.reconcile(d)
		if err != nil {
			return assessment{}, err
		}
		writes, e.effects = append(writes, r), append(e.effects, r.effect)
	}
	for _, doc := range v.documentsByID(s.Touched) {
		e.effects = append(e.effects, v.touch(doc))
	}
	if err := v.checkNewIDs(revisionsOf(writes, Provenance{})); err != nil {
		return assessment{}, err
	}
	a := v.weigh(e, writes)
	if len(a.faults) > 0 {
		return a, unreadable(a.faults[0])
	}
	return a, nil
}

// weigh completes the evidence with what has changed around the run, and judges it.
func (v *viewpoint) weigh(e evidence, writes []reconciliation) assessment {
	s := v.survey()
	e.resumable, e.declaresWrite, e.policy, e.faults = v.run.Mode != TaskBoundary, e.declaresWrite || len(v.write) > 0, v.policy(), s.faults
	e.lostContext = v.run.Phase == Open && (v.run.Progress.awaitsSnapshot() || v.run.Progress.Lost > v.upTo)
	e.lostClaims = lo.Filter(v.claimsOf(v.run.ID), func(c Claim, _ int) bool { return c.TakenBy != "" })
	e.changes = lo.Filter(s.changes, func(c change, _ int) bool { return c.bearsOnVerdict() })

	f := v.verdict(e, nil)
	f.RequestID, f.BaseManifestID, f.CurrentDocumentVersions = v.run.ID, v.baseManifestID(), s.versions
	if latest := v.run.Progress.Acknowledged; v.upTo < latest && !f.Status.Accepted() {
		f.Next += " Later deliveries count as unseen: once the work has taken them in, name the manifest " + manifestID(v.run.ID, latest) + "."
	}
	f.ChangedRelevantDocuments = v.present(e.changes, writes, !f.Status.Accepted())
	return assessment{f, writes, s.faults}
}

// baseManifestID names the last delivery that counts, if any has arrived.
func (v *viewpoint) baseManifestID() string {
	if step := min(v.upTo, v.run.Progress.Acknowledged); step > 0 {
		return manifestID(v.run.ID, step)
	}
	return ""
}

// present lists the changes, with the diffs of those that may stop the run. A
// change that a write collides with is listed even if the run has seen it.
func (v *viewpoint) present(changes []change, writes []reconciliation, refused bool) []Change {
	described := lo.Slice(changes, 0, maxDescribed)
	v.addEvents(described, maxChangeEvents)
	colliding := lo.Filter(writes, func(r reconciliation, _ int) bool { return r.collision != noCollision })
	collides := lo.KeyBy(colliding, func(r reconciliation) string { return r.path })

	for i, c := range described {
		if refused && c.drift.edited() && (c.Assumption || c.InWriteScope || lo.HasKey(collides, c.DocumentID)) {
			described[i].Diff = clipDiff(v.diff(c.drift.shown(), v.current(c.doc)))
		}
	}
	presented := lo.Map(changes, func(c change, _ int) Change { return c.Change })
	for _, r := range lo.Slice(colliding, 0, maxDescribed) {
		if !slices.ContainsFunc(changes, func(c change) bool { return c.DocumentID == r.path }) {
			presented = append(presented, v.changeFrom(r.doc, min(r.base, r.version), r.from))
		}
	}
	return presented
}
