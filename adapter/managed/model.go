package managed

import (
	"context"
	"encoding/json"

	"github.com/samber/lo"
)

// A Model answers prompts. It keeps nothing between them.
type Model interface {
	// Reply returns an error if the prompt was not taken. A reply that began and
	// did not end well is no error: see [Reply.Incomplete].
	Reply(ctx context.Context, p Prompt) (Reply, error)
}

// ModelFunc makes a [Model] of a function.
type ModelFunc func(ctx context.Context, p Prompt) (Reply, error)

// Reply calls f.
func (f ModelFunc) Reply(ctx context.Context, p Prompt) (Reply, error) { return f(ctx, p) }

// A Prompt is one whole request. Its fields are in the order in which to send
// them, the most stable first.
type Prompt struct {
	Tools []Definition
	// Instructions and Resident, the current text of the standing documents, are
	// the system prompt.
	Instructions, Resident string
	// Turns are the conversation. Only the last has no reply.
	Turns []Turn
}

// A Definition is what a model is told of a tool.
type Definition struct {
	Name, Description string
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage
}

// A Turn is what the model was told, and its reply.
type Turn struct {
	// Results answer the calls of the turn before, and come ahead of Texts.
	Results []Result
	Texts   []string
	Reply   *Reply
}

// A Reply is a model's answer to a prompt.
type Reply struct {
	Text  string
	Calls []Call
	// Incomplete, if set, says why the reply was cut short. None of its calls is
	// then carried out.
	Incomplete string
	// Declined, if set, says why the model or its provider will not answer. The
	// agent then stops with [ErrDeclined], and does not ask again.
	Declined string
	// Verbatim is the reply in the model's own encoding, if it needs that back, as
	// with signed reasoning. It is dropped when anything ahead of it changes.
	Verbatim json.RawMessage
	// Reasoning is what the model needs back beside Text and Calls, in its own
	// encoding. Unlike Verbatim, it stays as long as the reply does.
	Reasoning json.RawMessage
	Usage     Usage
}

// A Call is a model's request for a tool.
type Call struct {
	ID, Name string
	// Arguments are the JSON as the model wrote it, valid or not.
	Arguments string
}

// A Result answers a call.
type Result struct {
	CallID, Text string
	Failed       bool
}

// Usage counts tokens.
type Usage struct {
	// Input includes Cached, those that were read from the provider's cache. It is the
	// server's own count of the whole prompt, or 0: see [ErrPromptCut].
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
	// Estimated says that a model gave no count, so that a third of the bytes stands in.
	Estimated bool `json:"estimated"`
}

func (u Usage) plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output, u.Estimated || v.Estimated}
}

// Size is what the budget bounds: the bytes of all text in the prompt, before
// a model's protocol wraps and escapes it.
func (p Prompt) Size() int {
	tools := lo.SumBy(p.Tools, func(d Definition) int { return len(d.Name) + len(d.Description) + len(d.Schema) })
	return tools + len(p.Instructions) + len(p.Resident) + lo.SumBy(p.Turns, Turn.size)
}

func (t Turn) size() int {
	return lo.SumBy(t.Results, func(r Result) int { return len(r.Text) }) +
		lo.SumBy(t.Texts, func(text string) int { return len(text) }) + lo.FromPtr(t.Reply).size()
}

func (r Reply) size() int {
	return len(r.Reasoning) + max(len(r.Verbatim), len(r.Text)+lo.SumBy(r.Calls, func(c Call) int { return len(c.Name) + len(c.Arguments) }))
}
