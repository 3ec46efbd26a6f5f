package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// A FileEdit is a change that the runner is about to make with its own tools.
type FileEdit struct {
	File
	// Whole says that it replaces or deletes the file, whatever is in it.
	Whole bool
	// Contents returns the file as it is now and as the edit would leave it, nil
	// standing for no file. It is called only for a tracked path, and in the end
	// under the write lock. If it is nil or fails, the edit is taken to change
	// every span.
	Contents func() (before, after *string, err error)
}

// Permit judges edits that the runner will make itself, as [Run.Submit] judges
// a proposal. If it allows them, their files are reserved until [Run.Settle], or
// for 30 seconds. A refusal comes as a [*RefusalError] and is kept, unless its
// remedy is [RemedyRetry]. The caller owes the runner its diffs, and a refresh.
func (r *Run) Permit(ctx context.Context, edits []FileEdit) (f RunFreshness, err error) {
	if err := checkCount("edits", len(edits), MaxPaths); err != nil {
		return f, err
	}
	edits = slices.Clone(edits)
	for i := range edits {
		if edits[i].File, err = edits[i].tidied(); err != nil {
			return f, err
		}
	}
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) error {
		f = l.viewpoint(*run).permit(run, edits)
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
	// obstacles are the changes that stand in its way.
	obstacles []Change
}

func (v *viewpoint) permit(run *RunState, edits []FileEdit) RunFreshness {
	v.proposed = lo.SliceToMap(edits, func(e FileEdit) (string, bool) { return e.Path, true })
	v.documentsByID(lo.Keys(v.proposed))
	intents := lo.Map(edits, func(e FileEdit, _ int) intent { return v.in(e.Worktree).intend(e) })
	effects := lo.Map(intents, func(in intent, _ int) effect { return in.effect })

	a := v.weigh(evidence{phase: v.run.Phase, declaresWrite: len(v.mayWrite) > 0, effects: effects}, nil)
	f := &a.freshness
	for _, obstacle := range lo.FlatMap(intents, func(in intent, _ int) []Change { return in.obstacles }) {
		// It gives the place of a change that would not have stopped the edit.
		f.ChangedRelevantDocuments = append(lo.Reject(f.ChangedRelevantDocuments, func(c Change, _ int) bool {
			return c.DocumentID == obstacle.DocumentID && !c.Assumption && c.InWriteScope
		}), obstacle)
	}
	switch f.Remedy, f.Next = fileRemedy(*f); {
	case f.Status.Accepted():
		v.reserve(*run, intents, f.Status)
	case f.Remedy != RemedyRetry:
		v.deny(run, intents, a)
	}
	return *f
}

func (v *viewpoint) intend(e FileEdit) intent {
	doc := v.document(e.Path)
	in := intent{effect: v.touch(doc), reservation: Reservation{File: e.File, Version: doc.Version, Whole: e.Whole, Blind: true}}
	in.reserved = v.reservedAgainst(v.run.ID, e.File)
	if in.tracked, in.reservation.AtHome = v.standing(e.File); !in.tracked {
		return in
	}

	edited := region{whole: true}
	if in.readContents(v.ledger, e) {
		r := reconciliation{from: in.before, now: in.before, mine: in.after, edit: markdown.Changed(in.before.spans, in.after.spans)}
		edited = region{keys: r.edit}
		in.outsideScope, in.outsideAuthority = r.outside(v.writeScope(doc.ID)), r.outside(v.authority(doc.ID))
		in.claimed = v.rivals().over(doc.ID, r.edit, r.versions()...)
		if e.Whole && in.before.sha256 != in.after.sha256 {
			v.checkBase(doc, &in)
		}
	}
	if !in.reservation.AtHome && v.known(doc.ID).File.Warned != doc.Version {
		if lag, lags := v.lag(e.File); lags {
			if in.behind = edited.among(lag.behind); len(in.behind) > 0 {
				in.obstacles = append(in.obstacles, v.lagOf(doc, lag.base))
			}
		}
	}
	return in
}

// readContents reports whether both texts are known.
func (in *intent) readContents(l *ledger, e FileEdit) bool {
	if e.Contents == nil {
		return false
	}
	oldContent, newContent, err := e.Contents()
	before, beforeErr := l.fileBody(e.Path, oldContent)
	after, afterErr := l.fileBody(e.Path, newContent)
	if err != nil || beforeErr != nil || afterErr != nil {
		return false
	}
	in.before, in.after = before, after
	in.reservation.BeforeSHA256, in.reservation.AfterSHA256, in.reservation.Blind = before.sha256, after.sha256, false
	return true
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
	case in.before.exists() && in.after.exists():
		if merged := v.mergeLines(base, in.after, in.before); merged.clean && merged.text == in.after.text {
			return
		}
	}
	in.collision, in.contested = changedSinceRead, markdown.Changed(base.spans, in.before.spans)
	theirs := Change{DocumentID: doc.ID, Type: versionEventType(doc.Kind, true, in.before.exists()), OldVersion: number, NewVersion: doc.Version, Spans: spanNames(in.contested)}
	if in.reservation.AtHome {
		theirs.Events = v.changeFrom(doc, number, base).Events
	}
	if in.before.exists() {
		theirs.Diff = clipDiff(v.diff(base.spans, in.before))
	}
	in.obstacles = append(in.obstacles, theirs)
}

func (v *viewpoint) reserve(run RunState, intents []intent, status Status) {
	for _, in := range intents {
		in.reservation.Status = status
		v.keep(in.after)
		if in.before.sha256 != v.document(in.path).SHA256 {
			v.keep(in.before)
		}
		v.claims.put(v.ledger, Claim{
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
		if len(in.behind) > 0 {
			v.amendFile(in.path, func(f *FileKnowledge) { f.Warned = in.reservation.Version })
		}
		if in.collision == changedSinceRead && !in.before.exists() {
			// A file that is gone cannot be read again, so the denial stands for that.
			v.amendFile(in.path, func(f *FileKnowledge) { f.BaseSHA256, f.BaseGone = "", true })
		}
	}
	v.conclude(run, submission{Proposal: p, sha256: p.fingerprint()}, a)
}

// fileRemedies are in the order in which they keep a retry from passing.
var fileRemedies = []struct {
	Remedy
	words string
}{
	{RemedyRestart, "A retry will be denied too. Tell the user."},
	{RemedyNarrow, "A retry will be denied too. Leave that alone, or ask the user to allow it."},
	{"", "A retry will be denied until that file is mended. Tell the user."},
	{RemedyWait, "A retry will be denied until that claim ends. Work on something else."},
	{RemedyReclaim, "A retry will be denied until the lost claim is released, or claimed again."},
	{RemedyRetry, "A retry can pass in a few seconds. Read the file again first."},
	{RemedyRewrite, "The same write will be denied again. Read the file, and make the edit on its current text."},
	{RemedyRefresh, "A retry can pass: take in what changed, and make the edit again if it is still right."},
}

func fileRemedy(f RunFreshness) (Remedy, string) {
	for _, r := range fileRemedies {
		if slices.ContainsFunc(f.Findings, func(found Finding) bool { return !found.Status.Accepted() && found.Remedy == r.Remedy }) {
			return r.Remedy, r.words
		}
	}
	return "", ""
}
