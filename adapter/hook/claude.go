package hook

import (
	"cmp"
	"strings"

	"github.com/samber/lo"
)

// claudeKind serves Codex too, which took over these names.
func claudeKind(name string) kind {
	return map[string]kind{
		"SessionStart": starts, "SubagentStart": starts, "UserPromptSubmit": prompted,
		"PreToolUse": willEdit, "PostToolUse": usedTool, "PostToolUseFailure": usedTool,
		"PostToolBatch": willAskModel, "PreModelRequest": willAskModel,
		"PreCompact": willCompact, "PostCompact": compacted,
		"Stop": stops, "SubagentStop": subagentStops, "SessionEnd": ends,
	}[name]
}

const claudeToolPrefix = "mcp__charter__"

func claudeEvent(p payload) event {
	// Cursor also runs Claude Code's hooks, and has its own.
	if p.CursorVersion != "" {
		return event{}
	}
	e := event{kind: claudeKind(p.Event), name: p.Event, session: p.Session, agent: p.Agent, dir: p.Dir, failed: p.Event == "PostToolUseFailure"}
	switch args := decoded[arguments](p.Input); p.Tool {
	case "Write":
		e.edits = []edit{args.write()}
	case "Edit", "MultiEdit":
		e.edits = []edit{args.replace()}
	case "NotebookEdit":
		e.edits = []edit{{path: args.file()}}
	case "Read":
		e.reads = lo.Ternary(e.failed, nil, []read{claudeRead(args, p)})
	case "Grep":
		e.reads = []read{{path: args.file(), partial: true}}
	case "Bash":
		e.reads = shellReads(args.Command, p.Dir, cmp.Or(decoded[struct{ Stdout *string }](p.Response).Stdout, p.Error))
	}
	return e.withTool(p, strings.HasPrefix(p.Tool, claudeToolPrefix))
}

func claudeRead(args arguments, p payload) read {
	response := decoded[struct {
		Type string
		File struct {
			Content              *string
			NumLines, TotalLines float64
		}
	}](p.Response)
	file := response.File
	r := read{path: args.file(), output: file.Content, exact: true}
	r.partial = args.Offset > 1 || args.Limit > 0 && (file.TotalLines == 0 || args.Limit < file.TotalLines) ||
		file.NumLines < file.TotalLines || response.Type == "file_unchanged"
	return r
}

func claudeReply(e event, a answer) *reply {
	switch {
	case a.input != nil:
		return &reply{Specific: &specific{Event: e.name, UpdatedInput: a.input}}
	case a.text == "":
		return nil
	case a.refuses && e.kind == willEdit:
		return &reply{Specific: &specific{Event: e.name, Decision: "deny", Reason: a.text}}
	case a.refuses:
		return &reply{Decision: "block", Reason: a.text}
	}
	return &reply{Specific: &specific{Event: e.name, Context: a.text}}
}
