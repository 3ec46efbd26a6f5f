package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) getCommand() *cobra.Command {
	var q charter.Lookup
	var runID, kept string
	cmd := &cobra.Command{
		Use:   "get ID[#SPAN]",
		Short: "Print a document, or one section of it",
		Long: `Print the exact text of a document, a section or a front-matter field.

With --run, or while CHARTER_RUN is set, the run reads it: the text goes on its
manifest chain, and the run relies on it from then on.`,
		Example: `  charter get docs/api.md
  charter get 'docs/api.md#Auth/Tokens' --run 3f9a
  charter get docs/api.md --version 2`,
		Args: func(cmd *cobra.Command, args []string) error {
			return lo.Ternary(kept == "", takes("ID"), takes())(cmd, args)
		},
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			if kept != "" {
				return a.printKept(ctx, c, kept)
			}
			q.Target = args[0]
			return a.get(ctx, c, q, runID)
		}),
	}
	cmd.Flags().IntVar(&q.Version, "version", 0, "print version `N`, not the current one")
	cmd.Flags().BoolVar(&q.Outline, "outline", false, "print only the fields and headings, or the declarations")
	cmd.Flags().StringVar(&runID, "run", "", "read it as this `RUN`")
	cmd.Flags().StringVar(&kept, "kept", "", "print a text that was refused or undone, by the `NAME` that it is kept as")
	for _, other := range []string{"version", "outline", "run"} {
		cmd.MarkFlagsMutuallyExclusive("kept", other)
	}
	completeFlags(cmd, a.complete(openRuns), "run")
	return cmd
}

func (a *app) get(ctx context.Context, c *charter.Charter, q charter.Lookup, runID string) error {
	run, err := enclosingRun(ctx, c)
	if runID != "" {
		run, err = pickUp(ctx, c, runID)
	}
	if err != nil {
		return err
	}
	var excerpt charter.Excerpt
	if run != nil {
		excerpt, err = run.Pull(ctx, q, a.toStdout(charter.Pull, func(p charter.Packet) any {
			entry := p.Manifest.Entries[0]
			return struct {
				charter.Excerpt
				Manifest charter.Manifest `json:"manifest"`
			}{charter.Excerpt{DocumentID: entry.DocumentID, Version: entry.Version, Spans: entry.Spans, Text: p.Text}, p.Manifest}
		}))
	} else if excerpt, err = c.Get(ctx, q); err == nil {
		err = a.printExact(ctx, excerpt, excerpt.Text)
	}
	if err == nil && excerpt.Warning() != "" {
		a.warn(excerpt.DocumentID + " is " + excerpt.Warning())
	}
	return err
}

func (a *app) printKept(ctx context.Context, c *charter.Charter, name string) error {
	text, err := c.Kept(ctx, name)
	if err != nil {
		return err
	}
	return a.printExact(ctx, struct {
		Text string `json:"text"`
	}{text}, text)
}

// printExact is print for a document's own text, which must not be altered.
func (a *app) printExact(ctx context.Context, value any, text string) error {
	return a.print(ctx, value, func(p *page) { p.buf.WriteString(text) })
}

func (a *app) putCommand() *cobra.Command {
	var e charter.Edit
	cmd := &cobra.Command{
		Use:   "put ID [FILE]",
		Short: "Write a document, as a person",
		Long: `Write a document from FILE, or from standard input.

Replacing one takes --base, the version that the text was made from, so that no
later change is undone. While CHARTER_RUN is set, the write is that run's.`,
		Example: `  charter put plan.md draft.md -m 'First draft'
  charter put plan.md draft.md --base 1
  echo '# Notes' | charter put notes.md --force`,
		Args:              takes("ID", "[FILE]"),
		ValidArgsFunction: a.completeArgs(documentIDs, nil),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) (err error) {
			e.DocumentID = args[0]
			if len(args) == 1 && isTerminal(os.Stdin) {
				a.remark(func(p *page) { p.linef("%s", faint("Type the text, and end it with Ctrl-D.")) })
			}
			file := lo.NthOr(args, 1, stdinName)
			if e.Text, err = readInput(ctx, file); err != nil {
				return err
			}
			if err = a.edit(ctx, c, e, source{e.DocumentID, file, []string{""}}); err == nil {
				a.warnOfLinks(ctx, c, e)
			}
			return err
		}),
	}
	editFlags(cmd, &e)
	return cmd
}

func (a *app) rmCommand() *cobra.Command {
	e := charter.Edit{Delete: true}
	cmd := &cobra.Command{
		Use:               "rm ID",
		Short:             "Delete a document, as a person",
		Long:              "Delete a document. Its versions stay. While CHARTER_RUN is set, the deletion is that run's.",
		Example:           "  charter rm old.md --base 3 -m 'Moved into plan.md'",
		Args:              takes("ID"),
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			e.DocumentID = args[0]
			return a.edit(ctx, c, e)
		}),
	}
	editFlags(cmd, &e)
	return cmd
}

func editFlags(cmd *cobra.Command, e *charter.Edit) {
	cmd.Flags().IntVar(&e.Base, "base", 0, "the version `N` that you started from, which must be the current one")
	cmd.Flags().BoolVar(&e.Force, "force", false, "disregard the base and any claim")
	summaryFlag(cmd, &e.Summary, "say why, for the log and for subscribers")
}

func summaryFlag(cmd *cobra.Command, summary *string, usage string) {
	cmd.Flags().StringVarP(summary, "message", "m", "", "a `SUMMARY`: "+usage)
}

func (a *app) edit(ctx context.Context, c *charter.Charter, e charter.Edit, from ...source) error {
	if e.Force {
		if err := a.forbidInRun("use --force"); err != nil {
			return err
		}
	}
	run, err := enclosingRun(ctx, c)
	if err != nil {
		return err
	}
	if run != nil {
		return a.editAsRun(ctx, run, e, from)
	}
	e.Actor = person()
	version, err := c.Put(ctx, e)
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		return a.remarkVerdict(ctx, refusal.Freshness, editSteps(e, refusal.Freshness))
	} else if err != nil {
		return err
	}
	return a.print(ctx, version, func(p *page) {
		p.linef("%s is %s version %d.", bold(version.DocumentID), lo.Ternary(version.Deleted, "deleted, as", "at"), version.Number)
	})
}

func (a *app) editAsRun(ctx context.Context, run *charter.Run, e charter.Edit, from []source) error {
	write := charter.Write{Target: e.DocumentID, Text: e.Text, Delete: e.Delete, Base: e.Base}
	f, err := verdictOf(run.Submit(ctx, charter.Proposal{Writes: []charter.Write{write}, Summary: e.Summary}))
	if err != nil {
		return err
	}
	if !f.Status.Accepted() {
		return a.remarkVerdict(ctx, f, runSteps(ctx, run, f, resubmission(run.ID(), from...)))
	}
	written := lo.FirstOrEmpty(lo.Entries(f.Written))
	return a.print(ctx, struct {
		DocumentID string `json:"documentId"`
		Version    int    `json:"version"`
		charter.RunFreshness
	}{written.Key, written.Value, f}, func(p *page) { p.verdict(f, nil) })
}

// editSteps are the way out of a person's refusal.
func editSteps(e charter.Edit, f charter.RunFreshness) (steps []step) {
	if f.KeptAs != "" {
		steps = append(steps, step{commandLine("get", "--kept", f.KeptAs), "your text is kept"})
	}
	finding, wrongBase := lo.Find(f.Findings, func(f charter.Finding) bool { return f.Remedy == charter.RemedyRewrite })
	if !wrongBase {
		return steps
	}
	id := cmp.Or(finding.DocumentID, e.DocumentID)
	base := strconv.Itoa(f.CurrentDocumentVersions[id])
	again := step{commandLine("put", id, "FILE", "--base", base), "write the edit, redone on it"}
	if e.Delete {
		again = step{commandLine("rm", id, "--base", base), "delete that version"}
	}
	return append([]step{{commandLine("get", id), "read the current text"}, again}, steps...)
}
