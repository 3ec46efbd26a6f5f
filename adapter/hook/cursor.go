package hook

import (
	"cmp"
	"encoding/json"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/guard"
)

func cursorEvent(p payload) event {
	e := p.event(map[string]kind{
		"sessionStart": starts, "beforeSubmitPrompt": prompted, "preToolUse": willEdit, "postToolUse": usedTool, "postToolUseFailure": usedTool,
		"preCompact": willCompact, "stop": stops, "sessionEnd": ends,
	}[p.Event])
	e.session, e.agent, e.dir = cmp.Or(p.Conversation, p.Session), "", cmp.Or(p.Dir, lo.FirstOrEmpty(p.Roots))
	if e.kind == prompted {
		return e.unanswered()
	}
	if e.kind == stops && cmp.Or(p.Status, "completed") != "completed" {
		return event{} // The user has broken off.
	}

	args := decoded[arguments](p.Input)
	args.Content = cmp.Or(args.Content, decoded[struct{ Contents *string }](p.Input).Contents)
	call := &e.call
	call.Failed = p.Event == "postToolUseFailure"
	switch p.Tool {
	case "Write", "StrReplace":
		call.Edits = []guard.Edit{lo.Ternary(args.Old == "", args.write(), args.replace())}
	case "Delete":
		call.Edits = []guard.Edit{{Path: args.file(), Delete: true}}
	case "Read":
		call.Reads = []guard.Read{args.read()}
		e.mayBeOfEdit = e.kind == usedTool && p.Call != ""
	case "Shell":
		call.Command, call.Dir = args.Command, decoded[struct{ Cwd string }](p.Input).Cwd
		call.Output = decoded[struct{ Output *string }](json.RawMessage(p.Output)).Output
	default:
		return e.withOtherTool(p, new(cmp.Or(textIn(json.RawMessage(p.Output)), p.Output)))
	}
	return e
}

func cursorReply(e event, a answer) *reply {
	switch {
	case a.Denied && e.kind == willEdit:
		// The documentation names the first for the model, and it is given the second.
		return &reply{Permission: "deny", AgentMessage: a.Text, UserMessage: a.Text}
	case a.Denied:
		return &reply{Followup: a.Text}
	case a.Text == "" || e.kind != starts && e.kind != usedTool || e.call.Failed:
		return nil
	}
	return &reply{Context: a.Text}
}
