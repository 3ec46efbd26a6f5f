package hook_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
)

func (p *project) serve(program, input string) (string, error) {
	var out strings.Builder
	err := hook.Serve(p.t.Context(), program, strings.NewReader(input), &out, p.opts)
	return out.String(), err
}

func TestAByteOrderMarkIsHeeded(t *testing.T) {
	p := newProject(t)
	payload := fmt.Sprintf(`{"hook_event_name":"preToolUse","cwd":%q,"tool_name":"Write","tool_input":{"file_path":"docs/api.md","content":"é"}}`, p.dir)
	wide := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, input := range []string{"\uFEFF" + payload, lo.Must(wide.String(payload))} {
		out, err := p.serve("cursor", input)
		require.NoError(t, err)
		assert.Contains(t, out, "never read")
	}
}

func TestWhatCannotBeReadAllowsNoEdit(t *testing.T) {
	p := newProject(t)
	elsewhere := *p
	elsewhere.opts.Open = func(context.Context, string) (*hook.Project, error) { return nil, nil }
	words := map[string]struct{ before, after, edit, denial string }{
		"claude-code": {"PreToolUse", "PostToolUse", "Write", `"hookEventName":"PreToolUse","permissionDecision":"deny"`},
		"codex":       {"PreToolUse", "PostToolUse", "apply_patch", `"hookEventName":"PreToolUse","permissionDecision":"deny"`},
		"copilot":     {"PreToolUse", "PostToolUse", "Edit", `"hookEventName":"PreToolUse","permissionDecision":"deny"`},
		"gemini":      {"BeforeTool", "AfterTool", "write_file", `"decision":"deny"`},
		"cursor":      {"preToolUse", "postToolUse", "Write", `"permission":"deny"`},
	}
	for _, program := range hook.Programs() {
		w := words[program]
		start := func(event, tool string) string {
			return fmt.Sprintf(`{"hook_event_name":%q,"tool_name":%q,"tool_input":`, event, tool)
		}
		edit := start(w.before, w.edit)
		for _, input := range []string{
			"", "{", "{}", "null", "[1]", "\x00\xff", `{"hook_event_name":7}`, start(w.before, "") + "{}}",
			edit + `{"file_path":"a`, edit + `{"file_path":"a"}`, edit + `7}`, edit + `{"new_name":"a"}}`,
		} {
			out, err := p.serve(program, input)
			require.ErrorIs(t, err, charter.ErrInvalid, "%s %q", program, input)
			assert.Contains(t, out, w.denial, "%s %q", program, input)
			out, _ = elsewhere.serve(program, input)
			assert.Empty(t, out, "with no store")
		}
		for _, input := range []string{start(w.after, w.edit), start(w.before, "WebSearch")} {
			out, err := p.serve(program, input)
			require.ErrorIs(t, err, charter.ErrInvalid)
			assert.Empty(t, out, "what is plainly no edit is not stopped")
		}
	}
	assert.Empty(t, p.runs())
}
