package hook

import (
	"cmp"
	"strings"

	"github.com/charter/charter/adapter/guard"
)

// fromCopilot knows Copilot CLI where it runs the hooks of Claude Code.
func fromCopilot(p payload) bool {
	return p.Timestamp != nil && p.PermissionMode == "" && p.CursorVersion == ""
}

// copilotEvent reads the payloads of hooks that are listed under Claude Code's names.
func copilotEvent(p payload) event {
	// In a subagent's events the session is the subagent, except in its first and last.
	e := p.event(claudeKind(p.Event))
	e.session, e.at = cmp.Or(p.ParentAgent, p.Session), decoded[instant](p.Timestamp).Time
	call := &e.call
	call.Failed = p.Event == "PostToolUseFailure"
	switch {
	case p.Event == "" && p.Agent != "" && p.Tool == "":
		e.kind = starts // A subagent's start comes with no name.
	case e.kind == prompted:
		e = e.unanswered() // What a hook adds to a prompt is lost if a later hook adds something too.
	}

	args := decoded[struct {
		Path, Command string
		Text          *string `json:"file_text"`
		Old           *string `json:"old_str"`
		New           string  `json:"new_str"`
	}](p.Input)
	output := cmp.Or(p.Error, &p.Result.Text)
	switch patch := decoded[string](p.Input); {
	case p.Tool == "Read", p.Tool == "Edit" && args.Command == "view":
		call.Reads, call.Output = []guard.Read{{Path: args.Path}}, output
	case p.Tool == "Edit" && patch != "":
		call.Edits = patchEdits(patch)
	case p.Tool == "Edit" && args.Old != nil:
		call.Edits = []guard.Edit{arguments{Path: args.Path, replacement: replacement{Old: *args.Old, New: args.New}}.replace()}
	case p.Tool == "Edit", p.Tool == "Write":
		call.Edits = []guard.Edit{arguments{Path: args.Path, Content: args.Text}.write()}
	case p.Tool == "Bash":
		call.Command, call.Output = args.Command, output
	case strings.HasPrefix(p.Tool, "charter-"):
		return e.ofCharter(p)
	default:
		return e.withOtherTool(p, output)
	}
	return e
}

func copilotReply(e event, a answer) *reply {
	switch {
	case a.input != nil:
		return &reply{ModifiedArgs: a.input}
	case a.Denied || a.Text == "":
		return claudeReply(e, a)
	}
	return &reply{AdditionalContext: a.Text}
}
