package fileguard

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// An outcome is what came of a permitted edit.
type outcome struct {
	record.Reservation
	claim record.Claim
	edit  record.FileEdit

	now ledger.Saved
	// after is what the run left, which the file may no longer hold. version is the one that has it, at a document's home.
	before, after ledger.Body
	version       int
	// permitted is the text on which the edit was allowed.
	permitted ledger.Body
}

// findResult reports whether the run has changed the file.
func (o *outcome) findResult(v *runview.View) bool {
	o.now = present(v.Ledger, o.edit)
	version, credited := versionOf(v, o.Reservation)
	o.version = version
	now, isText := v.Parse(o.Path, o.now)
	if o.HashOnly = o.HashOnly || o.Unforeseen && !isText; o.HashOnly {
		return o.Means == "" || o.now.SHA256 != o.BeforeSHA256
	}
	o.before, o.after = v.Body(o.Path, o.BeforeSHA256), v.Body(o.Path, o.AfterSHA256)
	switch o.permitted = o.before; {
	case o.Unforeseen:
		own := step{o.BeforeSHA256, now.SHA256}.without(stepsOfOthers(v, o.Reservation, o.now.SHA256))
		o.BeforeSHA256, o.before, o.after = own.before, v.Body(o.Path, own.before), v.Body(o.Path, own.after)
		return own.before != own.after
	case credited:
		o.after = v.BodyAt(o.Path, version)
	case isText && v.MadeBy(o.claim, now):
		o.after = now
	case isText && now.SHA256 == o.BeforeSHA256 && len(v.EditedByOthers(o.File, o.Seq)) == 0 && version == o.Version:
		return false // A command need not run all its parts.
	}
	return true
}

// replaced returns the text that the edit met, as far as anyone has recorded that.
func (o *outcome) replaced(v *runview.View) ledger.Body {
	if o.edit.Replaced != nil {
		if b, err := v.SavedBody(o.Path, append([]byte{}, *o.edit.Replaced...)); err == nil {
			return b
		}
	}
	switch {
	case o.Unforeseen:
		return o.before
	case o.AtHome && o.version > o.Version+1 && v.Version(o.Path, o.version).SHA256 == o.after.SHA256:
		return v.BodyAt(o.Path, o.version-1)
	}
	if own := (step{o.BeforeSHA256, o.after.SHA256}).without(stepsOfOthers(v, o.Reservation, o.now.SHA256)); own.before != own.after {
		return v.Body(o.Path, own.before)
	}
	return o.before
}

// maxLosses bounds what a run remembers having undone in one file.
const maxLosses = 4

// recordLosses keeps the text that the edit has wrongly replaced, and returns what to tell its author.
func (o *outcome) recordLosses(v *runview.View) (summary string) {
	replaced, base := o.replaced(v), o.permitted.Text
	if o.Means == record.ByScript {
		_, withOwn := basesOf(v, v.Document(o.Path), o.permitted)
		base = withOwn.Text
	}
	keep := func(eventType, what string, spans []markdown.Key) {
		v.KeepFile(o.Path, replaced)
		summary = what + "; the earlier text is kept as " + replaced.SHA256
		v.Emit(record.Event{Type: eventType, DocumentID: o.Path, Spans: words.SpanNames(spans), KeptAs: replaced.SHA256, Provenance: ledger.Provenance(v.Run, summary)})
	}
	var lost []record.LostText
	edited := markdown.Changed(replaced.Spans, o.after.Spans)
	// An edit of some lines is made on the file as it is, and so undoes nothing.
	overwrites := (o.Whole || o.Means == record.ByScript) && replaced.Exists()
	switch {
	case overwrites && lines.Undo(base, replaced.Text, o.after.Text) != replaced.Text:
		keep(record.EventUndone, "it undid a change", edited)
		lost = append(lost, record.LostText{KeptAs: replaced.SHA256, BaseSHA256: v.KeepText(o.Path, base)})
	case o.Discards:
		keep(record.EventUndone, "it discarded uncommitted changes", edited)
	}
	if o.Means == record.ByScript {
		fx := judge.Effect{Path: o.Path}
		submit.CheckPermission(v, &fx, submit.Reconciliation{From: replaced, Now: replaced, Mine: o.after, Edit: edited})
		if fx.OutsideScope.Occurs || fx.OutsideAuthority.Occurs || len(fx.Claimed)+len(fx.Overruled) > 0 {
			keep(record.EventTrespassed, "its script wrote where it may not", edited)
			lost = append(lost, record.LostText{KeptAs: replaced.SHA256, Trespass: true})
		}
	}
	if len(lost) > 0 {
		v.AmendFile(o.Path, func(f *record.FileKnowledge) { f.Lost = lo.Subset(slices.Concat(f.Lost, lost), -maxLosses, maxLosses) })
	}
	return summary
}

// learn takes the edit as the run's own. Only what Charter foresaw counts as read; the
// rest of it reaches the run as a diff.
func (o *outcome) learn(v *runview.View) {
	doc, edited := v.Document(o.Path), markdown.Changed(o.before.Spans, o.after.Spans)
	drafts := v.StandingDrafts(o.Path)
	v.KeepFile(o.Path, o.before)
	v.KeepFile(o.Path, o.after)
	switch {
	case o.MovedFrom != "" && !v.FileRegion(o.MovedFrom).Empty():
		v.Rename(record.File{Worktree: o.Worktree, Path: o.MovedFrom}, o.Path)
	case o.Unforeseen, o.MovedFrom != "":
		o.learnUnforeseen(v, doc, edited)
	case o.Means == record.ByRevert && v.FileRegion(o.Path).Empty():
	default:
		o.learnForeseen(v, doc, edited)
	}
	draft := v.IsTracked(o.Path) && !o.AtHome
	if draft {
		v.RecordDraft(doc, words.SpanNames(edited), o.after.SHA256)
	}
	v.AmendFile(o.Path, func(f *record.FileKnowledge) {
		if f.LeftSHA256 != o.BeforeSHA256 || f.Delegated {
			f.BeforeSHA256 = o.BeforeSHA256
		}
		if f.Worktree, f.LeftSHA256, f.Delegated = o.Worktree, o.after.SHA256, false; o.MovedFrom == "" && o.Means != record.ByRevert {
			f.Uses = set.Sorted(f.Uses, newUses(o.Path, o.before.Text, o.after.Text))
		}
		if draft && o.Means != record.ByScript {
			f.Drafted, f.BaseDrafts = lo.Union(f.Drafted, markdown.Strings(edited)), markdown.Strings(lo.Union(drafts, edited))
		}
	})
}

func (o *outcome) learnUnforeseen(v *runview.View, doc record.Document, edited []markdown.Key) {
	if _, had := v.FileBase(doc); had.Exists() {
		_, withOwn := basesOf(v, doc, o.before)
		kept := v.KeepText(o.Path, withOwn.AfterEdit(o.before.Text, o.after.Text).Text)
		v.AmendFile(o.Path, func(f *record.FileKnowledge) { f.BaseWithOwnSHA256 = kept })
	}
	if o.Means != record.ByScript {
		v.AmendFile(o.Path, func(f *record.FileKnowledge) { f.Own = set.Sorted(f.Own, markdown.Strings(edited)) })
	}
}

func (o *outcome) learnForeseen(v *runview.View, doc record.Document, edited []markdown.Key) {
	relied, byVersions := v.ReliedOn(doc), v.ByVersions(o.File)
	base, withOwn := basesOf(v, doc, o.before)
	if o.Whole && o.Means == "" {
		v.AmendFile(o.Path, func(f *record.FileKnowledge) { f.BaseStep = 0 })
		base = lines.Base{Text: o.after.Text}
		withOwn = base
	} else {
		base, withOwn = base.AfterEdit(o.before.Text, o.after.Text), withOwn.AfterEdit(o.before.Text, o.after.Text)
	}
	if o.AtHome && o.version > o.Version {
		// If another change came in with it, only the spans that are as the runner left them are seen.
		result := v.BodyAt(o.Path, o.version)
		asWritten, _ := v.NewBody(o.Path, base.Text)
		submit.Learn(v, submit.Reconciliation{
			Effect: judge.Effect{Path: o.Path}, Now: o.before, Mine: o.after, Result: result, AsWritten: lo.Ternary(o.after.Exists(), asWritten, o.after), WholeText: o.Whole,
			Edit: lo.Filter(edited, func(key markdown.Key, _ int) bool { return markdown.Same(o.after.Spans, result.Spans, key) }),
		}, o.version)
	}
	if !byVersions {
		o.editSeenTexts(v, relied)
	}
	if !o.after.Exists() {
		v.AmendFile(o.Path, func(f *record.FileKnowledge) {
			f.BaseSHA256, f.BaseWithOwnSHA256, f.BaseGone, f.Unread = "", "", true, nil
		})
		return
	}
	current := base.Text == o.after.Text
	rely(v, o.File, base, withOwn, set.Intersect(edited, o.after.Spans.Keys()), false)
	v.AmendFile(o.Path, func(f *record.FileKnowledge) { f.BaseVersion = lo.Ternary(current, o.version, f.BaseVersion) })
}

// editSeenTexts puts the edit into each text that the run has seen of the file, so that it is never news.
func (o *outcome) editSeenTexts(v *runview.View, relied region.Region) {
	texts := slices.Clone(v.KnowledgeAbout(v.Run.ID, o.Path).File.Texts)
	for i, s := range texts {
		switch {
		case s.Main || !v.Runner.Counts(s):
		case s.SHA256 == o.BeforeSHA256 || s.SHA256 == "" || !o.after.Exists() || o.Whole && o.Means == "":
			texts[i].SHA256 = o.after.SHA256
		default:
			// What it does not rely on may be as old as its first read, and must not keep the edit out.
			seen := v.CaughtUp(o.Path, v.Body(o.Path, s.SHA256), o.before, relied, nil)
			if merged, clean := merge.Lines(o.before.Text, o.after.Text, seen.Text); clean {
				texts[i].SHA256 = v.KeepText(o.Path, merged)
			}
		}
	}
	if _, seen := v.SeenText(o.Path, false); !seen {
		texts = append(texts, record.Sighting{Step: v.Run.Progress.Steps, Via: record.ViaWrite, SHA256: o.after.SHA256, Runner: v.Runner.Name})
	}
	v.AmendFile(o.Path, func(f *record.FileKnowledge) { f.Texts = texts })
}
