package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
	var b strings.Builder
	fmt.Fprintf(&b, "Refused (%s). Nothing was applied. What to do:\n", f.Status)
	for _, step := range steps(tool, f) {
		fmt.Fprintf(&b, "- %s\n", step)
	}
	// The core's own next step speaks of calls that this model lacks.
	grounds := f
	grounds.Next = ""
	return Result{Text: b.String() + "\n" + grounds.Report(), Failed: true, Verdict: &f}
}

// steps words a refusal's remedies as tool calls, in the order to take them.
func steps(tool string, f charter.RunFreshness) []string {
	needs := func(r charter.Remedy) bool {
		return slices.ContainsFunc(f.Findings, func(f charter.Finding) bool { return f.Remedy == r })
	}
	if needs(charter.RemedyRestart) || f.Remedy == "" {
		return []string{"Stop, and say why: this is not yours to mend."}
	}
	var steps []string
	step := func(needed bool, words string) {
		if needed {
			steps = append(steps, words)
		}
	}
	step(needs(charter.RemedyNarrow), "Leave out what you may not write, and say so in your report.")
	step(needs(charter.RemedyWait), "Work on something else, and call "+tool+" again once that claim has ended.")
	step(needs(charter.RemedyReclaim), "Claim or release the scope that you lost, and call "+tool+" again.")
	step(needs(charter.RemedyRefresh), "Take in the changes below, and any that follow this result. Then call "+tool+" again, with work that holds after them.")
	step(needs(charter.RemedyRewrite), redo)
	step(needs(charter.RemedyRebase) && !needs(charter.RemedyRewrite), "Call rebase to see the two changes merged. Or redo your edit on the current text, and name its version as base.")
	return steps
}
