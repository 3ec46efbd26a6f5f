package mcp_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
)

type request struct {
	method, secret, session, version string
	body                             io.Reader
}

func (r request) to(t *testing.T, url string) (status int, body string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), r.method, url, r.body)
	require.NoError(t, err)
	req.Header.Set("Mcp-Session-Id", r.session)
	req.Header.Set("Mcp-Protocol-Version", r.version)
	if r.secret != "" {
		req.Header.Set("Authorization", "Bearer "+r.secret)
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer func() { assert.NoError(t, resp.Body.Close()) }()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(text)
}

func post(secret, session, body string) request {
	return request{method: http.MethodPost, secret: secret, session: session, body: strings.NewReader(body)}
}

func TestOnlyItsOwnTokenMayUseASession(t *testing.T) {
	p := newProject(t)
	_, err := p.SetConsumer(t.Context(), "reviewer", nil)
	require.NoError(t, err)
	secret := func(role charter.TokenRole, consumer string) string {
		_, secret := p.token(role, consumer)
		return secret
	}
	revoked, revokedSecret := p.token(charter.TokenConsumer, "planner")
	_, err = p.RevokeToken(t.Context(), revoked.ID)
	require.NoError(t, err)

	url, _ := p.listen(&mcp.Options{Request: charter.Request{Consumer: "reviewer"}})
	m := dial(t, overHTTP(url, secret(charter.TokenConsumer, "planner")), "")
	m.ok("get_context", `{}`)
	for name, test := range map[string]struct {
		secret string
		status int
		says   string
	}{
		"none":                    {"", http.StatusUnauthorized, "Bearer"},
		"unknown":                 {"charter_0", http.StatusUnauthorized, "unknown"},
		"revoked":                 {revokedSecret, http.StatusUnauthorized, "revoked"},
		"an administrator's":      {secret(charter.TokenAdmin, ""), http.StatusForbidden, "role admin"},
		"a reader's":              {secret(charter.TokenReader, ""), http.StatusForbidden, "role reader"},
		"another consumer's":      {secret(charter.TokenConsumer, "reviewer"), http.StatusForbidden, "another token"},
		"the same consumer's too": {secret(charter.TokenConsumer, "planner"), http.StatusForbidden, "another token"},
	} {
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			status, body := request{method: method, secret: test.secret, session: m.ID(), body: strings.NewReader("not JSON")}.to(t, url)
			assert.Equal(t, test.status, status, "%s, %s", name, method)
			assert.Contains(t, body, test.says, "%s, %s", name, method)
		}
	}
	m.ok("submit", plan)
	assert.Equal(t, "planner", p.openRun().ConsumerID())
}

func TestARevokedTokenLosesItsSession(t *testing.T) {
	p := newProject(t)
	url, _ := p.listen(nil)
	token, secret := p.token(charter.TokenConsumer, "planner")
	m := dial(t, overHTTP(url, secret), "")
	m.ok("get_context", `{}`)
	require.NoError(t, m.Subscribe(t.Context(), &sdk.SubscribeParams{URI: apiURI}))
	_, err := p.RevokeToken(t.Context(), token.ID)
	require.NoError(t, err)

	status, _ := post(secret, m.ID(), toolCall(100, "submit", plan)).to(t, url)
	assert.Equal(t, http.StatusUnauthorized, status)
	p.put("api.md", "Confidential.\n")
	p.awaitNoOpenRun()
	assert.Empty(t, m.updated)
}

func TestBadRequests(t *testing.T) {
	p := newProject(t)
	url, _ := p.listen(&mcp.Options{MaxRequestBytes: 1000, MaxSessions: 1})
	_, secret := p.token(charter.TokenConsumer, "planner")
	large := toolCall(1, "submit", write("plan.md", strings.Repeat("x", 1000), 0))
	for name, test := range map[string]struct {
		request
		status int
		says   string
	}{
		"malformed":         {post(secret, "", "{"), http.StatusBadRequest, "malformed"},
		"too large":         {post(secret, "", large), http.StatusRequestEntityTooLarge, "1000 bytes"},
		"too large, chunks": {request{method: http.MethodPost, secret: secret, body: io.MultiReader(strings.NewReader(large))}, http.StatusRequestEntityTooLarge, "1000 bytes"},
		"not initialized":   {post(secret, "", toolCall(1, "get_context", `{}`)), http.StatusOK, "invalid during session initialization"},
		"unknown session":   {post(secret, "gone", initialize), http.StatusNotFound, "initialize a new one"},
		"no session":        {request{method: http.MethodGet, secret: secret}, http.StatusBadRequest, "Mcp-Session-Id"},
		"method":            {request{method: http.MethodPut, secret: secret}, http.StatusMethodNotAllowed, "POST"},
		"no sessions":       {request{method: http.MethodPost, secret: secret, version: "2026-07-28"}, http.StatusBadRequest, `"supported":["2025-11-25"`},
	} {
		status, body := test.to(t, url)
		assert.Equal(t, test.status, status, name)
		assert.Contains(t, body, test.says, name)
	}
	assert.Empty(t, p.runs(""))

	// None of them has used up the token's one session.
	m := dial(t, overHTTP(url, secret), "")
	status, _ := post(secret, "", initialize).to(t, url)
	assert.Equal(t, http.StatusTooManyRequests, status)
	_, another := p.token(charter.TokenConsumer, "planner")
	dial(t, overHTTP(url, another), "")
	require.NoError(t, m.Close())
	dial(t, overHTTP(url, secret), "")
}

func TestAnIdleSessionEndsWithItsRun(t *testing.T) {
	p := newProject(t)
	url, _ := p.listen(&mcp.Options{IdleTimeout: 2 * time.Second})
	_, secret := p.token(charter.TokenConsumer, "planner")
	dial(t, overHTTP(url, secret), "").ok("claim", `{"scope":"api.md"}`)
	p.awaitNoOpenRun()
	assert.Len(t, p.runs(charter.Cancelled), 1)
}

func TestCloseEndsEveryRun(t *testing.T) {
	p := newProject(t)
	url, h := p.listen(nil)
	_, secret := p.token(charter.TokenConsumer, "planner")
	for range 3 {
		dial(t, overHTTP(url, secret), "").ok("get_context", `{}`)
	}
	require.NoError(t, h.Close())
	assert.Len(t, p.runs(charter.Cancelled), 3)
	status, _ := post(secret, "", initialize).to(t, url)
	assert.Equal(t, http.StatusServiceUnavailable, status)
}
