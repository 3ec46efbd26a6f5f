package mcp

import (
	"errors"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

// maxNamedCalls is how many documents one step names.
const maxNamedCalls = 10

// failure turns a tool's error into a reply that says what to do about it.
func (c *connection) failure(tool string, err error) *reply {
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		f := refusal.Freshness
		return &reply{text: c.advise(lo.Ternary(tool == toolRebase, toolSubmit, tool), f).String(), verdict: &f, failed: true}
	}

	text := "Error: " + err.Error()
	switch {
	case errors.Is(err, charter.ErrNotFound) && tool != toolRelease:
		text += "\nTo see the documents, call " + tools.Use(toolList, noArgs{}) + "."
	case errors.Is(err, charter.ErrEnded):
		text += "\n" + c.restartStep()
	case errors.Is(err, charter.ErrUnavailable):
		text += "\nNothing was changed. Repeat this call in a moment."
	case errors.Is(err, charter.ErrUnknownOutcome):
		text += "\nTo see whether it was applied, call " + tools.Use(toolExplain, noArgs{}) + "."
	}
	return &reply{text: text, failed: true}
}

func (c *connection) advise(tool string, f charter.RunFreshness) *tools.Advice {
	a := tools.Advise(tool, f)
	if a.Needs(charter.RemedyRestart) {
		a.Steps = []string{c.restartStep()}
		if ids, enough := rereadable(f); c.joined() && f.Status != charter.Rejected && enough {
			a.Steps = []string{"Call " + readCalls(ids) + ".", "Redo your work on that text, and call submit again, naming as base the versions that you read."}
		}
		return a
	}
	a.Add(charter.RemedyReclaim, "Find your lost claim with "+tools.Use(toolExplain, noArgs{})+", call claim or release with its scope, then "+tools.Use(toolRefresh, noArgs{})+", and "+tool+" again.")
	a.Add(charter.RemedyRefresh, "Call "+tools.Use(toolRefresh, noArgs{})+" until nothing is waiting, and see whether your work still holds.")
	switch {
	case a.Needs(charter.RemedyRewrite):
		ids := lo.Union(a.Documents(charter.RemedyRewrite), a.Documents(charter.RemedyRebase))
		a.Add(charter.RemedyRewrite, "Call "+readCalls(ids)+".", "Redo your edit on that text, and call submit again, naming as base the version that you read.")
	case a.Needs(charter.RemedyRebase):
		a.Add(charter.RemedyRebase, "Call "+tools.Use(toolRebase, noArgs{})+" to see the merge.",
			"If it is right, call "+tools.Use(toolRebase, rebaseArgs{Apply: true})+". If not, call submit with a better text, naming as base the version that it was merged onto.")
	default:
		a.Add(charter.RemedyRefresh, "Call "+tool+" again. If you write a document that you have not read or that has changed, first call read_document, edit that text, and name its version as base.")
	}
	return a
}

func (c *connection) restartStep() string {
	if c.hooked() && c.run.ID() != c.opts.Join {
		return "Repeat this call once. If that fails in the same way, stop, and report this."
	}
	if c.joined() {
		return "Stop, and report this: only the program that started you can start another run."
	}
	return "If the task is still wanted, call " + tools.Use(toolContext, contextArgs{Restart: true}) +
		`, adding "write" with the scopes that you will write if policy demands them. Redo the work on what it gives.`
}

// rereadable returns the changed documents that have a new text, and whether
// reading those would show a run all the changes to what it relies on.
func rereadable(f charter.RunFreshness) (ids []string, enough bool) {
	edited, others := lo.FilterReject(f.ChangedRelevantDocuments, func(c charter.Change, _ int) bool {
		return c.Missing || c.What() == charter.EventUpdated || c.What() == charter.EventCreated
	})
	ids = lo.Map(edited, func(c charter.Change, _ int) string { return c.DocumentID })
	return ids, len(ids) > 0 && lo.NoneBy(others, func(c charter.Change) bool { return c.Assumption })
}

func readCalls(ids []string) string {
	calls := lo.Map(lo.Slice(ids, 0, maxNamedCalls), func(id string, _ int) string { return tools.Use(toolRead, readArgs{Target: id}) })
	if len(ids) > maxNamedCalls {
		calls = append(calls, "the same for the other documents below")
	}
	return strings.Join(calls, " and ")
}
