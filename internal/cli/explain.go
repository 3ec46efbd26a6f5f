package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

// An explanation comes with the other copies of what the run relies on.
type explanation struct {
	charter.Explanation
	Copies []charter.Copy `json:"copies"`
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain RUN",
		Short: "Say what a run knows, what has changed since, and whether its result is safe",
		Long: `Say what a run knows, what has changed since, whether its result is safe, and how
its proposals fared. This only looks: it renews no claim, and exits 0 whatever it finds.`,
		Example:           "  charter explain 3f9a",
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(anyRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, _ []string) error {
			e, err := run.Explain(ctx)
			if err != nil {
				return err
			}
			e.ReliesOn, e.Claims, e.History = list(e.ReliesOn), list(e.Claims), list(e.History)
			copies, err := run.Copies(ctx)
			if err != nil {
				return err
			}
			return a.print(ctx, explanation{e, copies}, func(p *page) {
				p.runFacts(e)
				p.knowledge(e)
				p.changesSince(e.Freshness)
				p.losses(judgedRun{RunState: e.Run, Losses: e.Losses})
				p.copies(copies, commandLine("explain", short(e.Run.ID), "--json"))
				p.safety(e, runSteps(ctx, run, e.Freshness, ""))
				p.history(e)
			})
		}),
	}
}

func (p *page) runFacts(e charter.Explanation) {
	r := e.Run
	p.linef("Run %s of %s", yellow(r.ID), bold(r.ConsumerID))
	var f facts
	f.add("Started", fmt.Sprintf("%s, at event %d, in mode %s", humanize.Time(r.CreatedAt), r.StartSeq, r.Mode))
	if r.Phase != charter.Open {
		f.add("Ended", phrases(fmt.Sprintf("%s, at event %d: %s", humanize.Time(r.EndedAt), r.EndSeq, r.Phase), gist(r.Report)))
	}
	f.add("Work item", r.WorkItemID)
	f.add("Relies on", lo.CoalesceOrEmpty(few(e.ReliesOn, len(e.ReliesOn)), "nothing"))
	f.add("May write", lo.CoalesceOrEmpty(strings.Join(r.Write, ", "), "whatever "+r.ConsumerID+" may"))
	f.add("Claims", lo.Map(e.Claims, func(c charter.Claim, _ int) string { return c.Scope + " (" + lease(c) + ")" })...)
	p.table("  ", f)
}

// knowledge puts first the documents that have moved on.
func (p *page) knowledge(e charter.Explanation) {
	p.heading("What it knows")
	if len(e.Knows) == 0 {
		p.linef("  No document's text.")
	}
	now := e.Freshness.CurrentDocumentVersions
	behind, current := lo.FilterReject(slices.Sorted(maps.Keys(e.Knows)), func(id string, _ int) bool { return now[id] > e.Knows[id] })
	p.excerpt(lo.Map(append(behind, current...), func(id string, i int) []cell {
		state := lo.Ternary(i < len(behind), yellow("now "+versionName(now[id])), green("current"))
		return []cell{plain(id), plain(versionName(e.Knows[id])), state, faint(labelled("only", e.KnowsOnly[id]...))}
	}), commandLine("manifest", short(e.Run.ID), "--all"))
}

func (p *page) changesSince(f charter.RunFreshness) {
	p.heading("What has changed since")
	changes := lo.Filter(f.ChangedRelevantDocuments, func(c charter.Change, _ int) bool { return c.Type != "" })
	if len(changes) == 0 {
		p.linef("  Nothing that concerns it.")
	}
	for _, c := range lo.Slice(changes, 0, maxShown) {
		bearing := faint("not relied on")
		if c.Assumption || c.InWriteScope {
			bearing = red(lo.Ternary(c.Assumption, "relied on", "in its write scope"))
		}
		what := c.Type[strings.LastIndex(c.Type, ".")+1:]
		if c.OldVersion != c.NewVersion {
			what += fmt.Sprintf(", v%d -> v%d", c.OldVersion, c.NewVersion)
		}
		p.linef("  %s %s (%s)", bold(c.DocumentID), phrases(what, labelled("in", c.Spans...), lo.CoalesceOrEmpty(labelled("superseded by", c.SupersededBy...), c.Retired, labelled("challenged by", c.ChallengedBy...))), bearing)
		for _, event := range c.Events {
			p.linef("    %s by %s", faint(fmt.Sprintf("event %d", event.Seq)), credit(event.Provenance))
		}
		p.diff("      ", c.Diff)
	}
	if more := len(changes) - maxShown; more > 0 {
		p.linef("  %s", faint(fmt.Sprintf("and %d more: %s", more, commandLine("explain", short(f.RequestID), "--json"))))
	}
}

func (p *page) safety(e charter.Explanation, steps []step) {
	f := e.Freshness
	p.heading(lo.Ternary(e.Run.Phase == charter.Completed, "Does its result still hold?", "Is its result safe to apply?"))
	p.linef("  %s (%s).", lo.Ternary(f.Status.Accepted(), "Yes", "No"), statusCell(f.Status))
	for _, finding := range lo.Slice(f.Findings, 0, maxShown) {
		p.linef("  - %s", finding.Message)
	}
	if f.Next != "" {
		p.linef("  %s", f.Next)
		p.steps(steps)
	}
}

func (p *page) history(e charter.Explanation) {
	if len(e.History) == 0 {
		return
	}
	p.heading("Its proposals")
	p.table("  ", lo.Map(e.History, func(f charter.RunFreshness, i int) []cell {
		outcome := labelled("wrote", slices.Sorted(maps.Keys(f.Written))...)
		if !f.Status.Accepted() {
			outcome = lo.FirstOrEmpty(f.Findings).Message
		}
		return []cell{faint(fmt.Sprint(i + 1)), faint(humanize.Time(f.CheckedAt)), statusCell(f.Status), aside(outcome)}
	}))
	if !e.History[len(e.History)-1].Status.Accepted() {
		p.steps([]step{{commandLine("proposal", short(e.Run.ID)), "the refused proposal is kept"}})
	}
}
