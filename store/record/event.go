package record

import (
	"strings"
	"time"
)

// An Event is one entry of the project's log. Seq counts from 1, with no gaps.
// Type is one of the constants such as [EventUpdated], or whatever a host publishes.
type Event struct {
	Seq        int64    `json:"seq"`
	Type       string   `json:"type"`
	DocumentID string   `json:"documentId"`
	OldVersion int      `json:"oldVersion"`
	NewVersion int      `json:"newVersion"` // 0 unless the event made a version
	Spans      []string `json:"spans,omitempty"`
	Scope      string   `json:"scope,omitempty"` // of a claim
	// KeptAs names the text that a run replaced, in an [EventUndone] or an [EventTrespassed].
	KeptAs    string    `json:"keptAs,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	Provenance
}

// The types of Charter's own events. Those of a document with a kind also name that,
// as in spec.document.updated and decision.superseded; [Event.What] leaves it out.
const (
	EventCreated    = "document.created"
	EventUpdated    = "document.updated"
	EventDeleted    = "document.deleted"
	EventSuperseded = "document.superseded"
	EventReinstated = "document.reinstated"
	EventChallenged = "document.challenged" // a proposal would supersede it
	EventCommitted  = "document.committed"  // OldVersion, an edit to a file, went into a commit
	EventUnreadable = "document.unreadable"
	EventReadable   = "document.readable"

	EventClaimed       = "work.claimed"
	EventReleased      = "work.released"
	EventTouched       = "work.touched"
	EventDrafted       = "work.drafted"
	EventUndone        = "work.undone"     // a run undid a change, which could not be prevented
	EventTrespassed    = "work.trespassed" // its script wrote where it may not
	EventWorkCompleted = "work.completed"
	EventWorkReopened  = "work.reopened"

	EventRunAccepted  = "run.accepted"
	EventRunRefused   = "run.refused"
	EventRunCompleted = "run.completed"
	EventRunCancelled = "run.cancelled"
	EventRunAbandoned = "run.abandoned"
	EventRunFailed    = "run.failed"
)

// What returns the event's type less any kind: one of the constants, or a host's own.
func (e Event) What() string { return withoutKind(e.Type) }

// What is as for an [Event].
func (c Change) What() string { return withoutKind(c.Type) }

func withoutKind(eventType string) string {
	verb := eventType[strings.LastIndex(eventType, ".")+1:]
	if plain := "document." + verb; plain == EventSuperseded || plain == EventReinstated || plain == EventChallenged || strings.HasSuffix(eventType, "."+plain) {
		return plain
	}
	return eventType
}

// Absorbs reports whether e can also stand for the version before it.
func (e Event) Absorbs(earlier Event) bool {
	return earlier.NewVersion > 0 && earlier.Summary == "" && e.Type == earlier.Type && e.Actor == earlier.Actor && e.OldVersion == earlier.NewVersion
}
