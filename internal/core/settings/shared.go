package settings

import (
	"context"
	"errors"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// Shared are the settings that a settings file gives every clone, less the tracked
// paths. They are tidy and valid, but may name documents that are not there.
type Shared struct {
	Policy        record.Policy
	Mandatory     []string
	Consumers     []record.Consumer
	Subscriptions []record.Subscription
}

// ErrOvertaken says that another process has adopted a text meanwhile.
var ErrOvertaken = errors.New("the settings have changed meanwhile")

// Adopt puts one text of the settings file in the place of an earlier one.
// What neither of them speaks of stays as the store has it. If the store no longer
// has the earlier text, nothing changes and the error is [ErrOvertaken].
func Adopt(ctx context.Context, db *ledger.DB, earlier string, file record.SettingsFile, from, to Shared) error {
	return db.Update(ctx, ledger.Operation{Name: "AdoptSettings", SkipsHome: true, Alone: true, Apply: func(l *ledger.Ledger) error {
		if l.Project.SettingsFile.Text != earlier {
			return ErrOvertaken
		}
		// The runs of a consumer that has left the file still need it, so it is only emptied.
		emptied := lo.Map(from.Consumers, func(c record.Consumer, _ int) record.Consumer { return record.Consumer{ID: c.ID} })
		for _, c := range slices.Concat(emptied, to.Consumers) {
			old, err := l.ConsumerOrNew(c.ID)
			if err != nil {
				return err
			}
			c.CreatedAt, c.UpdatedAt = old.CreatedAt, l.Project.Now
			l.Consumers.Put(c)
			l.LoadSubscriptions([]string{c.ID})
		}
		for _, s := range to.Subscriptions {
			putSubscription(l, s)
		}
		kept := lo.KeyBy(to.Subscriptions, func(s record.Subscription) string { return s.ID })
		for _, s := range from.Subscriptions {
			if _, stored := l.Subscriptions.Get(s.ID); stored && !lo.HasKey(kept, s.ID) {
				l.Subscriptions.Remove(s.ID)
			}
		}
		p := &l.Project
		p.Policy, p.Prompts, p.SettingsFile = to.Policy, allPrompts(l), file
		p.Mandatory = set.Sorted(lo.Without(p.Mandatory, from.Mandatory...), to.Mandatory)
		l.SaveProject()
		return nil
	}})
}
