package models_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3/option"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/openai"
	"github.com/charter/charter/internal/testkit/modeltest"
)

// field returns the JSON of one field of a request.
func field(r request, name string) json.RawMessage {
	var fields map[string]json.RawMessage
	lo.Must0(json.Unmarshal([]byte(r.Body), &fields))
	return fields[name]
}

// entry returns one of a request's messages or items.
func entry(r request, name string, i int) string {
	var entries []json.RawMessage
	lo.Must0(json.Unmarshal(field(r, name), &entries))
	return string(entries[i])
}

func TestOnlyOpenAIItselfGetsTheResponsesAPI(t *testing.T) {
	t.Parallel()
	server := modeltest.Serve(t, func(int, request) response { return response{Text: "Hello."} })
	for baseURL, path := range map[string]string{
		"": "/v1/responses", "https://api.openai.com/v1": "/v1/responses", "https://eu.api.openai.com/v1/": "/v1/responses",
		"https://api.openai.com.example/v1": "/v1/chat/completions", server.URL: "/chat/completions",
	} {
		model := lo.Must(openai.New(managed.Endpoint{Model: "scripted", BaseURL: baseURL, Key: modeltest.Key, MaxReplyTokens: 500}, option.WithHTTPClient(server.Client())))
		assert.Equal(t, "Hello.", lo.Must(model.Reply(t.Context(), greeting)).Text)
		sent := lo.LastOrEmpty(server.Requests())
		assert.Equal(t, path, sent.Path)
		assert.Regexp(t, `"max_(output|completion)_tokens":500`, sent.Body)
	}
}

func TestOpenAIStoresNothingAndArgumentsStayOptional(t *testing.T) {
	t.Parallel()
	agent, server := newProject(t, openAIItself).start(finish)
	require.NoError(t, agent.Work(t.Context()))
	sent := server.Requests()[0]
	assert.Equal(t, "false", string(field(sent, "store")))
	assert.Contains(t, entry(sent, "tools", 0), `"strict":false`)
}

func TestAnthropicHasRoomToThink(t *testing.T) {
	t.Parallel()
	agent, server := newProject(t, "anthropic").start(finish)
	require.NoError(t, agent.Work(t.Context()))
	assert.Equal(t, "64000", string(field(server.Requests()[0], "max_tokens")))
	assert.JSONEq(t, `{"type":"ephemeral"}`, string(field(server.Requests()[0], "cache_control")))
}

// thinkThenChange returns the requests before and after a change to the system prompt.
func thinkThenChange(t *testing.T, provider string, first response) (before, after request) {
	p := newProject(t, provider)
	agent, server := p.start(first.Turn, p.changing("rules.md", "Sign in with passkeys.\n", modeltest.Calling("list", "{}")), finish)
	require.NoError(t, agent.Work(t.Context()))
	return server.Requests()[1], server.Requests()[2]
}

func TestReasoningGoesBackUntilThePromptChanges(t *testing.T) {
	t.Parallel()
	for provider, signed := range map[string]string{"anthropic": `"signature":"signed"`, openAIItself: `"encrypted_content":"signed"`} {
		before, after := thinkThenChange(t, provider, response{Thinking: "Look first.", Text: "Looking.", Calls: []string{"list", "{}"}})
		assert.Contains(t, before.Body, signed)
		assert.NotRegexp(t, `"signed"|"fc_|"msg_`, after.Body, "an item's id would ask for its reasoning")
		assert.Contains(t, after.Conversation, "Looking.")
	}
}

func TestAnotherServerAlwaysGetsItsReasoningBack(t *testing.T) {
	t.Parallel()
	before, after := thinkThenChange(t, "openai", response{Thinking: "Look first.", Calls: []string{"list", "{", "list", "{}"}})
	for _, r := range []request{before, after} {
		assert.JSONEq(t, `{"role":"assistant","content":"","reasoning_content":"Look first.","tool_calls":[
			{"id":"call_0_0","type":"function","function":{"name":"list","arguments":"{}"},"extra_content":{"google":{"thought_signature":"signed"}}},
			{"id":"call_0_1","type":"function","function":{"name":"list","arguments":"{}"}}]}`, entry(r, "messages", 2))
	}
	assert.Contains(t, entry(after, "messages", 5), `"reasoning_content":" "`, "a reply that came with none")

	_, after = thinkThenChange(t, "openai", modeltest.Calling("list", "{}"))
	assert.NotRegexp(t, "reasoning_|extra_content", after.Body, "a server that sends none gets none")
}

// deltas is a completion, as a server writes it.
func deltas(each ...string) (r response) {
	for _, delta := range each {
		r.Raw += modeltest.Chunk(`"delta":` + delta)
	}
	r.Raw += modeltest.Chunk(`"delta":{},"finish_reason":"stop"`)
	return r
}

func TestThePiecesOfASignedTextGoBackWhole(t *testing.T) {
	t.Parallel()
	_, after := thinkThenChange(t, "openai", deltas(
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"format":"f","text":"Look "}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"format":"f","text":"first.","signature":"signed"}]}`,
		`{"content":"Looking.","reasoning_details":[{"type":"reasoning.encrypted","index":0,"id":"a","data":"sealed"}]}`,
	))
	assert.JSONEq(t, `{"role":"assistant","content":"Looking.","reasoning_details":[
		{"type":"reasoning.text","index":0,"format":"f","text":"Look first.","signature":"signed"},
		{"type":"reasoning.encrypted","index":0,"id":"a","data":"sealed"}]}`, entry(after, "messages", 2))
}

func TestCallsWithNoIndexStayApart(t *testing.T) {
	t.Parallel()
	before, _ := thinkThenChange(t, "openai", deltas(
		`{"tool_calls":[{"id":"a","function":{"name":"list"}}]}`,
		`{"tool_calls":[{"extra_content":{"google":{"thought_signature":"signed"}}}]}`,
		`{"tool_calls":[{"id":"b","function":{"name":"read","arguments":"{\"target\":"}}]}`,
		`{"tool_calls":[{"function":{"name":"read","arguments":"\"api.md\"}"}}]}`,
		`{"tool_calls":[{"function":{"name":"read","arguments":"{\"target\":\"rules.md\"}"}}]}`,
	))
	assert.Regexp(t, `(?s)api.md, version 1. All.*rules.md, version 1. All`, before.Latest.String())
	assert.Regexp(t, `"id":"a".*"signed".*"id":"b"`, entry(before, "messages", 2))
}

func TestAnErrorOfAnyShapeKeepsItsReason(t *testing.T) {
	t.Parallel()
	for _, body := range []string{`[{"error":{"message":"No such model."}}]`, `{"detail":"No such model."}`, `{"error":"No such model."}`, "No such model."} {
		server := modeltest.Serve(t, modeltest.InTurn(response{Status: http.StatusBadRequest, Raw: body}.Turn))
		_, err := inMemory("openai", server).Reply(t.Context(), greeting)
		assert.ErrorContains(t, err, "No such model.", body)
	}
}
