package fileguard

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/source"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// An intent is a file's edit, set against the file and against what the run knows of it.
type intent struct {
	judge.Effect
	edit          record.FileEdit
	reservation   record.Reservation
	tracked       bool
	before, after ledger.Body
	// edited are the spans that it changes, which is all if that cannot be foreseen.
	edited region.Region
	uses   []string
	// lag is what its copy lacks where it edits, and undone what it would undo.
	lag, undone *record.Change
}

func intentsOf(v *runview.View, edits []record.FileEdit, ignored ignoredFiles) []intent {
	open := lo.Reject(edits, func(e record.FileEdit, _ int) bool { return isScript(e.Means) || slices.Contains(ignored, e.File) })
	v.DocumentsByID(lo.Map(edits, func(e record.FileEdit, _ int) string { return e.Path }))
	copies := v.CopiesOf(lo.Map(open, func(e record.FileEdit, _ int) record.File { return e.File })...)
	var intents []intent
	for _, e := range edits {
		switch isIgnored := slices.Contains(ignored, e.File); {
		case e.Means == record.ByPattern:
			intents = append(intents, intent{Effect: judge.Effect{Path: e.Path}, edit: e})
		case !isIgnored || e.Means != record.ByScript:
			intents = append(intents, intend(v.In(e.Worktree), e, isIgnored, copies[e.File]))
		}
	}
	checkDiscards(v, intents)
	return intents
}

func intend(v *runview.View, e record.FileEdit, ignored bool, copied ledger.CopyState) intent {
	doc, known := v.Document(e.Path), e.File
	if ignored {
		known = alias(e.File)
	}
	// Scopes and claims go by the name, and what runs did by what the file is known as.
	in := intent{Effect: submit.Touch(v, doc), edit: e, edited: region.Region{Whole: true}}
	in.Path, in.Collision, in.Reserved = known.Path, judge.NoCollision, v.ReservedAgainst(v.Run.ID, known)
	if !ignored && v.ReportedUnseen(doc) {
		in.Collision = judge.BothTouched
	}

	before := present(v.Ledger, e)
	after, foreseen := foresee(e, before)
	in.reservation = record.Reservation{
		File: known, Version: doc.Version, BeforeSHA256: before.SHA256, AfterSHA256: after.SHA256, Unforeseen: !foreseen,
		Call: e.Call, Means: e.Means, Whole: e.Whole, MovedFrom: lo.Ternary(ignored, "", e.MovedFrom),
	}
	if !ignored {
		in.tracked, in.reservation.AtHome = v.PlaceOf(e.File)
	}
	beforeBody, wasText := v.Parse(e.Path, before)
	afterBody, isText := v.Parse(e.Path, after)
	if ignored || !wasText || !isText {
		in.reservation.HashOnly, in.reservation.Unforeseen = true, !foreseen || in.tracked
		in.ReplacesUnreadable = in.tracked && e.Whole && !wasText
		checkHash(v, &in, before)
		return in
	}
	if in.before, in.after = beforeBody, afterBody; isScript(e.Means) {
		return in
	}
	if foreseen {
		r := submit.Reconciliation{From: in.before, Now: in.before, Mine: in.after, Edit: markdown.Changed(in.before.Spans, in.after.Spans)}
		in.edited, in.uses = region.Region{Keys: r.Edit}, newUses(e.Path, before.Text, after.Text)
		submit.CheckPermission(v, &in.Effect, r)
	}
	if e.Whole && e.Means == "" && (!foreseen || before.SHA256 != after.SHA256) {
		checkBase(v, doc, &in)
	}
	if in.Behind = lo.Without(in.edited.Among(copied.BehindKeys), warned(v, doc)...); len(in.Behind) > 0 {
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

// restsOn reports whether a change to what the run has read stops this edit, prose or not.
// A script rests on the files that it names. An edit of source rests on the
// declarations that it lies in, and on those that its new lines use.
func (in intent) restsOn(c runview.Difference) bool {
	switch language := source.LanguageOf(c.DocumentID); {
	case isScript(in.edit.Means):
		return in.Path == c.DocumentID && (c.Assumption || len(c.Unseen) > 0)
	case in.edit.Means != "" || language == "" || language != source.LanguageOf(in.Path):
		return false
	}
	return slices.ContainsFunc(c.Unseen, func(key markdown.Key) bool {
		old, was := c.Drift.Before.Declaration(key)
		now, _ := c.Drift.Now.Declaration(key)
		return was && runview.Mentions(in.uses, old) || in.Path == c.DocumentID && (in.liesIn(old) || in.liesIn(now))
	})
}

func (in intent) liesIn(d source.Declaration) bool {
	return d.Path != "" && (in.edited.Whole || slices.ContainsFunc(in.edited.Keys, func(key markdown.Key) bool {
		before, _ := in.before.Spans.Declaration(key)
		after, _ := in.after.Spans.Declaration(key)
		return before.Path == d.Path || after.Path == d.Path
	}))
}

// checkBase lets a whole file be written only if that keeps every change made
// since the runner read it. Being told of a change does not move the base.
func checkBase(v *runview.View, doc record.Document, in *intent) {
	number, base := v.FileBase(doc)
	switch keeps := base.SHA256 == in.before.SHA256 || !base.Exists() || in.after.Exists() && lines.Keeps(base.Text, in.before.Text, in.after.Text); {
	case base.Exists() && !in.before.Exists():
		in.Collision, in.Once = judge.DeletedSinceRead, true
	case !keeps:
		in.Collision, in.Contested = judge.ChangedSinceRead, markdown.Changed(base.Spans, in.before.Spans)
		in.undone, in.Once = changeSince(v, doc, *in, number, base), lines.IsBlank(in.before.Text) || isLog(v, *in, base)
	case in.edit.Delete || lines.IsBlank(in.before.Text) || base.Exists() && len(v.Known(doc.ID).File.Unread) == 0:
	case in.tracked && !v.LeftAs(doc.ID, in.before.SHA256), in.tracked && base.Exists(), len(v.EditedByOthers(in.edit.File, v.Run.StartSeq)) > 0:
		in.Collision = judge.NeverRead
	}
}

// isLog reports whether an edit drops a file that only grows, and that neither git nor another run has.
func isLog(v *runview.View, in intent, base ledger.Body) bool {
	return (in.edit.Delete || in.edit.Apply == nil) && !in.tracked && strings.HasPrefix(in.before.Text, base.Text) &&
		len(v.EditedByOthers(in.edit.File, 0))+len(v.Committed([]record.File{in.edit.File})) == 0
}

func authorsOf(touches []record.Touch) []string {
	return lo.UniqMap(touches, func(t record.Touch, _ int) string { return "run " + t.RunID })
}

// changeSince describes how a file has come to differ from an earlier text.
func changeSince(v *runview.View, doc record.Document, in intent, number int, from ledger.Body) *record.Change {
	c := record.Change{
		DocumentID: doc.ID, Type: ledger.VersionEventType(doc.Kind, true, true), OldVersion: number, NewVersion: doc.Version,
		Spans: words.SpanNames(markdown.Changed(from.Spans, in.before.Spans)), Diff: words.ClipDiff(v.Diff(from.Spans, in.before)),
	}
	if in.reservation.AtHome {
		c.Events = v.ChangeFrom(doc, number, from).Events
	} else {
		c.Events = v.EventsAt(lo.Map(v.EditedByOthers(in.edit.File, v.Run.StartSeq), func(t record.Touch, _ int) int64 { return t.Seq }))
	}
	return &c
}

// checkDiscards stops, once, a write of a whole file that would discard uncommitted
// changes which the run has neither made nor read.
func checkDiscards(v *runview.View, intents []intent) {
	suspects := lo.Filter(lo.Range(len(intents)), func(i, _ int) bool {
		in := intents[i]
		f := v.Known(in.Path).File
		knows := f.BaseSHA256 == in.before.SHA256 && len(f.Unread) == 0
		return in.edit.Whole && !isScript(in.edit.Means) && in.Collision == judge.NoCollision && in.before.Exists() && in.before.SHA256 != in.after.SHA256 && !knows
	})
	committed := v.Committed(lo.Map(suspects, func(i, _ int) record.File { return intents[i].edit.File }))
	for _, i := range suspects {
		in := &intents[i]
		doc, f := v.Document(in.Path), v.Known(in.Path).File
		head, inGit := committed[in.edit.File]
		others := v.EditedByOthers(in.edit.File, 0)
		own := len(others) == 0 && v.LeftAs(in.Path, in.before.SHA256) && f.BeforeSHA256 == head.SHA256
		if head.NoText || own || !inGit && len(others) == 0 && in.edit.Means == "" || !discards(v, doc, *in, head.Text) {
			continue
		}
		if in.reservation.Discards = true; f.MayDiscard != in.before.SHA256 {
			from, _ := v.Parse(in.Path, head)
			in.Collision, in.undone = judge.Discards, changeSince(v, doc, *in, max(doc.Version-1, 0), from)
			in.Authors = lo.Uniq(lo.FilterMap(in.undone.Events, func(e record.Event, _ int) (string, bool) {
				return "run " + e.RunID, e.RunID != "" && e.RunID != v.Run.ID
			}))
			if !in.reservation.AtHome {
				in.Authors = authorsOf(others)
			}
		}
	}
}

func discards(v *runview.View, doc record.Document, in intent, committed string) bool {
	base, withOwn := basesOf(v, doc, in.before)
	read, made := base.Knows(in.before.Text), withOwn.Knows(in.before.Text)
	if len(base.Unread) > 0 {
		made = read // Its own unforeseen edits say nothing of the lines that it never read.
	}
	known := lines.Take(committed, in.before.Text, func(h merge.Hunk) bool { return read(h) || made(h) })
	return known != in.before.Text && (!in.after.Exists() || !lines.Keeps(known, in.before.Text, in.after.Text))
}
