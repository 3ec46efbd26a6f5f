package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

type contextArgs struct {
	WorkItem string   `json:"workItem,omitempty" jsonschema:"A document of kind work that you take on. It is claimed for you."`
	Read     []string `json:"read,omitempty" jsonschema:"The scopes that your work relies on. Without them it relies on all the context."`
	Write    []string `json:"write,omitempty" jsonschema:"The only scopes that you will write. Others' changes outside them are then merged for you."`
	Restart  bool     `json:"restart,omitempty" jsonschema:"Give up the task under way, with its claims, and start another."`
}

func (c *call) getContext(ctx context.Context, args contextArgs) (*reply, error) {
	if c.hooked() {
		return c.hookedContext(ctx, args)
	}
	state, err := c.state(ctx)
	if err != nil {
		return nil, err
	}
	otherTask := args.WorkItem != "" && args.WorkItem != state.WorkItemID || len(args.Write) > 0 && !lo.ElementsMatch(args.Write, state.Write)
	switch {
	case c.joined() && (args.Restart || otherTask):
		return nil, fmt.Errorf("your task was set by the program that started you; call %s", tools.Use(toolContext, noArgs{}))
	case !c.joined() && (args.Restart || state.Phase != charter.Open):
		req, err := args.amend(c.opts.Request)
		if err != nil {
			return nil, err
		}
		return &reply{}, c.start(ctx, req)
	case otherTask:
		args.Restart = true
		return nil, fmt.Errorf("run %s is under way with another work item or write scope; to give it up, call %s", state.ID, tools.Use(toolContext, args))
	case state.Mode == charter.TaskBoundary:
		first, err := c.run.Packet(ctx, "")
		return say("This is the context that you started with. For what has changed since, call %s.\n%s", tools.Use(toolRefresh, noArgs{}), first.Text), err
	case c.opening != nil && len(args.Read) == 0:
		return &reply{}, nil
	}
	return c.news(ctx, &charter.RefreshOptions{Full: c.opening == nil, Read: args.Read})
}

// amend lets the model choose what the server's operator left open.
func (args contextArgs) amend(req charter.Request) (charter.Request, error) {
	if len(req.Write) > 0 && len(args.Write) > 0 && !lo.ElementsMatch(args.Write, req.Write) {
		return req, fmt.Errorf("this server fixes your write scope as %s; leave out write", strings.Join(req.Write, ", "))
	}
	req.WorkItem = cmp.Or(args.WorkItem, req.WorkItem)
	req.Read, req.Write = lo.CoalesceSliceOrEmpty(args.Read, req.Read), lo.CoalesceSliceOrEmpty(req.Write, args.Write)
	return req, nil
}

type refreshArgs struct {
	Read []string `json:"read,omitempty" jsonschema:"Replaces the scopes that your work relies on. Give it only to narrow them, when changes that do not concern you keep stopping you."`
}

func (c *call) refresh(ctx context.Context, args refreshArgs) (*reply, error) {
	state, err := c.ensureRun(ctx)
	switch {
	case err != nil:
		return nil, err
	case state.Mode == charter.TaskBoundary:
		return c.pointAtChanges(ctx)
	case c.opening != nil && len(args.Read) == 0:
		// Until the first packet is acknowledged, a refresh would only repeat it.
		return say("For what has changed since this context was made, call %s again.", tools.Use(toolRefresh, noArgs{})), nil
	}
	return c.news(ctx, &charter.RefreshOptions{Read: args.Read})
}

func (c *call) news(ctx context.Context, opts *charter.RefreshOptions) (*reply, error) {
	var p charter.Packet
	if sent, err := c.run.Refresh(ctx, holding(c.packetRoom(), &p), opts); sent == nil {
		return say("Nothing has changed, and nothing is waiting."), err
	}
	return carrying(p, ""), nil
}

// pointAtChanges stands in for a refresh in a run that takes none, but may read.
func (c *call) pointAtChanges(ctx context.Context) (*reply, error) {
	f, err := c.run.Check(ctx)
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		f, err = refusal.Freshness, nil
	}
	if len(f.ChangedRelevantDocuments) == 0 {
		return say("Nothing has changed."), err
	}
	if ids, enough := rereadable(f); enough {
		return say("To catch up, call %s.\n\n%s", readCalls(ids), f.Report()), err
	}
	return &reply{text: f.Report()}, err
}

func (c *call) explain(ctx context.Context, _ noArgs) (*reply, error) {
	if _, err := c.ensureRun(ctx, charter.Completed, charter.Cancelled, charter.Failed); err != nil {
		return nil, err
	}
	e, err := c.run.Explain(ctx)
	if err != nil {
		return nil, err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Run %s of %s is %s.\n", e.Run.ID, e.Run.ConsumerID, e.Run.Phase)
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "%s:\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("Work item", lo.Compact([]string{e.Run.WorkItemID}))
	section("Has read", lo.Map(slices.Sorted(maps.Keys(e.Knows)), func(id string, _ int) string {
		return describeText(id, e.Knows[id], e.KnowsOnly[id])
	}))
	section("Relies on", e.ReliesOn)
	section("May write only", e.Run.Write)
	section("Claims", lo.Map(e.Claims, func(claim charter.Claim, _ int) string {
		return claim.Scope + lo.Ternary(claim.TakenBy == "", "", ", lost to run "+claim.TakenBy)
	}))
	section("Verdicts so far", lo.Map(e.History, func(f charter.RunFreshness, _ int) string { return string(f.Status) }))
	b.WriteString("\nNow " + e.Freshness.Report())
	return &reply{text: b.String(), verdict: &e.Freshness}, nil
}
