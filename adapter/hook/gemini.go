package hook

import (
	"encoding/json"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/guard"
	"github.com/charter/charter/internal/text/lazy"
)

// geminiPromptLimit leaves room for Gemini CLI's escapes within the 200,000
// characters that it passes on whole.
const geminiPromptLimit = 150_000

func geminiEvent(p payload) event {
	e := p.event(map[string]kind{
		"SessionStart": starts, "BeforeAgent": prompted, "BeforeTool": willEdit, "AfterTool": usedTool,
		"BeforeModel": willAskModel, "AfterAgent": stops, "SessionEnd": ends,
	}[p.Event])
	e.prompt = geminiAdditions().ReplaceAllString(e.prompt, "")
	response := decoded[struct{ LLMContent, Error json.RawMessage }](p.Response)
	var output *string
	if response.LLMContent != nil {
		output = new(textIn(response.LLMContent))
	}
	call := &e.call
	call.Failed = len(response.Error) > 0 && string(response.Error) != "null"

	switch args := decoded[arguments](p.Input); {
	case p.Tool == "write_file":
		call.Edits = []guard.Edit{args.write()}
	case p.Tool == "replace":
		call.Edits = []guard.Edit{args.replace()}
	case p.Tool == "read_file":
		r := guard.Read{Path: args.file(), First: int(args.StartLine), Last: int(args.EndLine)}
		call.Reads, call.Output = []guard.Read{r}, output
	case p.Tool == "run_shell_command":
		call.Command, call.Dir = args.Command, args.DirPath
		call.Output = new(geminiShellFrame().ReplaceAllString(geminiShows(lo.FromPtr(output)), ""))
	case p.Tool == "grep_search":
		return e.withOtherTool(p, new(geminiLineNumber().ReplaceAllString(lo.FromPtr(output), "$1")))
	case strings.HasPrefix(p.Tool, "mcp_charter_"):
		return e.ofCharter(p)
	case strings.HasPrefix(p.Tool, "mcp_"):
		return e.withOtherTool(p, new(geminiShows(lo.FromPtr(output))))
	default:
		return e.withOtherTool(p, output)
	}
	return e
}

var (
	// geminiAdditions are what a prompt holds beside the user's words.
	geminiAdditions = lazy.Regexp(`(?s)<hook_context>.*?</hook_context>|--- Content from referenced files ---.*`)
	// geminiShellFrame comes before a command's output, in its first line.
	geminiShellFrame = lazy.Regexp(`^(<untrusted_context>\n)?Output: `)
	// geminiLineNumber holds the number of a line that a search found, as grep prints it.
	geminiLineNumber = lazy.Regexp(`(?m)^L(\d+[:-]) `)
)

// geminiLimit is how many characters the model gets from the shell or an MCP server.
const geminiLimit = 40_000

func geminiShows(output string) string { return bothEnds(output, geminiLimit/5, geminiLimit*4/5) }

func geminiReply(e event, a answer) *reply {
	switch {
	case a.input != nil:
		return &reply{Specific: &specific{Event: e.name, ToolInput: a.input}}
	case e.kind != willEdit:
		return claudeReply(e, a)
	case a.Denied:
		return &reply{Decision: "deny", Reason: a.Text}
	}
	return nil
}
