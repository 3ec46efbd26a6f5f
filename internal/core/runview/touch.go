package runview

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/store/record"
)

// RecordTouch stages that the run changed a path outside Charter.
func (v *View) RecordTouch(doc record.Document, by record.Provenance) {
	doc.Seq = v.Emit(record.Event{Type: record.EventTouched, DocumentID: doc.ID, Provenance: by})
	touches := lo.Reject(doc.Touches, func(t record.Touch, _ int) bool { return t.Worktree == v.Run.Worktree })
	own := record.Touch{RunID: v.Run.ID, Session: v.Run.Session, Parent: v.Run.Parent, Worktree: v.Run.Worktree, Branch: v.Run.Branch, Seq: doc.Seq}
	doc.Touches = lo.Subset(append(touches, own), -maxTouches, maxTouches)
	v.Documents.Put(doc)
}

// maxTouches bounds the worktrees that a path remembers, as they come and go.
const maxTouches = 32

// TouchesAfter returns the touches after an event, less those of the run's own family.
func (v *View) TouchesAfter(doc record.Document, seq int64) []record.Touch {
	return lo.Filter(doc.Touches, func(t record.Touch, _ int) bool {
		related := t.Parent == v.Run.ID || slices.Contains([]string{v.Run.ID, v.Run.Parent, v.Run.Continues}, t.RunID) ||
			withinSession(t.Session, v.Run.Session) || withinSession(v.Run.Session, t.Session)
		return t.Seq > seq && !related
	})
}

func withinSession(inner, outer string) bool {
	return outer != "" && strings.HasPrefix(inner+"/", outer+"/")
}

// SharesFile reports whether a touch was in the run's worktree. A run that names none is in all.
func (v *View) SharesFile(t record.Touch) bool {
	return t.Worktree == v.Run.Worktree || t.Worktree == "" || v.Run.Worktree == ""
}
