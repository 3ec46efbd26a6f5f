package charter

import (
	"context"
	"iter"

	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/settings"
	"github.com/charter/charter/store/record"
)

// An Event is one entry of the project's log. Seq counts from 1, with no gaps.
// Type is one of the constants such as [EventUpdated], or whatever a host publishes.
type Event = record.Event

// The types of Charter's own events. Those of a document with a kind also name that,
// as in spec.document.updated and decision.superseded; [record.Event.What] leaves it out.
const (
	EventCreated       = record.EventCreated
	EventUpdated       = record.EventUpdated
	EventDeleted       = record.EventDeleted
	EventSuperseded    = record.EventSuperseded
	EventChallenged    = record.EventChallenged
	EventReinstated    = record.EventReinstated
	EventUnreadable    = record.EventUnreadable
	EventCommitted     = record.EventCommitted
	EventReadable      = record.EventReadable
	EventClaimed       = record.EventClaimed
	EventReleased      = record.EventReleased
	EventTouched       = record.EventTouched
	EventDrafted       = record.EventDrafted
	EventUndone        = record.EventUndone
	EventTrespassed    = record.EventTrespassed
	EventWorkCompleted = record.EventWorkCompleted
	EventWorkReopened  = record.EventWorkReopened
	EventRunAccepted   = record.EventRunAccepted
	EventRunRefused    = record.EventRunRefused
	EventRunCompleted  = record.EventRunCompleted
	EventRunCancelled  = record.EventRunCancelled
	EventRunAbandoned  = record.EventRunAbandoned
	EventRunFailed     = record.EventRunFailed
)

// Events returns up to limit events after seq, oldest first. A limit of 0 is no
// limit.
func (c *Charter) Events(ctx context.Context, after int64, limit int) ([]Event, error) {
	return inspect.Events(ctx, c.db(), after, limit)
}

// Watch yields every event after seq, in order and with no gap, whichever
// process caused it, until ctx ends. It waits out a store that is unavailable;
// any other error is the last thing that it yields. It holds no transaction
// while the caller works, so a slow watcher delays no writer.
func (c *Charter) Watch(ctx context.Context, after int64) iter.Seq2[Event, error] {
	return inspect.Watch(ctx, c.db(), after)
}

// Publish adds a host's own event to the log, such as "ci.failed", and returns
// it. Of e it takes Type, DocumentID, Actor and Summary.
func (c *Charter) Publish(ctx context.Context, e Event) (Event, error) {
	return settings.Publish(ctx, c.db(), e)
}
