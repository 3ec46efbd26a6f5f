package tools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
)

const (
	stop       = "Stop, and report this: it is not yours to mend."
	applyMerge = `If it is right, call rebase {"apply":true}.`
)

// Failure tells the model of an error or a refusal in a call of tool, and what to
// do about it. It is for a call that the host serves itself, and needs no run.
func (s *Set) Failure(tool string, err error) Result {
	n := s.opts.Style.names()
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		f := refusal.Freshness
		return Result{Text: s.refusal(lo.Ternary(tool == "rebase", n.write, tool), f), Failed: true, Verdict: &f}
	}
	text := "Error: " + err.Error()
	switch {
	case errors.Is(err, charter.ErrNotFound) && tool == n.read:
		text += "\nTo see the documents, call " + n.list + " {}."
	case errors.Is(err, charter.ErrEnded):
		text += "\n" + cmp.Or(s.opts.Restart, stop)
	case errors.Is(err, charter.ErrUnavailable):
		text += "\nNothing was changed. Repeat this call in a moment."
	case errors.Is(err, charter.ErrUnknownOutcome):
		text += "\nIt may have been applied. Read what you wrote, before you repeat this call."
	}
	return Result{Text: text, Failed: true}
}

func (s *Set) refusal(tool string, f charter.RunFreshness) string {
	steps := lo.FlatMap(f.Remedies(), func(r charter.Remedy, _ int) []string { return s.steps(r, tool, f) })
	var b strings.Builder
	fmt.Fprintf(&b, "Refused (%s). Nothing was applied. What to do:\n", f.Status)
	for i, step := range lo.CoalesceSliceOrEmpty(steps, []string{stop}) {
		fmt.Fprintf(&b, "%d. %s\n", i+1, step)
	}
	if f.Outpaced {
		b.WriteString("Others keep changing what you rely on. Call claim with the sections that you need.\n")
	}
	f.Next = "" // The core's own next step speaks of calls that a model lacks.
	return b.String() + "\n" + f.Report()
}

// steps put one remedy as tool calls. tool is the one to call again.
func (s *Set) steps(remedy charter.Remedy, tool string, f charter.RunFreshness) []string {
	catchUp := "Call refresh {} until nothing is waiting, and see whether your work still holds."
	if s.opts.Style == Push {
		catchUp = "Take in the changes below, and any that follow this result, and see whether your work still holds."
	}
	switch remedy {
	case charter.RemedyRestart:
		if ids, enough := rereadable(f); s.opts.KeepOpen && f.Status != charter.Rejected && enough {
			return []string{s.redo(ids)}
		}
		return []string{cmp.Or(s.opts.Restart, stop)}
	case charter.RemedyNarrow:
		return []string{"Call " + tool + " again without what you may not write, and tell the user what you left out."}
	case charter.RemedyMend:
		return []string{"Mend the file that is named below if you can, and call " + tool + " again. If not, tell the user."}
	case charter.RemedyCommit:
		return []string{"Do not call " + tool + " again for a document that lives in git. Edit its file on a branch if you can. " +
			"If not, tell the user that `charter patch " + f.RequestID + "` prints your change."}
	case charter.RemedyWait:
		return []string{"Work on something else, and call " + tool + " again once that claim has ended."}
	case charter.RemedyOtherWork:
		return []string{"Do not repeat this call now. Work on something else, or tell the user what is named below."}
	case charter.RemedyRetry:
		return []string{"Read the document again in a few seconds, and then call " + tool + " again."}
	case charter.RemedyReclaim:
		return []string{"Claim or release the scope that you lost.", catchUp + " Then call " + tool + " again."}
	case charter.RemedyRefresh:
		if slices.Index(f.Remedies(), remedy) < len(f.Remedies())-1 {
			return []string{catchUp}
		}
		return []string{catchUp, "Call " + tool + " again. If you write a document that you have not read or that has changed, read it first, and name its version as base."}
	case charter.RemedyRewrite:
		return []string{s.redo(lo.Uniq(lo.FilterMap(f.Findings, func(found charter.Finding, _ int) (string, bool) {
			return found.DocumentID, found.Remedy == charter.RemedyRewrite || found.Remedy == charter.RemedyRebase
		})))}
	case charter.RemedyRebase:
		return []string{"Call rebase {} to see the merge.", applyMerge + " If not, " + s.writeOnMerge()}
	}
	return nil
}

func (s *Set) redo(targets []string) string {
	return "Call " + s.readCalls(targets) + ". " + s.writeAgain()
}

func (s *Set) writeAgain() string {
	return "Redo your work on that text, and call " + s.opts.Style.names().write + " again, naming as base the version that you read."
}

func (s *Set) writeOnMerge() string {
	return "call " + s.opts.Style.names().write + " with your own text, naming as base the version that it was merged onto."
}

func (s *Set) readCalls(targets []string) string {
	const most = 10
	calls := lo.Map(lo.Slice(targets, 0, most), func(target string, _ int) string {
		return toolcall.Spell(s.opts.Style.names().read, readArgs{Target: target})
	})
	if len(targets) > most {
		calls = append(calls, "the same for the other documents below")
	}
	return strings.Join(calls, " and ")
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
