package models_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/internal/testkit/modeltest"
)

var overloaded = response{Calls: []string{"edit", planTokens}, End: modeltest.Overloaded}

func TestAnOverloadIsWaitedOut(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		server := modeltest.Serve(t, modeltest.InTurn(overloaded.Turn, overloaded.Turn, response{Text: "Hello."}.Turn))
		synctest.Test(t, func(t *testing.T) {
			reply, err := inMemory(p.provider, server).Reply(t.Context(), greeting)
			require.NoError(t, err)
			assert.Equal(t, "Hello.", reply.Text)
			assert.Empty(t, reply.Calls, "nothing is left of the earlier tries")
		})
		sent := server.Requests()
		assert.Equal(t, sent[0].Body, sent[2].Body)
		assert.GreaterOrEqual(t, sent[1].At.Sub(sent[0].At), 2*time.Second)
		assert.GreaterOrEqual(t, sent[2].At.Sub(sent[1].At), 4*time.Second)
	})
}

func TestTheWaitingEnds(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		server := modeltest.Serve(t, func(int, request) response { return overloaded })
		synctest.Test(t, func(t *testing.T) {
			model := inMemory(p.provider, server)
			_, err := model.Reply(t.Context(), greeting)
			require.ErrorContains(t, err, "scripted fault for [key]")
			assert.Len(t, server.Requests(), 6)

			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			began := time.Now()
			_, err = model.Reply(ctx, greeting)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(began))
		})
	})
}

func TestAFaultThatWillNotPassIsNotRetried(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"anthropic", openAIItself} {
		agent, server := newProject(t, provider).start(response{End: modeltest.Invalid}.Turn)
		require.ErrorContains(t, agent.Work(t.Context()), "scripted fault for [key]")
		assert.Len(t, server.Requests(), 1)
		assert.Empty(t, lo.Must(agent.Explain(t.Context())).Knows)
	}
}

func TestAModelThatDeclinesIsNotAskedAgain(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		agent, server := p.start(response{Calls: []string{"edit", planTokens}, Declined: "Not with " + modeltest.Key}.Turn)
		err := agent.Work(t.Context())
		require.ErrorIs(t, err, managed.ErrDeclined)
		require.ErrorContains(t, err, "Not with [key]")
		assert.Len(t, server.Requests(), 1)
		assert.Empty(t, lo.Must(agent.Verdicts(t.Context())))
		assert.Equal(t, charter.Open, lo.Must(agent.State(t.Context())).Phase)
		_, used := agent.Used()
		assert.Equal(t, modeltest.OutputTokens, used.Output)
	})
}

func TestAContentFilterDeclines(t *testing.T) {
	t.Parallel()
	agent, _ := newProject(t, "openai").start(response{Raw: modeltest.Chunk(`"delta":{},"finish_reason":"content_filter"`)}.Turn)
	assert.ErrorIs(t, agent.Work(t.Context()), managed.ErrDeclined)
}

func TestWhatAServerCutsIsNotSeen(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		agent, _ := p.start(
			p.changing("rules.md", strings.Repeat("Sign in with passkeys.\n", 2500), modeltest.Calling("list", "{}")),
			response{Calls: []string{"edit", planTokens}, InputTokens: 4096}.Turn,
			modeltest.Calling("edit", planPasskeys).Turn, finish,
		)
		require.ErrorIs(t, agent.Work(t.Context()), managed.ErrPromptCut)
		assert.Equal(t, 1, lo.Must(agent.Explain(t.Context())).Knows["rules.md"])
		assert.Empty(t, lo.Must(agent.Verdicts(t.Context())))

		require.NoError(t, agent.Work(t.Context()), "the server now has room")
		p.requirePlan("Build passkeys.\n")
	})
}
