package ledger

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Consumer returns a consumer that must exist.
func (l *Ledger) Consumer(id string) (record.Consumer, error) {
	consumer, err := l.ConsumerOrNew(id)
	if _, exists := l.Consumers.Get(id); err != nil || exists {
		return consumer, err
	}
	known := lo.Map(fetch(l, nil, l.reader.Consumers), func(c record.Consumer, _ int) string { return c.ID })
	return consumer, check.Errorf(record.ErrNotFound, "there is no consumer %q (known: %s); create it, or subscribe it to something", id, words.List(set.Sorted(known)))
}

// ConsumerOrNew returns a consumer or, if there is none, one that is yet to be staged.
func (l *Ledger) ConsumerOrNew(id string) (record.Consumer, error) {
	if err := check.ConsumerID(id); err != nil {
		return record.Consumer{}, err
	}
	l.Consumers.load([]string{id}, l.reader.Consumers)
	if consumer, ok := l.Consumers.Get(id); ok {
		return consumer, nil
	}
	return record.Consumer{ID: id, CreatedAt: l.Project.Now, UpdatedAt: l.Project.Now}, nil
}

// AllConsumers returns every consumer, staged ones too.
func (l *Ledger) AllConsumers() []record.Consumer {
	l.Consumers.absorb(fetch(l, nil, l.reader.Consumers))
	return slices.Collect(l.Consumers.All())
}

// SubscriptionsOf returns a consumer's subscriptions, ordered by selector.
func (l *Ledger) SubscriptionsOf(consumerID string) []record.Subscription {
	l.LoadSubscriptions([]string{consumerID})
	subs := lo.Filter(slices.Collect(l.Subscriptions.All()), func(s record.Subscription, _ int) bool { return s.ConsumerID == consumerID })
	slices.SortFunc(subs, CompareSubscriptions)
	return subs
}

// LoadSubscriptions reads in one query those of the consumers that are not cached.
func (l *Ledger) LoadSubscriptions(consumerIDs []string) {
	unknown := lo.Uniq(lo.Reject(consumerIDs, func(id string, _ int) bool { return l.subscribers[id] }))
	if len(unknown) == 0 {
		return
	}
	l.Subscriptions.absorb(fetch(l, unknown, l.reader.Subscriptions))
	for _, id := range unknown {
		l.subscribers[id] = true
	}
}

// CompareSubscriptions orders by consumer, and then by selector.
func CompareSubscriptions(a, b record.Subscription) int {
	return cmp.Or(cmp.Compare(a.ConsumerID, b.ConsumerID), cmp.Compare(a.DocumentSelector, b.DocumentSelector))
}

// LoadConsumersOf reads at once what the views of these runs would one by one.
func (l *Ledger) LoadConsumersOf(runs []record.RunState) {
	consumers := lo.Map(runs, func(r record.RunState, _ int) string { return r.ConsumerID })
	l.Consumers.load(consumers, l.reader.Consumers)
	l.LoadSubscriptions(consumers)
}
