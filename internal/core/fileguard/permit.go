package fileguard

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Permit implements charter.Run.Permit.
func Permit(ctx context.Context, r *ledger.Handle, edits []record.FileEdit) (f record.RunFreshness, err error) {
	if edits, err = tidyEdits(edits); err != nil {
		return f, err
	}
	ignored, err := ignoredAmong(ctx, r.DB, lo.Map(edits, func(e record.FileEdit, _ int) record.File { return e.File }))
	if err != nil {
		return f, err
	}
	err = r.Update(ctx, ledger.Operation{}, func(l *ledger.Ledger, run *record.RunState) error {
		f = ignored.named(judgeEdits(runview.Of(l, *run).ForRunner(r.Runner).AsOfTurn(), run, edits, ignored))
		return nil
	})
	if err != nil {
		return record.RunFreshness{}, err
	}
	return f, check.Refusal(f)
}

// An intent is a file's edit, set against the file and against what the run knows of it.
type intent struct {
	judge.Effect
	reservation   record.Reservation
	tracked       bool
	before, after ledger.Body
	// lag is what its copy lacks where it edits, and undone what it would undo.
	lag, undone *record.Change
}

func judgeEdits(v *runview.View, run *record.RunState, edits []record.FileEdit, ignored ignoredFiles) record.RunFreshness {
	v.Proposed = lo.SliceToMap(edits, func(e record.FileEdit) (string, bool) {
		return lo.Ternary(slices.Contains(ignored, e.File), alias(e.File), e.File).Path, true
	})
	v.DocumentsByID(lo.Keys(v.Proposed))
	copies := v.CopiesOf(lo.Map(edits, func(e record.FileEdit, _ int) record.File { return e.File })...)
	intents := lo.Map(edits, func(e record.FileEdit, _ int) intent {
		if slices.Contains(ignored, e.File) {
			return intendIgnored(v.In(e.Worktree), e)
		}
		return intend(v.In(e.Worktree), e, copies[e.File])
	})
	effects := lo.Map(intents, func(in intent, _ int) judge.Effect { return in.Effect })

	a := submit.Weigh(v, judge.Evidence{Phase: v.Run.Phase, DeclaresWrite: len(v.MayWrite) > 0, Effects: effects, OfFiles: true}, nil)
	f := &a.Freshness
	obstacles := obstaclesOf(intents)
	f.ChangedRelevantDocuments = append(lo.FilterMap(f.ChangedRelevantDocuments, func(c record.Change, _ int) (record.Change, bool) {
		// An edit is made on the file as it is, so no other change stands in its way.
		c.Diff = lo.Ternary(c.Assumption, c.Diff, "")
		return c, c.Assumption || !slices.ContainsFunc(obstacles, func(o record.Change) bool { return o.DocumentID == c.DocumentID })
	}), obstacles...)
	switch judge.AdviseEdit(f); {
	case f.Status.Accepted():
		reserve(v, *run, intents, f.Status)
	case f.Remedy != record.RemedyRetry:
		deny(v, run, intents, a)
	}
	return *f
}

func intend(v *runview.View, e record.FileEdit, copied ledger.CopyState) intent {
	doc := v.Document(e.Path)
	in := intent{Effect: submit.Touch(v, doc), reservation: record.Reservation{File: e.File, Version: doc.Version}}
	in.Reserved = v.ReservedAgainst(v.Run.ID, e.File)
	if in.tracked, in.reservation.AtHome = v.PlaceOf(e.File); !in.tracked {
		return in
	}

	edited := region.Region{Whole: true}
	var readable, foreseen bool
	if in.before, readable = present(e, v.Ledger); readable {
		in.after, foreseen = foresee(e, v.Ledger, in.before)
	}
	in.reservation.BeforeSHA256, in.reservation.AfterSHA256, in.reservation.Unforeseen = in.before.SHA256, in.after.SHA256, !foreseen
	if foreseen {
		r := submit.Reconciliation{From: in.before, Now: in.before, Mine: in.after, Edit: markdown.Changed(in.before.Spans, in.after.Spans)}
		edited = region.Region{Keys: r.Edit}
		submit.CheckPermission(v, &in.Effect, r)
	}
	in.ReplacesUnreadable = e.Whole && !readable
	if e.Whole && readable && in.before.SHA256 != in.after.SHA256 {
		checkBase(v, doc, &in)
	}
	if in.Behind = lo.Without(edited.Among(copied.BehindKeys), warned(v, doc)...); len(in.Behind) > 0 {
		lag, _ := v.LagOf(doc, copied.Base)
		lag.Spans, lag.Diff = words.SpanNames(in.Behind), merge.Diff(copied.Base.Spans, markdown.Overlay(copied.Base.Spans, copied.Home.Spans, in.Behind))
		in.lag = &lag
	}
	return in
}

// warned returns the spans in which a denial has told of the current version.
func warned(v *runview.View, doc record.Document) []markdown.Key {
	file := v.Known(doc.ID).File
	return lo.Ternary(file.WarnedOf == doc.Version, markdown.Keys(file.Warned), nil)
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
	return append(obstacles, lo.FromSlicePtr(lo.Compact(lo.Map(intents, func(in intent, _ int) *record.Change { return in.undone })))...)
}

// checkBase lets a whole file be written only if that keeps every change made
// since the runner read it. Being told of a change does not move the base.
func checkBase(v *runview.View, doc record.Document, in *intent) {
	number, base := v.FileBase(doc)
	switch {
	case base.SHA256 == in.before.SHA256:
		return
	case !base.Exists():
		in.Collision = judge.NeverRead
		return
	case !in.before.Exists():
		in.Collision = judge.DeletedSinceRead
		return
	case in.after.Exists():
		if merged := v.MergeLines(base, in.after, in.before); merged.Clean && merged.Text == in.after.Text {
			return
		}
	}
	in.Collision, in.Contested = judge.ChangedSinceRead, markdown.Changed(base.Spans, in.before.Spans)
	theirs := record.Change{
		DocumentID: doc.ID, Type: ledger.VersionEventType(doc.Kind, true, true), OldVersion: number, NewVersion: doc.Version,
		Spans: words.SpanNames(in.Contested), Diff: words.ClipDiff(v.Diff(base.Spans, in.before)),
	}
	if in.reservation.AtHome {
		theirs.Events = v.ChangeFrom(doc, number, base).Events
	}
	in.undone = &theirs
}

func reserve(v *runview.View, run record.RunState, intents []intent, status record.Status) {
	for _, in := range intents {
		in.reservation.Status = status
		v.Keep(in.after)
		if in.before.SHA256 != v.Document(in.Path).SHA256 {
			v.Keep(in.before)
		}
		v.Claims.Put(record.Claim{
			RunID: run.ID, ConsumerID: run.ConsumerID, Scope: ledger.ReservationScope(in.reservation.File),
			ExpiresAt: v.Project.Now.Add(ledger.ReservationTime), Reservation: &in.reservation,
		})
	}
	v.Renew(run)
}

// deny keeps the edits as a refused proposal, and notes what the denial tells.
func deny(v *runview.View, run *record.RunState, intents []intent, a submit.Assessment) {
	var p record.Proposal
	v.Proposed = map[string]bool{} // The next refresh brings these paths.
	for _, in := range lo.UniqBy(intents, func(in intent) string { return in.Path }) {
		if in.tracked && !in.reservation.Unforeseen {
			p.Writes = append(p.Writes, record.Write{Target: in.Path, Text: in.after.Text, Delete: !in.after.Exists()})
		} else {
			p.Touched = append(p.Touched, in.Path)
		}
		if in.Collision == judge.BothTouched {
			v.Proposed[in.Path] = true
		}
		if doc := v.Document(in.Path); in.lag != nil {
			warned := markdown.Strings(append(warned(v, doc), in.Behind...))
			v.AmendFile(doc.ID, func(f *record.FileKnowledge) { f.Warned, f.WarnedOf = warned, doc.Version })
			if in.lag.Diff == "" {
				v.OweText(doc)
			}
		}
		if in.Collision == judge.DeletedSinceRead {
			// A file that is gone cannot be read again, so the denial stands for that.
			v.AmendFile(in.Path, func(f *record.FileKnowledge) { f.BaseSHA256, f.BaseGone = "", true })
		}
	}
	submit.Conclude(v, run, submit.Submission{Proposal: p, SHA256: check.Fingerprint(p)}, a)
}
