// Package modeltest serves scripted replies on loopback to tests of the real SDKs:
// Anthropic's Messages, and OpenAI's Responses and Chat Completions.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
)

// Key is the dummy that a server quotes in its errors.
const Key = "dummy-key-for-tests"

// A Response is a scripted answer.
type Response struct {
	// Status, if set, refuses the request, with a message that quotes the key.
	Status int
	// Thinking is signed reasoning, in the protocol's own form.
	Thinking, Text string
	// Declined, if set, is the model's reason not to answer.
	Declined string
	// Calls are pairs of a tool's name and its arguments.
	Calls []string
	End   End
	// InputTokens, unless 0, are reported in place of the request's.
	InputTokens int
	// Raw, if set, is the whole body.
	Raw string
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
	Overloaded      // with an error event that will pass
	Invalid         // with one that will not
	NoStream        // a web page comes instead
)

// Each response counts these tokens. The input includes those that are cached.
const (
	CachedTokens = 60
	OutputTokens = 7
)

// A Server answers each request from a script.
type Server struct {
	// URL is the base URL for either SDK.
	URL string

	handler  http.HandlerFunc
	mu       sync.Mutex
	requests []Request
}

// Serve starts a server for the rest of the test. script gets the number of each request, from 0.
func Serve(t testing.TB, script func(n int, r Request) Response) *Server {
	s := &Server{}
	s.handler = func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		request, err := parse(body)
		assert.NoError(t, err)
		request.Path, request.At = r.URL.Path, time.Now()
		request.Key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("X-Api-Key")

		s.mu.Lock()
		n := len(s.requests)
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		response := script(n, request)
		response.InputTokens = cmp.Or(response.InputTokens, request.Tokens())
		response.write(w, n, r.URL.Path)
	}
	server := httptest.NewServer(s.handler)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Client hands every request to the server, whatever its host, and dials nothing.
// So it stands in for a provider's own host, and works under a fake clock.
func (s *Server) Client() *http.Client { return &http.Client{Transport: direct(s.handler)} }

type direct http.HandlerFunc

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	d(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, r.Body.Close()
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

func errorBody(kind string) string {
	return `{"type":"error","error":{"type":"` + kind + `","message":"scripted fault for ` + Key + `"}}`
}

func (r Response) write(w http.ResponseWriter, n int, path string) {
	if r.Status != 0 {
		w.Header().Set("Retry-After-Ms", "1")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.Status)
		fmt.Fprint(w, cmp.Or(r.Raw, errorBody("api_error")))
		return
	}
	if r.End == NoStream {
		fmt.Fprint(w, "<!doctype html><title>Sign in</title>")
		return
	}
	protocol := lo.If(strings.HasSuffix(path, "/messages"), r.messages).ElseIf(strings.HasSuffix(path, "/responses"), r.responses).Else(r.chat)
	s := protocol(n)
	body := cmp.Or(r.Raw, s.content+map[End]string{Complete: s.end, OutOfTokens: s.end, Overloaded: s.overloaded, Invalid: s.invalid}[r.End])
	w.Header().Set("Content-Type", "text/event-stream")
	if r.End == Dropped {
		w.Header().Set("Content-Length", fmt.Sprint(len(body)+1))
	}
	fmt.Fprint(w, body)
}
