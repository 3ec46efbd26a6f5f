package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) eventsCommand() *cobra.Command {
	var after int64
	var limit int
	var follow bool
	cmd := &cobra.Command{
		Use:   "events",
		Short: "Print the project's log",
		Long:  "Print the log, oldest first. With --follow it goes on as events happen; --json then prints one event to a line.",
		Example: `  charter events --after 120
  charter events --follow --json | ./react`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			if follow {
				return a.follow(ctx, c, after)
			}
			events, err := c.Events(ctx, after, limit)
			if err != nil {
				return err
			}
			return printList(ctx, a, "events", events, eventRow)
		}),
	}
	cmd.Flags().Int64Var(&after, "after", 0, "start after the event `SEQ`")
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "print at most `N` events")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "wait for more, until interrupted")
	cmd.MarkFlagsMutuallyExclusive("limit", "follow")
	return cmd
}

// follow ends well when it is interrupted, as that is the only way to end it.
func (a *app) follow(ctx context.Context, c *charter.Charter, after int64) error {
	for e, err := range c.Watch(ctx, after) {
		if err == nil {
			err = a.print(ctx, e, func(p *page) { p.table("", [][]cell{eventRow(e, 0)}) })
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func eventRow(e charter.Event, _ int) []cell {
	subject := cmp.Or(e.Scope, e.DocumentID)
	if e.NewVersion > 0 {
		subject += " " + versionName(e.NewVersion)
	}
	return []cell{
		yellow(strconv.FormatInt(e.Seq, 10)), faint(e.CreatedAt.Local().Format(time.DateTime)), plain(e.Type), bold(subject),
		aside(credit(e.Provenance)),
	}
}

// credit says who, and why.
func credit(by charter.Provenance) string {
	return author(by) + lo.Ternary(by.Summary == "", "", ": "+gist(by.Summary))
}

func author(by charter.Provenance) string {
	who := cmp.Or(by.Actor, lo.Ternary(by.Authority == charter.ByImport, "an edit to the file", "someone"))
	right := phrases(
		lo.Ternary(by.Authority == charter.ByForce, "forced", ""),
		labelled("run", short(by.RunID)), labelled("commit", short(by.Commit)), lo.Ternary(by.Stale, "stale", ""),
	)
	if right != "" {
		who = fmt.Sprintf("%s (%s)", who, right)
	}
	return who
}

func (a *app) publishCommand() *cobra.Command {
	var e charter.Event
	cmd := &cobra.Command{
		Use:   "publish TYPE [ID]",
		Short: "Add an event of your own to the log",
		Long: `Add an event to the log, about the document ID if one is given. A run can respond
to it with --event, and a subscription be told of it with --events.`,
		Example:           "  charter publish ci.failed docs/api.md -m 'The link check fails'",
		Args:              takes("TYPE", "[ID]"),
		ValidArgsFunction: a.completeArgs(nil, documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			e.Type, e.DocumentID, e.Actor = args[0], lo.NthOrEmpty(args, 1), person()
			if run, err := enclosingRun(ctx, c); err != nil {
				return err
			} else if run != nil {
				e.Actor = run.ConsumerID()
			}
			published, err := c.Publish(ctx, e)
			if err != nil {
				return err
			}
			return a.print(ctx, published, func(p *page) { p.linef("Published %s as event %d.", bold(published.Type), published.Seq) })
		}),
	}
	summaryFlag(cmd, &e.Summary, "say what happened")
	return cmd
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "verify",
		Short:   "Check the store's hashes, sequences and references",
		Example: "  charter verify",
		Args:    takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			v, err := c.Verify(ctx)
			if err != nil && len(v.Problems) == 0 {
				return err
			}
			v.Problems = list(v.Problems)
			return cmp.Or(a.print(ctx, v, func(p *page) {
				for _, problem := range v.Problems {
					p.linef("%s %s", red("problem:"), problem)
				}
				p.linef("Checked %s, %s, %s, %s and %s: %s.", count(v.Documents, "document"), count(v.Versions, "version"),
					count(v.Events, "event"), count(v.Runs, "run"), count(v.Manifests, "manifest"),
					lo.Ternary(err == nil, green("all is sound"), red(count(len(v.Problems), "problem"))))
			}), err)
		}),
	}
}
