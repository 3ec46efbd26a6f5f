package hook_test

import (
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// copilot fires an event at each set of hooks in turn, up to a refusal.
func (p *project) copilot(sets []string, at time.Time, event string, fields ...object) (all heard) {
	p.t.Helper()
	payload := lo.Assign(append(fields, object{"hook_event_name": event, "session_id": "one", "cwd": p.dir, "timestamp": at})...)
	for _, set := range sets {
		h := p.hook(set, payload)
		if all = (heard{h.refused, all.text + h.text, all.raw + h.raw}); h.refused {
			break
		}
	}
	return all
}

func viewed(name, text string) object {
	return lo.Assign(tool("Read", object{"path": name}), object{"tool_result": object{"text_result_for_llm": text}})
}

func TestCopilotIsAnsweredOnceByAnySetsOfHooks(t *testing.T) {
	t.Parallel()
	for _, sets := range [][]string{{"copilot"}, {"claude-code"}, {"copilot", "claude-code"}, {"claude-code", "copilot"}} {
		t.Run(strings.Join(sets, "+"), func(t *testing.T) {
			p := newProject(t)
			p.requireRules()
			fire := func(event string, fields ...object) heard { return p.copilot(sets, p.later(), event, fields...) }
			h := fire("SessionStart")
			assert.Equal(t, 1, strings.Count(h.text, rules))
			assert.True(t, strings.HasPrefix(h.raw, `{"additionalContext":`), h.raw)
			silent(t, fire("PostToolUse", viewed("docs/api.md", api)))

			p.change("docs/api.md", "an hour", "two hours")
			silent(t, fire("UserPromptSubmit"))
			edit, reply := tool("Edit", object{"path": "docs/plan.md", "old_str": "Nothing yet", "new_str": "Ship it"}), p.later()
			denied(t, p.copilot(sets, reply, "PreToolUse", edit), "+Tokens last two hours.")
			denied(t, p.copilot(sets, reply, "PreToolUse", tool("Write", object{"path": "new.go", "file_text": ""})), "written before")
			silent(t, fire("PreToolUse", edit))
			p.change("docs/plan.md", "Nothing yet", "Ship it")
			silent(t, fire("PostToolUse", edit))
			assert.Equal(t, "copilot", p.newest("docs/plan.md").Actor)

			// Copilot CLI joins the answers, and cuts them at 10 KB.
			p.save("docs/rules.md", long("rule", 20_000))
			assert.LessOrEqual(t, len(fire("PostToolUse", tool("Glob", nil)).text), 9000)
			require.Len(t, p.runs(), 1)
		})
	}
}

// later returns a time that is plainly after all that has happened, and before all that will.
func (p *project) later() time.Time {
	const step = time.Minute
	p.store.ahead.Add(int64(2 * step))
	return time.Now().Add(-step)
}

func TestCopilotsSessionGoesOnUnderOtherHooks(t *testing.T) {
	p := newProject(t)
	p.copilot([]string{"copilot"}, p.later(), "PostToolUse", viewed("docs/api.md", api))
	p.copilot([]string{"copilot"}, p.later(), "SessionEnd")
	p.change("docs/api.md", "an hour", "two hours")
	denied(t, p.copilot([]string{"claude-code"}, p.later(), "PreToolUse", tool("Write", object{"path": "new.go", "file_text": ""})), "two hours")
}
