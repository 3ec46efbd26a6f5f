package hook

import (
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/guard"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/internal/text/lazy"
)

func codexEvent(p payload) event {
	e := p.event(claudeKind(p.Event))
	if e.kind == willAskModel && e.agent == "" && p.Thread != p.Session {
		e.agent = p.Thread
	}
	call := &e.call
	command, output := decoded[arguments](p.Input).Command, decoded[string](p.Response)
	switch {
	case p.Tool == "apply_patch":
		call.Edits = patchEdits(command)
		call.Failed = strings.HasPrefix(output, "Exit code: ") && !strings.HasPrefix(output, "Exit code: 0")
	case p.Tool == "Bash":
		call.Command, call.Edits, call.Output = command, shellPatchEdits(p.Dir, command), &output
	case strings.HasPrefix(p.Tool, claudeToolPrefix):
		return e.ofCharter(p)
	default:
		return e.withOtherTool(p, new(bothEnds(textIn(p.Response), codexLimit/2, codexLimit/2)))
	}
	return e
}

// codexLimit is how much of a result Codex gives its model. The shell's comes cut already.
const codexLimit = 40_000

// shellPatch is a call of apply_patch in the shell, perhaps in another folder.
var shellPatch = lazy.Regexp(`(?s)^\s*(?:cd +["']?([^"'&\n]+?)["']? *&& *)?apply_patch\s.*?(\*\*\* Begin Patch.*)`)

// shellPatchEdits reads a patch in a here-document, which Codex may announce again as
// apply_patch, and may end only as Bash.
func shellPatchEdits(dir, command string) []guard.Edit {
	m := shellPatch().FindStringSubmatch(command)
	if m == nil {
		return nil
	}
	dir = abspath.Under(dir, m[1])
	return lo.FilterMap(patchEdits(m[2]), func(e guard.Edit, _ int) (guard.Edit, bool) {
		named := e.Path != ""
		e.Path, e.From = abspath.Under(dir, e.Path), lo.Ternary(e.From == "", "", abspath.Under(dir, e.From))
		return e, named
	})
}

func codexReply(e event, a answer) *reply {
	r := claudeReply(e, a)
	if a.input != nil {
		r.Specific.Decision = "allow" // Codex takes new arguments only with this.
	}
	return r
}
