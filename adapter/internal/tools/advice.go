package tools

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// Advice is a refusal in words for a model, with its remedies as tool calls.
type Advice struct {
	// Steps are in the order to take them. With none, the model is told to stop.
	Steps   []string
	refusal charter.RunFreshness
}

// Advise begins with the steps that are the same whatever tools a model has.
// tool is the one to call again.
func Advise(tool string, f charter.RunFreshness) *Advice {
	a := &Advice{refusal: f}
	a.Add(charter.RemedyNarrow, "Call "+tool+" again without what you may not write, and tell the user what you left out.")
	a.Add(charter.RemedyCommit, "Do not call "+tool+" again for a document that lives in git. Edit its file on a branch if you can. "+
		"If not, tell the user that `charter patch "+f.RequestID+"` prints your change.")
	a.Add(charter.RemedyWait, "Work on something else, and call "+tool+" again once that claim has ended.")
	a.Add(charter.RemedyRetry, "Read the document again in a few seconds, and then call "+tool+" again.")
	return a
}

// Documents returns the document of each finding that has this remedy.
func (a *Advice) Documents(remedy charter.Remedy) []string {
	return lo.FilterMap(a.refusal.Findings, func(f charter.Finding, _ int) (string, bool) { return f.DocumentID, f.Remedy == remedy })
}

// Needs reports whether a finding has this remedy.
func (a *Advice) Needs(remedy charter.Remedy) bool { return len(a.Documents(remedy)) > 0 }

// Add appends steps, if the remedy is needed.
func (a *Advice) Add(remedy charter.Remedy, steps ...string) {
	if a.Needs(remedy) {
		a.Steps = append(a.Steps, steps...)
	}
}

func (a *Advice) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Refused (%s). Nothing was applied. What to do:\n", a.refusal.Status)
	for i, step := range lo.CoalesceSliceOrEmpty(a.Steps, []string{"Stop, and say why: this is not yours to mend."}) {
		fmt.Fprintf(&b, "%d. %s\n", i+1, step)
	}
	if a.refusal.Outpaced {
		b.WriteString("Others keep changing what you rely on. Call claim with the sections that you need.\n")
	}
	// The core's own next step speaks of calls that a model lacks.
	grounds := a.refusal
	grounds.Next = ""
	return b.String() + "\n" + grounds.Report()
}
