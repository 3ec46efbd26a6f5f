package hook

import (
	"strings"

	"github.com/samber/lo"
)

func codexEvent(p payload) event {
	e := event{kind: claudeKind(p.Event), name: p.Event, session: p.Session, agent: p.Agent, dir: p.Dir}
	if e.kind == willAskModel && e.agent == "" && p.Thread != p.Session {
		e.agent = p.Thread
	}
	command, output := decoded[arguments](p.Input).Command, decoded[*string](p.Response)
	switch p.Tool {
	case "apply_patch":
		e.edits = lo.Ternary(command == "", []edit{{}}, patchEdits(command))
		e.failed = output != nil && strings.HasPrefix(*output, "Exit code: ") && !strings.HasPrefix(*output, "Exit code: 0")
	case "Bash":
		e.reads = shellReads(command, p.Dir, output)
		// A patch in a here-document is announced again as apply_patch, and may end only as Bash.
		if e.kind == usedTool && strings.Contains(command, "apply_patch") {
			e.edits = patchEdits(command)
		}
	}
	return e.withTool(p, strings.HasPrefix(p.Tool, claudeToolPrefix))
}

func codexReply(e event, a answer) *reply {
	r := claudeReply(e, a)
	if a.input != nil {
		r.Specific.Decision = "allow" // Codex takes new arguments only with this.
	}
	return r
}
