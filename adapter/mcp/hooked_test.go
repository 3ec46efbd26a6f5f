package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
)

// startAsHook starts a run that has had its packet, as a session's hooks do.
func (p project) startAsHook(session string) *charter.Run {
	p.t.Helper()
	hook := charter.NewTransport(charter.Capabilities{Adapter: "hook", Mode: charter.BetweenStep}, func(context.Context, charter.Packet) error { return nil })
	run, err := p.Start(p.t.Context(), charter.Request{Consumer: "planner", Session: session}, hook)
	require.NoError(p.t, err)
	return run
}

// as adds the run to a call's arguments, as a hook does.
func as(run *charter.Run, args string) string {
	return strings.Replace(`{"charterRun":"`+run.ID()+`",`+args[1:], ",}", "}", 1)
}

func TestACallActsAsTheRunThatItsHookNames(t *testing.T) {
	p := newProject(t)
	agent, subagent := p.startAsHook("agent"), p.startAsHook("subagent")
	m := p.connect(mcp.Options{Hooked: true})

	assert.NotContains(t, m.ok("get_context", as(agent, `{}`)), "Never log a secret", "the hooks have sent that")
	assert.Contains(t, m.ok("read_document", as(subagent, `{"target":"api.md"}`)), "Use keys")
	p.put("api.md", strings.Replace(api, "keys", "tokens", 1))
	m.refused(charter.RefreshRequired, "submit", as(subagent, write("notes.md", "Keys.\n", 0)))
	m.ok("submit", as(agent, write("plan.md", "Plan.\n", 0)))
	assert.Contains(t, m.fails("submit", as(agent, write("plan.md", "Another.\n", 0))), "needs a base")

	m.ok("claim", as(agent, `{"scope":"src/"}`))
	m.refused(charter.Rejected, "claim", as(subagent, `{"scope":"src/"}`))
	assert.Contains(t, m.ok("submit", as(agent, `{"done":true}`)), "stays open")
	assert.Contains(t, m.fails("get_context", as(agent, `{"restart":true}`)), "one run")
	assert.Len(t, p.runs(""), 2, "the server starts none")
}

func TestARebaseIsJudgedByWhatTheModelHadWhenItAskedForIt(t *testing.T) {
	p := newProject(t)
	agent, m := p.startAsHook("agent"), p.connect(mcp.Options{Hooked: true})
	nextReply := func() {
		m.ok("list_documents", as(agent, `{}`)) // The reply before it has then been acknowledged.
		require.NoError(t, agent.NoteTurn(t.Context()))
	}
	m.ok("read_document", as(agent, `{"target":"api.md"}`))
	nextReply()
	p.put("api.md", strings.Replace(api, "keys", "tokens", 1))

	m.ok("refresh", as(agent, `{}`))
	m.refused(charter.RefreshRequired, "submit", as(agent, write("plan.md", "Plan.\n", 0)))
	m.ok("rebase", as(agent, `{}`))
	assert.Contains(t, m.fails("rebase", as(agent, `{"apply":true}`)), "not yet applied")
	nextReply()
	m.ok("rebase", as(agent, `{"apply":true}`))
	assert.Equal(t, "Plan.\n", p.text("plan.md"))
}

func TestAHookedServerEndsOnlyItsOwnRun(t *testing.T) {
	p := newProject(t)
	agent := p.startAsHook("agent")
	client, server := sdk.NewInMemoryTransports()
	served := make(chan error)
	go func() {
		served <- mcp.Serve(t.Context(), p.Charter, server, &mcp.Options{Hooked: true, Request: charter.Request{Consumer: "planner"}})
	}()
	m := dial(t, client, "")

	assert.Contains(t, m.ok("get_context", `{}`), "Never log a secret", "without a hook, the server works alone")
	assert.Contains(t, m.ok("explain", as(agent, `{}`)), agent.ID())
	require.NoError(t, m.Close())
	require.NoError(t, <-served)
	assert.Equal(t, agent.ID(), p.openRun().ID())
	assert.Len(t, p.runs(charter.Cancelled), 1)
}

func TestTheRunArgumentReachesNoOtherRun(t *testing.T) {
	p := newProject(t)
	agent, other := p.startAsHook("agent"), p.startAsHook("")
	assert.Contains(t, p.connect(mcp.Options{Hooked: true}).fails("explain", as(other, `{}`)), "not a run of hooks")
	assert.Contains(t, p.connect(mcp.Options{Hooked: true, Join: other.ID()}).ok("explain", as(other, `{}`)), other.ID())
	assert.NotContains(t, p.connect(mcp.Options{}).ok("explain", as(agent, `{}`)), agent.ID())

	url, _ := p.listen(&mcp.Options{Hooked: true})
	_, secret := p.token(charter.TokenConsumer, "planner")
	assert.NotContains(t, dial(t, overHTTP(url, secret), "").ok("explain", as(agent, `{}`)), agent.ID())
}

func TestTheModelIsNotShownTheRunArgument(t *testing.T) {
	m := newProject(t).connect(mcp.Options{Hooked: true})
	list, err := m.ListTools(t.Context(), nil)
	require.NoError(t, err)
	listed, err := json.Marshal(list.Tools)
	require.NoError(t, err)
	assert.NotContains(t, string(listed), "charterRun")
	assert.Contains(t, m.fails("refresh", `{"red":["api.md"]}`), "red", "an unknown argument is still refused")
	assert.Nil(t, m.InitializeResult().Capabilities.Resources)
}

func TestAHookedAgentTakesAndCompletesWorkItems(t *testing.T) {
	p := newProject(t)
	agent, m := p.startAsHook("agent"), p.connect(mcp.Options{Hooked: true})
	_, err := p.Subscribe(t.Context(), charter.Subscription{ConsumerID: "planner", DocumentSelector: "tasks/", Include: charter.IncludeNone})
	require.NoError(t, err)
	p.put("tasks/dig.md", "---\nstatus: To Do\n---\nDig a hole.\n")
	p.put("tasks/plant.md", "---\nstatus: To Do\ndepends_on: tasks/dig.md\n---\nPlant a tree.\n")

	m.refused(charter.Rejected, "take_work", as(agent, `{"item":"tasks/plant.md"}`))
	assert.Contains(t, m.ok("take_work", as(agent, `{}`)), "Dig a hole.")
	assert.Contains(t, m.ok("submit", as(agent, `{"done":true}`)), "tasks/dig.md is done")
	assert.Contains(t, m.ok("take_work", as(agent, `{}`)), "Plant a tree.")
	assert.Equal(t, agent.ID(), p.openRun().ID())
}
