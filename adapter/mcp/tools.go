package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/tools"
)

func instructions(hooked bool) string {
	first := "Call get_context first."
	if hooked {
		first = "You are given your context, and told of changes, as you work; call get_context only if you have had none. " +
			"A document that is a file in the project may also be read and edited with your usual tools."
	}
	return first + "\n\n" + tools.Pull.Instructions()
}

// The server's own tools, and those of [tools.Pull] that it has to tell apart.
const (
	toolContext = "get_context"
	toolMore    = "more"
	toolRefresh = "refresh"
	toolSubmit  = "submit"
	toolRebase  = "rebase"
	toolExplain = "explain"
)

func (c *connection) addTools(s *sdk.Server) {
	addOwnTool(s, c, toolContext, (*call).getContext,
		"Get your context: the project's rules, your task and the documents that concern you. Call it first, "+
			"and again only for a new task or if you have lost it. No argument is needed.")
	addOwnTool(s, c, toolMore, (*call).more,
		"Get the next part of a reply that was too long for one result. Call it only when a result tells you to.")
	for _, d := range tools.Pull.Definitions() {
		c.addTool(s, d, func(call *call, ctx context.Context, arguments string) (*reply, error) {
			return call.use(ctx, d.Name, arguments)
		})
	}
}

func addOwnTool[Args any](s *sdk.Server, c *connection, name string, do func(*call, context.Context, Args) (*reply, error), description string) {
	arguments := lo.Must(toolcall.ArgumentsOf[Args](name))
	d := tools.Definition{Name: name, Description: description, Schema: arguments.Schema, ReadOnly: true}
	c.addTool(s, d, func(call *call, ctx context.Context, written string) (*reply, error) {
		args, err := arguments.Decode(written)
		if err != nil {
			return nil, err
		}
		return do(call, ctx, args)
	})
}

func (c *connection) addTool(s *sdk.Server, d tools.Definition, do func(*call, context.Context, string) (*reply, error)) {
	// Nothing is destroyed: every version is kept.
	hints := &sdk.ToolAnnotations{ReadOnlyHint: d.ReadOnly, DestructiveHint: new(false), OpenWorldHint: new(false)}
	tool := &sdk.Tool{Name: d.Name, Description: d.Description, Annotations: hints, InputSchema: openSchema(d.Schema)}
	s.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		guest, arguments := cutRunArgument(req.Params.Arguments)
		p, err := c.take(ctx, req, func(call *call) page {
			if err := call.sit(ctx, guest); err != nil {
				return page{text: "Error: " + err.Error(), failed: true}
			}
			if text, repeated := c.wire.firstMissed(call.exchange.guest); repeated != nil {
				return page{text: missedNote + strings.TrimPrefix(text, missedNote), failed: true, sent: repeated}
			}
			r, err := do(call, ctx, string(arguments))
			if err != nil {
				r = &reply{Result: c.tools.Failure(d.Name, err)}
			}
			return c.toolPage(r)
		})
		return p.toolResult(c.opts.MaxResultBytes), err
	})
}

const missedNote = "This call was not carried out. An earlier one was cancelled after it had been answered; read its reply, and then repeat this call.\n"

// errOvertaken is for a write that was sent alongside a call which has since
// brought the model something new.
var errOvertaken = errors.New("nothing was applied, because this call was sent before the result of another had reached you; read that result, and repeat this call if it still holds")

// use calls one of the run's tools, after starting a run if that is due.
func (c *call) use(ctx context.Context, tool, arguments string) (*reply, error) {
	writes := tool == toolSubmit || tool == toolRebase
	var keep []charter.Phase
	if writes {
		// Work that was stopped must be told so, not slip into a new run.
		keep = []charter.Phase{charter.Cancelled, charter.Failed}
	} else if tool == toolExplain {
		keep = []charter.Phase{charter.Cancelled, charter.Failed, charter.Completed}
	}
	state, err := c.ensureRun(ctx, keep...)
	if err != nil {
		return nil, err
	}
	call := tools.Call{Name: tool, Arguments: arguments}
	switch {
	case writes && c.wire.overtaken(c.exchange):
		if c.exchange.madeUnder.run != state.ID {
			return nil, errOvertaken
		}
		call.ManifestID = cmp.Or(state.TurnManifestID(), c.exchange.madeUnder.manifest)
	case tool == toolRefresh && c.opening != nil && isEmpty(arguments):
		// Until the first packet is acknowledged, a refresh would only repeat it.
		return say("For what has changed since this context was made, call %s {} again.", toolRefresh), nil
	case tool == toolRefresh && state.Mode != charter.TaskBoundary:
		// News can wait for the next refresh. Any other reply goes in parts.
		call.MaxBytes = c.packetRoom() + toolcall.NoteRoom
	}
	return &reply{Result: c.tools.Call(ctx, call)}, nil
}
