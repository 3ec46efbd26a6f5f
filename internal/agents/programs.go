package agents

import (
	"time"

	"github.com/samber/lo"
)

// A Program is a coding agent that Charter can be installed in.
type Program struct {
	// Name is as the commands take it, and Title as people write it.
	Name, Title string
	// Steps are what each user has to do in the program before its hooks run.
	Steps []string

	hooks  hookList
	server serverPart
	// switches are in the order of the program's precedence.
	switches []Switch
	// fileSwitches turn off the hooks of their own file, whatever the others say.
	fileSwitches []Switch

	user userFiles
	// private says that nobody else is to read a new file, as the program may add its secrets.
	private bool
}

// hookTimeout is well above any wait for a reservation or for the store, because
// a program lets an edit through when its hook runs out of time.
const hookTimeout = 2 * time.Minute

// Programs returns all that are known.
func Programs() []Program {
	return []Program{claudeCode(), codex(), copilot(), gemini(), cursor()}
}

// Named returns the program of that name.
func Named(name string) (Program, bool) {
	return lo.Find(Programs(), func(p Program) bool { return p.Name == name })
}

// An event is a moment at which a program runs a hook.
type event struct {
	name string
	// timeout is in the program's own unit.
	timeout int
}

func events(unit time.Duration, names ...string) []event {
	return lo.Map(names, func(name string, _ int) event { return event{name, int(hookTimeout / unit)} })
}

func claudeCode() Program {
	const name, offSwitch = "claude-code", "disableAllHooks"
	return Program{
		Name: name, Title: "Claude Code",
		Steps: []string{"Start Claude Code in the project's root; in a subfolder it runs no hooks.", "When it asks, trust the folder and approve the MCP server charter."},
		hooks: hookList{jsonFile: jsonFile{path: ".claude/settings.json"}, program: name, grouped: true, runByCursor: true, events: events(time.Second,
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
			"PreCompact", "Stop", "SubagentStart", "SubagentStop", "SessionEnd")},
		server:   jsonServer{jsonFile{path: ".mcp.json"}, serverOf(name)},
		switches: []Switch{{".claude/settings.local.json", offSwitch}, {".claude/settings.json", offSwitch}},
		user:     userFiles{folder: ".claude", variable: "CLAUDE_CONFIG_DIR", hooks: "settings.json", server: ".claude.json", serverAtHome: true},
	}
}

func codex() Program {
	const name = "codex"
	// Codex warns of any longer time at the end of a session.
	end := event{"SessionEnd", 3}
	return Program{
		Name: name, Title: "Codex",
		Steps: []string{"Start Codex, trust the folder, and trust Charter's hooks under /hooks. Until then it skips them without a word."},
		hooks: hookList{jsonFile: jsonFile{path: ".codex/hooks.json"}, program: name, grouped: true, events: append(events(time.Second,
			"SessionStart", "UserPromptSubmit", "PreModelRequest", "PreToolUse", "PostToolUse", "PreCompact", "Stop", "SubagentStart", "SubagentStop"), end)},
		server: tomlServer{".codex/config.toml", serverOf(name)},
		user: userFiles{folder: ".codex", variable: "CODEX_HOME", hooks: "hooks.json", server: "config.toml",
			steps: []string{"Start Codex, and trust Charter's hooks under /hooks. Until then it skips them without a word."}},
	}
}

func copilot() Program {
	const name, file, offSwitch = "copilot", ".github/hooks/charter.json", "disableAllHooks"
	return Program{
		Name: name, Title: "Copilot CLI",
		Steps: []string{"Start Copilot CLI, and trust the folder. Until then it skips the hooks without a word."},
		// Under these names it sends the same payloads as to the hooks of Claude Code.
		hooks: hookList{jsonFile: jsonFile{path: file, versioned: true}, program: name, events: events(time.Second,
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PreCompact", "Stop", "SubagentStart", "SubagentStop", "SessionEnd")},
		server:       jsonServer{jsonFile{path: ".github/mcp.json"}, serverOf(name)},
		switches:     []Switch{{".github/copilot/settings.local.json", offSwitch}, {".github/copilot/settings.json", offSwitch}},
		fileSwitches: []Switch{{file, offSwitch}},
		user:         userFiles{folder: ".copilot", variable: "COPILOT_HOME", hooks: "hooks/charter.json", server: "mcp-config.json"},
	}
}

func gemini() Program {
	const name = "gemini"
	settings := jsonFile{path: ".gemini/settings.json", comments: true}
	return Program{
		Name: name, Title: "Gemini CLI",
		Steps: []string{"Start Gemini CLI in the project's root, and trust the folder. In a subfolder, or with --skip-trust, it runs no hooks."},
		hooks: hookList{jsonFile: settings, program: name, grouped: true, events: events(time.Millisecond,
			"SessionStart", "BeforeAgent", "BeforeModel", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")},
		server: jsonServer{settings, serverOf(name)},
		user:   userFiles{folder: ".gemini", hooks: "settings.json", server: "settings.json"},
	}
}

func cursor() Program {
	const name = "cursor"
	return Program{
		Name: name, Title: "Cursor",
		Steps: []string{"Open the project in Cursor, trust the workspace, and enable the MCP server charter in its settings."},
		hooks: hookList{jsonFile: jsonFile{path: ".cursor/hooks.json", comments: true, versioned: true}, program: name, piped: true, events: events(time.Second,
			"sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure", "preCompact", "stop", "sessionEnd")},
		server: jsonServer{jsonFile{path: ".cursor/mcp.json", comments: true}, serverOf(name)},
		user:   userFiles{folder: ".cursor", hooks: "hooks.json", server: "mcp.json"},
	}
}
