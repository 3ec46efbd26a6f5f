package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/internal/streaming"
)

// A chatModel speaks Chat Completions.
type chatModel struct {
	endpoint managed.Endpoint
	service  sdk.ChatCompletionService
}

type chunk = sdk.ChatCompletionChunk

func (m chatModel) Reply(ctx context.Context, p managed.Prompt) (managed.Reply, error) {
	params, err := m.request(p)
	if err != nil {
		return managed.Reply{}, err
	}
	return streaming.Ask(ctx, m.endpoint.Key, func() (streaming.Stream[chunk], streaming.Reception[chunk]) {
		return open(ctx, params, m.service.NewStreaming), &chatReception{latest: map[int64]int{}}
	})
}

func (m chatModel) request(p managed.Prompt) (sdk.ChatCompletionNewParams, error) {
	params := sdk.ChatCompletionNewParams{
		Model: m.endpoint.Model, StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
		// Local servers often take only one system message, and only plain strings.
		Messages: []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(system(p))},
	}
	if limit := m.endpoint.MaxReplyTokens; limit > 0 {
		params.MaxCompletionTokens = sdk.Int(int64(limit))
	}
	for _, d := range p.Tools {
		schema, err := parameters(d)
		if err != nil {
			return params, err
		}
		function := sdk.FunctionDefinitionParam{Name: d.Name, Description: sdk.String(d.Description), Parameters: schema}
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	reasonings, err := reasoningsOf(p.Turns)
	if err != nil {
		return params, err
	}
	for i, turn := range p.Turns {
		for _, r := range turn.Results {
			params.Messages = append(params.Messages, sdk.ToolMessage(r.Text, r.CallID))
		}
		if len(turn.Texts) > 0 {
			params.Messages = append(params.Messages, sdk.UserMessage(strings.Join(turn.Texts, "\n\n")))
		}
		if turn.Reply != nil {
			params.Messages = append(params.Messages, saidMessage(*turn.Reply, reasonings[i]))
		}
	}
	return params, nil
}

func saidMessage(r managed.Reply, reasoning reasoning) sdk.ChatCompletionMessageParamUnion {
	message := sdk.AssistantMessage(r.Text)
	for _, call := range r.Calls {
		message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
			},
		})
	}
	reasoning.attach(message.OfAssistant)
	return message
}

// A chatReception is a completion as it streams in. The SDK's accumulator would
// lose its reasoning, join calls that share an index, and add up running totals.
type chatReception struct {
	text, refusal []byte
	calls         []chatCall
	// latest is the place in calls of the last one with each index.
	latest    map[int64]int
	reasoning reasoning
	usage     sdk.CompletionUsage
	reason    string
}

type chatCall struct {
	managed.Call
	signature json.RawMessage
}

func (r *chatReception) Add(c chunk) error {
	if c.JSON.Usage.Valid() {
		r.usage = c.Usage
	}
	for _, choice := range c.Choices {
		delta := choice.Delta
		r.text, r.refusal = append(r.text, delta.Content...), append(r.refusal, delta.Refusal...)
		r.reason = cmp.Or(choice.FinishReason, r.reason)
		r.reasoning.add(delta)
		for _, piece := range delta.ToolCalls {
			r.addCall(piece)
		}
	}
	return nil
}

func (r *chatReception) addCall(piece sdk.ChatCompletionChunkChoiceDeltaToolCall) {
	i, begun := r.latest[piece.Index]
	if !begun || startsAnother(piece, r.calls[i].Call) {
		i, r.calls = len(r.calls), append(r.calls, chatCall{})
		r.latest[piece.Index] = i
	}
	call := &r.calls[i]
	call.ID, call.Name = cmp.Or(call.ID, piece.ID), cmp.Or(call.Name, piece.Function.Name)
	call.Arguments += piece.Function.Arguments
	if extra := piece.JSON.ExtraFields["extra_content"].Raw(); extra != "" && extra != "null" {
		call.signature = json.RawMessage(extra)
	}
}

// startsAnother tells calls apart where a server, such as Gemini, gives them all one index.
func startsAnother(piece sdk.ChatCompletionChunkChoiceDeltaToolCall, last managed.Call) bool {
	newID := piece.ID != "" && piece.ID != last.ID
	newArguments := func() bool { return piece.Function.Arguments != "" && json.Valid([]byte(last.Arguments)) }
	return piece.Function.Name != "" && last.Name != "" && (newID || newArguments())
}

// Reported takes every error event to be passing, since servers share no codes.
func (*chatReception) Reported(err error) *streaming.ServerError {
	if reported, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return &streaming.ServerError{Message: reported.Message, Passing: true}
	}
	return nil
}

func (r *chatReception) Reply() managed.Reply {
	reply := managed.Reply{
		Text: string(r.text), Incomplete: streaming.Incomplete(r.reason, "tool_calls", "stop"), Declined: declined(string(r.refusal), r.reason),
		Usage: managed.Usage{Input: int(r.usage.PromptTokens), Cached: int(r.usage.PromptTokensDetails.CachedTokens), Output: int(r.usage.CompletionTokens)},
	}
	for _, call := range r.calls {
		if call.Name != "" { // Otherwise it is only a placeholder.
			r.reasoning.sign(len(reply.Calls), call.signature)
			reply.Calls = append(reply.Calls, call.Call)
		}
	}
	reply.Reasoning = r.reasoning.encoded()
	return reply
}
