package runview

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// ReliedOn is the part of a document that is among the run's assumptions.
func (v *View) ReliedOn(doc record.Document) region.Region {
	return v.Declared(doc.ID, doc.Kind).Union(v.Acquired(doc.ID))
}

// Declared is the part of a document that the run relies on by its own word or
// by the project's.
func (v *View) Declared(id string, kinds ...string) region.Region {
	return v.Read.In(id, kinds...).Union(region.Region{Whole: v.NeverCut(id, kinds...) != ""})
}

// Acquired is the part that it relies on for having been given it, or having read its file.
func (v *View) Acquired(id string) region.Region { return v.pulled(id).Union(v.FileRegion(id)) }

func (v *View) pulled(id string) region.Region {
	k := v.Known(id)
	r := region.Region{Whole: k.InFirstPacket && len(v.Read) == 0 || slices.Contains(k.Pulled, "")}
	r.Spans = lo.Map(lo.Compact(k.Pulled), func(ref string, _ int) region.SpanRef { return region.SpanRef{Ref: ref, Spelled: true} })
	return r
}

// NeverCut returns the role for which a document goes to the run in full, or "".
func (v *View) NeverCut(id string, kinds ...string) record.Role {
	switch {
	case slices.Contains(v.Consumer.Prompts, id):
		return record.RolePrompt
	case slices.Contains(v.Project.Mandatory, id),
		slices.ContainsFunc(v.Subscribed, func(sub ActiveSubscription) bool { return sub.Required && region.Matches(sub.Selector, id, kinds) }):
		return record.RoleMandatory
	case id == v.Run.WorkItemID:
		return record.RoleWorkItem
	}
	return ""
}

// NeverCutIDs lists the documents that are never cut and are named one by one.
// Those of a required subscription come on top.
func (v *View) NeverCutIDs() []string {
	return lo.Compact(slices.Concat(v.Consumer.Prompts, v.Project.Mandatory, []string{v.Run.WorkItemID}))
}

// Assumptions returns all that the run relies on, as scopes.
func (v *View) Assumptions() []string {
	stored := slices.Concat(v.Run.Read, RequiredSelectors(v.SubscriptionsOf(v.Run.ConsumerID)))
	for _, id := range v.NeverCutIDs() {
		stored = append(stored, scope.Literal(id).String())
	}
	for k := range v.Knowledge.All() {
		r, name := v.Acquired(k.DocumentID), scope.Literal(k.DocumentID).String()
		if r.Whole {
			stored = append(stored, name)
		} else {
			stored = append(stored, lo.Map(r.Spans, func(s region.SpanRef, _ int) string { return name + "#" + s.Ref })...)
			stored = append(stored, lo.Map(words.SpanNames(r.Keys), func(span string, _ int) string { return name + "#" + span })...)
		}
	}
	return lo.Compact(set.Sorted(stored))
}

// CopiesReliedOn returns the copies that differ in spans that the run relies on, narrowed to those.
func (v *View) CopiesReliedOn(draftsOnly bool) []ledger.CopyState {
	return lo.FilterMap(v.Copies(store.CopyQuery{DocumentIDs: v.assumedIDs(), DraftsOnly: draftsOnly}), func(c ledger.CopyState, _ int) (ledger.CopyState, bool) {
		c.Narrow(v.ReliedOn(v.Document(c.DocumentID)))
		return c, c.Differs() && !v.homeIsAway(c.DocumentID)
	})
}

// assumedIDs lists the tracked documents that the run relies on, whose copies a
// home finds without starting a process. It is nil if a folder or a pattern could
// cover a file that only a draft creates, which takes a search of every worktree.
func (v *View) assumedIDs() []string {
	var ids []string
	for _, s := range v.Read {
		switch path, spelled := s.Path(); {
		case s.Kind() != "":
			ids = append(ids, ledger.DocumentIDs(v.Selected(s))...)
		case spelled && (check.IsMarkdown(path) || v.Document(path).Exists()):
			ids = append(ids, path)
		default:
			return nil
		}
	}
	for k := range v.Knowledge.All() {
		if !v.Acquired(k.DocumentID).Empty() || v.NeverCut(k.DocumentID) != "" {
			ids = append(ids, k.DocumentID)
		}
	}
	return lo.Filter(set.Sorted(ids), func(id string, _ int) bool { _, tracked := v.Holder(id); return tracked })
}
