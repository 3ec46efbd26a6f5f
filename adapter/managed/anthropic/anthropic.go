// Package anthropic is a [managed.Model] over Anthropic's Messages API, through
// the official SDK.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/internal/streaming"
)

// defaultMaxReplyTokens is used where the endpoint gives no limit, since the API demands one.
// Thinking counts towards it. It is the most that every current model allows.
const defaultMaxReplyTokens = 64_000

type model struct {
	endpoint managed.Endpoint
	messages sdk.MessageService
}

type event = sdk.MessageStreamEventUnion

// New returns the model at e. opts go to the SDK, which also retries a request
// that fails. By default, a reply has at most 64,000 tokens, with its thinking.
func New(e managed.Endpoint, opts ...option.RequestOption) (managed.Model, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	own := []option.RequestOption{option.WithoutEnvironmentDefaults(), option.WithRequestTimeout(streaming.Timeout)}
	if e.Key != "" {
		own = append(own, option.WithAPIKey(e.Key))
	}
	if e.BaseURL != "" {
		own = append(own, option.WithBaseURL(e.BaseURL))
	}
	return model{e, sdk.NewClient(append(own, opts...)...).Messages}, nil
}

func (m model) Reply(ctx context.Context, p managed.Prompt) (managed.Reply, error) {
	return streaming.Ask(ctx, m.endpoint.Key, func() (streaming.Stream[event], streaming.Reception[event]) {
		return m.messages.NewStreaming(ctx, m.request(p)), &reception{arguments: map[int64][]byte{}}
	})
}

// request marks two places for the cache: the end of the system prompt, which
// outlasts a compaction, and the end of the conversation.
func (m model) request(p managed.Prompt) sdk.MessageNewParams {
	cached := sdk.NewCacheControlEphemeralParam()
	params := sdk.MessageNewParams{
		Model: m.endpoint.Model, MaxTokens: int64(cmp.Or(m.endpoint.MaxReplyTokens, defaultMaxReplyTokens)), CacheControl: cached,
		System: []sdk.TextBlockParam{{Text: p.Instructions}, {Text: p.Resident, CacheControl: cached}},
		Tools: lo.Map(p.Tools, func(d managed.Definition, _ int) sdk.ToolUnionParam {
			schema := param.Override[sdk.ToolInputSchemaParam](d.Schema)
			return sdk.ToolUnionParam{OfTool: &sdk.ToolParam{Name: d.Name, Description: sdk.String(d.Description), InputSchema: schema}}
		}),
	}
	for _, turn := range p.Turns {
		params.Messages = append(params.Messages, told(turn))
		if turn.Reply != nil {
			params.Messages = append(params.Messages, said(*turn.Reply))
		}
	}
	return params
}

func told(turn managed.Turn) sdk.MessageParam {
	var blocks []sdk.ContentBlockParamUnion
	for _, r := range turn.Results {
		blocks = append(blocks, sdk.NewToolResultBlock(r.CallID, r.Text, r.Failed))
	}
	for _, text := range turn.Texts {
		blocks = append(blocks, sdk.NewTextBlock(text))
	}
	return sdk.NewUserMessage(blocks...)
}

func said(r managed.Reply) sdk.MessageParam {
	if r.Verbatim != nil {
		return param.Override[sdk.MessageParam](r.Verbatim)
	}
	var blocks []sdk.ContentBlockParamUnion
	if strings.TrimSpace(r.Text) != "" {
		blocks = append(blocks, sdk.NewTextBlock(r.Text))
	}
	for _, call := range r.Calls {
		blocks = append(blocks, sdk.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
	}
	return sdk.NewAssistantMessage(blocks...)
}

// A reception is a reply as it streams in.
type reception struct {
	message sdk.Message
	// arguments are kept by block as they came: the SDK turns broken ones into {}.
	arguments map[int64][]byte
	stopped   bool
}

func (r *reception) Add(event event) error {
	r.arguments[event.Index] = append(r.arguments[event.Index], event.Delta.PartialJSON...)
	r.stopped = r.stopped || event.Type == "message_stop"
	return r.message.Accumulate(event)
}

func (*reception) Reported(err error) *streaming.ServerError {
	reported, ok := errors.AsType[*sdk.Error](err)
	if !ok {
		return nil
	}
	passing := []sdk.ErrorType{"", sdk.ErrorTypeOverloadedError, sdk.ErrorTypeRateLimitError, sdk.ErrorTypeAPIError, sdk.ErrorTypeTimeoutError}
	return &streaming.ServerError{Message: reported.Error(), Passing: slices.Contains(passing, reported.Type())}
}

func (r *reception) Reply() managed.Reply {
	u := r.message.Usage
	reply := managed.Reply{Usage: managed.Usage{
		Input: int(u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens), Cached: int(u.CacheReadInputTokens), Output: int(u.OutputTokens),
	}}
	for i, block := range r.message.Content {
		if reply.Text += block.Text; block.Type == "tool_use" {
			reply.Calls = append(reply.Calls, managed.Call{ID: block.ID, Name: block.Name, Arguments: cmp.Or(string(r.arguments[int64(i)]), string(block.Input))})
		}
	}
	reason := lo.Ternary(r.stopped, r.message.StopReason, "")
	reply.Incomplete = streaming.Incomplete(reason, sdk.StopReasonToolUse, sdk.StopReasonEndTurn)
	if details := r.message.StopDetails; r.message.StopReason == sdk.StopReasonRefusal {
		reply.Declined = cmp.Or(details.Explanation, "no reason given")
		if details.Category != "" {
			reply.Declined += " (" + string(details.Category) + ")"
		}
	}
	if slices.ContainsFunc(r.message.Content, func(b sdk.ContentBlockUnion) bool { return strings.HasSuffix(b.Type, "thinking") }) {
		reply.Verbatim, _ = json.Marshal(r.message.ToParam()) // Without it, only the reasoning is lost.
	}
	return reply
}
