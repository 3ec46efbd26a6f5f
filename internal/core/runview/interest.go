package runview

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// Interest lets pass only the events after which a refresh has no more to tell than before.
// It goes by the event alone, and holds on to no ledger.
func (v *View) Interest() ledger.Interest {
	ids := lo.Keyify(slices.Concat(v.NeverCutIDs(), v.Run.Progress.Owed, v.Run.Progress.Blocked))
	for k := range v.Knowledge.All() {
		ids[k.DocumentID] = struct{}{}
	}
	// A file may change with no event, or with one about another path.
	readsFiles := len(v.WatchedFiles()) > 0
	runID, subs := v.Run.ID, v.Subscribed
	scopes := slices.Concat(v.Read, v.Write, lo.Map(subs, func(sub ActiveSubscription, _ int) scope.Scope { return sub.Selector }))

	return ledger.Interest{Run: v.MarkOf(v.Run), Concerns: func(e record.Event) bool {
		switch {
		case readsFiles, e.RunID == runID, lo.HasKey(ids, e.DocumentID):
			return true
		case e.DocumentID == "":
			return slices.ContainsFunc(subs, func(sub ActiveSubscription) bool { return len(sub.EventTypes) > 0 && Tells(sub.Subscription, e.Type) })
		}
		return slices.ContainsFunc(scopes, func(s scope.Scope) bool {
			if s.Kind() != "" {
				return ledger.MayBeAboutKind(e, s.Kind())
			}
			return s.Match(e.DocumentID, "")
		})
	}}
}
