package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

func TestPlanLandsUnlessASpecChangesMeanwhile(t *testing.T) {
	t.Chdir(t.TempDir())
	st, err := sqlite.Open(t.Context(), "charter.db")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, st.Close()) })
	c := charter.New(st, nil)
	specify := func(text string) {
		_, err := c.Put(t.Context(), charter.Edit{DocumentID: "specs/api.md", Text: text, Force: true})
		require.NoError(t, err)
	}

	specify("Keys last a day.\n")
	require.NoError(t, plan(t.Context(), func(packet string) string {
		assert.Contains(t, packet, "Keys last a day.")
		return "Rotate daily.\n"
	}))
	var refusal *charter.RefusalError
	require.ErrorAs(t, plan(t.Context(), func(string) string {
		specify("Keys last a week.\n")
		return "Rotate daily, still.\n"
	}), &refusal)

	stored, err := c.Get(t.Context(), charter.Lookup{Target: "plan.md"})
	require.NoError(t, err)
	assert.Equal(t, "Rotate daily.\n", stored.Text)
}

func TestReadmeShowsThisHost(t *testing.T) {
	source, err := os.ReadFile("main.go")
	require.NoError(t, err)
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	_, function, found := strings.Cut(string(source), "\nfunc plan(")
	require.True(t, found)
	assert.Contains(t, string(readme), "```go\nfunc plan("+function+"```\n")
}
