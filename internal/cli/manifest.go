package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) manifestCommand() *cobra.Command {
	var all, omissions, packet bool
	cmd := &cobra.Command{
		Use:   "manifest RUN [ID]",
		Short: "Show exactly what a run was given, and what was left out",
		Long:  "Show the manifest of a run's first packet, or the one with this manifest or packet ID.",
		Example: `  charter manifest 3f9a
  charter manifest 3f9a --all
  charter manifest 3f9a --omissions`,
		Args:              takes("RUN", "[ID]"),
		ValidArgsFunction: a.completeArgs(anyRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, args []string) error {
			id := lo.FirstOrEmpty(args)
			switch {
			case all && id != "":
				return usagef("--all shows every manifest; leave out the id")
			case all:
				return a.showChain(ctx, run)
			case omissions:
				omitted, err := run.Omissions(ctx, id)
				if err != nil {
					return err
				}
				return printList(ctx, a, "omissions", omitted, omissionRow)
			case packet:
				p, err := run.Packet(ctx, id)
				if err != nil {
					return err
				}
				return a.printExact(ctx, deliveryOf(p), p.Text)
			}
			m, err := run.Manifest(ctx, id)
			if err != nil {
				return err
			}
			return a.print(ctx, m, func(p *page) { p.manifest(m) })
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "show the whole chain, a manifest for each delivery")
	cmd.Flags().BoolVar(&omissions, "omissions", false, "list every document that was left out, however many")
	cmd.Flags().BoolVar(&packet, "packet", false, "print the packet as it was sent; this is no delivery")
	cmd.MarkFlagsMutuallyExclusive("all", "omissions", "packet")
	return cmd
}

func (a *app) showChain(ctx context.Context, run *charter.Run) error {
	chain, err := run.Manifests(ctx, 0, 0)
	if err != nil {
		return err
	}
	return a.print(ctx, map[string][]charter.Manifest{"manifests": list(chain)}, func(p *page) {
		for _, m := range chain {
			p.manifest(m)
		}
	})
}

func (p *page) manifest(m charter.Manifest) {
	p.heading(fmt.Sprintf("Manifest %s: step %d, %s", m.ID, m.Step, m.Via))
	var f facts
	f.add("Run", fmt.Sprintf("%s of %s, through %s (%s)", m.RequestID, m.ConsumerID, m.Adapter, m.Mode))
	f.add("Cut", fmt.Sprintf("%s, at event %d", m.CreatedAt.Local().Format(time.DateTime), m.Seq))
	f.add("Packet", packetSummary(m), fmt.Sprintf("%s%s", lo.Ternary(m.TokensEstimated, "about ", ""), count(m.PacketTokens, "token")), "sha256 "+m.PacketSHA256)
	f.add("Work item", m.WorkItemID)
	f.add("Reads", m.ReadScopes...)
	f.add("Writes", m.WriteScopes...)
	f.add("Told of", lo.Ternary(len(m.EventIDs) == 0, "", count(len(m.EventIDs), "event")))
	f.add("Notes", m.Notes...)
	p.table("  ", f)

	if len(m.Entries) > 0 {
		p.linef("\n  Delivered")
		p.table("    ", lo.Map(m.Entries, entryRow))
	}
	if omitted(m) > 0 {
		p.linef("\n  Left out")
		p.table("    ", lo.Map(m.Omissions, omissionRow))
		for _, g := range m.OmissionGroups {
			p.linef("    %s of %s: %s (--omissions lists them)", count(g.Count, "more document"), g.Selector, g.Reason)
		}
	}
}

func entryRow(e charter.Entry, _ int) []cell {
	part := ""
	if e.Part != nil {
		part = fmt.Sprintf("bytes %d to %d of %d", e.Part.Start, e.Part.End, e.Part.Size)
	}
	version := versionName(e.Version)
	if e.SHA256 != "" {
		version = "file " + short(e.SHA256)
	}
	return []cell{plain(e.DocumentID), yellow(version), plain(string(e.Form)), faint(phrases(string(e.Role), strings.Join(e.Spans, ", "), part))}
}

func omissionRow(o charter.Omission, _ int) []cell {
	return []cell{plain(o.DocumentID), yellow(versionName(o.Version)), faint(phrases(o.Reason, lo.Ternary(o.Outlined, "outlined", "")))}
}

func omitted(m charter.Manifest) int {
	return len(m.Omissions) + lo.SumBy(m.OmissionGroups, func(g charter.OmissionGroup) int { return g.Count })
}

func packetSummary(m charter.Manifest) string {
	besides := func(n int, how string) string { return lo.Ternary(n == 0, "", fmt.Sprintf(", %d %s", n, how)) }
	t := m.Tally()
	return count(t.Whole, "document") + " in " + size(m.PacketBytes) + besides(t.InPart, "in part") + besides(t.Outlined, "outlined") + besides(t.LeftOut, "left out")
}

func (a *app) proposalCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "proposal RUN [ID]",
		Short: "Show a run's last refused proposal, or print one of its texts",
		Long:  "List the run's last refused proposal. With ID, print the exact text that was last refused for that document or span.",
		Example: `  charter proposal 3f9a
  charter proposal 3f9a docs/plan.md > plan.md`,
		Args:              takes("RUN", "[ID]"),
		ValidArgsFunction: a.completeArgs(anyRuns, documentIDs),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, args []string) error {
			verdicts, err := run.Verdicts(ctx)
			if err != nil {
				return err
			}
			refused := lo.Reject(verdicts, func(v charter.Verdict, _ int) bool { return v.Freshness.Status.Accepted() })
			last, ok := lo.Last(refused)
			switch {
			case !ok:
				return fmt.Errorf("run %s has had no proposal refused; 'charter explain %s' gives its history", run.ID(), short(run.ID()))
			case len(args) == 0:
				return a.print(ctx, last, func(p *page) { p.proposal(last) })
			}
			writes := lo.FlatMap(refused, func(v charter.Verdict, _ int) []charter.Write { return v.Proposal.Writes })
			w, _, ok := lo.FindLastIndexOf(writes, func(w charter.Write) bool { return w.Target == args[0] && !w.Delete })
			if !ok {
				return fmt.Errorf("run %s has no refused text for %s; 'charter proposal %s' lists what it has", run.ID(), args[0], short(run.ID()))
			}
			return a.printExact(ctx, w, w.Text)
		}),
	}
}

func (p *page) proposal(v charter.Verdict) {
	p.linef("Proposal %d of run %s was refused: %s.", v.Number, yellow(v.RunID), statusCell(v.Freshness.Status))
	var f facts
	var steps []step
	for _, w := range v.Proposal.Writes {
		if w.Delete {
			f.add("Deletes", w.Target)
			continue
		}
		f.add("Writes", fmt.Sprintf("%s (%s)", w.Target, size(len(w.Text))))
		steps = append(steps, step{commandLine("proposal", short(v.RunID), w.Target), "print this text"})
	}
	f.add("Touches", v.Proposal.Touched...)
	f.add("Completes", lo.Ternary(v.Proposal.Done, "the run", lo.Ternary(v.Proposal.ItemDone, "its work item", "")))
	f.add("Summary", gist(v.Proposal.Summary))
	p.table("  ", f)
	if len(steps) > 0 {
		p.linef("")
		p.steps(steps)
	}
}
