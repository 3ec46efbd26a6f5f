package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store/record"
)

// A delivery is a packet as --json gives it.
type delivery struct {
	RequestID string            `json:"requestId"`
	Packet    string            `json:"packet"`
	Manifest  *charter.Manifest `json:"manifest"`
}

func deliveryOf(p charter.Packet) delivery {
	return delivery{p.Manifest.RequestID, p.Text, &p.Manifest}
}

func (a *app) startCommand() *cobra.Command {
	var req charter.Request
	mode := charter.Pull
	cmd := &cobra.Command{
		Use:   "start NAME",
		Short: "Start a run, and print its packet",
		Long: `Start a run of the consumer NAME. Its packet goes to standard output, and its id
and claims to standard error.

A run relies on its --read scopes or, with none, on all that its packet gives.
The narrower they are, the fewer changes stop it.`,
		Example: `  charter start planner --read 'docs/api.md#Auth' --write docs/plan.md > packet.txt
  RUN=$(charter start coder --work work/login.md --claim 'src/auth/**' --json | jq -r .requestId)`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeArgs(consumerNames),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			req.Consumer = args[0]
			req.Worktree, req.Branch = a.place(ctx)
			return a.start(ctx, c, req, mode)
		}),
	}
	a.requestFlags(cmd, &req)
	choiceFlag(cmd, &mode, "mode", "how changes reach the run", modes...)
	return cmd
}

// place returns the checkout that the command runs in, and its branch. Where
// there is none to be found, a run names no worktree, and so counts as in every one.
func (*app) place(ctx context.Context) (root, branch string) {
	checkout, inGit, err := worktree.Locate(ctx, ".")
	if err == nil && inGit {
		branch, _ = checkout.Branch(ctx)
	}
	return strings.ToValidUTF8(checkout.Root, "?"), strings.ToValidUTF8(branch, "?")
}

func (a *app) requestFlags(cmd *cobra.Command, req *charter.Request) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&req.Read, "read", nil, "rely on this `SCOPE` (repeatable)")
	flags.StringArrayVar(&req.Write, "write", nil, "write only in this `SCOPE` (repeatable)")
	flags.StringArrayVar(&req.Claim, "claim", nil, "reserve this `SCOPE` (repeatable)")
	flags.StringVar(&req.WorkItem, "work", "", "claim and rely on the work item `ID`")
	flags.BoolVar(&req.Next, "next", false, "take the first ready work item that the consumer subscribes to")
	flags.BoolVar(&req.Wait, "wait", false, "with --next, wait for one if none is ready")
	flags.StringArrayVar(&req.Attach, "attach", nil, "also put the document `ID` in the packet (repeatable)")
	flags.Int64SliceVar(&req.SourceEvents, "event", nil, "respond to the event `SEQ` (repeatable)")
	flags.Lookup("event").DefValue = ""
	flags.DurationVar(&req.Lease, "lease", charter.DefaultLease, "claims lapse after this `DURATION` of silence")
	flags.IntVar(&req.Budget, "budget", charter.DefaultBudget, "the most `BYTES` in the packet")
	completeFlags(cmd, a.complete(documentIDs), "read", "write", "claim", "work", "attach")
}

func (a *app) start(ctx context.Context, c *charter.Charter, req charter.Request, mode charter.Mode) error {
	var o opening
	stdout := a.toStdout(mode, func(p charter.Packet) any {
		return struct {
			delivery
			Claims []grant `json:"claims"`
		}{deliveryOf(p), list(o.grants)}
	})
	_, err := c.Start(ctx, req, charter.NewTransport(stdout.Capabilities(), func(ctx context.Context, p charter.Packet) (err error) {
		if o, err = a.opening(ctx, c, req, p.Manifest); err != nil {
			return err
		}
		return stdout.Deliver(ctx, p)
	}))
	if err == nil {
		a.announce(o)
	}
	return err
}

// An opening is what a person should know of a run that has just started.
type opening struct {
	manifest charter.Manifest
	grants   []grant
	// vacant are the read scopes that match nothing.
	vacant []string
	// crowdedOut are the documents that it reads and was not given, and enough a
	// budget that holds them.
	crowdedOut []string
	enough     int
}

func (a *app) opening(ctx context.Context, c *charter.Charter, req charter.Request, m charter.Manifest) (opening, error) {
	files := a.checkoutFiles(ctx)
	o := opening{manifest: m, vacant: vacantScopes(ctx, c, m, files)}
	mayLack := len(m.ReadScopes) > 0 && omitted(m) > 0
	if len(req.Claim) == 0 && m.WorkItemID == "" && !mayLack {
		return o, nil
	}
	run, err := c.Run(ctx, m.RequestID)
	if err == nil && mayLack {
		o.crowdedOut, err = run.CrowdedOut(ctx)
	}
	if err == nil && len(o.crowdedOut) > 0 {
		o.enough, err = run.BudgetFor(ctx, o.crowdedOut)
	}
	if err != nil {
		return o, err
	}
	granted, err := run.Claims(ctx)
	for _, g := range granted {
		o.grants = append(o.grants, withFiles(g, files))
	}
	return o, err
}

func (a *app) announce(o opening) {
	if m := o.manifest; !a.json {
		a.remark(func(p *page) {
			p.linef("Started run %s of %s (%s).", yellow(m.RequestID), m.ConsumerID, packetSummary(m))
			for _, g := range o.grants {
				p.grant(g)
			}
		})
	}
	a.warnVacant(o.vacant)
	if len(o.crowdedOut) > 0 {
		a.warn(fmt.Sprintf("the run reads %s, which the packet does not hold in full; --budget %d would", few(o.crowdedOut, len(o.crowdedOut)), o.enough))
	}
}

func (a *app) warnVacant(scopes []string) {
	for _, s := range scopes {
		a.warn("the read scope " + s + " matches nothing now")
	}
}

func (a *app) refreshCommand() *cobra.Command {
	var opts charter.RefreshOptions
	cmd := &cobra.Command{
		Use:   "refresh RUN",
		Short: "Print what has changed since the run last looked",
		Long: `Print the net changes that the run has not seen, first those that would stop it.
They count as seen once all is written. What does not fit the budget comes with
the next refresh. With no news, nothing is printed.`,
		Example: `  charter refresh 3f9a
  charter refresh 3f9a --full
  charter refresh 3f9a --read 'docs/api.md#Auth'`,
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(openRuns),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, args []string) error {
			run, err := pickUp(ctx, c, args[0])
			if err != nil {
				return err
			}
			packet, err := run.Refresh(ctx, a.toStdout(charter.Pull, func(p charter.Packet) any { return deliveryOf(p) }), &opts)
			if err != nil {
				return err
			}
			a.warnVacant(vacantScopes(ctx, c, charter.Manifest{ReadScopes: opts.Read}, a.checkoutFiles(ctx)))
			if packet != nil {
				return nil
			}
			if !a.json && isTerminal(os.Stderr) {
				a.remark(func(p *page) { p.linef("No news.") })
			}
			return a.printExact(ctx, delivery{RequestID: run.ID()}, "")
		}),
	}
	cmd.Flags().BoolVar(&opts.Full, "full", false, "send everything again, for a runner that has lost its context")
	cmd.Flags().StringArrayVar(&opts.Read, "read", nil, "replace the run's read scopes with this `SCOPE` (repeatable)")
	cmd.Flags().IntVar(&opts.Budget, "budget", 0, "the most `BYTES` in the packet (default the run's)")
	completeFlags(cmd, a.complete(documentIDs), "read")
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel RUN",
		Short:             "End a run, and release its claims",
		Example:           "  charter cancel 3f9a",
		Args:              takes("RUN"),
		ValidArgsFunction: a.completeArgs(openRuns),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, _ []string) error {
			if err := run.Cancel(ctx); err != nil {
				return err
			}
			state, err := run.State(ctx)
			if err != nil {
				return err
			}
			state.Progress = record.Progress{}
			return a.print(ctx, state, func(p *page) { p.linef("Run %s has ended (%s).", yellow(state.ID), state.Phase) })
		}),
	}
}
