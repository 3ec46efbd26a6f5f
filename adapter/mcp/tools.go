package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/tools"
)

func instructions(hooked bool) string {
	return fmt.Sprintf(instructionsFormat, lo.Ternary(hooked,
		"You are given your context, and told of changes, as you work; call get_context only if you have had none. "+
			"A document that is a file in the project may also be read and edited with your usual tools.",
		"Call get_context first."))
}

const instructionsFormat = `Charter holds this project's shared documents (specifications, decisions, plans, work items), which other agents and people change while you work. It records what you have read, and refuses a write that would undo someone's change or that rests on text which has changed since.

1. %s Whenever a packet ends with "more is waiting", call refresh.
2. Find documents with list_documents and read them with read_document. You rely on what you read, so read only the sections that you need.
3. Call refresh after a long step, and before a decision.
4. Write with submit, naming as base the version that you edited. Send it only after you have seen the results of your earlier calls. When the task is finished, submit with done.
5. A refusal applies nothing and loses nothing. It lists the calls to make next: make them, and do not work around it.

A scope is a document (api.md), a section (api.md#Auth, api.md#Auth/Tokens), a front-matter field (api.md#@status), a folder (specs/) or a pattern (src/**/*.go).`

const (
	toolContext = "get_context"
	toolRefresh = "refresh"
	toolList    = "list_documents"
	toolRead    = "read_document"
	toolMore    = "more"
	toolClaim   = "claim"
	toolRelease = "release"
	toolSubmit  = "submit"
	toolRebase  = "rebase"
	toolExplain = "explain"
)

func (c *connection) addTools(s *sdk.Server) {
	s.AddReceivingMiddleware(admitRunArgument)
	reads := &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	// Nothing is destroyed: every version is kept.
	writes := &sdk.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}

	addTool(s, c, toolContext, reads, (*call).getContext,
		"Get your context: the project's rules, your task and the documents that concern you. Call it first, "+
			"and again only for a new task or if you have lost it. No argument is needed.")
	addTool(s, c, toolRefresh, reads, (*call).refresh,
		"Get what changed since you last looked, with authors and diffs, and any context that is still waiting. "+
			"Call it after a long step, before a decision, and when a packet or a refusal says to refresh.")
	addTool(s, c, toolList, reads, (*call).list,
		"List documents, with their versions and sizes. It gives no text, so you rely on none of them.")
	addTool(s, c, toolRead, reads, (*call).read,
		"Read a document, a section or an outline, with its version. Read a text before you replace it. If what you read "+
			"changes, you must catch up before you can submit; so of a large document, read the outline and then sections.")
	addTool(s, c, toolMore, reads, (*call).more,
		"Get the next part of a reply that was too long for one result. Call it only when a result tells you to.")
	addTool(s, c, toolClaim, writes, (*call).claim,
		"Reserve a scope, so that no one else writes there while you work. It is optional: use it for long or contested work, "+
			"and keep it narrow. Your calls keep it alive, and it ends when you finish or disconnect.")
	addTool(s, c, toolRelease, writes, (*call).release,
		"Give up one of your claims.")
	addTool(s, c, toolSubmit, writes, (*call).submit,
		"Create, replace or delete documents or sections, report other files that you changed, or finish your task. "+
			"All of it is applied, or none. It is refused if someone changed what you read or what you write; the refusal says what to call next.")
	addTool(s, c, toolRebase, writes, (*call).rebase,
		"After a refused submit, merge your text with the other side's change. Call it with no argument to see the result, "+
			"and then with apply if that is right.")
	addTool(s, c, toolExplain, reads, (*call).explain,
		"Show what you have read, rely on and have claimed, what has changed since, and whether your work still holds. "+
			"It changes nothing, and does not replace refresh.")
}

func addTool[Args any](s *sdk.Server, c *connection, name string, hints *sdk.ToolAnnotations, do func(*call, context.Context, Args) (*reply, error), description string) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: hints, InputSchema: tools.WithoutNulls(lo.Must(jsonschema.For[Args](nil)))}
	sdk.AddTool(s, tool, func(ctx context.Context, req *sdk.CallToolRequest, args Args) (*sdk.CallToolResult, any, error) {
		p, err := c.take(ctx, req, func(call *call) page {
			if err := call.sit(ctx); err != nil {
				return page{text: "Error: " + err.Error(), failed: true}
			}
			if text, repeated := c.wire.firstMissed(call.exchange.guest); repeated != nil {
				return page{text: missedNote + strings.TrimPrefix(text, missedNote), failed: true, sent: repeated}
			}
			r, err := do(call, ctx, args)
			if err != nil {
				r = c.failure(name, err)
			}
			return c.toolPage(r)
		})
		return p.toolResult(c.opts.MaxResultBytes), nil, err
	})
}

const missedNote = "This call was not carried out. An earlier one was cancelled after it had been answered; read its reply, and then repeat this call.\n"

type noArgs struct{}
