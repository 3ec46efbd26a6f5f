package mcp

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/tools"
)

// namedRunKey finds, in a call's context, the run that its hook named.
type namedRunKey struct{}

// admitRunArgument lets every tool take [tools.RunArgument] without showing it to the
// model. Any server does so, since a hook cannot tell how the server was started.
func admitRunArgument(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if call, ok := req.(*sdk.CallToolRequest); ok && call.Params != nil {
			ctx = context.WithValue(ctx, namedRunKey{}, cutRunArgument(call.Params))
		}
		result, err := next(ctx, method, req)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			list.Tools = lo.Map(list.Tools, withOpenSchema)
		}
		return result, err
	}
}

func cutRunArgument(call *sdk.CallToolParamsRaw) (id string) {
	var args map[string]json.RawMessage
	if json.Unmarshal(call.Arguments, &args) != nil || json.Unmarshal(args[tools.RunArgument], &id) != nil {
		return ""
	}
	delete(args, tools.RunArgument)
	call.Arguments = lo.Must(json.Marshal(args))
	return id
}

// withOpenSchema is for clients that check the arguments after a hook has changed
// them. The server itself still refuses any other unknown one.
func withOpenSchema(tool *sdk.Tool, _ int) *sdk.Tool {
	listed, schema := *tool, *tool.InputSchema.(*jsonschema.Schema)
	schema.AdditionalProperties, listed.InputSchema = nil, &schema
	return &listed
}

// sit gives a call the seat of the run that its hook named, if the server heeds hooks.
func (c *call) sit(ctx context.Context) error {
	id, _ := ctx.Value(namedRunKey{}).(string)
	if id == "" || !c.opts.Hooked {
		return nil
	}
	if c.guests[id] == nil {
		run, err := c.charter.Run(ctx, id)
		if err != nil {
			return err
		}
		state, err := run.State(ctx)
		if err != nil {
			return err
		}
		if state.Session == "" && state.ID != c.opts.Join {
			return fmt.Errorf("run %s is not a run of hooks; leave out %s", id, tools.RunArgument)
		}
		// The model may remember texts from before this run, which can continue another.
		c.guests[id] = &seat{run: run.As(state.Adapter), succeeds: true}
	}
	c.seat, c.exchange.guest = c.guests[id], id
	return nil
}

// hooked reports whether the call under way acts as a run of hooks.
func (c *connection) hooked() bool { return c.seat != c.own }

// hookedContext answers get_context for a run whose packet came through its hooks.
func (c *call) hookedContext(ctx context.Context, args contextArgs) (*reply, error) {
	if args.WorkItem != "" || len(args.Write) > 0 || args.Restart {
		return nil, fmt.Errorf("your session has one run, so it takes no other task or write scope; to reserve a work item or a scope, call %s", toolClaim)
	}
	r, err := c.refresh(ctx, refreshArgs{Read: args.Read})
	if err == nil {
		r.text = "You were given your context when your session started, and are told of changes as you work.\n" + r.text
	}
	return r, err
}
