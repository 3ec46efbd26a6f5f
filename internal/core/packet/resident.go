package packet

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// buildReplacement returns the next content of a resident surface, or nil if
// there is no call for one.
func buildReplacement(v *runview.View, budget int, asked bool) (*Builder, error) {
	progress := v.Run.Progress
	shown := lo.FirstOrEmpty(ledger.Fetch(v.Ledger, []store.StepKey{{RunID: v.Run.ID, Step: progress.Shown}}, store.Reader.Manifests))
	asked = asked || progress.Shown != lastSnapshot(progress)
	plan := planAgain(v, budget)
	plan.pinsFirst = true
	if !asked && shown.Budget == budget && len(plan.changes) == 0 && !outdated(v, shown) && gatherNews(v, budget).empty() {
		return nil, nil
	}
	b, err := BuildSnapshot(v, plan)
	if err != nil {
		return nil, err
	}
	// A change that cannot be made to fit must not bring the same text for ever.
	if !asked && shown.PacketSHA256 == text.Hash(b.render()) {
		if stuck, ok := lo.Find(plan.changes, func(c runview.Difference) bool { return c.Assumption }); ok {
			return nil, check.Errorf(record.ErrBudget, "the run relies on %s, whose change does not fit the surface's %d bytes; pull that document, pin less, or narrow the read scope",
				stuck.DocumentID, budget)
		}
		return nil, nil
	}
	markEvictions(v.Ledger, b, shown)
	return b, nil
}

// outdated reports whether a surface is behind for a reason that is no change
// to the run: its own writes, or what its consumer asks for.
func outdated(v *runview.View, shown record.Manifest) bool {
	for k := range v.Knowledge.All() {
		if slices.ContainsFunc(k.Sightings, func(s record.Sighting) bool { return s.Via == record.ViaWrite && s.Step >= shown.Step }) {
			return true
		}
	}
	return len(v.Subscribed) != len(shown.SubscriptionCursors) ||
		slices.ContainsFunc(v.Subscribed, func(sub runview.ActiveSubscription) bool { return sub.UpdatedAt.After(shown.CreatedAt) }) ||
		slices.ContainsFunc(shown.Entries, func(e record.Entry) bool {
			return e.Role.NeverCut() && v.NeverCut(e.DocumentID, v.Document(e.DocumentID).Kind) == ""
		})
}

// markEvictions records each document that the surface held and is to lose.
func markEvictions(l *ledger.Ledger, b *Builder, shown record.Manifest) {
	evicted := lo.OmitByKeys(shown.DocumentVersions, b.Owed)
	for i, o := range b.omitted {
		if lo.HasKey(evicted, o.DocumentID) {
			b.omitted[i].Evicted, b.omitted[i].selector = true, ""
			delete(evicted, o.DocumentID)
		}
	}
	for _, doc := range l.DocumentsByID(lo.Keys(evicted)) {
		if doc.Exists() {
			b.omitted = append(b.omitted, omitted{Omission: record.Omission{DocumentID: doc.ID, Version: doc.Version, Reason: record.ReasonUnwanted, Evicted: true}})
		}
	}
}
