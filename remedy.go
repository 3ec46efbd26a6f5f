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
	RemedyNarrow  Remedy = "narrow"  // leave out what the run may not write
)

// remedyOrder is the order in which the steps have to be taken.
var remedyOrder = []Remedy{RemedyRestart, RemedyNarrow, RemedyCommit, RemedyWait, RemedyRetry, RemedyReclaim, RemedyRefresh, RemedyRewrite, RemedyRebase}

var remedyWords = map[Remedy]string{
	RemedyRestart: "Start a new run, which will get the current text.",
	RemedyNarrow:  "Leave out what the run may not write, or do that in a run that may.",
	RemedyWait:    "Wait until that claim is released or lapses, or work on something else.",
	RemedyRetry:   "Try again in a few seconds.",
	RemedyCommit:  "The text is kept. Put it in the file on a branch, and have that merged.",
	RemedyReclaim: "Release the lost claim or claim it again, then refresh.",
	RemedyRefresh: "Refresh the run, see whether the work still holds, and submit it again.",
	RemedyRewrite: "Read the current version, redo the edit on it, and name that version as the base.",
	RemedyRebase:  "Rebase to get the two changes merged, and apply the result if it is right.",
}

func nextSteps(found []Finding) (first Remedy, words string) {
	remedies := intersect(remedyOrder, lo.Map(found, func(f Finding, _ int) Remedy { return f.Remedy }))
	switch {
	case slices.Contains(remedies, RemedyRestart):
		remedies = remedies[:1]
	case slices.Contains(remedies, RemedyRewrite):
		remedies = lo.Without(remedies, RemedyRebase)
	}
	return lo.FirstOrEmpty(remedies), strings.Join(lo.Map(remedies, func(r Remedy, _ int) string { return remedyWords[r] }), " ")
}

// persistentRefusals is how many refusals in a row show that the run is being outpaced.
const persistentRefusals = 3

const outpacedAdvice = " The run keeps being overtaken: narrow its read scope to the sections that it needs, or claim them."

// fileRemedies are in the order in which they keep a retry from passing.
var fileRemedies = []struct {
	Remedy
	words string
}{
	{RemedyRestart, "A retry will be denied too. Tell the user."},
	{RemedyNarrow, "A retry will be denied too. Leave that alone, or ask the user to allow it."},
	{"", "A retry will be denied until that file is mended. Tell the user."},
	{RemedyWait, "A retry will be denied until that claim ends. Work on something else."},
	{RemedyReclaim, "A retry will be denied until the lost claim is released, or claimed again."},
	{RemedyRetry, "A retry can pass in a few seconds. Read the file again first."},
	{RemedyRewrite, "The same write will be denied again. Read the whole file and start from its current text, or edit only the lines that you need."},
	{RemedyRefresh, "A retry can pass: take in what changed, and make the edit again if it is still right."},
}

func fileRemedy(f RunFreshness) (Remedy, string) {
	for _, r := range fileRemedies {
		if slices.ContainsFunc(f.Findings, func(found Finding) bool { return !found.Status.Accepted() && found.Remedy == r.Remedy }) {
			return r.Remedy, r.words
		}
	}
	return "", ""
}
