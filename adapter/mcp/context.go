package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
)

type contextArgs struct {
	WorkItem string   `json:"workItem,omitempty" jsonschema:"A work item that you take on. It is claimed for you."`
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
		return nil, fmt.Errorf("your task was set by the program that started you; call %s {}", toolContext)
	case !c.joined() && (args.Restart || state.Phase != charter.Open):
		req, err := args.amend(c.opts.Request)
		if err != nil {
			return nil, err
		}
		return &reply{}, c.start(ctx, req)
	case otherTask:
		args.Restart = true
		return nil, fmt.Errorf("run %s is under way with another work item or write scope; to give it up, call %s", state.ID, toolcall.Spell(toolContext, args))
	case state.Mode == charter.TaskBoundary:
		first, err := c.run.Packet(ctx, "")
		return say("This is the context that you started with. For what has changed since, call %s {}.\n%s", toolRefresh, first.Text), err
	case c.opening != nil && len(args.Read) == 0:
		return &reply{}, nil
	}
	return c.refresh(ctx, refreshArgs{Read: args.Read, Full: c.opening == nil})
}

// amend lets the model choose what the server's operator left open.
func (args contextArgs) amend(req charter.Request) (charter.Request, error) {
	if len(req.Write) > 0 && len(args.Write) > 0 && !lo.ElementsMatch(args.Write, req.Write) {
		return req, fmt.Errorf("this server fixes your write scope as %s; leave out write", strings.Join(req.Write, ", "))
	}
	if args.WorkItem != "" {
		req.WorkItem, req.Next, req.Wait = args.WorkItem, false, false
	}
	req.Read, req.Write = lo.CoalesceSliceOrEmpty(args.Read, req.Read), lo.CoalesceSliceOrEmpty(req.Write, args.Write)
	return req, nil
}

// refreshArgs are those of that tool.
type refreshArgs struct {
	Read []string `json:"read,omitempty"`
	Full bool     `json:"full,omitempty"`
}

func (c *call) refresh(ctx context.Context, args refreshArgs) (*reply, error) {
	return c.use(ctx, toolRefresh, string(lo.Must(json.Marshal(args))))
}

func isEmpty(arguments string) bool {
	var args map[string]json.RawMessage
	return json.Unmarshal([]byte(cmp.Or(arguments, "{}")), &args) == nil && len(args) == 0
}
