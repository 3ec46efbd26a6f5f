package cli

import (
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

// An mcpClient talks to a charter mcp process.
type mcpClient struct {
	*sdk.ClientSession
	t      *testing.T
	server *os.Process
}

func (s sandbox) connectMCP(env []string, flags ...string) mcpClient {
	s.t.Helper()
	cmd := s.command("charter", append([]string{"mcp"}, flags...)...)
	cmd.Env, cmd.Stderr = slices.Concat(s.env, []string{consumerVariable + "="}, env), s.t.Output()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(s.t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() })
	return mcpClient{session, s.t, cmd.Process}
}

func (c mcpClient) tool(name, args string) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	require.NoError(c.t, err)
	return result.Content[0].(*sdk.TextContent).Text
}

func (s sandbox) phaseOf(run string) charter.Phase {
	return decoded[struct{ Run charter.RunState }](s.t, s.ok("explain", run, "--json")).Run.Phase
}

func (c mcpClient) runID() string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: "explain"})
	require.NoError(c.t, err)
	verdict, err := json.Marshal(result.StructuredContent)
	require.NoError(c.t, err)
	return decoded[struct{ Freshness charter.RunFreshness }](c.t, string(verdict)).Freshness.RequestID
}

func TestMCPServesTheStoryAndEndsItsRun(t *testing.T) {
	s := seeded(t)
	client := s.connectMCP(nil, "--write", "plan.md", "--claim", "plan.md")
	assert.Contains(t, client.tool("get_context", `{}`), "one hour")
	s.put("api.md", "# API\n\nTokens last one day.\n")

	const plan = `{"writes":[{"target":"plan.md","text":"Plan.\n"}]}`
	assert.Contains(t, client.tool("submit", plan), "Refused (refresh-required)")
	assert.Contains(t, client.tool("refresh", `{}`), "one day")
	assert.Contains(t, client.tool("submit", plan), "Accepted")
	assert.Contains(t, client.tool("submit", `{"writes":[{"target":"other.md","text":"x"}]}`), "outside the run's write scope")

	run := client.runID()
	require.NoError(t, client.Close(), "it exits 0")
	assert.Equal(t, charter.Cancelled, s.phaseOf(run))
	s.ok("rm", "plan.md", "--base", "1")
}

func TestMCPEndsItsRunWhenInterrupted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	s := seeded(t)
	client := s.connectMCP(nil)
	run := client.runID()
	require.NoError(t, client.server.Signal(os.Interrupt))
	_ = client.Wait() // It returns once the process has exited.
	assert.Equal(t, charter.Cancelled, s.phaseOf(run))
}

func TestMCPChoosesItsConsumer(t *testing.T) {
	s := newSandbox(t)
	s.env = append(s.env, consumerVariable+"=")
	s.ok("init")
	fails := func(code int, says string, args ...string) {
		t.Helper()
		o := s.call(append([]string{"mcp"}, args...)...)
		assert.Equal(t, outcome{code: code, stderr: o.stderr}, o)
		assert.Contains(t, o.stderr, says)
	}
	fails(exitError, "no consumer")
	s.ok("consumer", "coder")
	s.ok("consumer", "planner")
	fails(exitUsage, "several consumers (coder, planner)")
	fails(exitError, "nobody", "--consumer", "nobody")

	assert.Contains(t, s.connectMCP([]string{consumerVariable + "=coder"}).tool("explain", `{}`), "of coder is open")
	assert.Contains(t, s.connectMCP([]string{consumerVariable + "=coder"}, "--consumer", "planner").tool("explain", `{}`), "of planner is open")
}

func TestMCPJoinsTheEnclosingRun(t *testing.T) {
	s := seeded(t)
	run := s.start("--mode", "task-boundary")
	client := s.connectMCP([]string{runVariable + "=" + run})
	assert.Equal(t, run, client.runID())
	assert.Contains(t, client.tool("submit", `{"done":true}`), "stays open")
	require.NoError(t, client.Close())
	assert.Equal(t, charter.Open, s.phaseOf(run))
}

func TestMCPForHooksNeedsNoSetup(t *testing.T) {
	s := newSandbox(t)
	assert.Nil(t, s.connectMCP(nil, "--hooks", "codex").InitializeResult().Capabilities.Tools, "there is no store")
	s.ok("init")
	assert.Contains(t, s.connectMCP(nil, "--hooks", "codex").tool("explain", `{}`), "of codex is open")
	assert.Contains(t, s.connectMCP([]string{consumerVariable + "=coder"}, "--hooks", "codex").tool("explain", `{}`), "of coder is open")
}
