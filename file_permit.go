package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/merge"
)

// Permit judges edits that the runner will make itself, as [Run.Submit] judges
// a proposal. If it allows them, their files are reserved until [Run.Settle], or
// for 30 seconds. A refusal comes as a [*RefusalError] and is kept, unless its
// remedy is [RemedyRetry]. The caller owes the runner its diffs, and a refresh.
func (r *Run) Permit(ctx context.Context, edits []FileEdit) (f RunFreshness, err error) {
	if edits, err = tidyEdits(edits); err != nil {
		return f, err
	}
	ignored, err := r.c.ignoredAmong(ctx, lo.Map(edits, func(e FileEdit, _ int) File { return e.File }))
	if err != nil {
		return f, err
	}
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) error {
		f = ignored.named(l.viewpoint(*run).of(r.runner).asOfTurn().permit(run, edits, ignored))
		return nil
	})
	if err != nil {
		return RunFreshness{}, err
	}
	return f, f.refusal()
}

// An intent is a file's edit, set against the file and against what the run knows of it.
type intent struct {
	effect
	reservation   Reservation
	tracked       bool
	before, after body
	// lag is what its copy lacks where it edits, and undone what it would undo.
	lag, undone *Change
}

func (v *viewpoint) permit(run *RunState, edits []FileEdit, ignored ignoredFiles) RunFreshness {
	v.proposed = lo.SliceToMap(edits, func(e FileEdit) (string, bool) {
		return lo.Ternary(slices.Contains(ignored, e.File), e.alias(), e.File).Path, true
	})
	v.documentsByID(lo.Keys(v.proposed))
	copies := v.copiesOf(lo.Map(edits, func(e FileEdit, _ int) File { return e.File })...)
	intents := lo.Map(edits, func(e FileEdit, _ int) intent {
		if slices.Contains(ignored, e.File) {
			return v.in(e.Worktree).intendIgnored(e)
		}
		return v.in(e.Worktree).intend(e, copies[e.File])
	})
	effects := lo.Map(intents, func(in intent, _ int) effect { return in.effect })

	a := v.weigh(evidence{phase: v.run.Phase, declaresWrite: len(v.mayWrite) > 0, effects: effects, ofFiles: true}, nil)
	f := &a.freshness
	obstacles := obstaclesOf(intents)
	f.ChangedRelevantDocuments = append(lo.FilterMap(f.ChangedRelevantDocuments, func(c Change, _ int) (Change, bool) {
		// An edit is made on the file as it is, so no other change stands in its way.
		c.Diff = lo.Ternary(c.Assumption, c.Diff, "")
		return c, c.Assumption || !slices.ContainsFunc(obstacles, func(o Change) bool { return o.DocumentID == c.DocumentID })
	}), obstacles...)
	switch adviseEdit(f); {
	case f.Status.Accepted():
		v.reserve(*run, intents, f.Status)
	case f.Remedy != RemedyRetry:
		v.deny(run, intents, a)
	}
	return *f
}

func (v *viewpoint) intend(e FileEdit, copied copyState) intent {
	doc := v.document(e.Path)
	in := intent{effect: v.touch(doc), reservation: Reservation{File: e.File, Version: doc.Version}}
	in.reserved = v.reservedAgainst(v.run.ID, e.File)
	if in.tracked, in.reservation.AtHome = v.placeOf(e.File); !in.tracked {
		return in
	}

	edited := region{whole: true}
	var readable, foreseen bool
	if in.before, readable = e.present(v.ledger); readable {
		in.after, foreseen = e.foresee(v.ledger, in.before)
	}
	in.reservation.BeforeSHA256, in.reservation.AfterSHA256, in.reservation.Blind = in.before.sha256, in.after.sha256, !foreseen
	if foreseen {
		r := reconciliation{from: in.before, now: in.before, mine: in.after, edit: markdown.Changed(in.before.spans, in.after.spans)}
		edited = region{keys: r.edit}
		v.checkPermission(&in.effect, r)
	}
	in.replacesUnreadable = e.Whole && !readable
	if e.Whole && readable && in.before.sha256 != in.after.sha256 {
		v.checkBase(doc, &in)
	}
	if in.behind = lo.Without(edited.among(copied.behind), v.warned(doc)...); len(in.behind) > 0 {
		lag, _ := v.lagOf(doc, copied.base)
		lag.Spans, lag.Diff = spanNames(in.behind), merge.Diff(copied.base.spans, markdown.Overlay(copied.base.spans, copied.home.spans, in.behind))
		in.lag = &lag
	}
	return in
}

// warned returns the spans in which a denial has told of the current version.
func (v *viewpoint) warned(doc Document) []markdown.Key {
	file := v.known(doc.ID).File
	return lo.Ternary(file.WarnedOf == doc.Version, spanKeys(file.Warned), nil)
}

// maxLagSize is how much of their diffs a denial gives for copies that are behind.
const maxLagSize = 4000

// obstaclesOf lists the changes that collide with the edits. A lag that does not
// fit goes without its diff.
func obstaclesOf(intents []intent) (obstacles []Change) {
	room := maxLagSize
	for _, in := range intents {
		if in.lag != nil {
			if room -= len(in.lag.Report()); room < 0 {
				in.lag.Diff = ""
			}
			obstacles = append(obstacles, *in.lag)
		}
	}
	return append(obstacles, lo.FromSlicePtr(lo.Compact(lo.Map(intents, func(in intent, _ int) *Change { return in.undone })))...)
}

// checkBase lets a whole file be written only if that keeps every change made
// since the runner read it. Being told of a change does not move the base.
func (v *viewpoint) checkBase(doc Document, in *intent) {
	number, base := v.fileBase(doc)
	switch {
	case base.sha256 == in.before.sha256:
		return
	case !base.exists():
		in.collision = neverRead
		return
	case !in.before.exists():
		in.collision = deletedSinceRead
		return
	case in.after.exists():
		if merged := v.mergeLines(base, in.after, in.before); merged.clean && merged.text == in.after.text {
			return
		}
	}
	in.collision, in.contested = changedSinceRead, markdown.Changed(base.spans, in.before.spans)
	theirs := Change{
		DocumentID: doc.ID, Type: versionEventType(doc.Kind, true, true), OldVersion: number, NewVersion: doc.Version,
		Spans: spanNames(in.contested), Diff: clipDiff(v.diff(base.spans, in.before)),
	}
	if in.reservation.AtHome {
		theirs.Events = v.changeFrom(doc, number, base).Events
	}
	in.undone = &theirs
}

func (v *viewpoint) reserve(run RunState, intents []intent, status Status) {
	for _, in := range intents {
		in.reservation.Status = status
		v.keep(in.after)
		if in.before.sha256 != v.document(in.path).SHA256 {
			v.keep(in.before)
		}
		v.claims.put(Claim{
			RunID: run.ID, ConsumerID: run.ConsumerID, Scope: reservationScope(in.reservation.File),
			ExpiresAt: v.project.Now.Add(reservationTime), Reservation: &in.reservation,
		})
	}
	v.renew(run)
}

// deny keeps the edits as a refused proposal, and notes what the denial tells.
func (v *viewpoint) deny(run *RunState, intents []intent, a assessment) {
	var p Proposal
	v.proposed = map[string]bool{} // The next refresh brings these paths.
	for _, in := range lo.UniqBy(intents, func(in intent) string { return in.path }) {
		if in.tracked && !in.reservation.Blind {
			p.Writes = append(p.Writes, Write{Target: in.path, Text: in.after.text, Delete: !in.after.exists()})
		} else {
			p.Touched = append(p.Touched, in.path)
		}
		if in.collision == bothTouched {
			v.proposed[in.path] = true
		}
		if doc := v.document(in.path); in.lag != nil {
			warned := keyStrings(append(v.warned(doc), in.behind...))
			v.amendFile(doc.ID, func(f *FileKnowledge) { f.Warned, f.WarnedOf = warned, doc.Version })
			if in.lag.Diff == "" {
				v.oweText(doc)
			}
		}
		if in.collision == deletedSinceRead {
			// A file that is gone cannot be read again, so the denial stands for that.
			v.amendFile(in.path, func(f *FileKnowledge) { f.BaseSHA256, f.BaseGone = "", true })
		}
	}
	v.conclude(run, submission{Proposal: p, sha256: p.fingerprint()}, a)
}
