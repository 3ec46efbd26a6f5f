package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "check RUN",
		Short:             "Say whether what a run relied on still holds",
		Long:              "Give the verdict that the run would get now with nothing to write, and exit as submit would. Nothing is applied.",
		Example:           "  charter check 3f9a && ./deploy",
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(anyRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, _ []string) error {
			f, err := verdictOf(run.Check(ctx))
			if err != nil {
				return err
			}
			return a.printVerdict(ctx, f, runSteps(ctx, run, f, ""))
		}),
	}
}

// writeFlags are a proposal's writes as they are typed.
type writeFlags struct{ puts, bases, deletes []string }

func (a *app) submitCommand() *cobra.Command {
	var proposal charter.Proposal
	var typed writeFlags
	cmd := &cobra.Command{
		Use:   "submit RUN",
		Short: "Check a run's result, and apply it",
		Long: `Check a proposal and apply all of it, or none. A refused proposal is kept, and
the run stays open.

Each text counts as made from the version that the run first had, or from its own
last write. If it was made from a later one, name that with --base.`,
		Example: `  charter submit 3f9a --put docs/plan.md=plan.md --done -m 'Plan the release'
  ./rewrite | charter submit 3f9a --put 'docs/api.md#Auth=-' --base docs/api.md=4
  charter submit 3f9a --touch src/auth/token.go --key step-2`,
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(openRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, _ []string) (err error) {
			var sources []source
			if proposal.Writes, sources, err = typed.read(ctx); err != nil {
				return err
			}
			f, err := verdictOf(run.Submit(ctx, proposal))
			if err != nil {
				return err
			}
			return a.printVerdict(ctx, f, runSteps(ctx, run, f, resubmission(run.ID(), sources...)))
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&typed.puts, "put", nil, "write `ID[#SPAN]=FILE`, where - is standard input (repeatable)")
	flags.StringArrayVar(&typed.bases, "base", nil, "`ID=N`: the text of ID was made from version N (repeatable)")
	flags.StringArrayVar(&typed.deletes, "delete", nil, "delete the document or span `ID` (repeatable)")
	flags.StringArrayVar(&proposal.Touched, "touch", nil, "report a `PATH` that was changed outside Charter (repeatable)")
	flags.BoolVar(&proposal.Done, "done", false, "also complete the run")
	summaryFlag(cmd, &proposal.Summary, "say why; with --done it is the run's report")
	flags.StringVar(&proposal.ManifestID, "manifest", "", "count what was delivered after the manifest `ID` as unseen")
	flags.StringVar(&proposal.Key, "key", "", "apply it only once, however often it is sent with this `KEY`")
	completeFlags(cmd, a.complete(documentIDs), "delete")
	return cmd
}

func (w writeFlags) read(ctx context.Context) ([]charter.Write, []source, error) {
	writes := lo.Map(w.deletes, func(target string, _ int) charter.Write { return charter.Write{Target: target, Delete: true} })
	var sources []source
	total, stdinTaken := 0, false
	for _, put := range w.puts {
		target, file, err := splitPut(put)
		if err != nil {
			return nil, nil, err
		}
		if file == stdinName && stdinTaken {
			return nil, nil, usagef("only one --put can read standard input; give the others a file")
		}
		stdinTaken = stdinTaken || file == stdinName
		text, err := readInput(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		writes = append(writes, charter.Write{Target: target, Text: text})
		sources = append(sources, source{target, file, []string{target + "=", "--put=" + target + "="}})
		// No encoding shrinks by more than a document's may, so reading on is futile.
		if total += len(text); total > charter.MaxProposalSize*(charter.MaxFileSize/charter.MaxDocumentSize) {
			return nil, nil, fmt.Errorf("with %s the proposal is over the limit of %s; submit it in several", file, size(charter.MaxProposalSize))
		}
	}
	for _, base := range w.bases {
		if err := nameBase(writes, base); err != nil {
			return nil, nil, err
		}
	}
	return writes, sources, nil
}

// splitPut divides TARGET=FILE. Either side may hold "=", so it takes the one
// division whose FILE is there.
func splitPut(put string) (target, file string, err error) {
	var all []int
	for i := 1; i < len(put)-1; i++ {
		if put[i] == '=' {
			all = append(all, i)
		}
	}
	found := lo.Filter(all, func(i, _ int) bool {
		_, err := os.Stat(put[i+1:])
		return err == nil || put[i+1:] == stdinName
	})
	switch {
	case len(all) == 0:
		return "", "", usagef("--put %q is not ID=FILE", put)
	case len(found) > 1:
		return "", "", usagef("--put %q could mean the file %q or %q; start the one that you mean with ./", put, put[found[0]+1:], put[found[1]+1:])
	}
	at := lo.FirstOr(found, all[len(all)-1])
	return put[:at], put[at+1:], nil
}

// nameBase applies ID=N to the writes of that document.
func nameBase(writes []charter.Write, base string) error {
	at := strings.LastIndex(base, "=")
	version, err := strconv.Atoi(base[at+1:])
	if at < 1 || err != nil || version < 1 {
		return usagef("--base %q is not ID=N, with a version from 1", base)
	}
	id, _, err := charter.SplitTarget(base[:at])
	if err != nil {
		return err
	}
	used := false
	for i, w := range writes {
		if written, _, _ := charter.SplitTarget(w.Target); written != id {
			continue
		}
		if w.Base != 0 && w.Base != version {
			return usagef("--base names both version %d and %d of %s; name one", w.Base, version, id)
		}
		writes[i].Base, used = version, true
	}
	if !used {
		return usagef("--base names %s, which no --put or --delete writes", id)
	}
	return nil
}

func (a *app) rebaseCommand() *cobra.Command {
	var apply bool
	var opts charter.RebaseOptions
	cmd := &cobra.Command{
		Use:   "rebase RUN",
		Short: "Merge a refused proposal onto the current text",
		Long: `Merge the run's last refused proposal onto the current text, and print what others
changed with the result. Nothing is applied without --apply, which submits the
result with the rest of that proposal, or exits 5 if any of it conflicts.`,
		Example: `  charter rebase 3f9a
  charter rebase 3f9a --apply`,
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(openRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, _ []string) error {
			if !apply {
				return a.showRebase(ctx, run)
			}
			f, err := verdictOf(run.ApplyRebase(ctx, &opts))
			if err != nil {
				return err
			}
			return a.printVerdict(ctx, f, runSteps(ctx, run, f, asTyped().String()))
		}),
	}
	cmd.Flags().BoolVar(&apply, "apply", false, "submit the merge, if all of it is clean")
	cmd.Flags().StringVar(&opts.ManifestID, "manifest", "", "with --apply, judge it under the manifest `ID`, not the one that it named")
	return cmd
}

func (a *app) showRebase(ctx context.Context, run *charter.Run) error {
	packet, err := run.Rebase(ctx, a.toStdout(charter.Pull, func(p charter.Packet) any {
		return struct {
			delivery
			Documents []charter.Merged `json:"documents"`
		}{deliveryOf(p), list(p.Merged)}
	}))
	if err != nil || a.json {
		return err
	}
	id := short(run.ID())
	steps := lo.FilterMap(packet.Merged, func(m charter.Merged, _ int) (step, bool) {
		base := fmt.Sprintf("%s=%d", m.DocumentID, m.Base)
		return step{commandLine("submit", id, "--put", m.DocumentID+"=FILE", "--base", base), "once you have settled its conflict"}, !m.Clean
	})
	if len(steps) == 0 {
		steps = []step{{commandLine("rebase", id, "--apply"), "all of it merges cleanly"}}
	}
	a.remark(func(p *page) {
		p.linef("%s", bold("Next:"))
		p.steps(steps)
	})
	return nil
}
