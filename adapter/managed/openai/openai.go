// Package openai is a [managed.Model] over OpenAI's official SDK. It speaks the
// Responses API to OpenAI itself, and Chat Completions to any other server.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/internal/streaming"
)

// New returns the model at e, whose base URL usually ends in /v1. opts go to the
// SDK, which also retries a request that fails. By default, the server limits a reply.
//
// Only e chooses the API. For the Responses API through a gateway, leave e's base
// URL empty, and pass [option.WithBaseURL].
func New(e managed.Endpoint, opts ...option.RequestOption) (managed.Model, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	own := []option.RequestOption{option.WithEnvironmentProduction(), option.WithAPIKey(e.Key), option.WithRequestTimeout(streaming.Timeout)}
	if e.BaseURL != "" {
		own = append(own, option.WithBaseURL(e.BaseURL))
	}
	// Unlike a client, a service reads no environment.
	if isOpenAI(e.BaseURL) {
		return responsesModel{e, responses.NewResponseService(append(own, opts...)...)}, nil
	}
	return chatModel{e, sdk.NewChatCompletionService(append(own, opts...)...)}, nil
}

// isOpenAI also knows its regional hosts, such as eu.api.openai.com.
func isOpenAI(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return baseURL == "" || err == nil && strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".api.openai.com")
}

func system(p managed.Prompt) string { return p.Instructions + "\n\n" + p.Resident }

func parameters(d managed.Definition) (schema sdk.FunctionParameters, err error) {
	if err := json.Unmarshal(d.Schema, &schema); err != nil {
		return nil, fmt.Errorf("the schema of the tool %s: %w", d.Name, err)
	}
	return schema, nil
}

// open starts a stream. If the server refuses, the error quotes its answer: the
// SDK's own gives only the status, or fails on an answer of another shape.
func open[Params, Event any](
	ctx context.Context, params Params, start func(context.Context, Params, ...option.RequestOption) *ssestream.Stream[Event],
) *ssestream.Stream[Event] {
	var answer *http.Response
	stream := start(ctx, params, option.WithResponseInto(&answer))
	if answer == nil || answer.StatusCode < http.StatusBadRequest {
		return stream
	}
	body, _ := io.ReadAll(answer.Body) // The SDK holds it in memory.
	var usual struct{ Error struct{ Message string } }
	_ = json.Unmarshal(body, &usual) // Failing that, all of it is the reason.
	return ssestream.NewStream[Event](nil, fmt.Errorf("the server answered %s: %.1000s", answer.Status, cmp.Or(usual.Error.Message, string(body), "no reason given")))
}

// declined is the model's own refusal, or else that of the server's filter, if any.
func declined(refusal, reason string) string {
	if refusal == "" && reason == "content_filter" {
		return "the server's content filter stopped the reply"
	}
	return refusal
}
