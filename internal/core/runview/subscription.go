package runview

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// An ActiveSubscription is a subscription as it applies to one run.
type ActiveSubscription struct {
	record.Subscription
	Selector scope.Scope
	// Form is the most that a packet gives of its documents.
	Form record.Form
	// ToldUpTo is the event up to which this run has been told.
	ToldUpTo int64
}

// activeSubscriptions returns a run's subscriptions, the most generous first: the first
// that matches a document decides how it is delivered.
func activeSubscriptions(l *ledger.Ledger, run record.RunState) []ActiveSubscription {
	subs := lo.Map(l.SubscriptionsOf(run.ConsumerID), func(s record.Subscription, _ int) ActiveSubscription {
		sub := ActiveSubscription{Subscription: s, Selector: l.StoredScope(s.DocumentSelector), Form: record.FormText, ToldUpTo: max(s.Since, run.Progress.Cursors[s.ID])}
		switch {
		case s.Required:
		case s.Include == record.IncludeNone:
			sub.Form = record.FormNotice
		case s.Include == record.IncludeSummary, s.DeliveryMode == record.Pull && run.Mode == record.Pull:
			sub.Form = record.FormOutline
		}
		return sub
	})
	rank := func(sub ActiveSubscription) int {
		return 2*slices.Index([]record.Form{record.FormText, record.FormOutline, record.FormNotice}, sub.Form) + min(sub.ContextBudgetHint, 1)
	}
	slices.SortStableFunc(subs, func(a, b ActiveSubscription) int { return cmp.Compare(rank(a), rank(b)) })
	return subs
}

// Tells reports whether the subscription's filter lets one of these types through.
func Tells(s record.Subscription, types ...string) bool {
	return len(s.EventTypes) == 0 || slices.ContainsFunc(s.EventTypes, func(pattern string) bool {
		return slices.ContainsFunc(types, func(t string) bool {
			// A kind may hold a slash, at which a wildcard would stop. No name holds a NUL.
			matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(t, "/", "\x00")) // checked when it was stored
			return matched
		})
	})
}

// RequiredSelectors returns the selectors of the required subscriptions.
func RequiredSelectors(subs []record.Subscription) []string {
	return lo.FilterMap(subs, func(s record.Subscription, _ int) (string, bool) { return s.DocumentSelector, s.Required })
}
