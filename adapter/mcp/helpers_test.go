package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const (
	rules = "# Rules\n\nNever log a secret.\n"
	api   = "# API\n\n## Auth\n\nUse keys.\n\n## Errors\n\nUse codes.\n"
)

// A project has the mandatory rules.md, api.md, and the consumer planner.
type project struct {
	*charter.Charter
	t *testing.T
}

func newProject(t *testing.T) project { return projectOn(t, chartertest.SQLite(t)) }

func projectOn(t *testing.T, st charter.Store) project {
	p := project{charter.New(st, nil), t}
	p.put("rules.md", rules)
	p.put("api.md", api)
	require.NoError(t, p.Require(t.Context(), "rules.md"))
	_, err := p.SetConsumer(t.Context(), "planner", nil)
	require.NoError(t, err)
	return p
}

func (p project) put(id, text string) {
	p.t.Helper()
	_, err := p.Put(p.t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	require.NoError(p.t, err)
}

func (p project) text(id string) string {
	p.t.Helper()
	e, err := p.Get(p.t.Context(), charter.Lookup{Target: id})
	require.NoError(p.t, err)
	return e.Text
}

func (p project) runs(phase charter.Phase) []charter.RunState {
	p.t.Helper()
	runs, err := p.Runs(p.t.Context(), charter.RunQuery{Phase: phase})
	require.NoError(p.t, err)
	return runs
}

func (p project) openRun() *charter.Run {
	p.t.Helper()
	open := p.runs(charter.Open)
	require.Len(p.t, open, 1)
	run, err := p.Run(p.t.Context(), open[0].ID)
	require.NoError(p.t, err)
	return run
}

// knows returns what the open run has seen, once m's last reply is settled.
func (p project) knows(m model) map[string]int {
	p.t.Helper()
	m.settle()
	e, err := p.openRun().Explain(p.t.Context())
	require.NoError(p.t, err)
	return e.Knows
}

func (p project) awaitNoOpenRun() {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return len(p.runs(charter.Open)) == 0 }, 10*time.Second, 5*time.Millisecond)
}

func (p project) token(role charter.TokenRole, consumer string) (charter.Token, string) {
	p.t.Helper()
	token, secret, err := p.CreateToken(p.t.Context(), charter.Token{Role: role, ConsumerID: consumer})
	require.NoError(p.t, err)
	return token, secret
}

// serve runs a server on t until the test ends.
func (p project) serve(t sdk.Transport, opts mcp.Options) {
	opts.Request.Consumer = "planner"
	ctx, cancel := context.WithCancel(context.Background())
	var served sync.WaitGroup
	served.Go(func() { assert.NoError(p.t, mcp.Serve(ctx, p.Charter, t, &opts)) })
	p.t.Cleanup(func() {
		cancel()
		served.Wait()
	})
}

func (p project) inMemory(opts mcp.Options) sdk.Transport {
	client, server := sdk.NewInMemoryTransports()
	p.serve(server, opts)
	return client
}

func (p project) connect(opts mcp.Options) model { return dial(p.t, p.inMemory(opts), "") }

func (p project) listen(opts *mcp.Options) (url string, h *mcp.Handler) {
	h = mcp.NewHandler(p.Charter, opts)
	server := httptest.NewServer(h)
	p.t.Cleanup(func() {
		assert.NoError(p.t, h.Close())
		server.Close()
	})
	return server.URL, h
}

// A bearer adds its token to every request.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(url, secret string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(secret)}, MaxRetries: -1}
}

// A model is a client that calls tools as a model would: with JSON.
type model struct {
	*sdk.ClientSession
	t       *testing.T
	updated chan string
}

func dial(t *testing.T, transport sdk.Transport, version string) model {
	t.Helper()
	m := model{t: t, updated: make(chan string, 100)}
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *sdk.ResourceUpdatedNotificationRequest) { m.updated <- req.Params.URI },
	})
	var err error
	m.ClientSession, err = client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

type result struct {
	text       string
	failed     bool
	structured struct {
		Text      string
		Freshness charter.RunFreshness
		Abridged  bool
	}
	structuredSize int
}

func (m model) call(tool, args string) (r result) {
	m.t.Helper()
	res, err := m.CallTool(m.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	require.NoError(m.t, err)
	r.text, r.failed = res.Content[0].(*sdk.TextContent).Text, res.IsError
	if res.StructuredContent != nil {
		encoded, err := json.Marshal(res.StructuredContent)
		require.NoError(m.t, err)
		require.NoError(m.t, json.Unmarshal(encoded, &r.structured))
		require.Equal(m.t, r.text, r.structured.Text, "a client that shows only the structured content must lose nothing")
		r.structuredSize = len(encoded)
	}
	return r
}

func (m model) ok(tool, args string) string {
	m.t.Helper()
	r := m.call(tool, args)
	require.False(m.t, r.failed, r.text)
	return r.text
}

func (m model) fails(tool, args string) string {
	m.t.Helper()
	r := m.call(tool, args)
	require.True(m.t, r.failed, r.text)
	return r.text
}

func (m model) refused(status charter.Status, tool, args string) string {
	m.t.Helper()
	r := m.call(tool, args)
	require.True(m.t, r.failed, r.text)
	require.Equal(m.t, status, r.structured.Freshness.Status, r.text)
	return r.text
}

// settle waits for the last reply's acknowledgement, with a read that takes its
// turn and delivers nothing.
func (m model) settle() {
	m.t.Helper()
	_, err := m.ReadResource(m.t.Context(), &sdk.ReadResourceParams{URI: "charter://more/0"})
	require.Error(m.t, err)
}

var advisedCall = regexp.MustCompile(`[Cc]all (\w+) (\{.*?\})`)

// follow makes the calls that a refusal spells out, and returns the last result.
func (m model) follow(refusal string) (last string) {
	m.t.Helper()
	steps, _, _ := strings.Cut(refusal, "\n\n")
	calls := advisedCall.FindAllStringSubmatch(steps, -1)
	require.NotEmpty(m.t, calls, refusal)
	for _, call := range calls {
		last = m.ok(call[1], call[2])
	}
	return last
}

// write returns the arguments of a submit.
func write(target, text string, base int) string {
	quoted, _ := json.Marshal(struct {
		Target string `json:"target"`
		Text   string `json:"text"`
		Base   int    `json:"base,omitempty"`
	}{target, text, base})
	return `{"writes":[` + string(quoted) + `]}`
}
