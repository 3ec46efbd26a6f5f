package hook

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/samber/lo"
)

// fromCopilot knows Copilot CLI where it runs the hooks of Claude Code.
func fromCopilot(p payload) bool {
	return p.Timestamp != nil && p.PermissionMode == "" && p.CursorVersion == ""
}

// copilotEvent reads the payloads of hooks that are listed under Claude Code's names.
func copilotEvent(p payload) event {
	// In a subagent's events the session is the subagent, except in its first and last.
	e := event{kind: claudeKind(p.Event), name: p.Event, session: cmp.Or(p.ParentAgent, p.Session), agent: p.Agent, dir: p.Dir}
	e.failed, e.at = p.Event == "PostToolUseFailure", decoded[instant](p.Timestamp).Time
	switch {
	case p.Event == "" && p.Agent != "" && p.Tool == "":
		e.kind = starts // A subagent's start comes with no name.
	case e.kind == prompted:
		e.kind = ignored // What a hook adds to a prompt is lost if a later hook adds something too.
	}

	args := decoded[struct {
		Path, Command string
		Paths         json.RawMessage
		Text          *string `json:"file_text"`
		Old           *string `json:"old_str"`
		New           string  `json:"new_str"`
	}](p.Input)
	output := cmp.Or(p.Error, &p.Result.Text)
	switch patch := decoded[string](p.Input); {
	case p.Tool == "Read", p.Tool == "Edit" && args.Command == "view":
		e.reads = lo.Ternary(e.failed, nil, []read{{path: args.Path, output: output}})
	case p.Tool == "Edit" && patch != "":
		e.edits = lo.CoalesceSliceOrEmpty(patchEdits(patch), []edit{{}})
	case p.Tool == "Edit" && args.Old != nil:
		e.edits = []edit{arguments{Path: args.Path, replacement: replacement{Old: *args.Old, New: args.New}}.replace()}
	case p.Tool == "Edit", p.Tool == "Write":
		e.edits = []edit{arguments{Path: args.Path, Content: args.Text}.write()}
	case p.Tool == "Grep":
		for _, path := range append(decoded[[]string](args.Paths), decoded[string](args.Paths), args.Path) {
			e.reads = append(e.reads, read{path: path, partial: true})
		}
	case p.Tool == "Bash":
		e.reads = shellReads(args.Command, p.Dir, output)
	}
	return e.withTool(p, strings.HasPrefix(p.Tool, "charter-"))
}

func copilotReply(e event, a answer) *reply {
	switch {
	case a.input != nil:
		return &reply{ModifiedArgs: a.input}
	case a.refuses || a.text == "":
		return claudeReply(e, a)
	}
	return &reply{AdditionalContext: a.text}
}
