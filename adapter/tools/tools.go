// Package tools gives a model Charter's tools: their names, descriptions and JSON
// Schemas, and a call that takes JSON. The MCP server, the managed runtime and
// the Letta adapter all serve these, and so can any agent framework.
//
//	set := tools.New(c, run, nil)
//	offer(tools.Pull.Instructions(), tools.Pull.Definitions())
//	result := set.Call(ctx, tools.Call{Name: name, Arguments: arguments})
//
// Call [charter.Run.NoteTurn] before each request to the model, or set
// [Call.ManifestID], so that a write is judged by what the model had when it made it.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter"
	"github.com/charter/charter/adapter/internal/toolcall"
)

// A Definition is what a model is told of a tool.
type Definition struct {
	Name, Description string
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage
	// ReadOnly says that it changes no document and no claim.
	ReadOnly bool
}

// A Tool is one of the host's own. The error of Do is told to the model.
type Tool struct {
	Definition
	Do func(context.Context, Call) (Result, error)
}

// A Call is a model's request for a tool. Only Name and Arguments are needed.
type Call struct {
	Name string
	// Arguments are the JSON as the model wrote it.
	Arguments string
	// ID is the same if the call is delivered again, and otherwise unique in the run.
	ID string
	// ManifestID names the last delivery that the model had when it made the call.
	// A write is judged by it. The default is the last before [charter.Run.NoteTurn].
	ManifestID string
	// HasText, if set, reports whether the model then had text of a document in its
	// context. If not, a write may not replace any.
	HasText func(documentID string) bool
	// MaxBytes limits the result's text; 0 is no limit. A document is never cut to
	// fit, and needs a limit of 1 KiB or more.
	MaxBytes int
	// AfterFailure says that an earlier call of the same reply failed. The model
	// did not know that, so only a read-only tool is carried out.
	AfterFailure bool
}

// A Result is the answer to a [Call].
type Result struct {
	// Text is for the model. Charter's own words come first, so that nothing
	// quoted can pass for them.
	Text   string
	Failed bool
	// Packet is the delivery that Text ends with, if any.
	Packet *charter.Packet
	// Verdict is set if a proposal or a claim was judged.
	Verdict *charter.RunFreshness
	// Done says that the call completed the run.
	Done bool
}

// Options adjust a [Set]. The zero value is ready to use.
type Options struct {
	Style Style
	// Extra are the host's own tools, which the set then serves too.
	Extra []Tool
	// Adapter is the name in manifests. The default is "tools".
	Adapter string
	// AcknowledgeLater leaves it to the host to acknowledge [Result.Packet], once the
	// model is sure to get it. Otherwise a result counts as seen when it is returned.
	AcknowledgeLater bool
	// NeedsBase makes a write to an existing document name its base, as it always
	// must with [Push]. Set it if the model may remember texts from another run.
	NeedsBase bool
	// KeepOpen says that the run is the host's to complete, and never the model's.
	KeepOpen bool
	// Restart tells the model what to do if its run cannot go on. The default is to stop.
	Restart string
}

// A Set serves one run's tool calls, one at a time. It is safe for concurrent use.
type Set struct {
	c     adapter.Lister
	run   adapter.Run
	opts  Options
	tools []Tool

	mu sync.Mutex
	// offer is the merge that the model was last shown, and may apply.
	offer *offer
}

// New returns the tools for a run. They act as the runner that this handle stands
// for, so give them the one that got the model's first packet. opts may be nil.
func New(c adapter.Lister, run adapter.Run, opts *Options) *Set {
	s := &Set{c: c, run: run, opts: lo.FromPtr(opts)}
	for _, t := range s.opts.Style.tools() {
		s.tools = append(s.tools, Tool{t.Definition, func(ctx context.Context, call Call) (Result, error) { return t.do(s, ctx, call) }})
	}
	s.tools = append(s.tools, s.opts.Extra...)
	return s
}

// Call carries out a call. Whatever goes wrong is told in the result, with what
// the model should do about it.
func (s *Set) Call(ctx context.Context, call Call) Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.call(ctx, call)
	if err != nil {
		r = s.Failure(call.Name, err)
	}
	r.Text = toolcall.Clip(r.Text, call.MaxBytes)
	return r
}

func (s *Set) call(ctx context.Context, call Call) (Result, error) {
	i := slices.IndexFunc(s.tools, func(t Tool) bool { return t.Name == call.Name })
	switch {
	case i < 0:
		names := lo.Map(s.tools, func(t Tool, _ int) string { return t.Name })
		return Result{}, fmt.Errorf("there is no tool %.60q; use %s", call.Name, strings.Join(names, ", "))
	case call.AfterFailure && !s.tools[i].ReadOnly:
		return Result{}, fmt.Errorf("%s was not carried out, because an earlier call failed; deal with that, and then repeat this one", call.Name)
	}
	return s.tools[i].Do(ctx, call)
}

// transport leaves in p a packet that fits call's result.
func (s *Set) transport(call Call, p *charter.Packet) charter.Transport {
	caps := charter.Capabilities{Adapter: cmp.Or(s.opts.Adapter, "tools"), Mode: charter.Pull}
	if call.MaxBytes > 0 {
		caps.MaxBytes = max(call.MaxBytes-toolcall.NoteRoom, 1)
	}
	return charter.NewTransport(caps, func(ctx context.Context, delivered charter.Packet) error {
		if *p = delivered; s.opts.AcknowledgeLater {
			return charter.ErrAcknowledgeLater
		}
		return ctx.Err()
	})
}

func say(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

func carrying(p charter.Packet, note string) Result {
	return Result{Text: toolcall.Clip(note, toolcall.NoteRoom-1) + "\n" + p.Text, Packet: &p}
}
