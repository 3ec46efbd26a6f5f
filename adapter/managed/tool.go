package managed

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/tools"
)

// A Tool is one that a host gives the model, beside Charter's own.
type Tool struct {
	definition Definition
	do         func(ctx context.Context, from Origin, arguments string) (string, error)
	err        error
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
	arguments, err := toolcall.ArgumentsOf[Args](name)
	if err != nil {
		return Tool{err: fmt.Errorf("%w: the tool %s: %w", charter.ErrInvalid, name, err)}
	}
	return Tool{definition: Definition{name, description, arguments.Schema}, do: func(ctx context.Context, from Origin, written string) (string, error) {
		args, err := arguments.Decode(written)
		if err != nil {
			return "", err
		}
		return do(ctx, from, args)
	}}
}

func (t Tool) forRun(run *charter.Run) tools.Tool {
	return tools.Tool{Definition: tools.Definition{Name: t.definition.Name}, Do: func(ctx context.Context, call tools.Call) (tools.Result, error) {
		text, err := t.do(ctx, Origin{run, call.ManifestID}, call.Arguments)
		return tools.Result{Text: cmp.Or(strings.ToValidUTF8(text, "\uFFFD"), "Done.")}, err
	}}
}

// definitions describes Charter's tools, and then the host's.
func definitions(hosts []Tool) ([]Definition, error) {
	all := lo.Map(tools.Push.Definitions(), func(d tools.Definition, _ int) Definition { return Definition{d.Name, d.Description, d.Schema} })
	for _, t := range hosts {
		if t.err != nil {
			return nil, t.err
		}
		if name := t.definition.Name; name == "" || lo.ContainsBy(all, func(d Definition) bool { return d.Name == name }) {
			return nil, fmt.Errorf("%w: the tool name %q is empty or taken; give each tool one of its own", charter.ErrInvalid, name)
		}
		all = append(all, t.definition)
	}
	return all, nil
}
