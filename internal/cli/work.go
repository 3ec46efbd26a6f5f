package cli

import (
	"context"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

func (a *app) workCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "work",
		Short: "List the work items, in the order in which they are handed out",
		Long: `A work item is a document of kind "work", or one with a status in a folder named
tasks. It is done, claimed, blocked by another that is not done, or ready.
'charter start --next' and 'charter run --next' take the first that is ready.`,
		Example: `  charter work
  charter work reopen tasks/login.md`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			q, err := c.Queue(ctx)
			if err != nil {
				return err
			}
			return a.print(ctx, q, func(p *page) { p.queue(q, all) })
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "also show those that are done, as --json always does")
	cmd.AddCommand(a.takeItemCommand(), a.completeItemCommand(), a.reopenCommand())
	return cmd
}

var stateCells = map[record.WorkState]func(string) cell{
	record.WorkReady: green, record.WorkClaimed: yellow, record.WorkBlocked: red, record.WorkDone: faint,
}

func (p *page) queue(q charter.Queue, all bool) {
	if len(q.Items) == 0 {
		p.linef(`There is no work item. Give a document the front matter "kind: work", or a status in a folder named tasks.`)
		return
	}
	shown := lo.Filter(q.Items, func(item charter.WorkItem, _ int) bool { return all || item.State != record.WorkDone })
	p.table("", lo.Map(shown, func(item charter.WorkItem, _ int) []cell {
		return []cell{stateCells[item.State](string(item.State)), bold(item.ID), aside(itemRemarks(item))}
	}))
	if done := len(q.Items) - len(shown); done > 0 {
		p.linef("%s done; --all shows them.", count(done, "item"))
	}
	for _, cycle := range q.Cycles {
		p.linef("%s %s", red("Cycle:"), cycleWords(cycle))
	}
}

func itemRemarks(item charter.WorkItem) string {
	retried := lo.Ternary(item.State == record.WorkReady && item.Attempts > 0, "taken "+count(item.Attempts, "time")+" before", "")
	return phrases(labelled("run", short(item.RunID)), labelled("waits for", item.BlockedBy...), labelled("priority", item.Priority), retried, item.Problem)
}

func cycleWords(cycle []string) string {
	return strings.Join(cycle, ", ") + " wait for each other, so none becomes ready."
}

// examineQueue names what keeps an item from being handed out as its author meant.
func examineQueue(ctx context.Context, k *checkup, c *charter.Charter) {
	const subject = "work"
	q, _ := c.Queue(ctx) // The look at the documents has told of any fault.
	for _, cycle := range q.Cycles {
		k.add(subject, levelWarning, cycleWords(cycle), "Remove one of those dependencies.")
	}
	for _, item := range q.Items {
		if item.Problem != "" {
			k.add(subject, levelWarning, item.ID+": "+item.Problem+".", "Correct that in the document.")
		}
	}
}

// An itemResult is what --json gives of a change to one item.
type itemResult struct {
	ID        string `json:"id"`
	RequestID string `json:"requestId,omitempty"`
}

func (a *app) takeItemCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "take RUN [ID]",
		Short: "Give a run that is under way a work item, by default the next",
		Long: `Claim a work item for a run that is open already, such as a coding agent's. Its
text comes with the run's next refresh. With none ready, this exits 6.`,
		Example:           "  charter work take 3f9a",
		Args:              takes("RUN", "[ID]"),
		ValidArgsFunction: a.completeArgs(openRuns, documentIDs),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, args []string) error {
			if len(args) > 0 && args[0] == "" {
				return usagef("ID is empty; give it a value, or leave it out")
			}
			id, err := run.TakeItem(ctx, lo.FirstOrEmpty(args))
			if err != nil {
				return err
			}
			return a.print(ctx, itemResult{id, run.ID()}, func(p *page) { p.linef("Run %s has taken %s.", yellow(short(run.ID())), bold(id)) })
		}),
	}
}

func (a *app) completeItemCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "done RUN",
		Short:             "Complete a run's work item, and leave the run open for another",
		Example:           "  charter work done 3f9a",
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(openRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, _ []string) error {
			state, err := run.State(ctx)
			if err == nil {
				_, err = run.Submit(ctx, charter.Proposal{ItemDone: true})
			}
			if err != nil {
				return err
			}
			return a.print(ctx, itemResult{state.WorkItemID, run.ID()}, func(p *page) { p.linef("%s is done.", bold(state.WorkItemID)) })
		}),
	}
}

func (a *app) reopenCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "reopen ID",
		Short:             "Let a work item that is done be taken again",
		Long:              "Reopen a work item, whatever its status says. Its text stays as it is.",
		Example:           "  charter work reopen tasks/login.md",
		Args:              takes("ID"),
		ValidArgsFunction: a.completeArgs(documentIDs),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			err := a.forbidInRun("reopen a work item")
			if err == nil {
				err = c.Reopen(ctx, args[0], person())
			}
			if err != nil {
				return err
			}
			return a.print(ctx, itemResult{ID: args[0]}, func(p *page) { p.linef("%s is open.", bold(args[0])) })
		}),
	}
}
