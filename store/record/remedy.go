package record

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/set"
)

// Remedy is the kind of step that overcomes a refusal.
type Remedy string

// The remedies.
const (
	RemedyRefresh   Remedy = "refresh"    // refresh, reconsider, submit again
	RemedyRebase    Remedy = "rebase"     // take the merge that charter.Run.Rebase offers
	RemedyRewrite   Remedy = "rewrite"    // redo the edit on the current version, and name that as the base
	RemedyRestart   Remedy = "restart"    // start a new run
	RemedyWait      Remedy = "wait"       // until another run's claim ends
	RemedyRetry     Remedy = "retry"      // in a few seconds, once another run's edit of the file is over
	RemedyCommit    Remedy = "commit"     // make the change in git, as its home is a ref
	RemedyReclaim   Remedy = "reclaim"    // release the lost claim, or take it again
	RemedyMend      Remedy = "mend"       // repair a file that cannot be read
	RemedyNarrow    Remedy = "narrow"     // leave out what the run may not write
	RemedyOtherWork Remedy = "other-work" // take another work item, or wait until one is ready
)

// remedyOrder is the order in which the steps have to be taken.
var remedyOrder = []Remedy{RemedyRestart, RemedyOtherWork, RemedyNarrow, RemedyCommit, RemedyMend, RemedyWait, RemedyRetry, RemedyReclaim, RemedyRefresh, RemedyRewrite, RemedyRebase}

// Remedies returns the steps that overcome a refusal, in the order in which to take
// them. A restart stands alone, and a rewrite takes the place of a rebase.
func (f RunFreshness) Remedies() []Remedy {
	remedies := set.Intersect(remedyOrder, lo.Map(f.Findings, func(found Finding, _ int) Remedy { return found.Remedy }))
	switch {
	case slices.Contains(remedies, RemedyRestart):
		return remedies[:1]
	case slices.Contains(remedies, RemedyRewrite):
		return lo.Without(remedies, RemedyRebase)
	}
	return remedies
}
