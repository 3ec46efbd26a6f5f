package settingsfile

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/check"
)

// SetPaths replaces what the file tracks.
func (f *File) SetPaths(p worktree.Paths) { f.Track, f.Refs, f.Except = p.Track, p.Refs, p.Except }

// SetMandatory adds a document by its clean id, or takes it out.
func (f *File) SetMandatory(id string, mandatory bool) {
	same := func(spelled string) bool { return lo.Must(charter.CleanID(spelled)) == id } // Parse has checked it.
	if !mandatory {
		f.Mandatory = slices.DeleteFunc(f.Mandatory, same)
	} else if !slices.ContainsFunc(f.Mandatory, same) {
		f.Mandatory = append(f.Mandatory, id)
	}
}

// Consumer returns a consumer to be changed, and adds it if need be.
func (f *File) Consumer(id string) *Consumer {
	if f.Consumers[id] == nil {
		f.Consumers = lo.Assign(f.Consumers, map[string]*Consumer{id: {}})
	}
	return f.Consumers[id]
}

// Subscribe adds a subscription, or changes the one with its selector.
func (f *File) Subscribe(s charter.Subscription) {
	c := f.Consumer(s.ConsumerID)
	c.Subscriptions = lo.Assign(c.Subscriptions, map[string]subscription{c.spelling(s.DocumentSelector): {
		Include: lo.Ternary(s.Include == charter.IncludeFull, "", string(s.Include)), Required: s.Required, Events: s.EventTypes,
		Mode: lo.Ternary(s.DeliveryMode == charter.TaskBoundary, "", string(s.DeliveryMode)), Budget: s.ContextBudgetHint,
	}})
}

// Unsubscribe takes a subscription out, if the file has it.
func (f *File) Unsubscribe(consumerID, selector string) {
	if c := f.Consumers[consumerID]; c != nil {
		delete(c.Subscriptions, c.spelling(selector))
	}
}

// spelling returns a selector as the consumer has it, if it does.
func (c *Consumer) spelling(selector string) string {
	tidy := func(raw string) string {
		s, _ := check.ParseSelector(raw) // One that is wrong matches none of the file's.
		return s.String()
	}
	return lo.FindOrElse(sortedKeys(c.Subscriptions), selector, func(spelled string) bool { return tidy(spelled) == tidy(selector) })
}
