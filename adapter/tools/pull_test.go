package tools_test

import (
	"context"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/tools"
)

// hosted calls the tools as a framework does: with the defaults, a name and JSON.
func (f *fixture) hosted(run *charter.Run) func(name, arguments string) tools.Result {
	set := tools.New(f.c, run, nil)
	return func(name, arguments string) tools.Result {
		return set.Call(f.Context(), tools.Call{Name: name, Arguments: arguments})
	}
}

const notes = `{"writes":[{"target":"notes.md","text":"Tokens.\n"}]}`

func TestNewsCountsFromTheNextTurn(t *testing.T) {
	f := start(t)
	call := f.hosted(f.run.Run)
	require.NoError(t, f.run.NoteTurn(t.Context()))
	f.put("api.md", "Use keys.\n")
	assert.Contains(t, call("refresh", "").Text, "Use keys.")
	assert.Equal(t, charter.RefreshRequired, call("submit", notes).Verdict.Status)
	require.NoError(t, f.run.NoteTurn(t.Context()))
	assert.Equal(t, charter.Fresh, call("submit", notes).Verdict.Status)
}

func TestToolsActAsTheRunnerOfTheirHandle(t *testing.T) {
	f := start(t)
	mine, theirs := f.hosted(f.run.Run), f.hosted(lo.Must(f.c.Run(t.Context(), f.run.ID())))
	f.put("api.md", "Use keys.\n")
	assert.Contains(t, theirs("refresh", "").Text, "Use keys.")
	assert.Equal(t, charter.RefreshRequired, mine("submit", notes).Verdict.Status)
	assert.Contains(t, mine("refresh", "").Text, "Use keys.")
	assert.False(t, mine("submit", notes).Failed)
}

func TestRebaseDoesNotMergeOntoAnUnseenChange(t *testing.T) {
	f := start(t)
	call := f.hosted(f.run.Run)
	friday := strings.Replace(plan, "Later.", "Friday.", 1)
	f.put("plan.md", friday)
	require.True(t, call("submit", buildNow).Failed)
	assert.True(t, call("rebase", `{"apply":true}`).Failed, "it only shows the merge")

	f.put("plan.md", friday+"Or never.\n")
	assert.Contains(t, call("rebase", `{"apply":true}`).Text, "+Or never.")
	assert.Equal(t, 3, f.get("plan.md").Version)
}

func TestRebaseOfASectionThatWasReadAlone(t *testing.T) {
	for _, scopes := range [][]string{nil, {"steps.md#Build"}} {
		f := start(t)
		const text = "# Plan\n\n## Build\n\nOne.\n\nTwo.\n\nThree.\n\n## Ship\n\nLater.\n"
		f.put("steps.md", text)
		lo.Must(f.c.SetConsumer(t.Context(), "builder", nil))
		run, _, err := pull.Start(t.Context(), f.c, charter.Request{Consumer: "builder", Write: scopes}, nil)
		require.NoError(t, err)
		call := f.hosted(run.Run)
		require.False(t, call("read_document", `{"target":"steps.md#Build"}`).Failed)
		theirs := strings.NewReplacer("Three.", "Drei.", "Later.", "Friday.").Replace(text)
		f.put("steps.md", theirs)

		require.True(t, call("submit", `{"writes":[{"target":"steps.md#Build","text":"## Build\n\nEins.\n\nTwo.\n\nThree.\n\n","base":1}]}`).Failed)
		assert.Contains(t, call("rebase", "").Text, "merge is clean")
		r := call("rebase", `{"apply":true}`)
		require.False(t, r.Failed, r.Text)
		assert.Equal(t, strings.Replace(theirs, "One.", "Eins.", 1), f.get("steps.md").Text)
	}
}

func TestRebaseDoesNotDropAHostsOnAccept(t *testing.T) {
	f := start(t)
	f.put("plan.md", strings.Replace(plan, "Later.", "Friday.", 1))
	_, err := f.run.Submit(t.Context(), charter.Proposal{
		Writes:   []charter.Write{{Target: "plan.md#Build", Text: "## Build\n\nNow.\n\n"}},
		OnAccept: func(context.Context, charter.RunFreshness) error { return nil },
	})
	require.Error(t, err)
	f.call("rebase", "")
	assert.Contains(t, f.call("rebase", `{"apply":true}`).Text, "cannot be merged here")
	assert.Equal(t, 2, f.get("plan.md").Version)
}
