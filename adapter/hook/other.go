package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/guard"
)

// The programs' own tools that write no file, in lower case and with no underscores. A
// subagent's calls have hooks of their own. Any tool that is not known counts as a script.
var (
	searchTools = strings.Fields("grep grepsearch searchfilecontent rg readmanyfiles lsp readlints semanticsearch readbash taskoutput bashoutput")
	idleTools   = strings.Fields(`glob ls listdirectory viewimage webfetch websearch googlewebsearch toolsearch
		agent task invokeagent spawnagent waitagent closeagent sendinput sendmessage skill activateskill askuser askuserquestion requestuserinput
		todowrite writetodos updatetodo updateplan taskcreate taskupdate taskget tasklist enterplanmode exitplanmode reportintent`)
)

// withOtherTool completes the event of a tool whose arguments the dialect does not know.
func (e event) withOtherTool(p payload, output *string) event {
	name := strings.ToLower(strings.ReplaceAll(p.Tool, "_", ""))
	if name == "" || slices.Contains(idleTools, name) {
		return e
	}
	args := decoded[struct {
		Path, File, Filename, FilePath string
		SnakePath                      string `json:"file_path"`
		Content, Contents              *string
		// These show that the tool adds to the file, or that the file is on a server.
		Mode, Repo string
	}](p.Input)
	path, content := cmp.Or(args.Path, args.SnakePath, args.FilePath, args.File, args.Filename), cmp.Or(args.Content, args.Contents)
	switch {
	case slices.Contains(searchTools, name):
		e.call.Input, e.call.ReadOnly, e.call.Output = append(stringsIn(p.Input), lo.Ternary(path == "", ".", path)), true, output
	case path != "" && content != nil && args.Repo == "" && !strings.Contains(name+args.Mode, "append"):
		e.call.Edits = []guard.Edit{guard.Write(path, *content)}
	default:
		// Even a tool with no arguments may print a file.
		e.call.Input, e.call.Output = append(stringsIn(p.Input), ""), output
	}
	return e
}

// stringsIn returns the strings of some JSON in their order, less the names of its fields.
func stringsIn(raw json.RawMessage) (found []string) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	for {
		token, err := decoder.Token()
		if err != nil {
			return found
		}
		if text, ok := token.(string); ok && !bytes.HasPrefix(bytes.TrimSpace(raw[decoder.InputOffset():]), []byte(":")) {
			found = append(found, text)
		}
	}
}

func textIn(raw json.RawMessage) string { return strings.Join(stringsIn(raw), "\n") }

// firstLines returns the whole lines within the first bytes of a text.
func firstLines(text string, size int) string {
	return text[:strings.LastIndexByte(text[:min(size, len(text))], '\n')+1]
}

// bothEnds returns whole lines that are surely left if a text's middle is cut, to leave so many characters.
func bothEnds(text string, head, tail int) string {
	if utf8.RuneCountInString(text) <= head+tail {
		return text
	}
	_, last, _ := strings.Cut(text[len(text)-tail:], "\n")
	return firstLines(text, head) + "…\n" + last
}
