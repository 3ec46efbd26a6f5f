package runview

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

// RecordTouch stages that the run reports to have changed a path outside Charter.
func (v *View) RecordTouch(doc record.Document, by record.Provenance) {
	v.touch(doc, by, record.Touch{})
}

// RecordEdit stages that the run has taken a file from one text to another. Both are "" if they are not kept.
func (v *View) RecordEdit(doc record.Document, by record.Provenance, before, after string) {
	v.touch(doc, by, record.Touch{Settled: true, BeforeSHA256: before, SHA256: after})
}

// RecordDraft stages that the run has edited some spans in its copy of a document, and left it with a text.
func (v *View) RecordDraft(doc record.Document, spans []string, sha256 string) {
	doc.Seq = v.Emit(record.Event{Type: record.EventDrafted, DocumentID: doc.ID, Spans: spans, Provenance: ledger.Provenance(v.Run, "")})
	v.addTouch(doc, record.Touch{Settled: true, Draft: true, SHA256: sha256, Seq: doc.Seq})
}

func (v *View) touch(doc record.Document, by record.Provenance, own record.Touch) {
	doc.Seq = v.Emit(record.Event{Type: record.EventTouched, DocumentID: doc.ID, Provenance: by})
	own.Seq = doc.Seq
	v.addTouch(doc, own)
}

func (v *View) addTouch(doc record.Document, own record.Touch) {
	own.RunID, own.Session, own.Parent, own.Worktree, own.Branch = v.Run.ID, v.Run.Session, v.Run.Parent, v.Run.Worktree, v.Run.Branch
	alike := lo.Filter(doc.Touches, func(t record.Touch, _ int) bool {
		return t.Worktree == own.Worktree && t.Settled == own.Settled && (!t.Settled || t.RunID == own.RunID)
	})
	touches := lo.Without(doc.Touches, lo.DropRight(alike, lo.Ternary(own.Settled && !own.Draft, maxEdits-1, 0))...)
	doc.Touches = lo.Subset(append(touches, own), -maxTouches, maxTouches)
	v.Documents.Put(doc)
}

// EditedByOthers returns the last edits that each other run has made to a file after an event, oldest first.
func (v *View) EditedByOthers(f record.File, seq int64) []record.Touch {
	return lo.Filter(v.Document(f.Path).Touches, func(t record.Touch, _ int) bool {
		own := t.RunID == v.Run.ID || t.RunID == v.Run.Continues || t.Session != "" && t.Session == v.Run.Session
		return t.Seq > seq && !own && !t.Draft && (t.Worktree == f.Worktree || t.Worktree == "")
	})
}

// MadeByOthers returns the edits of other runs that left a file with this text.
func (v *View) MadeByOthers(f record.File, sha256 string) []record.Touch {
	return lo.Filter(v.EditedByOthers(f, v.Run.StartSeq), func(t record.Touch, _ int) bool { return t.Settled && t.SHA256 == sha256 })
}

// ReportedUnseen reports whether another run has said that it touched a path, and this one has not been told.
func (v *View) ReportedUnseen(doc record.Document) bool {
	return slices.ContainsFunc(v.TouchesAfter(doc, v.Sighted(doc.ID, v.Seen).Seq), func(t record.Touch) bool { return !t.Settled && v.SharesFile(t) })
}

// maxTouches bounds the runs and worktrees that a path remembers, as they come and go.
const maxTouches = 32

// maxEdits is how many of one run's edits a path remembers: enough to tell them from
// the work of another run's script that ran meanwhile.
const maxEdits = 4

// TouchesAfter returns the touches after an event, less those of the run's own family.
func (v *View) TouchesAfter(doc record.Document, seq int64) []record.Touch {
	return lo.Filter(doc.Touches, func(t record.Touch, _ int) bool {
		related := t.Parent == v.Run.ID || slices.Contains([]string{v.Run.ID, v.Run.Parent, v.Run.Continues}, t.RunID) ||
			withinSession(t.Session, v.Run.Session) || withinSession(v.Run.Session, t.Session)
		return t.Seq > seq && !related && !t.Draft
	})
}

func withinSession(inner, outer string) bool {
	return outer != "" && strings.HasPrefix(inner+"/", outer+"/")
}

// SharesFile reports whether a touch was in the run's worktree. A run that names none is in all.
func (v *View) SharesFile(t record.Touch) bool {
	return t.Worktree == v.Run.Worktree || t.Worktree == "" || v.Run.Worktree == ""
}
