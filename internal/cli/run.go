package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/taskboundary"
)

func (a *app) runCommand() *cobra.Command {
	var task taskboundary.Task
	mode := charter.TaskBoundary
	cmd := &cobra.Command{
		Use:   "run NAME [flags] -- COMMAND...",
		Short: "Give a command a packet, and apply its result if that is still safe",
		Long: `Start a run of the consumer NAME, and give COMMAND its packet on standard input.
The files that it leaves in $CHARTER_OUT, named by document id, are its result,
which is checked and applied when it exits 0. If it fails, nothing is applied.

It also gets CHARTER_PACKET and CHARTER_MANIFEST (both files), CHARTER_RUN and
CHARTER_STORE. Claims are renewed while it lives, and released when it exits.
The verdict goes to standard error; with --json, the command's output does.`,
		Example: `  charter run writer --read 'docs/api.md#Auth' --out docs/summary.md -- ./summarise
  charter run coder --work work/login.md --claim 'src/auth/**' --retry 2 -- ./agent.sh`,
		Args: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 || dash == len(args) {
				return errors.New("COMMAND is missing; give it after --")
			}
			if task.Retries < 0 {
				return errors.New("--retry takes 0 or more")
			}
			return takes("NAME")(cmd, args[:dash])
		},
		ValidArgsFunction: a.completeArgs(consumerNames, nil),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			task.Request.Consumer, task.Command = args[0], args[1:]
			task.Request.Worktree, task.Request.Branch = a.place(ctx)
			return a.runTask(ctx, c, task)
		}),
	}
	a.requestFlags(cmd, &task.Request)
	cmd.Flags().StringVar(&task.Out, "out", "", "write the command's standard output to the document or span `ID`")
	cmd.Flags().IntVar(&task.Retries, "retry", 0, "run it again up to `N` times, if a fresh look could cure a refusal")
	choiceFlag(cmd, &mode, "mode", "the only mode that a command's run has", charter.TaskBoundary)
	completeFlags(cmd, a.complete(documentIDs), "out")
	return cmd
}

func (a *app) runTask(ctx context.Context, c *charter.Charter, task taskboundary.Task) error {
	task.Store, task.Stdout, task.Stderr = a.location.address, lo.Ternary(a.json, os.Stderr, os.Stdout), os.Stderr
	var runID string
	task.OnStart = func(m charter.Manifest) {
		runID = m.RequestID
		o, err := a.opening(ctx, c, task.Request, m)
		if err != nil {
			a.warn(err.Error())
		}
		a.announce(o)
	}
	task.OnRetry = func(f charter.RunFreshness) {
		a.remark(func(p *page) {
			p.linef("%s: %s Trying again.", statusCell(f.Status), lo.FirstOrEmpty(f.Findings).Message)
		})
	}
	var steps []step
	task.OnRerunnable = func(req charter.Request) { steps = []step{{command: rerun(task.Request, req).String()}} }

	f, err := taskboundary.Run(ctx, c, task)
	if f, err = verdictOf(f, err); err != nil && runID != "" {
		a.warnIfOpen(context.WithoutCancel(ctx), c, runID)
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("interrupted; the output of run %s was not applied", runID)
		}
	}
	if err != nil {
		return err
	}
	if !f.Status.Accepted() && f.RequestID != "" {
		id := short(f.RequestID)
		switch f.Remedy {
		case charter.RemedyCommit:
			steps = []step{patchStep(id)}
		case charter.RemedyRebase:
			steps = rebaseSteps(id)
		}
		steps = append(steps, step{commandLine("explain", id), "see what the run knew"},
			step{commandLine("proposal", id), "its result is kept"}, step{commandLine("cancel", id), "give the run up"})
	}
	return a.remarkVerdict(ctx, f, steps)
}

// warnIfOpen tells of a run that could not be ended, as when the store is full.
func (a *app) warnIfOpen(ctx context.Context, c *charter.Charter, runID string) {
	if open, err := c.Runs(ctx, charter.RunQuery{IDs: []string{runID}, Phase: charter.Open}); err != nil || len(open) > 0 {
		a.warn("the run may still hold its claims; end it with " + commandLine("cancel", short(runID)))
	}
}

// rerun is this invocation, with the flags that turn the typed request into req.
func rerun(typed, req charter.Request) invocation {
	again := asTyped()
	for _, scope := range lo.Without(req.Write, typed.Write...) {
		again = again.with("--write", scope)
	}
	for _, id := range lo.Without(req.Attach, typed.Attach...) {
		again = again.with("--attach", id)
	}
	if req.Budget != typed.Budget {
		again = again.without("--budget").with("--budget", strconv.Itoa(req.Budget))
	}
	return again
}
