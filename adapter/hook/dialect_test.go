package hook_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

// A speaker fires the events of one session of any program.
type speaker struct {
	*project
	program string
}

func (s speaker) fire(event string, fields ...object) heard {
	s.t.Helper()
	base := object{"hook_event_name": event, "session_id": "one", "cwd": s.dir}
	if s.program == "cursor" {
		base = object{"hook_event_name": event, "conversation_id": "one", "workspace_roots": []string{s.dir}, "cursor_version": "3"}
	}
	return s.hook(s.program, lo.Assign(append(fields, base)...))
}

func tool(name string, input object) object { return object{"tool_name": name, "tool_input": input} }

func patch(body string) object {
	return tool("apply_patch", object{"command": "*** Begin Patch\n" + body + "*** End Patch\n"})
}

func TestEachProgramHearsTheSameStory(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		program, start, before, after, stop string
		read, response, edit                object
		denial                              string
	}{
		{"codex", "SessionStart", "PreToolUse", "PostToolUse", "Stop",
			tool("Bash", object{"command": "cat docs/api.md"}), object{"tool_response": api},
			patch("*** Update File: docs/plan.md\n@@ # Plan\n \n-Nothing yet.\n+Ship it.\n"),
			`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"`},
		{"gemini", "SessionStart", "BeforeTool", "AfterTool", "AfterAgent",
			tool("read_file", object{"file_path": "docs/api.md"}), object{"tool_response": object{"llmContent": api}},
			tool("replace", object{"file_path": "docs/plan.md", "old_string": "Nothing yet", "new_string": "Ship it"}),
			`{"decision":"deny","reason":"`},
		{"cursor", "sessionStart", "preToolUse", "postToolUse", "stop",
			tool("Read", object{"file_path": "docs/api.md"}), nil,
			tool("Write", object{"file_path": "docs/plan.md", "old_string": "Nothing yet", "new_string": "Ship it"}),
			`{"permission":"deny","agent_message":"`},
	} {
		t.Run(c.program, func(t *testing.T) {
			s := speaker{newProject(t), c.program}
			s.requireRules()
			assert.Contains(t, s.fire(c.start).text, rules)
			silent(t, s.fire(c.before, c.read))
			silent(t, s.fire(c.after, c.read, c.response))
			s.change("docs/api.md", "an hour", "two hours")

			h := s.fire(c.before, c.edit)
			denied(t, h, "+Tokens last two hours.")
			assert.True(t, strings.HasPrefix(h.raw, c.denial), h.raw)
			assert.Empty(t, s.fire(c.before, c.edit).raw)
			s.change("docs/plan.md", "Nothing yet", "Ship it")
			silent(t, s.fire(c.after, c.edit))
			assert.Equal(t, c.program, s.newest("docs/plan.md").Actor)

			s.change("docs/api.md", "monthly", "weekly")
			denied(t, s.fire(c.stop), "+Invoices go out weekly.")
			silent(t, s.fire(c.stop))
		})
	}
}

func TestGeminiGetsTheRulesWithEveryPrompt(t *testing.T) {
	s := speaker{newProject(t), "gemini"}
	s.save("docs/rules.md", long("rule", 20_000))
	s.requireRules()
	for range 2 {
		assert.Equal(t, 1, strings.Count(s.fire("BeforeAgent").text, s.file("docs/rules.md")))
		silent(t, s.fire("PreCompress"))
		silent(t, s.fire("BeforeTool", tool("write_file", object{"file_path": "new.go", "content": ""})))
	}
}

func TestAPatchOverManyFilesIsJudgedWhole(t *testing.T) {
	s := speaker{newProject(t), "codex"}
	s.fire("SessionStart")
	s.fire("PostToolUse", tool("Bash", object{"command": "cat docs/rules.md"}), object{"tool_response": rules})
	many := patch("*** Add File: docs/new.md\n+# New\n*** Delete File: docs/rules.md\n" +
		"*** Update File: docs/plan.md\n*** Move to: docs/later/plan.md\n@@\n-Nothing yet.\n+Later.\n" +
		"*** Update File: docs/api.md\n@@ ## Billing\n-Invoices go out monthly.\n+Invoices go out weekly.\n" +
		"*** Update File: docs/api.md\n@@\n Ten requests a second.\n+No more.\n*** End of File\n")

	for _, claimed := range []string{"docs/new.md", "docs/rules.md", "docs/plan.md", "docs/later/", "docs/api.md#Billing", "docs/api.md#Limits"} {
		holder := s.start(charter.Request{Consumer: "other", Claim: []string{claimed}})
		denied(t, s.fire("PreToolUse", many), "claim of "+claimed)
		require.NoError(t, holder.Cancel(t.Context()))
	}
	s.start(charter.Request{Consumer: "other", Claim: []string{"docs/api.md#Auth"}})
	allowed(t, s.fire("PreToolUse", many))

	s.save("docs/new.md", "# New\n")
	s.save("docs/later/plan.md", "# Plan\n\nLater.\n")
	s.save("docs/api.md", strings.Replace(api, "monthly", "weekly", 1)+"No more.\n")
	require.NoError(t, os.Remove(s.path("docs/rules.md")))
	require.NoError(t, os.Remove(s.path("docs/plan.md")))
	s.fire("PostToolUse", many, object{"tool_response": "Exit code: 0\n"})
	for _, id := range []string{"docs/new.md", "docs/later/plan.md", "docs/api.md", "docs/rules.md", "docs/plan.md"} {
		assert.Equal(t, "codex", s.newest(id).Actor, id)
	}
}

func TestChartersOwnToolsAreGivenTheRun(t *testing.T) {
	p := newProject(t)
	for program, call := range map[string][3]string{
		"claude-code": {"PreToolUse", "mcp__charter__submit", `{"hookEventName":"PreToolUse","updatedInput":%s}`},
		"codex":       {"PreToolUse", "mcp__charter__submit", `{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":%s}`},
		"gemini":      {"BeforeTool", "mcp_charter_submit", `{"hookEventName":"BeforeTool","tool_input":%s}`},
	} {
		h := speaker{p, program}.fire(call[0], tool(call[1], object{"done": true, "charterRun": "another"}))
		input := fmt.Sprintf(`{"done":true,"charterRun":%q}`, p.runs()[0].ID)
		assert.JSONEq(t, `{"hookSpecificOutput":`+fmt.Sprintf(call[2], input)+`}`, h.raw)
	}
}
