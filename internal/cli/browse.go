package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) lsCommand() *cobra.Command {
	var q charter.Listing
	cmd := &cobra.Command{
		Use:   "ls [SELECTOR]",
		Short: "List documents",
		Example: `  charter ls
  charter ls 'docs/**/api*.md'
  charter ls kind:decision`,
		Args:              takes("[SELECTOR]"),
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			q.Selector = lo.FirstOrEmpty(args)
			docs, err := c.Documents(ctx, q)
			if err != nil {
				return err
			}
			return printList(ctx, a, "documents", docs, documentRow)
		}),
	}
	cmd.Flags().BoolVar(&q.Deleted, "deleted", false, "list deleted documents too")
	return cmd
}

func documentRow(d charter.Document, _ int) []cell {
	note := faint(phrases(d.Kind, d.Status, labelled("superseded by", d.SupersededBy()...)))
	if d.Fault != "" {
		note = red("unreadable: " + d.Fault)
	}
	return []cell{yellow(versionName(d.Version)), faint(lo.Ternary(d.Deleted, "deleted", size(d.Size))), plain(d.ID), note}
}

func (a *app) logCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "log [ID]",
		Short: "List a document's versions, newest first",
		Long:  "List a document's versions, newest first. With no ID, list the project's latest events.",
		Example: `  charter log docs/api.md
  charter log -n 5`,
		Args:              takes("[ID]"),
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			if len(args) == 0 {
				events, err := latestEvents(ctx, c, lo.Ternary(limit > 0, limit, defaultRows))
				if err != nil {
					return err
				}
				return printList(ctx, a, "events", events, eventRow)
			}
			versions, err := c.History(ctx, args[0], 0, limit)
			if err != nil {
				return err
			}
			return printList(ctx, a, "versions", versions, func(v charter.Version, _ int) []cell {
				return []cell{yellow(versionName(v.Number)), faint(humanize.Time(v.CreatedAt)), red(lo.Ternary(v.Deleted, "deleted", "")), aside(credit(v.Provenance))}
			})
		}),
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, fmt.Sprintf("list at most `N` (default all versions, or %d events)", defaultRows))
	return cmd
}

// defaultRows is the length of a list that would otherwise grow with the project's history.
const defaultRows = 50

// latestEvents returns them newest first.
func latestEvents(ctx context.Context, c *charter.Charter, n int) ([]charter.Event, error) {
	project, err := c.Project(ctx)
	if err != nil {
		return nil, err
	}
	// The call may import, and so find more than n.
	events, err := c.Events(ctx, max(project.Seq-int64(n), 0), 0)
	slices.Reverse(events)
	return lo.Slice(events, 0, n), err
}

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff ID [FROM [TO]]",
		Short: "Show what changed between two versions",
		Long:  "Compare two versions of a document. TO is the current one by default, and FROM the one before it.",
		Example: `  charter diff docs/api.md
  charter diff docs/api.md 2 5`,
		Args:              takes("ID", "[FROM]", "[TO]"),
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			var versions [2]int
			for i, arg := range args[1:] {
				number, err := strconv.Atoi(strings.TrimPrefix(arg, "v"))
				if err != nil || number < 1 {
					return usagef("%q is not a version; give a number from 1", arg)
				}
				versions[i] = number
			}
			change, err := c.Diff(ctx, args[0], versions[0], versions[1])
			if err != nil {
				return err
			}
			return a.print(ctx, change, func(p *page) {
				p.linef("%s v%d -> v%d", bold(change.DocumentID), change.OldVersion, change.NewVersion)
				for _, e := range change.Events {
					p.linef("%s by %s", yellow(versionName(e.NewVersion)), credit(e.Provenance))
				}
				p.diff("", change.Diff)
			})
		}),
	}
}
