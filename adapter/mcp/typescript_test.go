package mcp_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

const clientFolder = "testdata/client"

func output(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), env...), time.Second
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

// startServe runs charter serve until the test ends, and returns the URL of MCP.
func startServe(t *testing.T, command, store string) string {
	serve := exec.CommandContext(t.Context(), command, "serve", "--store", store, "--addr", "127.0.0.1:0", "--json")
	serve.Stderr = t.Output()
	stdout, err := serve.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, serve.Start())
	t.Cleanup(func() { _ = serve.Wait() }) // The end of the test kills it.
	var listening struct{ URL string }
	require.NoError(t, json.NewDecoder(stdout).Decode(&listening))
	return listening.URL + "/mcp"
}

func TestTheTypeScriptClient(t *testing.T) {
	compiler := filepath.Join(clientFolder, "node_modules/typescript/bin/tsc")
	_, noNode := exec.LookPath("node")
	if _, noClient := os.Stat(compiler); noNode != nil || noClient != nil {
		const needs = "this test needs Node and the client: npm ci --ignore-scripts --prefix adapter/mcp/" + clientFolder
		require.NotEqual(t, "true", os.Getenv("CI"), needs)
		t.Skip(needs)
	}
	output(t, nil, "node", compiler, "--project", clientFolder)
	command := filepath.Join(t.TempDir(), "charter.exe")
	output(t, nil, "go", "build", "-o", command, "../../cmd/charter")

	for name, test := range map[string]struct {
		negotiation, version string
		http                 bool
	}{
		"stdio":              {"legacy", "2025-11-25", false},
		"stdio, negotiating": {"auto", "2026-07-28", false},
		"http":               {"legacy", "2025-11-25", true},
		"http, negotiating":  {"auto", "2025-11-25", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := filepath.Join(t.TempDir(), "charter.db")
			st, err := sqlite.Open(t.Context(), store)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, st.Close()) })
			p := projectOn(t, st)
			_, secret := p.token(charter.TokenConsumer, "planner")

			args := []string{filepath.Join(clientFolder, "dist/story.js"), command, test.negotiation}
			if test.http {
				args = append(args, startServe(t, command, store))
			}
			assert.Equal(t, test.version+"\n", output(t, []string{"CHARTER_STORE=" + store, "CHARTER_TOKEN=" + secret, "CHARTER_RUN="}, "node", args...))

			assert.Equal(t, "Issue tokens.\n", p.text("plan.md"))
			assert.Equal(t, strings.NewReplacer("keys", "tokens", "codes", "names").Replace(api), p.text("api.md"))
			p.awaitNoOpenRun()
			assert.Len(t, p.runs(charter.Completed), 1)
			assert.Len(t, p.runs(charter.Cancelled), 1)
		})
	}
}
