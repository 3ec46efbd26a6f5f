package hook

import (
	"encoding/json"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/abspath"
)

// geminiPromptLimit leaves room for Gemini CLI's escapes within the 200,000
// characters that it passes on whole.
const geminiPromptLimit = 150_000

func geminiEvent(p payload) event {
	e := event{name: p.Event, session: p.Session, dir: p.Dir, kind: map[string]kind{
		"SessionStart": starts, "BeforeAgent": prompted, "BeforeTool": willEdit, "AfterTool": usedTool,
		"BeforeModel": willAskModel, "AfterAgent": stops, "SessionEnd": ends,
	}[p.Event]}
	response := decoded[struct {
		LLMContent *string
		Error      json.RawMessage
	}](p.Response)
	e.failed = len(response.Error) > 0 && string(response.Error) != "null"

	switch args := decoded[arguments](p.Input); p.Tool {
	case "write_file":
		e.edits = []edit{args.write()}
	case "replace":
		e.edits = []edit{args.replace()}
	case "read_file":
		partial := args.Offset > 0 || args.StartLine > 1 || response.LLMContent == nil && args.Limit+args.EndLine > 0
		e.reads = lo.Ternary(e.failed, nil, []read{{path: args.file(), output: response.LLMContent, partial: partial}})
	case "read_many_files":
		shown := strings.Join(decoded[struct{ LLMContent []string }](p.Response).LLMContent, "")
		for _, pattern := range decoded[struct{ Include []string }](p.Input).Include {
			for _, path := range matching(p.Dir, pattern) {
				e.reads = append(e.reads, read{path: path, output: &shown})
			}
		}
	case "run_shell_command":
		e.reads = shellReads(args.Command, abspath.Under(p.Dir, args.DirPath), response.LLMContent)
	}
	return e.withTool(p, strings.HasPrefix(p.Tool, "mcp_charter_"))
}

func geminiReply(e event, a answer) *reply {
	switch {
	case a.input != nil:
		return &reply{Specific: &specific{Event: e.name, ToolInput: a.input}}
	case e.kind != willEdit:
		return claudeReply(e, a)
	case a.refuses:
		return &reply{Decision: "deny", Reason: a.text}
	}
	return nil
}
