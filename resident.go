package charter

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// cutReplacement returns the next content of a resident surface, or nil if
// there is no call for one.
func (v *viewpoint) cutReplacement(budget int, asked bool) (*cut, error) {
	progress := v.run.Progress
	shown := lo.FirstOrEmpty(fetch(v.ledger, []StepKey{{v.run.ID, progress.Shown}}, v.reader.Manifests))
	asked = asked || progress.Shown != progress.lastSnapshot()
	plan := v.planAgain(budget)
	plan.pinsFirst = true
	if !asked && shown.Budget == budget && len(plan.changes) == 0 && !v.outdated(shown) && v.gatherNews(budget).empty() {
		return nil, nil
	}
	c, err := v.cutSnapshot(plan)
	if err != nil {
		return nil, err
	}
	// A change that cannot be made to fit must not bring the same text for ever.
	if !asked && shown.PacketSHA256 == text.Hash(c.render()) {
		if stuck, ok := lo.Find(plan.changes, func(c change) bool { return c.Assumption }); ok {
			return nil, errorf(ErrBudget, "the run relies on %s, whose change does not fit the surface's %d bytes; pull that document, pin less, or narrow the read scope",
				stuck.DocumentID, budget)
		}
		return nil, nil
	}
	v.markEvictions(c, shown)
	return c, nil
}

// outdated reports whether a surface is behind for a reason that is no change
// to the run: its own writes, or what its consumer asks for.
func (v *viewpoint) outdated(shown Manifest) bool {
	for k := range v.knowledge.all() {
		if slices.ContainsFunc(k.Sightings, func(s Sighting) bool { return s.Via == ViaWrite && s.Step >= shown.Step }) {
			return true
		}
	}
	return len(v.interests) != len(shown.SubscriptionCursors) ||
		slices.ContainsFunc(v.interests, func(in interest) bool { return in.UpdatedAt.After(shown.CreatedAt) }) ||
		slices.ContainsFunc(shown.Entries, func(e Entry) bool {
			return e.Role.neverCut() && v.neverCut(e.DocumentID, v.document(e.DocumentID).Kind) == ""
		})
}

// markEvictions records each document that the surface held and is to lose.
func (l *ledger) markEvictions(c *cut, shown Manifest) {
	evicted := lo.OmitByKeys(shown.DocumentVersions, c.owed)
	for i, o := range c.omitted {
		if lo.HasKey(evicted, o.DocumentID) {
			c.omitted[i].Evicted, c.omitted[i].selector = true, ""
			delete(evicted, o.DocumentID)
		}
	}
	for _, doc := range l.documentsByID(lo.Keys(evicted)) {
		if doc.Exists() {
			c.omitted = append(c.omitted, omitted{Omission: Omission{DocumentID: doc.ID, Version: doc.Version, Reason: reasonUnwanted, Evicted: true}})
		}
	}
}
