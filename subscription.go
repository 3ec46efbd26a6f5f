package charter

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/scope"
	"github.com/charter/charter/internal/text"
)

// A Subscription tells a consumer of changes to the documents that it selects.
// Whether their text goes into packets is a separate choice: see [Include].
//
// [Charter.Subscribe] needs ConsumerID and DocumentSelector. It sets ID, Since,
// Cursor and the times itself.
type Subscription struct {
	ID         string `json:"id"`
	ConsumerID string `json:"consumerId"`
	// DocumentSelector is a scope, or a kind as in "kind:decision".
	DocumentSelector string `json:"documentSelector"`
	// EventTypes, which may hold *, filter what is told and never what is
	// checked. An event that is about no document is told only if named here.
	EventTypes []string `json:"eventTypes"`
	// DeliveryMode is [TaskBoundary] by default, which every transport has.
	DeliveryMode Mode `json:"deliveryMode"`
	// Include is [IncludeFull] by default.
	Include Include `json:"include"`
	// Required makes the selected documents mandatory for the consumer.
	Required bool `json:"required"`
	// ContextBudgetHint caps its share of a packet, in bytes; 0 is no cap.
	ContextBudgetHint int `json:"contextBudgetHint"`

	// Since is the last event before it was made, and Cursor the furthest that
	// any run has acknowledged.
	Since     int64     `json:"since"`
	Cursor    int64     `json:"cursor"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Include says how much of a subscribed document goes into a packet.
type Include string

// The kinds of inclusion.
const (
	IncludeFull    Include = "full" // the default
	IncludeSummary Include = "summary"
	IncludeNone    Include = "none"
)

// Mode is a way in which context reaches a runner.
type Mode string

// The modes. A run can be refreshed in all but the first.
const (
	TaskBoundary   Mode = "task-boundary"
	Pull           Mode = "pull"
	BetweenStep    Mode = "between-step"
	PromptResident Mode = "prompt-resident"
)

func checkMode(m Mode) error {
	if !slices.Contains([]Mode{TaskBoundary, Pull, BetweenStep, PromptResident}, m) {
		return errorf(ErrInvalid, "%.60q is not a mode; use task-boundary, pull, between-step or prompt-resident", m)
	}
	return nil
}

// inclusions are ordered from the most generous.
var inclusions = []Include{IncludeFull, IncludeSummary, IncludeNone}

// Subscribe stores s, and creates its consumer if need be. A new subscription
// starts at the present. One with the same consumer and selector is replaced,
// and keeps its cursor.
func (c *Charter) Subscribe(ctx context.Context, s Subscription) (Subscription, error) {
	selector, err := parseSelector(s.DocumentSelector)
	s.DocumentSelector, s.EventTypes = selector.String(), lo.Uniq(s.EventTypes)
	s.DeliveryMode, s.Include = cmp.Or(s.DeliveryMode, TaskBoundary), cmp.Or(s.Include, IncludeFull)
	if err := cmp.Or(err, s.check()); err != nil {
		return s, err
	}
	s.ID = derivedID(s.ConsumerID, s.DocumentSelector)

	err = c.update(ctx, operation{apply: func(l *ledger) error {
		consumer, err := l.consumerOrNew(s.ConsumerID)
		if err != nil {
			return err
		}
		if err := l.checkHeading(selector, true); err != nil {
			return err
		}
		s.Since, s.Cursor, s.CreatedAt, s.UpdatedAt = l.project.Seq, l.project.Seq, l.project.Now, l.project.Now
		l.loadSubscriptions([]string{s.ConsumerID})
		if old, ok := l.subscriptions.get(s.ID); ok {
			s.Since, s.Cursor, s.CreatedAt = old.Since, old.Cursor, old.CreatedAt
		}
		l.consumers.put(consumer)
		l.subscriptions.put(s)
		return nil
	}})
	return s, err
}

func (s Subscription) check() error {
	switch {
	case !slices.Contains(inclusions, s.Include):
		return errorf(ErrInvalid, "%.60q is not a kind of inclusion; use full, summary or none", s.Include)
	case s.Required && s.Include == IncludeNone:
		return errorf(ErrInvalid, "a required subscription is never cut, so it cannot have include none; drop one of the two")
	case s.ContextBudgetHint < 0:
		return errorf(ErrInvalid, "the budget hint is %d; give a number of bytes, or 0 for no cap", s.ContextBudgetHint)
	}
	for _, pattern := range s.EventTypes {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" || !isName(pattern) {
			return errorf(ErrInvalid, "%.60q is not an event type; use one such as decision.superseded or *.updated", pattern)
		}
	}
	return cmp.Or(checkConsumerID(s.ConsumerID), checkMode(s.DeliveryMode), checkCount("event types", len(s.EventTypes), MaxScopes))
}

// Unsubscribe removes a consumer's subscription, named by its selector or by
// its id, which may be shortened. It returns what it removed.
func (c *Charter) Unsubscribe(ctx context.Context, consumerID, selectorOrID string) (removed Subscription, err error) {
	selector, _ := scope.Parse(selectorOrID) // An id need not be a scope.
	err = c.update(ctx, operation{blind: true, apply: func(l *ledger) error {
		if _, err := l.consumer(consumerID); err != nil {
			return err
		}
		subs := l.subscriptionsOf(consumerID)
		named := lo.Filter(subs, func(s Subscription, _ int) bool { return s.DocumentSelector == selector.String() })
		if len(named) == 0 && len(selectorOrID) >= minIDPrefix {
			named = lo.Filter(subs, func(s Subscription, _ int) bool { return strings.HasPrefix(s.ID, selectorOrID) })
		}
		if len(named) != 1 {
			selectors := lo.Map(subs, func(s Subscription, _ int) string { return s.DocumentSelector })
			return errorf(ErrNotFound, "%s has no subscription %.80q; its selectors are %s", consumerID, selectorOrID, listOf(selectors))
		}
		removed = named[0]
		l.subscriptions.remove(removed.ID)
		return nil
	}})
	return removed, err
}

// Subscriptions lists a consumer's subscriptions or, for "", everyone's.
func (c *Charter) Subscriptions(ctx context.Context, consumerID string) (subs []Subscription, err error) {
	err = c.snapshot(ctx, func(l *ledger) (err error) {
		if consumerID == "" {
			subs = fetch(l, nil, l.reader.Subscriptions)
			slices.SortFunc(subs, compareSubscriptions)
		} else if _, err = l.consumer(consumerID); err == nil {
			subs = l.subscriptionsOf(consumerID)
		}
		return err
	})
	return subs, err
}

func compareSubscriptions(a, b Subscription) int {
	return cmp.Or(cmp.Compare(a.ConsumerID, b.ConsumerID), cmp.Compare(a.DocumentSelector, b.DocumentSelector))
}

// derivedID is the same for the same parts, so that it needs no lookup.
func derivedID(parts ...string) string { return text.Hash(strings.Join(parts, "\x00"))[:idLength] }

// An interest is a subscription as it applies to one run.
type interest struct {
	Subscription
	selector scope.Scope
	// form is the most that a packet gives of its documents.
	form Form
	// cursor is the event up to which this run has been told.
	cursor int64
}

// interestsOf returns a run's subscriptions, the most generous first: the first
// that matches a document decides how it is delivered.
func (l *ledger) interestsOf(run RunState) []interest {
	interests := lo.Map(l.subscriptionsOf(run.ConsumerID), func(s Subscription, _ int) interest {
		in := interest{Subscription: s, selector: l.storedScope(s.DocumentSelector), form: FormText, cursor: max(s.Since, run.Progress.Cursors[s.ID])}
		switch {
		case s.Required:
		case s.Include == IncludeNone:
			in.form = FormNotice
		case s.Include == IncludeSummary, s.DeliveryMode == Pull && run.Mode == Pull:
			in.form = FormOutline
		}
		return in
	})
	rank := func(in interest) int {
		return 2*slices.Index([]Form{FormText, FormOutline, FormNotice}, in.form) + min(in.ContextBudgetHint, 1)
	}
	slices.SortStableFunc(interests, func(a, b interest) int { return cmp.Compare(rank(a), rank(b)) })
	return interests
}

// tells reports whether the subscription's filter lets one of these types through.
func (s Subscription) tells(types ...string) bool {
	return len(s.EventTypes) == 0 || slices.ContainsFunc(s.EventTypes, func(pattern string) bool {
		return slices.ContainsFunc(types, func(t string) bool {
			// A kind may hold a slash, at which a wildcard would stop. No name holds a NUL.
			matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(t, "/", "\x00")) // checked when it was stored
			return matched
		})
	})
}
