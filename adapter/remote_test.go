package adapter_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/adapter/mcp"
)

func TestHTTPConforms(t *testing.T) {
	for _, mode := range []charter.Mode{charter.TaskBoundary, charter.Pull, charter.BetweenStep, charter.PromptResident} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			adaptertest.Run(t, func(t *testing.T, c *charter.Charter) adaptertest.Driver { return httpDriver(t, c, mode) })
		})
	}
}

// An httpClient can lose the server's replies.
type httpClient struct {
	server *httptest.Server
	secret string
	lossy  bool
}

type httpDelivery struct {
	RequestID string           `json:"requestId"`
	Packet    string           `json:"packet"`
	Manifest  charter.Manifest `json:"manifest"`
}

type httpRequest struct {
	Mode     charter.Mode `json:"mode,omitempty"`
	Budget   int          `json:"budget,omitempty"`
	PacketID string       `json:"packetId,omitempty"`
}

func (h *httpClient) post(ctx context.Context, path string, in httpRequest) (out httpDelivery, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.server.URL+path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	req.Header.Set("Authorization", "Bearer "+h.secret)
	req.Header.Set("Content-Type", "application/json")
	resp, err := h.server.Client().Do(req)
	if err != nil {
		return out, err
	}
	body, err = io.ReadAll(resp.Body)
	switch err = errors.Join(err, resp.Body.Close()); {
	case err != nil || resp.StatusCode == http.StatusNoContent:
		return out, err
	case resp.StatusCode >= http.StatusBadRequest:
		return out, fmt.Errorf("%s: %s", resp.Status, body)
	case h.lossy:
		return out, errors.New("the reply was lost")
	}
	return out, json.Unmarshal(body, &out)
}

func (h *httpClient) acknowledge(ctx context.Context, d httpDelivery) (err error) {
	if d.Packet != "" {
		_, err = h.post(ctx, "/runs/"+d.RequestID+"/acknowledge", httpRequest{PacketID: d.Manifest.PacketID})
	}
	return err
}

func httpDriver(t *testing.T, c *charter.Charter, mode charter.Mode) adaptertest.Driver {
	_, secret, err := c.CreateToken(t.Context(), charter.Token{Role: charter.TokenConsumer, ConsumerID: adaptertest.Consumer})
	require.NoError(t, err)
	h := &httpClient{server: httptest.NewServer(httpapi.New(c, nil)), secret: secret}
	t.Cleanup(h.server.Close)

	d := adaptertest.Driver{
		Start: func(ctx context.Context, req charter.Request) (string, string, error) {
			first, err := h.post(ctx, "/runs", httpRequest{Mode: mode, Budget: req.Budget})
			return first.RequestID, first.Packet, errors.Join(err, h.acknowledge(ctx, first))
		},
		Break: toggle(&h.lossy),
	}
	if mode == charter.TaskBoundary {
		return d
	}
	d.Hold = func(ctx context.Context, runID string) (string, func() error, error) {
		news, err := h.post(ctx, "/runs/"+runID+"/refresh", httpRequest{})
		return news.Packet, func() error { return h.acknowledge(ctx, news) }, err
	}
	d.Refresh = func(ctx context.Context, runID string) (string, error) {
		text, acknowledge, err := d.Hold(ctx, runID)
		return text, errors.Join(err, acknowledge())
	}
	return d
}

func TestMCPConforms(t *testing.T) {
	t.Parallel()
	adaptertest.Run(t, func(t *testing.T, c *charter.Charter) adaptertest.Driver {
		sessions := map[string]*sdk.ClientSession{}
		return adaptertest.Driver{
			MaxBytes: mcp.DefaultMaxResultBytes,
			Start: func(ctx context.Context, req charter.Request) (string, string, error) {
				session := connectMCP(t, c, req)
				text, err := packetFrom(ctx, session, "get_context")
				if err != nil {
					return "", "", err
				}
				newest, err := c.Runs(ctx, charter.RunQuery{Limit: 1})
				require.NoError(t, err)
				sessions[newest[0].ID] = session
				return newest[0].ID, text, nil
			},
			Refresh: func(ctx context.Context, runID string) (string, error) {
				return packetFrom(ctx, sessions[runID], "refresh")
			},
		}
	})
}

func connectMCP(t *testing.T, c *charter.Charter, req charter.Request) *sdk.ClientSession {
	serverEnd, clientEnd := sdk.NewInMemoryTransports()
	served := make(chan error, 1)
	go func() { served <- mcp.Serve(t.Context(), c, serverEnd, &mcp.Options{Request: req}) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return session
}

// packetFrom returns the packet in a tool's result, less the server's own words before it.
func packetFrom(ctx context.Context, session *sdk.ClientSession, tool string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		return "", errors.New(text)
	}
	start := strings.Index(text, "=== charter:")
	if start < 0 {
		return "", nil
	}
	// The server acknowledges after it has replied, and before it takes another call.
	_, err = session.CallTool(ctx, &sdk.CallToolParams{Name: "list_documents"})
	return text[start:], err
}
