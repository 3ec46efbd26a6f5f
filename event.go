package charter

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An Event is one entry of the project's log. Seq counts from 1, with no gaps.
// Type is one of the constants such as [EventUpdated], or whatever a host publishes.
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

// Events returns up to limit events after seq, oldest first. A limit of 0 is no
// limit.
func (c *Charter) Events(ctx context.Context, after int64, limit int) (events []Event, err error) {
	err = c.view(ctx, func(l *ledger) error {
		events = append([]Event{}, fetch(l, EventQuery{After: after, Limit: limit}, l.reader.Events)...)
		return nil
	})
	return events, err
}

const (
	watchPage = 256
	// watchInterval is how often a watcher looks at the home, or tries a store
	// that was out of reach.
	watchInterval = time.Second
)

// Watch yields every event after seq, in order and with no gap, whichever
// process caused it, until ctx ends. It waits out a store that is unavailable;
// any other error is the last thing that it yields. It holds no transaction
// while the caller works, so a slow watcher delays no writer.
func (c *Charter) Watch(ctx context.Context, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for after := after; ctx.Err() == nil; {
			events, err := c.nextEvents(ctx, after)
			if errors.Is(err, ErrUnavailable) {
				select {
				case <-ctx.Done():
				case <-time.After(watchInterval):
				}
			} else if err != nil && ctx.Err() == nil {
				yield(Event{}, err)
				return
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
				after = e.Seq
			}
		}
	}
}

// nextEvents returns the events after seq or, if there are none, waits a while.
func (c *Charter) nextEvents(ctx context.Context, after int64) (events []Event, err error) {
	var tracked bool
	err = c.snapshot(ctx, func(l *ledger) error {
		tracked = len(l.project.Tracked) > 0
		events = fetch(l, EventQuery{After: after, Limit: watchPage}, l.reader.Events)
		return nil
	})
	if err != nil || len(events) > 0 {
		return events, err
	}
	if c.home == nil && !tracked {
		return nil, c.store.Wait(ctx, after)
	}
	// All watchers share one look at the home.
	if last := c.lastLook.Load(); time.Since(time.Unix(0, last)) >= watchInterval && c.lastLook.CompareAndSwap(last, time.Now().UnixNano()) {
		return nil, c.Sync(ctx)
	}
	wait, cancel := context.WithTimeout(ctx, watchInterval)
	defer cancel()
	if err := c.store.Wait(wait, after); wait.Err() == nil {
		return nil, err
	}
	return nil, nil
}

var hostEventType = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

func isOwnEventType(t string) bool {
	words := strings.Split(t, ".")
	return slices.Contains([]string{"run", "work"}, words[0]) || slices.Contains(words, "document") ||
		slices.Contains([]string{"superseded", "reinstated"}, words[len(words)-1])
}

// Publish adds a host's own event to the log, such as "ci.failed", and returns
// it. Of e it takes Type, DocumentID, Actor and Summary.
func (c *Charter) Publish(ctx context.Context, e Event) (published Event, err error) {
	e = Event{Type: e.Type, DocumentID: e.DocumentID, Provenance: Provenance{Actor: e.Actor, Authority: ByHost, Summary: e.Summary}}
	if !isName(e.Type) || !hostEventType.MatchString(e.Type) || isOwnEventType(e.Type) {
		return e, errorf(ErrInvalid, "%.60q cannot be a host's event type; use dotted words of your own, such as ci.failed", e.Type)
	}
	if e.DocumentID != "" {
		e.DocumentID, err = CleanID(e.DocumentID)
	}
	if err := cmp.Or(err, checkName("the actor", e.Actor), checkSummary(e.Summary)); err != nil {
		return e, err
	}
	err = c.update(ctx, operation{blind: true, apply: func(l *ledger) error {
		published, _ = l.events.get(l.emit(e))
		return nil
	}})
	return published, err
}
