package letta_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/letta"
	"github.com/charter/charter/internal/testkit/chartertest"
)

func TestABadStartNamesItsCauseAndOpensNoRun(t *testing.T) {
	c := charter.New(chartertest.SQLite(t), nil)
	serving := func(status int) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		return "ws" + strings.TrimPrefix(server.URL, "http")
	}
	url := serving(http.StatusNotFound)
	approve := func(context.Context, string, json.RawMessage) error { return nil }
	for want, opts := range map[string]letta.Options{
		"Options.URL must be":              {Model: "m"},
		"the WebSocket address":            {URL: strings.TrimPrefix(url, "ws://"), Model: "m"},
		"Options.Model":                    {URL: url},
		"cannot be negative":               {URL: url, Model: "m", MaxSteps: -1},
		"needs Options.Approve":            {URL: url, Model: "m", Builtin: []string{"Bash"}},
		"one of Charter's tools":           {URL: url, Model: "m", Builtin: []string{"read"}, Approve: approve},
		"404 Not Found; check Options.URL": {URL: url, Model: "m"},
		"is `letta server` running?":       {URL: serving(http.StatusBadGateway), Model: "m"},
	} {
		_, err := letta.Start(t.Context(), c, charter.Request{Consumer: "planner"}, opts)
		assert.ErrorContains(t, err, want)
	}
	runs, err := c.Runs(t.Context(), charter.RunQuery{})
	require.NoError(t, err)
	assert.Empty(t, runs)
}
