package charter

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// A Consumer is a role that agents take, such as "planner". Many runs of one
// consumer may be open at once.
type Consumer struct {
	ID string `json:"id"`
	// Prompts are the documents that open each of its packets, in this order.
	Prompts []string `json:"prompts,omitempty"`
	// MayWrite is its authority. Left empty, that is everything but prompt
	// documents and the project's mandatory documents.
	MayWrite  []string  `json:"mayWrite,omitempty"`
	Policy    Policy    `json:"policy"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// SetConsumer creates or changes a consumer, and returns it. change gets the
// consumer as it is, and may be nil; it may be called more than once.
func (c *Charter) SetConsumer(ctx context.Context, id string, change func(*Consumer)) (consumer Consumer, err error) {
	// Alone, because the project's prompts are gathered from the stored consumers.
	err = c.update(ctx, operation{alone: true, apply: func(l *ledger) (err error) {
		old, err := l.consumerOrNew(id)
		if err != nil {
			return err
		}
		consumer = old
		if change != nil {
			consumer.Prompts, consumer.MayWrite = slices.Clone(old.Prompts), slices.Clone(old.MayWrite)
			change(&consumer)
		}
		consumer.ID, consumer.CreatedAt, consumer.UpdatedAt = old.ID, old.CreatedAt, l.project.Now
		if err := l.checkConsumer(&consumer, old); err != nil {
			return err
		}
		l.consumers.put(consumer)
		if !slices.Equal(old.Prompts, consumer.Prompts) {
			l.consumers.absorb(fetch(l, nil, l.reader.Consumers))
			l.project.Prompts = sortedUnion(lo.Map(slices.Collect(l.consumers.all()), func(c Consumer, _ int) []string { return c.Prompts })...)
			l.saveProject()
		}
		return nil
	}})
	return consumer, err
}

// checkConsumer also tidies it.
func (l *ledger) checkConsumer(c *Consumer, old Consumer) (err error) {
	if err := checkCount("prompt documents", len(c.Prompts), MaxScopes); err != nil {
		return err
	}
	if c.Prompts, err = cleanIDs(c.Prompts); err != nil {
		return err
	}
	for _, id := range lo.Without(c.Prompts, old.Prompts...) {
		if _, err := l.readable(id); err != nil {
			return err
		}
	}
	if c.MayWrite, err = tidyScopes(c.MayWrite, parsePathScope); err != nil {
		return err
	}
	return l.checkHeadings(lo.Without(c.MayWrite, old.MayWrite...), false)
}

// Consumers lists the consumers by id.
func (c *Charter) Consumers(ctx context.Context) ([]Consumer, error) {
	consumers, err := read(ctx, c, func(ctx context.Context, r Reader) ([]Consumer, error) { return r.Consumers(ctx, nil) })
	slices.SortFunc(consumers, func(a, b Consumer) int { return cmp.Compare(a.ID, b.ID) })
	return consumers, err
}

// Consumer returns one consumer.
func (c *Charter) Consumer(ctx context.Context, id string) (consumer Consumer, err error) {
	err = c.snapshot(ctx, func(l *ledger) (err error) {
		consumer, err = l.consumer(id)
		return err
	})
	return consumer, err
}

func checkConsumerID(id string) error {
	if id == "" || strings.TrimSpace(id) != id {
		return errorf(ErrInvalid, "%.60q cannot name a consumer; use a name such as planner", id)
	}
	return checkName("the consumer", id)
}

func (l *ledger) consumerOrNew(id string) (Consumer, error) {
	if err := checkConsumerID(id); err != nil {
		return Consumer{}, err
	}
	l.consumers.load([]string{id}, l.reader.Consumers)
	if consumer, ok := l.consumers.get(id); ok {
		return consumer, nil
	}
	return Consumer{ID: id, CreatedAt: l.project.Now, UpdatedAt: l.project.Now}, nil
}

func (l *ledger) consumer(id string) (Consumer, error) {
	consumer, err := l.consumerOrNew(id)
	if _, exists := l.consumers.get(id); err != nil || exists {
		return consumer, err
	}
	known := lo.Map(fetch(l, nil, l.reader.Consumers), func(c Consumer, _ int) string { return c.ID })
	return consumer, errorf(ErrNotFound, "there is no consumer %q (known: %s); create it, or subscribe it to something", id, listOf(sortedUnion(known)))
}
