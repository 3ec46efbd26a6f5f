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

// Consumer returns a consumer that must exist.
func (l *Ledger) Consumer(id string) (record.Consumer, error) {
	consumer, err := l.ConsumerOrNew(id)
	if _, exists := l.Consumers.Get(id); err != nil || exists {
		return consumer, err
	}
	known := lo.Map(fetch(l, nil, l.reader.Consumers), func(c record.Consumer, _ int) string { return c.ID })
	return consumer, check.Errorf(record.ErrNotFound, "there is no consumer %q (known: %s); create it, or subscribe it to something", id, words.List(set.Sorted(known)))
}

// AllConsumers returns every consumer, staged ones too.
func (l *Ledger) AllConsumers() []record.Consumer {
	l.Consumers.absorb(fetch(l, nil, l.reader.Consumers))
	return slices.Collect(l.Consumers.All())
}

// CompareSubscriptions orders by consumer, and then by selector.
func CompareSubscriptions(a, b record.Subscription) int {
	return cmp.Or(cmp.Compare(a.ConsumerID, b.ConsumerID), cmp.Compare(a.DocumentSelector, b.DocumentSelector))
}

// SaveToken stages a token.
func (l *Ledger) SaveToken(t record.Token) {
	l.appended.Tokens = append(l.appended.Tokens, t)
	l.writes++
}
