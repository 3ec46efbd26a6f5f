package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/text/shell"
	"github.com/charter/charter/store/record"
)

// A step is a command to type, and what it is for.
type step struct{ command, purpose string }

// verdictOf tells a refusal, which is a verdict like any other, from an error.
func verdictOf(f charter.RunFreshness, err error) (charter.RunFreshness, error) {
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		return refusal.Freshness, nil
	}
	return f, err
}

func exitFor(status charter.Status) error {
	if status.Accepted() {
		return nil
	}
	return exitCode(exitCodes[status])
}

// printVerdict is for the commands whose output is a verdict, good or bad.
func (a *app) printVerdict(ctx context.Context, f charter.RunFreshness, steps []step) error {
	if err := a.print(ctx, f, func(p *page) { p.verdict(f, steps) }); err != nil {
		return err
	}
	return exitFor(f.Status)
}

// remarkVerdict keeps the note off standard output, where something else was expected.
func (a *app) remarkVerdict(ctx context.Context, f charter.RunFreshness, steps []step) error {
	if a.json {
		return a.printVerdict(ctx, f, nil)
	}
	a.remark(func(p *page) { p.verdict(f, append(holderSteps(f), steps...)) })
	return exitFor(f.Status)
}

func statusCell(s charter.Status) cell {
	switch s {
	case charter.Fresh:
		return green(string(s))
	case charter.Stale:
		return yellow(string(s))
	}
	return red(string(s))
}

// verdict colours the library's report, and adds what was written or what to type.
func (p *page) verdict(f charter.RunFreshness, steps []step) {
	if len(f.Findings) == 1 && f.Findings[0].Code == record.FoundNoWork { // A worker's normal end is no fault.
		p.linef("%s", prose(f.Findings[0].Message))
		return
	}
	const diffIndent = "    "
	headline, rest, _ := strings.Cut(strings.TrimPrefix(f.Report(), string(f.Status)), "\n")
	p.linef("%s%s", statusCell(f.Status), headline)
	for line := range strings.Lines(rest) {
		if diff, ok := strings.CutPrefix(line, diffIndent); ok {
			p.diff(diffIndent, diff)
		} else if next, ok := strings.CutPrefix(line, "Next:"); ok {
			p.linef("%s%s", bold("Next:"), prose(next))
		} else {
			p.linef("%s", prose(line))
		}
	}
	if len(f.Written) > 0 && len(f.ChangedRelevantDocuments) > 0 {
		p.linef("")
	}
	for _, id := range slices.Sorted(maps.Keys(f.Written)) {
		p.linef("%s is at version %d.", bold(id), f.Written[id])
	}
	p.steps(steps)
}

// steps aligns the purposes, but not with a command so long that all would wrap.
func (p *page) steps(steps []step) {
	const widestAligned = 48
	steps = lo.Map(lo.Uniq(steps), func(s step, _ int) step {
		if p.store != "" {
			s.command = withStore(s.command, p.store)
		}
		return s
	})
	width := lo.Max(lo.FilterMap(steps, func(s step, _ int) (int, bool) { return len(s.command), len(s.command) <= widestAligned }))
	for _, s := range steps {
		if s.purpose == "" {
			p.linef("  %s", cyan(s.command))
		} else {
			p.linef("  %s  %s", cyan(fmt.Sprintf("%-*s", width, s.command)), faint("# "+s.purpose))
		}
	}
}

// commandOrQuote matches quoted text too, so that none is taken for a command.
var commandOrQuote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\'|'[^']*'|(^|\| )charter `) })

// withStore names the store in each charter command of a pipeline.
func withStore(pipeline, store string) string {
	return commandOrQuote().ReplaceAllStringFunc(pipeline, func(match string) string {
		return match + lo.Ternary(strings.HasSuffix(match, "'"), "", "--store "+shell.Quote(store)+" ")
	})
}

// holderSteps lead to the runs whose claims are in the way.
func holderSteps(f charter.RunFreshness) []step {
	return lo.FilterMap(f.Findings, func(finding charter.Finding, _ int) (step, bool) {
		return step{commandLine("explain", short(finding.HeldBy)), "see what the holder is doing"}, finding.HeldBy != ""
	})
}

// runSteps are the way out of a run's refusal. again is the command that was
// refused, if there is one to repeat.
func runSteps(ctx context.Context, run *charter.Run, f charter.RunFreshness, again string) []step {
	id := short(run.ID())
	steps, retries := holderSteps(f), again != "" && !f.Status.Accepted()
	refresh := step{commandLine("refresh", id), "read what changed"}
	for _, remedy := range f.Remedies() {
		switch remedy {
		case charter.RemedyRestart:
			state, err := run.State(ctx)
			if err != nil {
				return nil
			}
			return append(lo.Ternary(state.Phase == charter.Open, []step{{command: commandLine("cancel", id)}}, nil), restartStep(state))
		case charter.RemedyNarrow:
			steps, retries = append(steps, step{commandLine("explain", id), "see the run's scopes"}, step{commandLine("consumers"), "see who may write what"}), false
		case charter.RemedyCommit:
			return append(steps, patchStep(id))
		case charter.RemedyReclaim:
			steps = append(append(steps, reclaimSteps(ctx, run)...), refresh)
		case charter.RemedyRefresh:
			steps = append(steps, refresh)
		case charter.RemedyRewrite:
			steps, retries = append(steps, rewriteSteps(id, f)...), false
		case charter.RemedyRebase:
			steps, retries = append(steps, rebaseSteps(id)...), false
		}
	}
	if retries {
		steps = append(steps, step{again, "then try again"})
	}
	return steps
}

func reclaimSteps(ctx context.Context, run *charter.Run) []step {
	grants, _ := run.Claims(ctx) // The findings name them anyway.
	return lo.FilterMap(grants, func(g charter.Grant, _ int) (step, bool) {
		return step{commandLine("claim", short(run.ID()), g.Scope), "take the lost claim again, or release it"}, g.TakenBy != ""
	})
}

func rewriteSteps(id string, f charter.RunFreshness) (steps []step) {
	rewrites := lo.Filter(f.Findings, func(found charter.Finding, _ int) bool { return found.Remedy == charter.RemedyRewrite })
	for _, finding := range lo.Slice(rewrites, 0, maxShown) {
		doc := finding.DocumentID
		base := fmt.Sprintf("%s=%d", doc, f.CurrentDocumentVersions[doc])
		if !slices.ContainsFunc(f.ChangedRelevantDocuments, func(c charter.Change) bool { return c.DocumentID == doc && c.What() == charter.EventDeleted }) {
			steps = append(steps, step{commandLine("get", doc, "--run", id), "read the current text"})
		}
		steps = append(steps, step{commandLine("submit", id, "--put", doc+"=FILE", "--base", base), "the edit redone, with the rest of the proposal"})
	}
	return steps
}

func patchStep(id string) step {
	return step{commandLine("patch", id) + " | git apply", "at the root of a branch's worktree; then commit it"}
}

func rebaseSteps(id string) []step {
	return []step{{commandLine("rebase", id), "see the merge"}, {commandLine("rebase", id, "--apply"), "apply it"}}
}

// restartStep repeats a run's request.
func restartStep(r charter.RunState) step {
	flag := func(name string, values ...string) []string {
		return lo.FlatMap(lo.Compact(values), func(value string, _ int) []string { return []string{name, value} })
	}
	if len(r.Write) == 0 && r.Status == charter.Rejected {
		r.Write = r.Progress.Blocked // Policy may demand a write scope.
	}
	request := slices.Concat([]string{r.ConsumerID}, flag("--budget", lo.Ternary(r.Budget == charter.DefaultBudget, "", fmt.Sprint(r.Budget))),
		flag("--work", r.WorkItemID), flag("--read", r.Read...), flag("--write", r.Write...), flag("--attach", r.Attach...))
	if r.Mode == charter.TaskBoundary && r.Adapter != adapterName {
		return step{command: commandLine(slices.Concat([]string{"run"}, request, []string{"--", "COMMAND"})...)}
	}
	return step{command: commandLine(slices.Concat([]string{"start"}, request, flag("--mode", string(lo.Ternary(r.Mode == charter.Pull, "", r.Mode))))...)}
}

// commandLine is a charter command as it would be typed in a POSIX shell.
func commandLine(words ...string) string {
	return "charter " + strings.Join(lo.Map(words, func(word string, _ int) string { return shell.Quote(word) }), " ")
}
