package hook

import (
	"cmp"

	"github.com/samber/lo"
)

// cursorEvent follows Cursor's documentation, which does not name the arguments
// of its file tools. An edit whose arguments are unknown is still checked for
// assumptions.
func cursorEvent(p payload) event {
	e := event{name: p.Event, session: cmp.Or(p.Conversation, p.Session), dir: cmp.Or(p.Dir, lo.FirstOrEmpty(p.Roots)), kind: map[string]kind{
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
	case "Grep":
		e.reads = []read{{path: args.file(), partial: true}}
	case "Shell":
		e.reads = shellReads(args.Command, e.dir, nil)
	}
	return e.withTool(p, false)
}

func cursorReply(e event, a answer) *reply {
	switch {
	case a.refuses && e.kind == willEdit:
		return &reply{Permission: "deny", AgentMessage: a.text}
	case a.refuses:
		return &reply{Followup: a.text}
	case a.text == "" || e.kind == willEdit || e.failed:
		return nil
	}
	return &reply{Context: a.text}
}
