package judge

import (
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/store/record"
)

var remedyWords = map[record.Remedy]string{
	record.RemedyRestart:   "Start a new run, which will get the current text.",
	record.RemedyNarrow:    "Leave out what the run may not write, or do that in a run that may.",
	record.RemedyMend:      "Mend that file, and try again.",
	record.RemedyWait:      "Wait until that claim is released or lapses, or work on something else.",
	record.RemedyOtherWork: "Work on something else, or try again later. The list of work items shows what is ready.",
	record.RemedyRetry:     "Try again in a few seconds.",
	record.RemedyCommit:    "The text is kept. Put it in the file on a branch, and have that merged.",
	record.RemedyReclaim:   "Release the lost claim or claim it again, then refresh.",
	record.RemedyRefresh:   "Refresh the run, see whether the work still holds, and submit it again.",
	record.RemedyRewrite:   "Read the current version, redo the edit on it, and name that version as the base.",
	record.RemedyRebase:    "Rebase to get the two changes merged, and apply the result if it is right.",
}

// advise sets the way out of a refused proposal.
func advise(f *record.RunFreshness) {
	remedies := f.Remedies()
	f.Remedy, f.Next = lo.FirstOrEmpty(remedies), strings.Join(lo.Map(remedies, func(r record.Remedy, _ int) string { return remedyWords[r] }), " ")
}

// PersistentRefusals is how many refusals in a row show that the run is being outpaced.
const PersistentRefusals = 3

// OutpacedAdvice ends the next step of a run that is being outpaced.
const OutpacedAdvice = " The run keeps being overtaken: narrow its read scope to the sections that it needs, or claim them."

var fileRemedyWords = map[record.Remedy]string{
	record.RemedyRestart: "A retry will be denied too. Tell the user.",
	record.RemedyNarrow:  "A retry will be denied too. Leave that alone, or ask the user to allow it.",
	record.RemedyMend:    "A retry will be denied until that file is mended. Tell the user.",
	record.RemedyWait:    "A retry will be denied until that claim ends. Work on something else.",
	record.RemedyReclaim: "A retry will be denied until the lost claim is released, or claimed again.",
	record.RemedyRetry:   "A retry can pass in a few seconds. Read the file again first.",
	record.RemedyRewrite: "The same write will be denied again. Read the whole file and start from its current text, or edit only the lines that you need.",
	record.RemedyRefresh: "A retry can pass: take in what changed, and make the edit again if it is still right.",
}

// AdviseEdit sets the way out of a denied edit. The denial is itself the refresh, so
// that is named only if nothing else is needed.
func AdviseEdit(f *record.RunFreshness) {
	if !f.Status.Accepted() {
		f.Remedy = lo.FirstOr(lo.Without(f.Remedies(), record.RemedyRefresh, record.RemedyRebase), record.RemedyRefresh)
		f.Next = fileRemedyWords[f.Remedy]
	}
}
