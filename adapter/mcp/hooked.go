package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/tools"
)

// cutRunArgument lets every tool take [toolcall.RunArgument] without showing it to the
// model. Any server does so, since a hook cannot tell how the server was started.
func cutRunArgument(arguments json.RawMessage) (id string, rest json.RawMessage) {
	var args map[string]json.RawMessage
	if json.Unmarshal(arguments, &args) != nil || json.Unmarshal(args[toolcall.RunArgument], &id) != nil {
		return "", arguments
	}
	delete(args, toolcall.RunArgument)
	return id, lo.Must(json.Marshal(args))
}

// openSchema is for clients that check the arguments after a hook has changed
// them. The server itself still refuses any other unknown one.
func openSchema(closed json.RawMessage) (schema *jsonschema.Schema) {
	lo.Must0(json.Unmarshal(closed, &schema))
	schema.AdditionalProperties = nil
	return schema
}

// sit gives a call the seat of the run that its hook named, if the server heeds hooks.
func (c *call) sit(ctx context.Context, id string) error {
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
			return fmt.Errorf("run %s is not a run of hooks; leave out %s", id, toolcall.RunArgument)
		}
		// The model may remember texts from before this run, which can continue another.
		opts := tools.Options{NeedsBase: true, KeepOpen: true}
		if state.ID != c.opts.Join {
			opts.Restart = "Repeat this call once. If that fails in the same way, stop, and report this."
		}
		c.guests[id] = new(c.newSeat(run.As(state.Adapter), opts))
	}
	c.seat, c.exchange.guest = c.guests[id], id
	return nil
}

// hooked reports whether the call under way acts as a run of hooks.
func (c *connection) hooked() bool { return c.seat != c.own }

// hookedContext answers get_context for a run whose packet came through its hooks.
func (c *call) hookedContext(ctx context.Context, args contextArgs) (*reply, error) {
	if args.WorkItem != "" || len(args.Write) > 0 || args.Restart {
		return nil, errors.New("your session has one run, so it takes no other task or write scope; for a work item call take_work, and to reserve a scope call claim")
	}
	r, err := c.refresh(ctx, refreshArgs{Read: args.Read})
	if err == nil {
		r.Text = "You were given your context when your session started, and are told of changes as you work.\n" + r.Text
	}
	return r, err
}
