package settings

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// SetConsumer implements charter.Charter.SetConsumer.
func SetConsumer(ctx context.Context, db *ledger.DB, id string, change func(*record.Consumer)) (consumer record.Consumer, err error) {
	// Alone, because the project's prompts are gathered from the stored consumers.
	err = db.Update(ctx, ledger.Operation{Name: "SetConsumer", Alone: true, Apply: func(l *ledger.Ledger) (err error) {
		old, err := l.ConsumerOrNew(id)
		if err != nil {
			return err
		}
		consumer = old
		if change != nil {
			consumer.Prompts, consumer.MayWrite = slices.Clone(old.Prompts), slices.Clone(old.MayWrite)
			change(&consumer)
		}
		consumer.ID, consumer.CreatedAt, consumer.UpdatedAt = old.ID, old.CreatedAt, l.Project.Now
		if err := checkConsumer(l, &consumer, old); err != nil {
			return err
		}
		l.Consumers.Put(consumer)
		if !slices.Equal(old.Prompts, consumer.Prompts) {
			l.Project.Prompts = allPrompts(l)
			l.SaveProject()
		}
		return nil
	}})
	return consumer, err
}

func allPrompts(l *ledger.Ledger) []string {
	return set.Sorted(lo.Map(l.AllConsumers(), func(c record.Consumer, _ int) []string { return c.Prompts })...)
}

// checkConsumer also tidies it.
func checkConsumer(l *ledger.Ledger, c *record.Consumer, old record.Consumer) (err error) {
	if err := check.Count("prompt documents", len(c.Prompts), record.MaxScopes); err != nil {
		return err
	}
	if c.Prompts, err = check.CleanIDs(c.Prompts); err != nil {
		return err
	}
	for _, id := range lo.Without(c.Prompts, old.Prompts...) {
		if _, err := l.Readable(id); err != nil {
			return err
		}
	}
	if c.MayWrite, err = check.TidyScopes(c.MayWrite, check.ParsePathScope); err != nil {
		return err
	}
	return l.CheckHeadings(lo.Without(c.MayWrite, old.MayWrite...), false)
}

// Consumers implements charter.Charter.Consumers.
func Consumers(ctx context.Context, db *ledger.DB) ([]record.Consumer, error) {
	consumers, err := ledger.Query(ctx, db, func(ctx context.Context, r store.Reader) ([]record.Consumer, error) { return r.Consumers(ctx, nil) })
	slices.SortFunc(consumers, func(a, b record.Consumer) int { return cmp.Compare(a.ID, b.ID) })
	return consumers, err
}

// Consumer implements charter.Charter.Consumer.
func Consumer(ctx context.Context, db *ledger.DB, id string) (consumer record.Consumer, err error) {
	err = db.Read(ctx, func(l *ledger.Ledger) (err error) {
		consumer, err = l.Consumer(id)
		return err
	})
	return consumer, err
}
