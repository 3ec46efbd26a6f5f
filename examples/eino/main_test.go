package main

import (
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cloudwego/eino/schema"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/tools"
	"github.com/charter/charter/store/sqlite"
)

func project(t *testing.T) *charter.Charter {
	st := lo.Must(sqlite.Open(t.Context(), ":memory:"))
	t.Cleanup(func() { _ = st.Close() })
	return seeded(t.Context(), st)
}

func TestTheAgentIsRefusedGetsTheNewsAndFinishes(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Regexp(t, `^edit: Refused \(refresh-required\).*
finish: .*not carried out.*
edit: Accepted.
finish: Accepted.
plan.md: Issue tokens.
`, out.String())
}

func TestTheModelGetsTheToolsAndTheFirstPacket(t *testing.T) {
	var given []*schema.Message
	var offered []*schema.ToolInfo
	err := work(t.Context(), project(t), scripted(func(conversation []*schema.Message, infos []*schema.ToolInfo) []schema.ToolCall {
		given, offered = conversation, infos
		return nil
	}), io.Discard)
	require.ErrorContains(t, err, "stopped before it had finished")

	assert.Contains(t, given[0].Content, tools.Push.Instructions())
	assert.Contains(t, lo.LastOrEmpty(given).Content, "Use keys.")
	require.Len(t, offered, len(tools.Push.Definitions()))
	for i, d := range tools.Push.Definitions() {
		assert.Equal(t, d.Name, offered[i].Name)
		assert.JSONEq(t, string(d.Schema), string(lo.Must(json.Marshal(lo.Must(offered[i].ToJSONSchema())))))
	}
}

func TestAWriteCannotRestOnAReadOfTheSameReply(t *testing.T) {
	ctx, c := t.Context(), project(t)
	replies := [][]schema.ToolCall{
		{call("edit", `{"writes": [`)},
		{call("read", `{"target": "api.md"}`), call("edit", `{"writes": [{"target": "plan.md", "text": "Issue keys."}]}`)},
		{call("finish", `{"summary": "Gave up."}`)},
	}
	var out strings.Builder
	require.NoError(t, work(ctx, c, scripted(func([]*schema.Message, []*schema.ToolInfo) (reply []schema.ToolCall) {
		if reply, replies = replies[0], replies[1:]; len(reply) == 2 {
			lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n", Base: 1}))
		}
		return reply
	}), &out))
	assert.Regexp(t, `^edit: .*\nread: api.md, version 2.*\nedit: Refused \(refresh-required\)`, out.String())
}

func TestTheGlueIsAtMostThirtyLinesOfCode(t *testing.T) {
	_, afterImports, found := strings.Cut(string(lo.Must(os.ReadFile("glue.go"))), "\n)\n")
	require.True(t, found)
	assert.LessOrEqual(t, len(regexp.MustCompile(`(?m)^\t*[^\s/]`).FindAllString(afterImports, -1)), 30)
}
