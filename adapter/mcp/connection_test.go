package mcp_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/mcp"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const workItem = "---\nkind: work\n---\n# Plan the API\n"

func TestAnyFirstToolBringsTheMandatoryDocuments(t *testing.T) {
	for tool, args := range map[string]string{
		"get_context": `{}`, "refresh": `{}`, "list_documents": `{}`, "read_document": `{"target":"nothing.md"}`,
		"claim": `{"scope":"api.md"}`, "release": `{"scope":"api.md"}`, "rebase": `{}`, "explain": `{}`, "submit": write("plan.md", "Blind.\n", 0),
	} {
		t.Run(tool, func(t *testing.T) {
			p := newProject(t)
			m := p.connect(mcp.Options{})
			assert.Equal(t, 1, strings.Count(m.call(tool, args).text, rules))
			assert.Equal(t, map[string]int{"rules.md": 1}, p.knows(m))
			assert.Equal(t, "No document matches.", m.ok("list_documents", `{"selector":"plan.md"}`))
		})
	}
}

func TestANewRunFollowsACompletion(t *testing.T) {
	p := newProject(t)
	p.put("work/1.md", workItem)
	m := p.connect(mcp.Options{Request: charter.Request{WorkItem: "work/1.md"}})
	assert.Contains(t, m.ok("read_document", `{"target":"api.md"}`), "Plan the API")
	assert.Contains(t, m.ok("submit", `{"done":true,"summary":"Planned."}`), "task is complete")
	assert.Contains(t, m.ok("explain", `{}`), "is completed")

	p.put("api.md", strings.Replace(api, "keys", "tokens", 1))
	next := m.ok("read_document", `{"target":"api.md"}`)
	assert.Contains(t, next, rules)
	assert.NotContains(t, next, "Plan the API")

	fromMemory := api + "More.\n"
	assert.Contains(t, m.fails("submit", write("api.md", fromMemory, 0)), "needs a base")
	assert.Contains(t, p.text("api.md"), "tokens")
	m.ok("submit", write("api.md", p.text("api.md")+"More.\n", 2))
	m.ok("submit", write("new.md", "A new document needs no base.\n", 0))
}

func TestANamedItemComesBeforeTheNext(t *testing.T) {
	for _, wait := range []bool{false, true} {
		p := newProject(t)
		p.put("work/1.md", workItem)
		p.put("work/2.md", workItem)
		_, err := p.Subscribe(t.Context(), charter.Subscription{ConsumerID: "planner", DocumentSelector: "work/"})
		require.NoError(t, err)
		m := p.connect(mcp.Options{Request: charter.Request{Next: true, Wait: wait}})
		assert.Contains(t, m.ok("get_context", `{"workItem":"work/2.md"}`), "work/2.md, version 1 (work item)")
		m.ok("submit", `{"done":true}`)
		assert.Contains(t, m.ok("get_context", `{}`), "work/1.md, version 1 (work item)", "the next run goes by the queue again")
	}
}

func TestACancelledRunIsToldSo(t *testing.T) {
	p := newProject(t)
	m := p.connect(mcp.Options{})
	m.ok("get_context", `{}`)
	require.NoError(t, p.openRun().Cancel(t.Context()))
	assert.Contains(t, m.follow(m.refused(charter.Rejected, "submit", write("plan.md", "Plan.\n", 0))), rules)
	m.ok("submit", write("plan.md", "Plan.\n", 0))
}

func TestTheModelChoosesWhatTheOperatorLeftOpen(t *testing.T) {
	p := newProject(t)
	p.put("work/1.md", workItem)
	require.NoError(t, p.SetPolicy(t.Context(), func(policy *charter.Policy) { policy.RequireScopes = true }))
	m := p.connect(mcp.Options{Request: charter.Request{Claim: []string{"plan.md"}}})
	m.ok("get_context", `{}`)
	assert.Contains(t, m.refused(charter.Rejected, "submit", write("plan.md", "Plan.\n", 0)), `adding "write"`)
	assert.Contains(t, m.follow(m.fails("get_context", `{"write":["plan.md"],"workItem":"work/1.md"}`)), "Plan the API")
	m.ok("submit", write("plan.md", "Plan.\n", 0))
	assert.Len(t, p.runs(charter.Open), 1)

	fixed := p.connect(mcp.Options{Request: charter.Request{Write: []string{"notes.md"}}})
	assert.Contains(t, fixed.fails("get_context", `{"write":["**"]}`), "fixes your write scope")
}

func TestContextComesAgainForAModelThatLostIt(t *testing.T) {
	m := newProject(t).connect(mcp.Options{})
	m.ok("get_context", `{}`)
	assert.Contains(t, m.ok("refresh", `{}`), "Nothing has changed")
	assert.Contains(t, m.ok("get_context", `{}`), rules)
}

func TestAJoinedRunIsNeverEnded(t *testing.T) {
	for _, mode := range []charter.Mode{charter.TaskBoundary, charter.Pull} {
		t.Run(string(mode), func(t *testing.T) {
			p := newProject(t)
			transport := charter.NewTransport(charter.Capabilities{Adapter: "host", Mode: mode}, func(context.Context, charter.Packet) error { return nil })
			run, err := p.Start(t.Context(), charter.Request{Consumer: "planner", Read: []string{"api.md"}}, transport)
			require.NoError(t, err)

			t.Run("connected", func(t *testing.T) {
				m := project{p.Charter, t}.connect(mcp.Options{Join: run.ID()})
				assert.Contains(t, m.ok("get_context", `{}`), rules)
				m.fails("get_context", `{"restart":true}`)
				m.settle()

				p.put("api.md", api+"Or names.\n")
				refusal := m.fails("submit", write("plan.md", "Plan.\n", 0))
				assert.Contains(t, m.follow(refusal), "Or names.")
				assert.Contains(t, m.ok("refresh", `{}`), "Nothing has changed")
				assert.Contains(t, m.ok("submit", `{"done":true,"writes":[{"target":"plan.md","text":"Plan."}]}`), "stays open")

				_, err := p.Put(t.Context(), charter.Edit{DocumentID: "api.md", Delete: true, Force: true})
				require.NoError(t, err)
				assert.Equal(t, mode == charter.TaskBoundary, strings.Contains(m.fails("submit", `{}`), "Stop, and report this"))
			})
			assert.Equal(t, run.ID(), p.openRun().ID())
			assert.Len(t, p.runs(""), 1)
		})
	}
}

func TestServeNeedsAKnownConsumerOrRun(t *testing.T) {
	p := newProject(t)
	_, transport := sdk.NewInMemoryTransports()
	assert.ErrorIs(t, mcp.Serve(t.Context(), p.Charter, transport, nil), charter.ErrInvalid)
	assert.ErrorIs(t, mcp.Serve(t.Context(), p.Charter, transport, &mcp.Options{Request: charter.Request{Consumer: "nobody"}}), charter.ErrNotFound)
	assert.ErrorIs(t, mcp.Serve(t.Context(), p.Charter, transport, &mcp.Options{Join: "abcdef"}), charter.ErrNotFound)
}

func TestParallelCallsShareOneRun(t *testing.T) {
	eachTransport(t, chartertest.SQLite, func(t *testing.T, p project, m model) {
		texts := make([]string, 12)
		for i := range texts {
			p.put(fmt.Sprintf("%d.md", i), "Old.\n")
		}
		var calls sync.WaitGroup
		for i := range texts {
			calls.Go(func() {
				id := fmt.Sprintf("%d.md", i)
				texts[i] = m.call("read_document", fmt.Sprintf(`{"target":%q}`, id)).text
				submitted := m.call("submit", write(id, "New.\n", 1))
				assert.False(t, submitted.failed, submitted.text)
			})
		}
		calls.Wait()
		assert.Equal(t, 1, strings.Count(strings.Join(texts, ""), rules))
		assert.Len(t, p.knows(m), len(texts)+1)
	})
}
