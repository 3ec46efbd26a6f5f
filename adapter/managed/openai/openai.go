// Package openai is a [managed.Model] over OpenAI's Chat Completions API, through
// the official SDK. With a base URL it serves local servers that speak that API.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/internal/streaming"
)

type model struct {
	endpoint    managed.Endpoint
	completions sdk.ChatCompletionService
}

// New returns the model at e, whose base URL usually ends in /v1. opts go to the
// SDK, which also does the retrying. By default, the server limits a reply.
func New(e managed.Endpoint, opts ...option.RequestOption) (managed.Model, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	own := []option.RequestOption{option.WithEnvironmentProduction(), option.WithAPIKey(e.Key), option.WithRequestTimeout(streaming.Timeout)}
	if e.BaseURL != "" {
		own = append(own, option.WithBaseURL(e.BaseURL))
	}
	// Unlike a client, a service reads no environment.
	return model{e, sdk.NewChatCompletionService(append(own, opts...)...)}, nil
}

func (m model) Reply(ctx context.Context, p managed.Prompt) (managed.Reply, error) {
	params, err := m.request(p)
	if err != nil {
		return managed.Reply{}, err
	}
	stream := m.completions.NewStreaming(ctx, params)
	if refused, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		// The SDK's own message gives only the status.
		return managed.Reply{}, streaming.Conceal(fmt.Errorf("%w: %.1000s", refused, cmp.Or(refused.Message, refused.RawJSON(), "no reason given")), m.endpoint.Key)
	}
	var r reception
	return streaming.Receive(ctx, m.endpoint.Key, stream, r.add, r.reply)
}

func (m model) request(p managed.Prompt) (sdk.ChatCompletionNewParams, error) {
	params := sdk.ChatCompletionNewParams{
		Model: m.endpoint.Model, StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
		// Local servers often take only one system message, and only plain strings.
		Messages: []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(p.Instructions + "\n\n" + p.Resident)},
	}
	if limit := m.endpoint.MaxReplyTokens; limit > 0 {
		params.MaxCompletionTokens = sdk.Int(int64(limit))
	}
	for _, d := range p.Tools {
		function := shared.FunctionDefinitionParam{Name: d.Name, Description: sdk.String(d.Description)}
		if err := json.Unmarshal(d.Schema, &function.Parameters); err != nil {
			return params, fmt.Errorf("the schema of the tool %s: %w", d.Name, err)
		}
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	for _, turn := range p.Turns {
		for _, r := range turn.Results {
			params.Messages = append(params.Messages, sdk.ToolMessage(r.Text, r.CallID))
		}
		if len(turn.Texts) > 0 {
			params.Messages = append(params.Messages, sdk.UserMessage(strings.Join(turn.Texts, "\n\n")))
		}
		if turn.Reply != nil {
			params.Messages = append(params.Messages, said(*turn.Reply))
		}
	}
	return params, nil
}

func said(r managed.Reply) sdk.ChatCompletionMessageParamUnion {
	message := sdk.AssistantMessage(r.Text)
	for _, call := range r.Calls {
		message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
			},
		})
	}
	return message
}

// A reception is a reply as it streams in.
type reception struct {
	completion sdk.ChatCompletionAccumulator
	// usage and reason are the last that were given. The SDK adds up the running
	// totals that some servers send, and lets a later chunk blank the reason.
	usage  sdk.CompletionUsage
	reason string
}

func (r *reception) add(chunk sdk.ChatCompletionChunk) error {
	if chunk.JSON.Usage.Valid() {
		r.usage = chunk.Usage
	}
	for _, choice := range chunk.Choices {
		r.reason = cmp.Or(choice.FinishReason, r.reason)
	}
	chunk.ID = "" // Some servers give each chunk its own, which the SDK would refuse.
	if !r.completion.AddChunk(chunk) {
		return errors.New("a chunk does not fit those before it")
	}
	return nil
}

func (r *reception) reply() managed.Reply {
	reply := managed.Reply{
		Incomplete: streaming.Incomplete(r.reason, "tool_calls", "stop"),
		Usage:      managed.Usage{Input: int(r.usage.PromptTokens), Cached: int(r.usage.PromptTokensDetails.CachedTokens), Output: int(r.usage.CompletionTokens)},
	}
	for _, choice := range r.completion.Choices {
		reply.Text += choice.Message.Content + choice.Message.Refusal
		for _, call := range choice.Message.ToolCalls {
			if f := call.Function; f.Name != "" { // Otherwise it is a gap in the numbering.
				reply.Calls = append(reply.Calls, managed.Call{ID: call.ID, Name: f.Name, Arguments: f.Arguments})
			}
		}
	}
	return reply
}
