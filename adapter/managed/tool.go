package managed

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

// A Tool is one that a host gives the model, beside Charter's own.
type Tool struct {
	tool tools.Tool
	err  error
}

// An Origin says where a tool call came from.
type Origin struct {
	// Run is the agent's. Return to the model whatever the tool reads through it,
	// and leave refreshes to the agent.
	Run *charter.Run
	// ManifestID names the last delivery that the model had when it made the
	// call. A tool that submits names it in its proposal.
	ManifestID string
}

// NewTool makes a tool whose arguments are the struct Args. A field's json tag
// names it, omitempty makes it optional, and a jsonschema tag describes it.
//
// do is called only with arguments that match exactly. What it returns, or its
// error, goes to the model, cut to the room in the window.
func NewTool[Args any](name, description string, do func(ctx context.Context, from Origin, args Args) (string, error)) Tool {
	tool, err := tools.Define(name, description, func(ctx context.Context, call tools.Call, args Args) (tools.Result, error) {
		text, err := do(ctx, Origin{call.Run, call.ManifestID}, args)
		return tools.Result{Text: cmp.Or(strings.ToValidUTF8(text, "\uFFFD"), "Done.")}, err
	})
	if err != nil {
		err = fmt.Errorf("%w: the tool %s: %w", charter.ErrInvalid, name, err)
	}
	return Tool{tool, err}
}

// definitions describes Charter's tools, and then the host's.
func definitions(hosts []Tool) ([]Definition, error) {
	all := tools.Definitions()
	for _, t := range hosts {
		if t.err != nil {
			return nil, t.err
		}
		if t.tool.Name == "" || lo.ContainsBy(all, func(d tools.Definition) bool { return d.Name == t.tool.Name }) {
			return nil, fmt.Errorf("%w: the tool name %q is empty or taken; give each tool one of its own", charter.ErrInvalid, t.tool.Name)
		}
		all = append(all, t.tool.Definition)
	}
	return lo.Map(all, func(d tools.Definition, _ int) Definition { return Definition(d) }), nil
}
