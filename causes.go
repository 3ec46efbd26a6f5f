package charter

import (
	"slices"

	"github.com/samber/lo"
)

// withCauses leaves a change that stops the run only the events that reached
// what it relies on or may write. The others were in other sections.
func (v *viewpoint) withCauses(f RunFreshness) RunFreshness {
	f.ChangedRelevantDocuments = lo.Map(f.ChangedRelevantDocuments, func(c Change, _ int) Change {
		// A write can collide with a change anywhere in its document.
		collides := func(x Finding) bool {
			return x.DocumentID == c.DocumentID && (x.Remedy == RemedyRebase || x.Remedy == RemedyRewrite)
		}
		if len(c.Events) < 2 || !c.Assumption && !c.InWriteScope || slices.ContainsFunc(f.Findings, collides) {
			return c
		}
		before, after := v.bodyAt(c.DocumentID, c.OldVersion).spans, v.bodyAt(c.DocumentID, c.NewVersion).spans
		r := v.reliedOn(v.document(c.DocumentID)).widened(after).union(v.write.in(c.DocumentID))
		causes := lo.Filter(c.Events, func(e Event, _ int) bool {
			return len(e.Spans) == 0 || len(r.among(spanKeys(e.Spans), before, after)) > 0
		})
		if len(causes) > 0 { // Its scopes may have been replaced since.
			c.Events = causes
		}
		return c
	})
	return f
}
