package tools

import (
	"errors"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

const redo = "Read the target again, redo your edit on that text, and call edit, naming as base the version that you read."

// failure turns a tool's error into a result that says what to do about it.
func failure(tool string, err error) Result {
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		return refused(lo.Ternary(tool == Rebase, Edit, tool), refusal.Freshness)
	}
	text := "Error: " + err.Error()
	switch {
	case errors.Is(err, charter.ErrUnavailable):
		text += "\nNothing was changed. Repeat this call."
	case errors.Is(err, charter.ErrUnknownOutcome):
		text += "\nRepeat this call exactly: it will not be applied twice."
	}
	return Result{Text: text, Failed: true}
}

func refused(tool string, f charter.RunFreshness) Result {
	a := Advise(tool, f)
	if a.Needs(charter.RemedyRestart) {
		a.Steps = nil
	} else {
		a.Add(charter.RemedyReclaim, "Claim or release the scope that you lost, and call "+tool+" again.")
		a.Add(charter.RemedyRefresh, "Take in the changes below, and any that follow this result. Then call "+tool+" again, with work that holds after them.")
		a.Add(charter.RemedyRewrite, redo)
		if !a.Needs(charter.RemedyRewrite) {
			a.Add(charter.RemedyRebase, "Call rebase to see the two changes merged. Or redo your edit on the current text, and name its version as base.")
		}
	}
	return Result{Text: a.String(), Failed: true, Verdict: &f}
}
