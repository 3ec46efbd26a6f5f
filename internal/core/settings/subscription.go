package settings

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// TidySubscription checks a subscription, and gives it its defaults and its id.
func TidySubscription(s record.Subscription) (record.Subscription, error) {
	selector, err := check.ParseSelector(s.DocumentSelector)
	s.DocumentSelector, s.EventTypes = selector.String(), lo.Uniq(s.EventTypes)
	s.DeliveryMode, s.Include = cmp.Or(s.DeliveryMode, record.TaskBoundary), cmp.Or(s.Include, record.IncludeFull)
	s.ID = ident.Derive(s.ConsumerID, s.DocumentSelector)
	return s, cmp.Or(err, check.Subscription(s))
}

// Subscribe implements charter.Charter.Subscribe.
func Subscribe(ctx context.Context, db *ledger.DB, s record.Subscription) (record.Subscription, error) {
	selector, _ := check.ParseSelector(s.DocumentSelector) // It is checked with the rest.
	s, err := TidySubscription(s)
	if err != nil {
		return s, err
	}
	err = db.Update(ctx, ledger.Operation{Name: "Subscribe", Apply: func(l *ledger.Ledger) error {
		consumer, err := l.ConsumerOrNew(s.ConsumerID)
		if err != nil {
			return err
		}
		if err := l.CheckHeading(selector, true); err != nil {
			return err
		}
		l.Consumers.Put(consumer)
		s = putSubscription(l, s)
		return nil
	}})
	return s, err
}

// putSubscription starts a new one at the present, and leaves an old one its cursor.
func putSubscription(l *ledger.Ledger, s record.Subscription) record.Subscription {
	s.Since, s.Cursor, s.CreatedAt, s.UpdatedAt = l.Project.Seq, l.Project.Seq, l.Project.Now, l.Project.Now
	l.LoadSubscriptions([]string{s.ConsumerID})
	if old, ok := l.Subscriptions.Get(s.ID); ok {
		s.Since, s.Cursor, s.CreatedAt = old.Since, old.Cursor, old.CreatedAt
	}
	l.Subscriptions.Put(s)
	return s
}

// Unsubscribe implements charter.Charter.Unsubscribe.
func Unsubscribe(ctx context.Context, db *ledger.DB, consumerID, selectorOrID string) (removed record.Subscription, err error) {
	selector, _ := scope.Parse(selectorOrID) // An id need not be a scope.
	err = db.Update(ctx, ledger.Operation{Name: "Unsubscribe", SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		if _, err := l.Consumer(consumerID); err != nil {
			return err
		}
		subs := l.SubscriptionsOf(consumerID)
		named := lo.Filter(subs, func(s record.Subscription, _ int) bool { return s.DocumentSelector == selector.String() })
		if len(named) == 0 && len(selectorOrID) >= ident.MinPrefix {
			named = lo.Filter(subs, func(s record.Subscription, _ int) bool { return strings.HasPrefix(s.ID, selectorOrID) })
		}
		if len(named) != 1 {
			selectors := lo.Map(subs, func(s record.Subscription, _ int) string { return s.DocumentSelector })
			return check.Errorf(record.ErrNotFound, "%s has no subscription %.80q; its selectors are %s", consumerID, selectorOrID, words.List(selectors))
		}
		removed = named[0]
		l.Subscriptions.Remove(removed.ID)
		return nil
	}})
	return removed, err
}

// Subscriptions implements charter.Charter.Subscriptions.
func Subscriptions(ctx context.Context, db *ledger.DB, consumerID string) (subs []record.Subscription, err error) {
	err = db.Read(ctx, func(l *ledger.Ledger) (err error) {
		if consumerID == "" {
			subs = ledger.Fetch(l, nil, store.Reader.Subscriptions)
			slices.SortFunc(subs, ledger.CompareSubscriptions)
		} else if _, err = l.Consumer(consumerID); err == nil {
			subs = l.SubscriptionsOf(consumerID)
		}
		return err
	})
	return subs, err
}
