package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/onecall"
	"github.com/charter/charter/store/record"
)

// overview is all that status shows.
type overview struct {
	inventory
	Consumers     []string      `json:"consumers"`
	OutdatedPlans []record.Plan `json:"outdatedPlans,omitempty"`
	// Runs are the newest open ones; MoreRuns says that there are others.
	Runs     []judgedRun     `json:"runs"`
	MoreRuns bool            `json:"moreRuns"`
	Claims   []charter.Claim `json:"claims"`
	Copies   []charter.Copy  `json:"copies"`
	Events   []charter.Event `json:"events"`
}

type judgedRun struct {
	charter.RunState
	Freshness charter.RunFreshness `json:"freshness,omitzero"`
	Losses    []charter.Loss       `json:"losses,omitempty"`
}

// withVerdicts judges the runs that are open.
func withVerdicts(ctx context.Context, c *charter.Charter, states []charter.RunState) ([]judgedRun, error) {
	return lo.MapErr(states, func(state charter.RunState, _ int) (judgedRun, error) {
		if state.Progress = (record.Progress{}); state.Phase != charter.Open {
			return judgedRun{RunState: state}, nil
		}
		e, err := c.RunOf(state).Explain(ctx)
		return judgedRun{e.Run, e.Freshness, e.Losses}, err
	})
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show the project, its open runs and whether they are still fresh",
		Example: "  charter status",
		Args:    takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			o, err := a.overview(onecall.Begin(ctx), c)
			if err != nil {
				return err
			}
			return a.print(ctx, o, func(p *page) { p.overview(o) })
		}),
	}
}

func (a *app) overview(ctx context.Context, c *charter.Charter) (o overview, err error) {
	const shownRuns, shownEvents = 10, 5
	if o.inventory, err = a.inventory(ctx, c); err != nil {
		return o, err
	}
	if o.OutdatedPlans, err = inspect.OutdatedPlans(ctx, bridge.DB(c)); err != nil {
		return o, err
	}
	if o.Consumers, err = consumerNames(ctx, c, nil, ""); err != nil {
		return o, err
	}
	if o.Claims, err = c.Claims(ctx); err != nil {
		return o, err
	}
	if o.Copies, err = c.Copies(ctx, charter.CopyQuery{}); err != nil {
		return o, err
	}
	if o.Events, err = latestEvents(ctx, c, shownEvents); err != nil {
		return o, err
	}
	states, err := c.Runs(ctx, charter.RunQuery{Phase: charter.Open, Limit: shownRuns + 1})
	if err != nil {
		return o, err
	}
	if o.Runs, err = withVerdicts(ctx, c, lo.Slice(states, 0, shownRuns)); err != nil {
		return o, err
	}
	o.Runs, o.MoreRuns, o.Claims, o.Events = list(o.Runs), len(states) > shownRuns, list(o.Claims), list(o.Events)
	return o, nil
}

func (p *page) overview(o overview) {
	p.inventory(o.inventory)
	if len(o.OutdatedPlans) > 0 {
		p.heading("Plans whose sources have changed")
		p.excerpt(lo.Map(o.OutdatedPlans, planRow), "charter status --json")
	}
	p.heading("Open runs")
	p.table("  ", lo.Map(o.Runs, func(r judgedRun, _ int) []cell {
		changed := lo.Map(r.Freshness.ChangedRelevantDocuments, func(c charter.Change, _ int) string { return c.DocumentID })
		refused := r.Status != "" && !r.Status.Accepted()
		return []cell{
			yellow(short(r.ID)), bold(r.ConsumerID), faint(humanize.Time(r.CreatedAt)), statusCell(r.Freshness.Status),
			aside(phrases(labelled("has not seen", changed...), lo.Ternary(refused, "last proposal: "+string(r.Status), ""), errand(r.RunState), whereabouts(r.RunState))),
		}
	}))
	switch {
	case o.MoreRuns:
		p.linef("  %s", faint("and more: charter runs --phase open"))
	case len(o.Consumers) == 0:
		p.linef("  None, and no consumer to run yet.")
		p.steps([]step{{commandLine("subscribe", "NAME", "**/*.md"), "create one that is told of all Markdown"}})
	case len(o.Runs) == 0:
		p.linef("  None. %s.", labelled("The consumers are", o.Consumers...))
	}
	p.losses(o.Runs...)
	if len(o.Claims) > 0 {
		p.heading("Claims")
		p.excerpt(lo.Map(o.Claims, claimRow), "charter status --json")
	}
	p.copies(o.Copies, "charter status --json")
	if len(o.Events) > 0 {
		p.heading("Latest")
		p.table("  ", lo.Map(o.Events, func(e charter.Event, _ int) []cell {
			row := eventRow(e, 0)
			return []cell{row[0], faint(humanize.Time(e.CreatedAt)), row[2], row[3], aside(author(e.Provenance))}
		}))
	}
}

func claimRow(c charter.Claim, _ int) []cell {
	return []cell{yellow(short(c.RunID)), bold(c.ConsumerID), plain(c.Scope), faint(lease(c))}
}

func lease(c charter.Claim) string {
	if c.TakenBy != "" {
		return "lapsed, and run " + short(c.TakenBy) + " took it"
	}
	return humanize.RelTime(c.ExpiresAt, time.Now(), "since it lapsed", "left")
}

// errand says what a run is for, as far as it declared that.
func errand(r charter.RunState) string {
	return phrases(labelled("works on", r.WorkItemID), labelled("writes", r.Write...))
}

// whereabouts says where a run in a checkout works, and when it last did.
func whereabouts(r charter.RunState) string {
	if r.Worktree == "" {
		return ""
	}
	when := func(what string, t time.Time) string { return lo.Ternary(t.IsZero(), "", what+" "+humanize.Time(t)) }
	return phrases(labelled("on", r.Branch), "in "+filepath.Base(r.Worktree), when("active", r.ActiveAt), when("edited", r.EditedAt))
}

// losses lists what runs have done to files, and not put right.
func (p *page) losses(runs ...judgedRun) {
	rows := lo.FlatMap(runs, func(r judgedRun, _ int) [][]cell {
		return lo.Map(r.Losses, func(l charter.Loss, _ int) []cell {
			what := lo.Ternary(l.Trespass, "wrote where it may not", "undid a change")
			return []cell{yellow(short(r.ID)), red(what), plain(l.Path), faint(commandLine("get", "--kept", l.KeptAs))}
		})
	})
	if len(rows) > 0 {
		p.heading("Not yet put right")
		p.table("  ", rows)
	}
}

func (a *app) runsCommand() *cobra.Command {
	var q charter.RunQuery
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List runs, newest first",
		Example: `  charter runs
  charter runs --consumer planner --phase open`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			runs, err := c.Runs(ctx, q)
			if err != nil {
				return err
			}
			judged, err := withVerdicts(ctx, c, runs)
			if err != nil {
				return err
			}
			if len(runs) == q.Limit && q.Limit > 0 && !a.json {
				defer a.remark(func(p *page) { p.linef("%s", faint("These are the newest; -n 0 lists all.")) })
			}
			return printList(ctx, a, "runs", judged, func(r judgedRun, _ int) []cell {
				return []cell{
					yellow(short(r.ID)), bold(r.ConsumerID), faint(humanize.Time(r.CreatedAt)), plain(string(r.Phase)), statusCell(cmp.Or(r.Freshness.Status, r.Status)),
					aside(phrases(errand(r.RunState), whereabouts(r.RunState), gist(r.Report))),
				}
			})
		}),
	}
	cmd.Flags().StringVar(&q.ConsumerID, "consumer", "", "only those of the consumer `NAME`")
	choiceFlag(cmd, &q.Phase, "phase", "only those in this phase", record.Phases()...)
	cmd.Flags().IntVarP(&q.Limit, "limit", "n", defaultRows, "list at most `N`, or all if 0")
	completeFlags(cmd, a.complete(consumerNames), "consumer")
	return cmd
}
