package charter

import "strings"

// The types of Charter's own events. Those of a document with a kind also name that,
// as in spec.document.updated and decision.superseded; [Event.What] leaves it out.
const (
	EventCreated    = "document.created"
	EventUpdated    = "document.updated"
	EventDeleted    = "document.deleted"
	EventSuperseded = "document.superseded"
	EventReinstated = "document.reinstated"
	EventUnreadable = "document.unreadable"
	EventReadable   = "document.readable"

	EventClaimed       = "work.claimed"
	EventReleased      = "work.released"
	EventTouched       = "work.touched"
	EventDrafted       = "work.drafted"
	EventWorkCompleted = "work.completed"

	EventRunAccepted  = "run.accepted"
	EventRunRefused   = "run.refused"
	EventRunCompleted = "run.completed"
	EventRunCancelled = "run.cancelled"
	EventRunFailed    = "run.failed"
)

// What returns the event's type less any kind: one of the constants, or a host's own.
func (e Event) What() string { return withoutKind(e.Type) }

// What is as for an [Event].
func (c Change) What() string { return withoutKind(c.Type) }

func withoutKind(eventType string) string {
	verb := eventType[strings.LastIndex(eventType, ".")+1:]
	if plain := "document." + verb; plain == EventSuperseded || plain == EventReinstated || strings.HasSuffix(eventType, "."+plain) {
		return plain
	}
	return eventType
}
