package web

import (
	"github.com/samber/lo"

	"github.com/charter/charter"
)

// A reason is a finding, with the events that led to it.
type reason struct {
	charter.Finding
	Causes []charter.Event
}

// reasonsOf returns the worst grounds of a verdict. Of a refusal it leaves out
// those that alone would not have stopped the run.
func reasonsOf(most int, f charter.RunFreshness) excerpt[reason] {
	findings := firstOf(most, lo.Filter(f.Findings, func(x charter.Finding, _ int) bool { return x.Status.Accepted() == f.Status.Accepted() }))
	cited := map[string]bool{}
	return excerpt[reason]{More: findings.More, Items: lo.Map(findings.Items, func(finding charter.Finding, _ int) reason {
		// A claim, a scope or authority is in the way whatever has changed.
		if finding.Status == charter.Rejected || cited[finding.DocumentID] {
			return reason{Finding: finding}
		}
		cited[finding.DocumentID] = true
		change, _ := lo.Find(f.ChangedRelevantDocuments, func(c charter.Change) bool { return c.DocumentID == finding.DocumentID })
		return reason{finding, change.Events[max(len(change.Events)-3, 0):]}
	})}
}
