package agenttest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/samber/lo"
)

// A purpose is why a program asks its model.
type purpose int

const (
	sideline purpose = iota
	nextStep
	compaction
)

// A program is a coding agent: how to start it, and how its model speaks.
type program interface {
	// name is as charter install knows it.
	name() string
	// command sets the program up in p's home, for a model at url.
	command(p *project, url string) *exec.Cmd
	purpose(request) purpose
	answer(http.ResponseWriter, request, reply)

	shell(command string) reply
	read(file string) reply
	// edit replaces one whole line.
	edit(file, old, replacement string) reply
	// charter calls one of Charter's MCP tools.
	charter(tool string, arguments object) reply
}

type claudeCode struct{}

func (claudeCode) name() string { return "claude-code" }

func (claudeCode) command(p *project, url string) *exec.Cmd {
	return p.command([]string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		"node", installed("@anthropic-ai/claude-code/cli-wrapper.cjs"), "-p", "go", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__charter")
}

func (claudeCode) purpose(r request) purpose {
	switch {
	case r.path != "/v1/messages":
		return sideline
	case r.mentions("create a detailed summary"):
		return compaction
	}
	return nextStep
}

func (claudeCode) answer(w http.ResponseWriter, _ request, r reply) {
	usage := object{"input_tokens": r.tokens, "output_tokens": 1}
	stream(w, object{"type": "message_start", "message": object{"id": "msg_" + rand.Text(), "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}})
	for i, part := range r.parts() {
		block, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": part.text}
		if part.tool != "" {
			block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": part.tool, "input": object{}}
			delta = object{"type": "input_json_delta", "partial_json": encoded(part.arguments)}
		}
		stream(w,
			object{"type": "content_block_start", "index": i, "content_block": block},
			object{"type": "content_block_delta", "index": i, "delta": delta},
			object{"type": "content_block_stop", "index": i})
	}
	stream(w,
		object{"type": "message_delta", "delta": object{"stop_reason": lo.Ternary(r.tool == "", "end_turn", "tool_use")}, "usage": usage},
		object{"type": "message_stop"})
}

func (claudeCode) shell(command string) reply {
	return reply{tool: "Bash", arguments: object{"command": command}}
}

func (claudeCode) read(file string) reply {
	return reply{tool: "Read", arguments: object{"file_path": file}}
}

func (claudeCode) edit(file, old, replacement string) reply {
	return reply{tool: "Edit", arguments: object{"file_path": file, "old_string": old, "new_string": replacement}}
}

func (claudeCode) charter(tool string, arguments object) reply {
	return reply{tool: "mcp__charter__" + tool, arguments: arguments}
}

type codex struct{}

// trustHooks stands in for a user who has reviewed the hooks.
const trustHooks = "--dangerously-bypass-hook-trust"

func (codex) name() string { return "codex" }

func (codex) command(p *project, url string) *exec.Cmd {
	p.saveAt(filepath.Join(p.home.Dir, ".codex/config.toml"), fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
analytics.enabled = false
features.plugins = false
model_providers.scripted = { name = "scripted", base_url = "%s/v1", wire_api = "responses", env_key = "MODEL_KEY" }
projects.%q.trust_level = "trusted"
`, url, p.dir))
	return p.command([]string{"MODEL_KEY=dummy"}, installed(".bin/codex"), "exec", "--sandbox", "workspace-write", trustHooks, "go")
}

func (codex) purpose(r request) purpose {
	switch {
	case r.path != "/v1/responses":
		return sideline
	case r.mentions("CONTEXT CHECKPOINT COMPACTION"):
		return compaction
	}
	return nextStep
}

func (codex) answer(w http.ResponseWriter, _ request, r reply) {
	for _, part := range r.parts() {
		item := object{"type": "function_call", "call_id": rand.Text(), "name": part.tool, "arguments": encoded(part.arguments)}
		if server, tool, ok := strings.Cut(part.tool, "."); ok {
			item["namespace"], item["name"] = server, tool
		}
		switch part.tool {
		case "":
			item = object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": part.text}}}
		case "apply_patch":
			item = object{"type": "custom_tool_call", "call_id": rand.Text(), "name": part.tool, "input": part.text}
		}
		stream(w, object{"type": "response.output_item.done", "item": item})
	}
	usage := object{"input_tokens": r.tokens, "output_tokens": 1, "total_tokens": r.tokens + 1}
	stream(w, object{"type": "response.completed", "response": object{"id": rand.Text(), "usage": usage}})
}

func (codex) shell(command string) reply {
	return reply{tool: "exec_command", arguments: object{"cmd": command, "login": false}}
}

func (c codex) read(file string) reply { return c.shell("cat " + file) }

func (codex) edit(file, old, replacement string) reply {
	return reply{tool: "apply_patch", text: fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", file, old, replacement)}
}

func (codex) charter(tool string, arguments object) reply {
	return reply{tool: "mcp__charter." + tool, arguments: arguments}
}

type copilot struct {
	// patches has it use a model whose one edit tool is apply_patch.
	patches bool
}

func (copilot) name() string { return "copilot" }

func (c copilot) command(p *project, url string) *exec.Cmd {
	return p.command([]string{
		"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=dummy",
		"COPILOT_MODEL=" + lo.Ternary(c.patches, "gpt-5.5", "scripted"),
		"COPILOT_ALLOW_ALL=true", // which also stands in for a user who trusts the folder
	}, installed(".bin/copilot"), "--prompt", "go")
}

func (copilot) purpose(r request) purpose {
	switch {
	case r.path != "/v1/chat/completions":
		return sideline
	case r.mentions("create a detailed summary"):
		return compaction
	}
	return nextStep
}

func (copilot) answer(w http.ResponseWriter, _ request, r reply) {
	delta, reason := object{"role": "assistant", "content": r.text}, "stop"
	if r.tool != "" {
		delta, reason = object{"role": "assistant", "tool_calls": lo.Map(r.parts(), func(part reply, i int) object {
			return object{"index": i, "id": rand.Text(), "type": "function", "function": object{"name": part.tool, "arguments": encoded(part.arguments)}}
		})}, "tool_calls"
	}
	stream(w, object{
		"id": rand.Text(), "choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}},
		"usage": object{"prompt_tokens": r.tokens, "completion_tokens": 1, "total_tokens": r.tokens + 1},
	})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (copilot) shell(command string) reply {
	return reply{tool: "bash", arguments: object{"command": command, "description": "Run it"}}
}

func (copilot) read(file string) reply { return reply{tool: "view", arguments: object{"path": file}} }

func (c copilot) edit(file, old, replacement string) reply {
	if c.patches {
		return reply{tool: "apply_patch", arguments: object{"input": codex{}.edit(file, old, replacement).text}}
	}
	return reply{tool: "edit", arguments: object{"path": file, "old_str": old, "new_str": replacement}}
}

func (copilot) charter(tool string, arguments object) reply {
	return reply{tool: "charter-" + tool, arguments: arguments}
}

type gemini struct{}

func (gemini) name() string { return "gemini" }

func (gemini) command(p *project, url string) *exec.Cmd {
	p.saveAt(filepath.Join(p.home.Dir, ".gemini/settings.json"), encoded(object{
		"security": object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":  object{"usageStatisticsEnabled": false},
	}))
	return p.command([]string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true"},
		installed(".bin/gemini"), "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt", "go")
}

func (gemini) purpose(r request) purpose {
	switch {
	case strings.HasSuffix(r.path, ":streamGenerateContent"):
		return nextStep
	case strings.HasSuffix(r.path, ":generateContent") && r.mentions("<state_snapshot>"):
		return compaction
	}
	return sideline
}

func (g gemini) answer(w http.ResponseWriter, req request, r reply) {
	parts := lo.Map(r.parts(), func(part reply, _ int) object {
		return lo.Ternary(part.tool == "", object{"text": part.text}, object{"functionCall": object{"name": part.tool, "args": part.arguments}})
	})
	response := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": r.tokens},
	}
	if g.purpose(req) == nextStep {
		stream(w, response)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encoded(response))
}

func (gemini) shell(command string) reply {
	return reply{tool: "run_shell_command", arguments: object{"command": command}}
}

func (gemini) read(file string) reply {
	return reply{tool: "read_file", arguments: object{"file_path": file}}
}

func (gemini) edit(file, old, replacement string) reply {
	return reply{tool: "replace", arguments: object{"file_path": file, "old_string": old, "new_string": replacement, "instruction": "Change the line."}}
}

func (gemini) charter(tool string, arguments object) reply {
	return reply{tool: "mcp_charter_" + tool, arguments: arguments}
}
