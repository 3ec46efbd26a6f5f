package web

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

// maxCauses is how many events are shown with a reason before the rest are unfolded.
const maxCauses = 3

// A reason is a finding, with the change and the events that led to it.
type reason struct {
	charter.Finding
	Change charter.Change
	Causes excerpt[charter.Event]
}

// reasonsOf returns the grounds of a verdict, worst first. Of a refusal it leaves
// out those that alone would not have stopped the run.
func reasonsOf(most int, f charter.RunFreshness) excerpt[reason] {
	var reasons []reason
	uncited := lo.KeyBy(f.ChangedRelevantDocuments, func(c charter.Change) string { return c.DocumentID })
	for _, finding := range f.Findings {
		switch {
		case finding.Status.Accepted() != f.Status.Accepted():
		case finding.Code == record.FoundStaleRefused:
			for _, c := range f.ChangedRelevantDocuments {
				finding.Message = c.Phrase() + ", and policy refuses stale results."
				reasons = append(reasons, reason{finding, c, causesOf(c)})
			}
		case finding.Status == charter.Rejected: // A claim, a scope or authority is in the way whatever has changed.
			reasons = append(reasons, reason{Finding: finding})
		default:
			c := uncited[finding.DocumentID]
			delete(uncited, finding.DocumentID)
			reasons = append(reasons, reason{finding, c, causesOf(c)})
		}
	}
	return firstOf(most, reasons)
}

// causesOf leads with the last edit to the change's first span, as that stops the
// run if any does. The others follow, newest first.
func causesOf(c charter.Change) excerpt[charter.Event] {
	events := slices.Clone(c.Events)
	slices.Reverse(events)
	if i := slices.IndexFunc(events, func(e charter.Event) bool { return slices.Contains(e.Spans, lo.FirstOrEmpty(c.Spans)) }); i > 0 {
		events = slices.Concat(events[i:i+1], events[:i], events[i+1:])
	}
	return firstOf(maxCauses, events)
}
