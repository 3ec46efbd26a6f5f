// Package modeltest serves scripted replies on loopback, in the protocols of
// Anthropic and OpenAI, to tests of the real SDKs.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
)

// Key is the dummy that a server quotes in its errors.
const Key = "dummy-key-for-tests"

// A Response is a scripted answer.
type Response struct {
	// Status, if set, refuses the request, with a message that quotes the key.
	Status int
	// Thinking is signed reasoning, which only Anthropic's protocol has.
	Thinking, Text string
	// Calls are pairs of a tool's name and its arguments.
	Calls []string
	End   End
}

// Calling is a response of tool calls, as pairs of a name and arguments.
func Calling(pairs ...string) Response { return Response{Calls: pairs} }

// End is how a stream ends, after all its calls.
type End int

// The ends.
const (
	Complete    End = iota
	OutOfTokens     // with that as the reason
	Closed          // politely, with no reason
	Dropped         // with the connection
	Errored         // with an error event
	NoStream        // a web page comes instead
)

// Each response counts these tokens. The input includes what is cached.
const (
	InputTokens  = 100
	CachedTokens = 60
	OutputTokens = 7
)

// A Server answers each request from a script.
type Server struct {
	// URL is the base URL for either SDK.
	URL string

	mu       sync.Mutex
	requests []Request
}

// Serve starts a server for the rest of the test. script gets the number of each request, from 0.
func Serve(t testing.TB, script func(n int, r Request) Response) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		anthropic := strings.HasSuffix(r.URL.Path, "/v1/messages")
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		request, err := parse(body)
		assert.NoError(t, err)
		request.Key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("X-Api-Key")

		s.mu.Lock()
		n := len(s.requests)
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		script(n, request).write(w, n, anthropic)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// InTurn is a script of one function for each request. It refuses any further one.
func InTurn(turns ...func(Request) Response) func(int, Request) Response {
	return func(n int, r Request) Response {
		if n >= len(turns) {
			return Response{Status: http.StatusGone}
		}
		return turns[n](r)
	}
}

// Turn is a turn that answers r, whatever it is asked.
func (r Response) Turn(Request) Response { return r }

// Requests returns those that have arrived.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

const errorBody = `{"type":"error","error":{"type":"api_error","message":"scripted fault for ` + Key + `"}}`

func (r Response) write(w http.ResponseWriter, n int, anthropic bool) {
	if r.Status != 0 {
		w.Header().Set("Retry-After-Ms", "1")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.Status)
		fmt.Fprint(w, errorBody)
		return
	}
	if r.End == NoStream {
		fmt.Fprint(w, "<!doctype html><title>Sign in</title>")
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	content, end := lo.Ternary(anthropic, r.anthropic, r.openai)(n)
	switch fmt.Fprint(w, content); r.End {
	case Complete, OutOfTokens:
		fmt.Fprint(w, end)
	case Errored:
		fmt.Fprint(w, "event: error\ndata: "+errorBody+"\n\n")
	case Dropped:
		_ = http.NewResponseController(w).Flush() // The client may have gone already.
		panic(http.ErrAbortHandler)
	}
}

func quote(s string) string { return string(lo.Must(json.Marshal(s))) }

// pieces streams a text in several.
func pieces(text string) []string { return lo.Compact(lo.ChunkString(text, len(text)/3+1)) }

func (r Response) anthropic(n int) (content, end string) {
	event := func(name, format string, args ...any) string {
		return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fmt.Sprintf(format, args...))
	}
	content = event("message_start", `,"message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{"input_tokens":%d,"cache_read_input_tokens":%d}}`,
		InputTokens-CachedTokens, CachedTokens)
	index := 0
	block := func(start, delta, field, text string) {
		content += event("content_block_start", `,"index":%d,"content_block":%s`, index, start)
		for _, piece := range pieces(text) {
			content += event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, index, delta, field, quote(piece))
		}
		content += event("content_block_stop", `,"index":%d`, index)
		index++
	}
	if r.Thinking != "" {
		block(`{"type":"thinking","thinking":"","signature":"signed"}`, "thinking_delta", "thinking", r.Thinking)
	}
	if r.Text != "" {
		block(`{"type":"text","text":""}`, "text_delta", "text", r.Text)
	}
	for i, call := range lo.Chunk(r.Calls, 2) {
		block(fmt.Sprintf(`{"type":"tool_use","id":"call_%d_%d","name":%q,"input":{}}`, n, i, call[0]), "input_json_delta", "partial_json", call[1])
	}
	reason := lo.If(r.End == OutOfTokens, "max_tokens").ElseIf(len(r.Calls) > 0, "tool_use").Else("end_turn")
	return content, event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, reason, OutputTokens) + event("message_stop", "")
}

func (r Response) openai(n int) (content, end string) {
	chunk := func(format string, args ...any) string {
		return `data: {"id":"c","object":"chat.completion.chunk","choices":[{"index":0,` + fmt.Sprintf(format, args...) + "}]}\n\n"
	}
	content = chunk(`"delta":{"role":"assistant","content":%s}`, quote(r.Text))
	for i, call := range lo.Chunk(r.Calls, 2) {
		content += chunk(`"delta":{"tool_calls":[{"index":%d,"id":"call_%d_%[1]d","type":"function","function":{"name":%[3]q}}]}`, i, n, call[0])
		for _, piece := range pieces(call[1]) {
			content += chunk(`"delta":{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, quote(piece))
		}
	}
	reason := lo.If(r.End == OutOfTokens, "length").ElseIf(len(r.Calls) > 0, "tool_calls").Else("stop")
	usage := fmt.Sprintf(`data: {"id":"c","choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`,
		InputTokens, OutputTokens, CachedTokens)
	return content, chunk(`"delta":{},"finish_reason":%q`, reason) + usage + "\n\ndata: [DONE]\n\n"
}
