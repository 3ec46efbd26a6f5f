package hook

import (
	"cmp"
	"encoding/json"

	"github.com/samber/lo"
)

func cursorEvent(p payload) event {
	e := event{name: p.Event, call: p.Call, session: cmp.Or(p.Conversation, p.Session), dir: cmp.Or(p.Dir, lo.FirstOrEmpty(p.Roots)), kind: map[string]kind{
		"sessionStart": starts, "preToolUse": willEdit, "postToolUse": usedTool, "postToolUseFailure": usedTool,
		"preCompact": willCompact, "stop": stops, "sessionEnd": ends,
	}[p.Event]}
	e.failed = p.Event == "postToolUseFailure"
	if e.kind == stops && cmp.Or(p.Status, "completed") != "completed" {
		return event{} // The user has broken off.
	}

	args := decoded[arguments](p.Input)
	args.Content = cmp.Or(args.Content, decoded[struct{ Contents *string }](p.Input).Contents)
	switch p.Tool {
	case "Write", "StrReplace":
		e.edits = []edit{lo.Ternary(args.Old == "", args.write(), args.replace())}
	case "Delete":
		e.edits = []edit{{path: args.file(), whole: true, delete: true}}
	case "Read":
		e.reads = []read{{path: args.file(), partial: e.failed || args.Offset > 1 || args.Limit > 0}}
		e.mayBeOfEdit = e.kind == usedTool && p.Call != ""
	case "Grep":
		e.reads = []read{{path: args.file(), partial: true}}
	case "Shell":
		result := decoded[struct{ Output *string }](json.RawMessage(p.Output))
		e.reads = shellReads(args.Command, e.dir, cmp.Or(result.Output, lo.Ternary(e.failed, new(""), nil)))
	}
	return e.withTool(p, false)
}

func cursorReply(e event, a answer) *reply {
	switch {
	case a.refuses && e.kind == willEdit:
		// The documentation names the first for the model, and it is given the second.
		return &reply{Permission: "deny", AgentMessage: a.text, UserMessage: a.text}
	case a.refuses:
		return &reply{Followup: a.text}
	case a.text == "" || e.kind != starts && e.kind != usedTool || e.failed:
		return nil
	}
	return &reply{Context: a.text}
}
