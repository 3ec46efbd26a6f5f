package managed_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
)

// counting takes a step in which the server counts so many tokens.
func (f *fixture) counting(tokens int, reply managed.Reply) error {
	reply.Calls, reply.Usage = []managed.Call{list}, managed.Usage{Input: tokens, Output: 10}
	_, err := f.try(func(context.Context) (managed.Reply, error) { return reply, nil })
	return err
}

func TestACountIsJudgedByWordsAndNotBytes(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		tokens int
		want   error
	}{
		"prose that is cut":   {lines("Plan the work", 40_000), 4096, managed.ErrPromptCut},
		"Chinese that is cut": {strings.Repeat("计划工作", 8000), 4096, managed.ErrPromptCut},
		"a padded table":      {lines("| a"+strings.Repeat(" ", 120)+"|", 100_000), 4096, nil},
		"no count":            {lines("Plan the work", 40_000), 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("role.md", c.text)
			f.start(charter.Request{}, managed.Options{})
			assert.ErrorIs(t, f.counting(c.tokens, managed.Reply{}), c.want)
		})
	}
}

func TestACountMustGrowWithTheConversation(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{}, managed.Options{})
	require.NoError(t, f.counting(16_000, managed.Reply{}))
	f.put("specs/new.md", lines("Plan the work", 20_000))
	require.ErrorIs(t, f.counting(16_384, managed.Reply{}), managed.ErrPromptCut, "the server has dropped old messages")
	require.NoError(t, f.counting(22_000, managed.Reply{}))

	f.put("role.md", "You review.\n")
	assert.NoError(t, f.counting(12_000, managed.Reply{}), "a snapshot may shorten it")
}

func TestACountMayLoseItsReasoning(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{}, managed.Options{})
	require.NoError(t, f.counting(2000, managed.Reply{Reasoning: json.RawMessage(`"Long thoughts."`)}))
	require.NoError(t, f.counting(20_000, managed.Reply{}))
	assert.NoError(t, f.counting(2100, managed.Reply{}))
}

func TestReasoningCountsTowardsTheBudget(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{Budget: smallBudget}, managed.Options{})
	require.NoError(t, f.counting(0, managed.Reply{Reasoning: json.RawMessage(strings.Repeat("1", smallBudget))}))
	f.step()
	assert.Contains(t, f.latest(), "too long to show")
}
