package hook

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/guard"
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
	e := p.event(claudeKind(p.Event))
	call := &e.call
	call.Failed = p.Event == "PostToolUseFailure"
	switch args := decoded[arguments](p.Input); p.Tool {
	case "Write":
		call.Edits = claudeEdits(args.write(), p)
	case "Edit", "MultiEdit":
		call.Edits = claudeEdits(args.replace(), p)
	case "NotebookEdit":
		call.Edits = claudeEdits(guard.Edit{Path: args.file()}, p)
	case "Read":
		call.Reads = claudeReads(args, p)
	case "Grep":
		call.Input, call.ReadOnly = []string{cmp.Or(args.file(), ".")}, true
		call.Output = claudeShows(decoded[struct{ Content string }](p.Response).Content, claudeSearchLimit)
	case "Bash", "PowerShell":
		call.PowerShell = p.Tool == "PowerShell"
		call.Command, call.Output = args.Command, cmp.Or(p.Error, claudeShellOutput(p))
	default:
		if strings.HasPrefix(p.Tool, claudeToolPrefix) {
			return e.ofCharter(p)
		}
		e = e.withOtherTool(p, claudeShows(textIn(p.Response), claudeToolLimit))
	}
	return e
}

// Of a result with more characters than its tool's limit, Claude Code shows the model only a preview.
const (
	claudeSearchLimit = 20_000
	claudeShellLimit  = 30_000
	claudeToolLimit   = 50_000
	claudePreview     = 2000
)

func claudeShows(output string, limit int) *string {
	if utf8.RuneCountInString(output) > limit {
		output = firstLines(output, claudePreview)
	}
	return &output
}

func claudeShellOutput(p payload) *string {
	response := decoded[struct{ Stdout, Stderr, PersistedOutputPath string }](p.Response)
	shown := claudeShows(response.Stdout, lo.Ternary(response.PersistedOutputPath == "", claudeShellLimit, claudePreview))
	return new(*shown + lo.Ternary(response.Stderr == "", "", "\n"+response.Stderr))
}

func claudeEdits(e guard.Edit, p payload) []guard.Edit {
	response := decoded[struct {
		OriginalFile *string
		Notebook     *string `json:"original_file"`
	}](p.Response)
	e.Replaced = cmp.Or(response.OriginalFile, response.Notebook)
	return []guard.Edit{e}
}

func claudeReads(args arguments, p payload) []guard.Read {
	response := decoded[struct {
		Type string
		File struct {
			Content                         *string
			StartLine, NumLines, TotalLines int
		}
	}](p.Response)
	r, file := args.read(), response.File
	if file.Content != nil {
		r.Text, r.First, r.Last = file.Content, cmp.Or(file.StartLine, r.First), 0
		if file.NumLines < file.TotalLines {
			r.Last = r.First + max(file.NumLines, 1) - 1
		}
	}
	return lo.Ternary(response.Type == "file_unchanged", nil, []guard.Read{r})
}

func claudeReply(e event, a answer) *reply {
	switch {
	case a.input != nil:
		return &reply{Specific: &specific{Event: e.name, UpdatedInput: a.input}}
	case a.Text == "":
		return nil
	case a.Denied && e.kind == willEdit:
		return &reply{Specific: &specific{Event: e.name, Decision: "deny", Reason: a.Text}}
	case a.Denied:
		return &reply{Decision: "block", Reason: a.Text}
	}
	return &reply{Specific: &specific{Event: e.name, Context: a.Text}}
}
