package charter

import (
	"slices"
	"strings"

	"github.com/samber/lo"
)

// Remedy is the kind of step that overcomes a refusal.
type Remedy string

// The remedies.
const (
	RemedyRefresh Remedy = "refresh" // refresh, reconsider, submit again
	RemedyRebase  Remedy = "rebase"  // take the merge that [Run.Rebase] offers
	RemedyRewrite Remedy = "rewrite" // redo the edit on the current version, and name that as the base
	RemedyRestart Remedy = "restart" // start a new run
	RemedyWait    Remedy = "wait"    // until another run's claim ends
	RemedyRetry   Remedy = "retry"   // in a few seconds, once another run's edit of the file is over
	RemedyCommit  Remedy = "commit"  // make the change in git, as its home is a ref
	RemedyReclaim Remedy = "reclaim" // release the lost claim, or take it again
	RemedyMend    Remedy = "mend"    // repair a file that cannot be read
	RemedyNarrow  Remedy = "narrow"  // leave out what the run may not write
)

// remedyOrder is the order in which the steps have to be taken.
var remedyOrder = []Remedy{RemedyRestart, RemedyNarrow, RemedyCommit, RemedyMend, RemedyWait, RemedyRetry, RemedyReclaim, RemedyRefresh, RemedyRewrite, RemedyRebase}

// Remedies returns the steps that overcome a refusal, in the order in which to take
// them. A restart stands alone, and a rewrite takes the place of a rebase.
func (f RunFreshness) Remedies() []Remedy {
	remedies := intersect(remedyOrder, lo.Map(f.Findings, func(found Finding, _ int) Remedy { return found.Remedy }))
	switch {
	case slices.Contains(remedies, RemedyRestart):
		return remedies[:1]
	case slices.Contains(remedies, RemedyRewrite):
		return lo.Without(remedies, RemedyRebase)
	}
	return remedies
}

var remedyWords = map[Remedy]string{
	RemedyRestart: "Start a new run, which will get the current text.",
	RemedyNarrow:  "Leave out what the run may not write, or do that in a run that may.",
	RemedyMend:    "Mend that file, and try again.",
	RemedyWait:    "Wait until that claim is released or lapses, or work on something else.",
	RemedyRetry:   "Try again in a few seconds.",
	RemedyCommit:  "The text is kept. Put it in the file on a branch, and have that merged.",
	RemedyReclaim: "Release the lost claim or claim it again, then refresh.",
	RemedyRefresh: "Refresh the run, see whether the work still holds, and submit it again.",
	RemedyRewrite: "Read the current version, redo the edit on it, and name that version as the base.",
	RemedyRebase:  "Rebase to get the two changes merged, and apply the result if it is right.",
}

// advise sets the way out of a refused proposal.
func advise(f *RunFreshness) {
	remedies := f.Remedies()
	f.Remedy, f.Next = lo.FirstOrEmpty(remedies), strings.Join(lo.Map(remedies, func(r Remedy, _ int) string { return remedyWords[r] }), " ")
}

// persistentRefusals is how many refusals in a row show that the run is being outpaced.
const persistentRefusals = 3

const outpacedAdvice = " The run keeps being overtaken: narrow its read scope to the sections that it needs, or claim them."

var fileRemedyWords = map[Remedy]string{
	RemedyRestart: "A retry will be denied too. Tell the user.",
	RemedyNarrow:  "A retry will be denied too. Leave that alone, or ask the user to allow it.",
	RemedyMend:    "A retry will be denied until that file is mended. Tell the user.",
	RemedyWait:    "A retry will be denied until that claim ends. Work on something else.",
	RemedyReclaim: "A retry will be denied until the lost claim is released, or claimed again.",
	RemedyRetry:   "A retry can pass in a few seconds. Read the file again first.",
	RemedyRewrite: "The same write will be denied again. Read the whole file and start from its current text, or edit only the lines that you need.",
	RemedyRefresh: "A retry can pass: take in what changed, and make the edit again if it is still right.",
}

// adviseEdit sets the way out of a denied edit. The denial is itself the refresh, so
// that is named only if nothing else is needed.
func adviseEdit(f *RunFreshness) {
	if !f.Status.Accepted() {
		f.Remedy = lo.FirstOr(lo.Without(f.Remedies(), RemedyRefresh, RemedyRebase), RemedyRefresh)
		f.Next = fileRemedyWords[f.Remedy]
	}
}
