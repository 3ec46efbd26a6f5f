package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

func toolCall(id int, tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, args)
}

func cancellation(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

// A script is a transport on which a test sets the order of every message. A
// reply is not written until the test receives it.
type script struct {
	t       *testing.T
	in, out chan jsonrpc.Message
	writing chan struct{}
	open    context.Context
	close   context.CancelFunc
}

// scripted returns a connection whose run has read api.md, which has since changed.
func scripted(t *testing.T, p project) *script {
	s := &script{t: t, in: make(chan jsonrpc.Message), out: make(chan jsonrpc.Message), writing: make(chan struct{}, 100)}
	s.open, s.close = context.WithCancel(context.Background())
	p.serve(s, mcp.Options{})
	s.ask(initialize)
	s.ask(toolCall(1, "read_document", `{"target":"api.md"}`))
	p.put("api.md", api+"Or names.\n")
	return s
}

func (s *script) Connect(context.Context) (sdk.Connection, error) { return s, nil }
func (s *script) SessionID() string                               { return "" }

func (s *script) Close() error {
	s.close()
	return nil
}

func (s *script) Read(context.Context) (jsonrpc.Message, error) {
	for {
		select {
		case msg := <-s.in:
			if msg != nil {
				return msg, nil
			}
		case <-s.open.Done():
			return nil, io.EOF
		}
	}
}

func (s *script) Write(_ context.Context, msg jsonrpc.Message) error {
	s.writing <- struct{}{}
	select {
	case s.out <- msg:
	case <-s.open.Done():
	}
	return nil
}

// send returns once the server has taken the message in, and asks for the next.
func (s *script) send(message string) {
	msg, err := jsonrpc.DecodeMessage([]byte(message))
	require.NoError(s.t, err)
	s.in <- msg
	s.in <- nil
}

func (s *script) receive() string {
	encoded, err := json.Marshal((<-s.out).(*jsonrpc.Response).Result)
	require.NoError(s.t, err)
	return string(encoded)
}

func (s *script) ask(message string) string {
	s.send(message)
	<-s.writing
	return s.receive()
}

var plan = write("plan.md", "Plan.\n", 0)

func TestACancelledCallDoesNotCount(t *testing.T) {
	s := scripted(t, newProject(t))
	s.send(toolCall(2, "refresh", `{}`))
	<-s.writing
	s.send(cancellation(2))
	require.Contains(t, s.receive(), "Or names.")

	assert.Contains(t, s.ask(toolCall(3, "submit", plan)), "Refused (refresh-required)")
	assert.Contains(t, s.ask(toolCall(4, "refresh", `{}`)), "Or names.")
	assert.Contains(t, s.ask(toolCall(5, "submit", plan)), "Accepted")
}

func TestAReplyThatCrossedItsCancellationIsRepeated(t *testing.T) {
	s := scripted(t, newProject(t))
	s.ask(toolCall(2, "refresh", `{}`))
	s.ask(toolCall(3, "list_documents", `{}`))
	s.send(cancellation(2))

	repeated := s.ask(toolCall(4, "submit", plan))
	assert.Contains(t, repeated, "not carried out")
	assert.Contains(t, repeated, "Or names.")
	assert.Contains(t, s.ask(toolCall(5, "submit", plan)), "Accepted")
}

func TestASubmitIsJudgedByWhatHadGoneOutWhenItWasSent(t *testing.T) {
	p := newProject(t)
	s := scripted(t, p)
	// The listing holds the turn, so that both calls arrive before either is answered.
	for id := 10; ; id += 10 {
		s.send(toolCall(id, "list_documents", `{}`))
		<-s.writing
		s.send(toolCall(id+1, "read_document", `{"target":"api.md"}`))
		s.send(toolCall(id+2, "submit", plan))
		replies := make([]string, 3)
		for i := range replies {
			if replies[i] = s.receive(); i > 0 {
				<-s.writing
			}
		}
		require.Contains(t, strings.Join(replies, ""), "Refused (refresh-required)")
		if strings.Contains(replies[2], "Refused") {
			break // The read went first, which is the case to test.
		}
		p.put("api.md", fmt.Sprintf("%sEdit %d.\n", api, id))
	}
	assert.Contains(t, s.ask(toolCall(2, "submit", plan)), "Accepted")
}

// A brokenWriter is a client that has gone, as seen only on a flush.
type brokenWriter struct{ *httptest.ResponseRecorder }

func (brokenWriter) FlushError() error { return io.ErrClosedPipe }

func TestAReplyThatCouldNotBeWrittenDoesNotCount(t *testing.T) {
	p := newProject(t)
	url, h := p.listen(nil)
	_, secret := p.token(charter.TokenConsumer, "planner")
	m := dial(t, overHTTP(url, secret), "")

	r := httptest.NewRequest(http.MethodPost, url, strings.NewReader(toolCall(100, "get_context", `{}`)))
	r.Header.Set("Authorization", "Bearer "+secret)
	r.Header.Set("Mcp-Session-Id", m.ID())
	h.ServeHTTP(brokenWriter{httptest.NewRecorder()}, r)

	assert.Empty(t, p.knows(m))
	assert.Contains(t, m.ok("list_documents", `{}`), rules)
	assert.Equal(t, map[string]int{"rules.md": 1}, p.knows(m))
}
