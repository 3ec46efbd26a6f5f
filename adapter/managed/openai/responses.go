package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/internal/streaming"
)

// A responsesModel speaks the Responses API.
type responsesModel struct {
	endpoint managed.Endpoint
	service  responses.ResponseService
}

type (
	responseEvent = responses.ResponseStreamEventUnion
	inputItem     = responses.ResponseInputItemUnionParam
	outputItem    = responses.ResponseOutputItemUnion
)

func (m responsesModel) Reply(ctx context.Context, p managed.Prompt) (managed.Reply, error) {
	params, err := m.request(p)
	if err != nil {
		return managed.Reply{}, err
	}
	return streaming.Ask(ctx, m.endpoint.Key, func() (streaming.Stream[responseEvent], streaming.Reception[responseEvent]) {
		return open(ctx, params, m.service.NewStreaming), &responseReception{}
	})
}

func (m responsesModel) request(p managed.Prompt) (responses.ResponseNewParams, error) {
	// Unless told otherwise, OpenAI stores the response, and the documents with it.
	params := responses.ResponseNewParams{Model: m.endpoint.Model, Instructions: sdk.String(system(p)), Store: sdk.Bool(false)}
	if limit := m.endpoint.MaxReplyTokens; limit > 0 {
		params.MaxOutputTokens = sdk.Int(int64(limit))
	}
	for _, d := range p.Tools {
		schema, err := parameters(d)
		if err != nil {
			return params, err
		}
		// A strict tool has no optional arguments.
		tool := responses.FunctionToolParam{Name: d.Name, Description: sdk.String(d.Description), Parameters: schema, Strict: sdk.Bool(false)}
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &tool})
	}
	for _, turn := range p.Turns {
		said, err := saidItems(lo.FromPtr(turn.Reply))
		if err != nil {
			return params, err
		}
		params.Input.OfInputItemList = append(append(params.Input.OfInputItemList, toldItems(turn)...), said...)
	}
	return params, nil
}

func toldItems(turn managed.Turn) (items []inputItem) {
	for _, r := range turn.Results {
		item := responses.ResponseInputItemParamOfFunctionCallOutput(r.Text)
		item.OfFunctionCallOutput.CallID = sdk.String(r.CallID)
		items = append(items, item)
	}
	if len(turn.Texts) > 0 {
		items = append(items, responses.ResponseInputItemParamOfMessage(strings.Join(turn.Texts, "\n\n"), responses.EasyInputMessageRoleUser))
	}
	return items
}

func saidItems(r managed.Reply) (items []inputItem, err error) {
	if r.Verbatim != nil {
		var verbatim []json.RawMessage
		err := json.Unmarshal(r.Verbatim, &verbatim)
		return lo.Map(verbatim, func(item json.RawMessage, _ int) inputItem { return param.Override[inputItem](item) }), err
	}
	if strings.TrimSpace(r.Text) != "" {
		items = append(items, responses.ResponseInputItemParamOfMessage(r.Text, responses.EasyInputMessageRoleAssistant))
	}
	for _, call := range r.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.ID, call.Name))
	}
	return items, nil
}

// A responseReception is a response as it streams in.
type responseReception struct {
	items []outputItem
	// ended is the response as its last event gave it.
	ended responses.Response
}

func (r *responseReception) Add(event responseEvent) error {
	switch event.Type {
	case "response.output_item.done":
		r.items = append(r.items, event.Item)
	case "response.completed", "response.incomplete":
		r.ended = event.Response
	case "response.failed":
		return failure(string(event.Response.Error.Code), event.Response.Error.Message)
	case "error":
		return failure(event.Code, event.Message)
	}
	return nil
}

func (*responseReception) Reported(err error) *streaming.ServerError {
	reported, ok := errors.AsType[*ssestream.StreamError](err)
	if !ok {
		return nil
	}
	var event struct {
		Error struct{ Code, Type, Message string }
	}
	_ = json.Unmarshal(reported.Event.Data, &event) // Failing that, the SDK's message quotes it.
	return failure(cmp.Or(event.Error.Code, event.Error.Type), cmp.Or(event.Error.Message, reported.Message))
}

// failure takes any code that it does not know, such as a policy's, to be final.
func failure(code, message string) *streaming.ServerError {
	passing := []string{"", "server_error", "server_is_overloaded", "slow_down", "rate_limit_exceeded"}
	return &streaming.ServerError{Message: fmt.Sprintf("%s (%s)", message, cmp.Or(code, "no code")), Passing: slices.Contains(passing, code)}
}

func (r *responseReception) Reply() managed.Reply {
	u, reason := r.ended.Usage, cmp.Or(r.ended.IncompleteDetails.Reason, string(r.ended.Status))
	reply := managed.Reply{
		Incomplete: streaming.Incomplete(reason, "completed"),
		Usage:      managed.Usage{Input: int(u.InputTokens), Cached: int(u.InputTokensDetails.CachedTokens), Output: int(u.OutputTokens)},
	}
	var refusal string
	for _, item := range r.items {
		switch item.Type {
		case "message":
			for _, part := range item.Content {
				reply.Text, refusal = reply.Text+part.Text, refusal+part.Refusal
			}
		case "function_call":
			reply.Calls = append(reply.Calls, managed.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments.OfString})
		}
	}
	reply.Declined = declined(refusal, reason)
	if slices.ContainsFunc(r.items, func(item outputItem) bool { return item.EncryptedContent != "" || item.Phase != "" }) {
		reply.Verbatim = json.RawMessage("[" + strings.Join(lo.Map(r.items, func(item outputItem, _ int) string { return item.RawJSON() }), ",") + "]")
	}
	return reply
}
