package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/receipt"
	"github.com/charter/charter/internal/core/reliance"
)

// A ciResult is a report, and what the command makes of it.
type ciResult struct {
	Status charter.Status `json:"status"`
	receipt.Report
}

func (a *app) ciCommand() *cobra.Command {
	var base string
	var ack, require bool
	cmd := &cobra.Command{
		Use:   "ci --base REF",
		Short: "Check that what a branch's commits relied on still holds at its base",
		Long: `Reads the receipts in the commits of REF..HEAD, and compares each with the files
at REF. It needs no store, and never fetches. It exits 0 if all hold, and 3 if not.
Under GitHub Actions it also writes annotations and a step summary.`,
		Example: `  charter ci --base origin/main
  git commit --allow-empty -m 'Review the new token lifetime' -m "$(charter ci --base origin/main --ack)"`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if base == "" {
				return usagef("--base is missing; name the branch that this one is to be merged into, such as origin/main")
			}
			if ack {
				return a.acknowledge(cmd.Context(), base)
			}
			return a.checkBranch(cmd.Context(), base, require)
		},
	}
	cmd.Flags().StringVar(&base, "base", "", "the `REF` that the branch is to be merged into")
	cmd.Flags().BoolVar(&ack, "ack", false, "print fresh trailers for what has changed, once you have reviewed it")
	cmd.Flags().BoolVar(&require, "require", false, "fail if no commit has a receipt")
	return cmd
}

func (a *app) acknowledge(ctx context.Context, base string) error {
	if err := a.forbidInRun("acknowledge a change in a reviewer's place"); err != nil {
		return err
	}
	report, err := receipt.Check(ctx, ".", base)
	if err != nil {
		return err
	}
	return a.printTrailers(ctx, report.Acks, "No receipt is broken at "+base+", so there is nothing to acknowledge.")
}

func (a *app) checkBranch(ctx context.Context, base string, require bool) error {
	report, err := receipt.Check(ctx, ".", base)
	if err != nil {
		return err
	}
	failed := len(report.Broken()) > 0 || require && len(report.Receipts) == 0
	result := ciResult{lo.Ternary(failed, charter.RefreshRequired, charter.Fresh), report}
	show := func() error { return a.print(ctx, result, func(p *page) { p.ciResult(result) }) }
	if underGitHub() {
		err = a.reportToGitHub(ctx, result, show)
	} else {
		err = show()
	}
	if err != nil {
		return err
	}
	return exitFor(result.Status)
}

func (r ciResult) headline() string {
	broken, all := len(r.Broken()), len(r.Receipts)
	switch {
	case all == 0:
		return fmt.Sprintf("no %s trailer is in the %s of %s..HEAD, so nothing was checked.", receipt.Key, count(r.Commits, "commit"), r.Base)
	case broken == 0:
		return fmt.Sprintf("%s still %s at %s.", count(all, "receipt"), lo.Ternary(all == 1, "holds", "hold"), r.Base)
	}
	return fmt.Sprintf("%d of %s no longer %s at %s.", broken, count(all, "receipt"), lo.Ternary(broken == 1, "holds", "hold"), r.Base)
}

func (r ciResult) steps() []step {
	switch {
	case r.Status.Accepted():
		return nil
	case len(r.Receipts) == 0:
		return []step{{commandLine("install", "git"), "where the agent works, before it commits"}}
	}
	return []step{{command: `git commit --allow-empty -m Reviewed -m "$(` + commandLine("ci", "--base", r.Base, "--ack") + `)"`}}
}

func (r ciResult) next() string {
	if len(r.Receipts) == 0 {
		return "Have the commits stamped with what their runs relied on."
	}
	return "Have an agent on this branch redo the work that this affects, and commit. Or review the change, and say so:"
}

// remarks are what a reviewer should know though it fails nothing.
func (r ciResult) remarks() (lines []string) {
	for _, one := range r.Receipts {
		if one.Holds && one.Acknowledged {
			lines = append(lines, fmt.Sprintf("Acknowledged: the change to %s, by %s in %s.", scopeName(one), one.AcknowledgedBy, short(one.Commit)))
		}
		if one.BodyChanged {
			lines = append(lines, fmt.Sprintf("Note: the body of %s has changed, and commit %s uses it.", one.Scope, short(one.Commit)))
		}
	}
	const most = 20
	for _, c := range lo.Slice(r.Unchecked, 0, most) {
		lines = append(lines, fmt.Sprintf("Not checked: %s by %s has no receipt: %s", short(c.Commit), c.Author, gist(c.Subject)))
	}
	if more := len(r.Unchecked) - most; more > 0 {
		lines = append(lines, "Not checked: "+count(more, "more commit")+".")
	}
	return lines
}

func (p *page) ciResult(r ciResult) {
	if len(r.Receipts) == 0 {
		p.linef("%s: %s", lo.Ternary(r.Status.Accepted(), yellow, red)("no receipts"), r.headline())
	} else {
		p.linef("%s: %s", statusCell(r.Status), r.headline())
	}
	for _, line := range r.remarks() {
		p.linef("%s", line)
	}
	for _, broken := range r.Broken() {
		p.heading(scopeName(broken))
		for _, line := range history(broken) {
			p.linef("  %s", line)
		}
		for _, d := range broken.Changes {
			p.linef("  %s", describeDifference(d))
			p.diff("    ", d.Diff)
		}
	}
	if !r.Status.Accepted() {
		p.linef("\n%s %s", bold("Next:"), r.next())
		p.steps(r.steps())
	}
}

func scopeName(r receipt.Receipt) string {
	if r.Files > 0 {
		return fmt.Sprintf("%s of %s", count(r.Files, "file"), r.Scope)
	}
	return r.Scope
}

// history says who relied on a scope, and who changed it.
func history(r receipt.Receipt) []string {
	relied := fmt.Sprintf("Run %s relied on it, in commit %s.", short(r.RunID), short(r.Commit))
	switch {
	case r.BrokenBy != nil:
		return []string{relied, fmt.Sprintf("%s changed it in %s: %s", r.BrokenBy.Author, short(r.BrokenBy.Commit), gist(r.BrokenBy.Subject))}
	case len(r.Changes) > 0:
		return []string{relied, "What it saw is not in the base's history. Since its first commit:"}
	}
	return []string{relied, "What it saw is not in the base's history: that was rewritten, or the text was never merged."}
}

func describeDifference(d reliance.Difference) string {
	var what string
	switch {
	case d.Unreadable:
		what = "cannot be read as a document"
	case d.Created:
		what = "is new"
	case d.Deleted:
		what = "was deleted"
	default:
		what = labelled("changed in", d.Spans...)
	}
	parts := []string{what, labelled("is superseded by", d.SupersededBy...), labelled("is no longer superseded by", d.ReinstatedBy...), labelled("is", d.Retired)}
	return d.DocumentID + " " + strings.Join(lo.Compact(parts), ", and ") + "."
}
