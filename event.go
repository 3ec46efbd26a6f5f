package charter

import "time"

// An Event is one entry of the project's log. Seq counts from 1, with no gaps.
//
// A new version is a document.created, document.updated or document.deleted,
// after the document's kind if it has one: spec.document.updated. The others
// are KIND.superseded and KIND.reinstated ("document" with no kind),
// document.unreadable, document.readable, work.claimed, work.released,
// work.touched, work.completed, run.accepted, run.refused, run.completed,
// run.cancelled, run.failed, and whatever hosts publish.
type Event struct {
	Seq        int64     `json:"seq"`
	Type       string    `json:"type"`
	DocumentID string    `json:"documentId"`
	OldVersion int       `json:"oldVersion"`
	NewVersion int       `json:"newVersion"` // 0 unless the event made a version
	Spans      []string  `json:"spans,omitempty"`
	Scope      string    `json:"scope,omitempty"` // of a claim
	CreatedAt  time.Time `json:"createdAt"`
	Provenance
}
