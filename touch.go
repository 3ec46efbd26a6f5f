package charter

import (
	"slices"
	"strings"

	"github.com/samber/lo"
)

// A Touch is a run's report that it changed a path outside Charter.
type Touch struct {
	RunID string `json:"requestId"`
	// These are as in the run's [Request].
	Session  string `json:"session,omitempty"`
	Parent   string `json:"parent,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Seq      int64  `json:"seq"`
}

// maxTouches bounds the worktrees that a path remembers, as they come and go.
const maxTouches = 32

// touchesAfter leaves out the run's own, and those of its parent and its delegates.
func (v *viewpoint) touchesAfter(doc Document, seq int64) []Touch {
	return lo.Filter(doc.Touches, func(t Touch, _ int) bool {
		related := t.Parent == v.run.ID || slices.Contains([]string{v.run.ID, v.run.Parent, v.run.Continues}, t.RunID) ||
			withinSession(t.Session, v.run.Session) || withinSession(v.run.Session, t.Session)
		return t.Seq > seq && !related
	})
}

func withinSession(inner, outer string) bool {
	return outer != "" && strings.HasPrefix(inner+"/", outer+"/")
}

// in returns the viewpoint of the run as it reaches into a worktree.
func (v viewpoint) in(worktree string) *viewpoint {
	if worktree != "" && worktree != v.run.Worktree {
		v.run.Worktree, v.run.Branch = worktree, ""
	}
	return &v
}

// sharesFile takes a run that names no worktree to be in every one.
func (v *viewpoint) sharesFile(t Touch) bool {
	return t.Worktree == v.run.Worktree || t.Worktree == "" || v.run.Worktree == ""
}

// touch says nothing of spans, so only a scope of the whole path covers it.
func (v *viewpoint) touch(doc Document) effect {
	fx := effect{
		path:             doc.ID,
		outsideScope:     trespass{occurs: !v.writeScope(doc.ID).whole},
		outsideAuthority: trespass{occurs: !v.authority(doc.ID).whole},
		claimed:          v.rivals().over(doc.ID, nil),
	}
	if slices.ContainsFunc(v.touchesAfter(doc, v.sighted(doc.ID, v.seen).seq), v.sharesFile) {
		fx.collision = bothTouched
	}
	return fx
}

func (v *viewpoint) recordTouch(doc Document, by Provenance) {
	doc.Seq = v.emit(Event{Type: EventTouched, DocumentID: doc.ID, Provenance: by})
	touches := lo.Reject(doc.Touches, func(t Touch, _ int) bool { return t.Worktree == v.run.Worktree })
	own := Touch{RunID: v.run.ID, Session: v.run.Session, Parent: v.run.Parent, Worktree: v.run.Worktree, Branch: v.run.Branch, Seq: doc.Seq}
	doc.Touches = lo.Subset(append(touches, own), -maxTouches, maxTouches)
	v.documents.put(doc)
}
