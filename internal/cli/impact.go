package cli

import (
	"context"
	"fmt"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

func (a *app) impactCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "impact SCOPE",
		Short: "Say whom a change to a scope would disturb",
		Long: `Say whom it would disturb if all in a scope changed: the open runs that would be
stopped, those that would only be told, the claims and drafts on it, and the
documents that depend on it. This only looks, and exits 0 whatever it finds.`,
		Example: `  charter impact 'specs/api.md#Auth'
  charter impact src/auth/`,
		Args:              takes("SCOPE"),
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			impact, err := c.Impact(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(ctx, impact, func(p *page) { p.impact(impact) })
		}),
	}
}

func (p *page) impact(i charter.Impact) {
	p.linef("%s matches %s", bold(i.Scope), lo.Ternary(i.Matches == 0, "no document yet", fmt.Sprintf("%s: %s", count(i.Matches, "document"), few(i.Documents, i.Matches))))
	disturbed := func(d charter.AffectedRun, _ int) []cell {
		return []cell{yellow(short(d.RunID)), bold(d.ConsumerID), statusCell(d.Status), aside(phrases(tieWords(d), labelled("works on", d.WorkItemID)))}
	}
	anyone := false
	section := func(title string, rows [][]cell) {
		if len(rows) > 0 {
			anyone = true
			p.heading(title)
			p.excerpt(rows, commandLine("impact", i.Scope, "--json"))
		}
	}
	section("Would be stopped", lo.Map(i.Stopped, disturbed))
	section("Would only be told", lo.Map(i.Told, disturbed))
	section("Claims", lo.Map(i.Claims, claimRow))
	section("Drafts", lo.Map(i.Drafts, func(c charter.Copy, _ int) []cell { return copyRow(c, draftGist(c)) }))
	section("Documents that depend on it", lo.Map(i.Dependents, func(id string, _ int) []cell { return []cell{plain(id)} }))
	section("Plans that were made from it", lo.Map(i.Plans, planRow))
	if !anyone {
		p.linef("A change there would disturb nobody.")
	}
}

func tieWords(d charter.AffectedRun) string {
	words := map[record.UseKind]string{
		record.UseRelies: "relies on it", record.UseWrites: "may write it", record.UseGiven: "was given it", record.UseSubscribed: "subscribes to it",
	}[d.Use]
	return words + lo.Ternary(d.Status == charter.Rejected, ", and policy refuses stale results", "")
}

func planRow(plan record.Plan, _ int) []cell {
	return []cell{plain(plan.DocumentID), faint(labelled("from", lo.Map(plan.Sources, func(s record.Source, _ int) string { return s.String() })...))}
}
