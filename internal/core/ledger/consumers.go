package ledger

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

func (l *Ledger) ConsumerOrNew(id string) (record.Consumer, error) {
	if err := check.ConsumerID(id); err != nil {
		return record.Consumer{}, err
	}
	l.Consumers.load([]string{id}, l.Reader.Consumers)
	if consumer, ok := l.Consumers.Get(id); ok {
		return consumer, nil
	}
	return record.Consumer{ID: id, CreatedAt: l.Project.Now, UpdatedAt: l.Project.Now}, nil
}

func (l *Ledger) Consumer(id string) (record.Consumer, error) {
	consumer, err := l.ConsumerOrNew(id)
	if _, exists := l.Consumers.Get(id); err != nil || exists {
		return consumer, err
	}
	known := lo.Map(Fetch(l, nil, l.Reader.Consumers), func(c record.Consumer, _ int) string { return c.ID })
	return consumer, check.Errorf(record.ErrNotFound, "there is no consumer %q (known: %s); create it, or subscribe it to something", id, words.List(set.Sorted(known)))
}

func CompareSubscriptions(a, b record.Subscription) int {
	return cmp.Or(cmp.Compare(a.ConsumerID, b.ConsumerID), cmp.Compare(a.DocumentSelector, b.DocumentSelector))
}

func (l *Ledger) SaveToken(t record.Token) {
	l.Appended.Tokens = append(l.Appended.Tokens, t)
	l.writes++
}
